"""A real Prometheus scrapes the Compose stack's agents, which run on a real Kafka."""

import json
import random
import subprocess
import sys

import pytest

from hushfilter.learning import synthetic
from hushfilter.reports import Reporter
from hushfilter.schemas.topics import Topic
from tests.deploy.stack import AGENTS, DEPLOY, Prometheus, Stack, get
from tests.needs import program
from tests.processes import Agents, eventually

pytestmark = [pytest.mark.xdist_group("kafka"), pytest.mark.timeout(600)]

CARRIERS = ("carrier-1", "carrier-2", "carrier-3")


def give_labels(stack, seed):
    rng = random.Random(seed)
    for carrier in CARRIERS:
        traffic = enumerate(synthetic.traffic(rng, 300, synthetic.CAMPAIGNS[:3]))
        labels = [{"id": f"{seed}-{n}", "text": it.text, "label": "spam" if it.spam else "ham"} for n, it in traffic]
        stack.write(carrier, Topic.LABELS, labels)


@pytest.fixture(scope="module")
def stack(broker, tmp_path_factory):
    with Agents(tmp_path_factory.mktemp("logs")) as agents:
        yield Stack(tmp_path_factory.mktemp("data"), broker, agents)


@pytest.fixture(scope="module")
def prometheus(stack, tmp_path_factory):
    """After two rounds, some traffic and a campaign."""
    with Prometheus(tmp_path_factory.mktemp("prometheus"), stack) as server:
        server.wait()
        stack.write("carrier-1", Topic.REPORTS, Reporter().reports(["Your parcel awaits a customs fee"] * 4000))
        for rounds in (1, 2):
            give_labels(stack, rounds)
            eventually(lambda: server.value("min(hushfilter_model_rounds)") == rounds)  # noqa: B023
            eventually(lambda: server.value("sum(hushfilter_model_ready)") == len(CARRIERS))
        traffic = enumerate(synthetic.traffic(random.Random(0), 1000, synthetic.CAMPAIGNS[:3]))
        stack.write("carrier-1", Topic.MESSAGES, [{"id": n, "text": it.text} for n, it in traffic])
        eventually(lambda: server.value("sum(hushfilter_verdicts_total)") == 1000)
        yield server


@pytest.mark.parametrize("name", ["carrier", "federation"])
def test_every_query_of_a_dashboard_has_data(prometheus, name):
    panels = json.loads((DEPLOY / f"grafana/dashboards/{name}.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels if panel["type"] != "row" for target in panel["targets"]]
    assert len(queries) > 20
    for query in (it.replace("$carrier", "carrier-1").replace("$__rate_interval", "5m") for it in queries):

        def answered(query=query):
            return prometheus.query(query)

        answered.__doc__ = query
        eventually(answered, seconds=30)


def test_the_dashboard_can_choose_among_the_carriers(prometheus):
    assert prometheus.api("label/carrier/values", **{"match[]": "hushfilter_agent_info"}) == list(CARRIERS)


def test_every_rule_evaluates(prometheus):
    rules = [rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
    assert {rule["health"] for rule in rules} == {"ok"}


@pytest.mark.parametrize("name", ["aggregator", "party-1", "filter-1", "miner-1"])
def test_an_agent_is_healthy_and_follows_the_conventions_behind_its_token(prometheus, stack, name):
    _, _, *check = stack.local(name, AGENTS[name]["healthcheck"]["test"])
    subprocess.run([sys.executable, *check], check=True)
    assert [get(stack.ports[name], path)[0] for path in ("/metrics", "/state.json", "/")] == [401] * 3
    _, text = get(stack.ports[name], "/metrics", stack.token)
    lint = subprocess.run([program("promtool"), "check", "metrics"], input=text, capture_output=True, text=True)
    assert lint.returncode == 0, lint.stderr


def test_a_filter_shows_what_the_miner_published(prometheus, stack):
    def signatures():
        state = json.loads(get(stack.ports["filter-1"], "/state.json", stack.token)[1])
        return state.get("campaigns", {}).get("signatures")

    assert "parcel" in eventually(signatures)[0]["words"]


def test_setting_up_again_keeps_the_keys_and_the_token(stack):
    paths = [stack.folder / "web.token", stack.folder / "federation.toml", *stack.folder.glob("*/secret.key")]
    before = [path.read_bytes() for path in paths]
    stack.set_up()
    assert [path.read_bytes() for path in paths] == before


def test_a_killed_party_raises_alerts_and_idle_ones_do_not(prometheus, stack):
    eventually(lambda: prometheus.value('min(hushfilter_round_phase{phase="joining"})') == 1)
    assert not prometheus.query('count_over_time(ALERTS{alertname="HushfilterMemberMissing"}[1h])')

    # With the aggregator away the round stays open, so the party dies between its Join and its vector.
    assert stack.agents["aggregator"].stop() == 0
    give_labels(stack, 3)
    eventually(lambda: prometheus.value('sum(hushfilter_member_present{role="party"})') == len(CARRIERS))
    stack.agents["party-3"].kill()
    stack.reschedule(round_seconds=1.0, mask_seconds=3.0)
    stack.agents["aggregator"].start()

    eventually(lambda: prometheus.firing("HushfilterMemberMissing", "member") == {"carrier-3"})
    eventually(lambda: prometheus.firing("HushfilterRoleMissing", "carrier") == {"carrier-3"})
    eventually(lambda: prometheus.firing("HushfilterAgentDown", "instance") == {f"127.0.0.1:{stack.ports['party-3']}"})

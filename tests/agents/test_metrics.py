import random
import time
from contextlib import ExitStack

import msgspec
import pytest
from msgspec.structs import replace
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from hushfilter.agents.metrics import Exporter, Watched
from hushfilter.agents.page import Page
from hushfilter.commands.miner import miner_runner
from hushfilter.commands.serve import aggregator_runner, filter_runner, party_runner
from hushfilter.commands.trial import make_trial
from hushfilter.learning import synthetic
from hushfilter.privacy.vocabulary import english
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.reports import Campaign, Campaigns, Mining, Signature
from hushfilter.schemas.settings import Policy
from hushfilter.schemas.topics import Topic
from hushfilter.streams.embedded import Row
from hushfilter.streams.file_profiles import read_schema
from hushfilter.streams.log import Batch
from tests.needs import ROOT

SPAM = synthetic.scam(random.Random(0), synthetic.CAMPAIGNS[0]).text


class Carrier:
    """A party and a filter, which the test hands their records."""

    def __init__(self, folder, stack, policy, profile=None):
        homes = make_trial(folder, 3, Privacy(epsilon=8), Schedule(), profile=profile)
        self.home = home = homes[1]
        home.settings = replace(home.settings, policy=policy)
        self.watched = [
            Watched("party", home, party_runner(home, stack)),
            Watched("filter", home, filter_runner(home)),
            Watched("miner", home, miner_runner(home, stack, english(), Mining())),
            Watched("aggregator", homes[0], aggregator_runner(homes[0], stack)),
        ]
        self.party, self.filter, self.miner, _ = (each.runner.agent for each in self.watched)
        self.registry = Exporter(self.watched).registry

    def give(self, agent, topic, records):
        (source,) = (each for each in agent.sources if each.topic is topic)
        start = 0 if topic is Topic.MESSAGES else source.position()
        values = [record if isinstance(record, bytes) else msgspec.json.encode(record) for record in records]
        rows = [Row(offset, value, int(time.time() * 1000)) for offset, value in enumerate(values, start)]
        return list(source.absorb(rows if topic is Topic.MESSAGES else Batch(rows, start, start, start + len(rows))))

    def learn(self):
        traffic = enumerate(synthetic.traffic(random.Random(0), 500, synthetic.CAMPAIGNS[:1]))
        labels = [{"id": n, "text": it.text, "label": "spam" if it.spam else "ham"} for n, it in traffic]
        self.give(self.party, Topic.LABELS, labels)
        (post,) = self.party.approver.approve(time.time())
        self.give(self.filter, Topic.APPROVED, post.values)

    def samples(self):
        return [sample for family in self.registry.collect() for sample in family.samples]

    def series(self):
        return {(sample.name, *sorted(sample.labels.items())) for sample in self.samples()}

    def total(self, name, **labels):
        found = [it for it in self.samples() if it.name == f"hushfilter_{name}" and labels.items() <= it.labels.items()]
        assert found
        return sum(sample.value for sample in found)


@pytest.fixture
def carrier(tmp_path, request):
    with ExitStack() as stack:
        yield Carrier(tmp_path, stack, Policy(false_block_budget=0.05, shadow=getattr(request, "param", False)))


def test_500_models_and_10000_senders_add_no_series(carrier):
    carrier.learn()
    before, approver = carrier.series(), carrier.party.approver
    channel = Channel(carrier.home.federation.name, carrier.party.learner.spec.digest, ())
    first, identity = approver.published, carrier.home.keyring.identities[0]
    for number in range(1, 501):
        report = replace(first.report, name=f"{number}-model", built_ms=first.report.built_ms + number)
        approver.published = replace(first, round=number, issued_ms=first.issued_ms + number, report=report)
        carrier.give(carrier.filter, Topic.APPROVED, [channel.write(identity, approver.published)])
        messages = [{"id": n, "text": SPAM, "sender": f"+{number}-{n}", "source": number} for n in range(20)]
        carrier.give(carrier.filter, Topic.MESSAGES, messages)
    assert (carrier.total("model_rounds", role="filter"), carrier.total("verdicts_total")) == (500, 10_000)
    assert carrier.series() == before


def test_no_text_id_sender_or_source_reaches_a_metric(carrier):
    carrier.learn()
    record = {"id": "canary-id", "text": "canarytext 7731902648", "sender": "canary-sender", "source": "canary-bind"}
    bad = [b"canary-garbage", {"id": "canary-unread", "text": ["canary"]}]
    carrier.give(carrier.filter, Topic.MESSAGES, [record | {"explain": True}, *bad])
    carrier.give(carrier.party, Topic.LABELS, [record | {"label": "spam"}, record | {"label": "canary"}, *bad])
    carrier.give(carrier.miner, Topic.REPORTS, [record, *bad])
    list(carrier.miner.publish(time.time()))
    assert [carrier.total("dead_letters_total", topic=topic) for topic in ("messages", "labels")] == [2, 3]
    text = generate_latest(carrier.registry).decode()
    assert "canary" not in text
    assert "7731902648" not in text


@pytest.mark.parametrize(("carrier", "action"), [(False, "block"), (True, "allow")], indirect=["carrier"])
def test_a_verdict_counts_under_the_action_that_was_really_taken(carrier, action):
    carrier.learn()
    (verdict,) = carrier.give(carrier.filter, Topic.MESSAGES, [{"id": 1, "text": SPAM}])[0].values
    verdict = msgspec.json.decode(verdict)
    assert verdict["action"] == action
    assert carrier.total("verdicts_total", action=action, rule="above_threshold") == 1
    assert carrier.total("verdicts_total") == carrier.total("verdict_latency_seconds_count") == 1
    buckets = {float(it.labels["le"]): it.value for it in carrier.samples() if it.name == "hushfilter_score_bucket"}
    assert buckets == {edge: verdict["score"] <= edge for edge in buckets}


def test_failing_open_is_counted_by_its_reason(carrier):
    carrier.give(carrier.filter, Topic.MESSAGES, [{"id": 1, "text": SPAM}, {"id": 2, "text": SPAM}, {"id": 3}])
    assert [carrier.total("fail_open_total", reason=it) for it in ("not_ready", "unreadable", "error")] == [2, 1, 0]
    assert (carrier.total("verdicts_total", action="allow"), carrier.total("model_ready")) == (3, 0)


def test_labels_are_scored_before_they_are_learned(carrier):
    carrier.learn()
    chat = "see you at home tonight"
    cases = [(SPAM, "spam")] * 4 + [(chat, "spam")] * 2 + [(SPAM, "ham")]
    labels = [{"id": f"new-{n}", "text": text, "label": label} for n, (text, label) in enumerate(cases)]
    carrier.give(carrier.party, Topic.LABELS, labels)
    spam = {"class": "spam", "model": "latest"}
    assert [carrier.total("label_calls_total", outcome=it, **spam) for it in ("hit", "miss", "false_alarm")] == [
        4,
        2,
        1,
    ]
    assert carrier.total("labels_total", fate="new") == carrier.total("label_privacy_levels_total") == 507
    assert carrier.total("unshared_labels") == 507 - carrier.total("label_privacy_levels_total", level="4")
    assert carrier.total("privacy_epsilon", role="party") == 8


def test_only_the_largest_campaigns_have_series(carrier):
    words = [tuple(english().words[start : start + 3]) for start in range(50)]
    found = tuple(Campaign(it, (Signature(it, 1 / (n + 2), 0, 0, 1),)) for n, it in enumerate(words))
    fixed = {"vocabulary": "", "preset": "strong", "epsilon": 6, "reports": 9, "share": 0.01, "reports_needed": 9}
    carrier.miner.latest = Campaigns(**fixed, campaigns=found)
    shown = [it.labels["signature"] for it in carrier.samples() if it.name == "hushfilter_campaign_support_ratio"]
    assert shown == [" ".join(it) for it in words[:10]]
    assert carrier.total("campaigns") == 50


def test_a_table_has_metrics_by_its_classes_and_a_page_without_the_box(tmp_path):
    table = read_schema(str(ROOT / "deploy/schemas/nursery.toml"))
    with ExitStack() as stack:
        carrier = Carrier(tmp_path, stack, Policy(), table)
        found = {it.labels["class"] for it in carrier.samples() if it.name == "hushfilter_label_calls_total"}
        assert found == set(table.classes)
        page = Page(carrier.watched[:2])
        page.sample(time.time())
        assert msgspec.json.decode(msgspec.json.encode(page.state()))["classifies"] is False


def test_an_agent_can_add_metrics_of_its_own(carrier):
    carrier.filter.metrics = lambda: [GaugeMetricFamily("hushfilter_binds", "Open binds.", 3)]
    assert carrier.total("binds", carrier="carrier-1", role="filter") == 3

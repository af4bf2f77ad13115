"""The commands that run and steer a federation, on the embedded log."""

import json
import os
import random
import shutil
import sqlite3

import pytest

from hushfilter import Classifier
from hushfilter.cli import main
from hushfilter.learning import synthetic
from tests.broker import free_port, listening
from tests.needs import ROOT, corpus
from tests.processes import eventually, http, report, run

CARRIERS = ("carrier-1", "carrier-2", "carrier-3")
SCAM = synthetic.scam(random.Random(9), synthetic.CAMPAIGNS[-1]).text


@pytest.fixture
def command(capsys):
    def call(*arguments):
        code = main([*map(str, arguments)])
        out, error = capsys.readouterr()
        assert code == 0, error
        return json.loads(out) if "--json" in arguments else out

    return call


def trial_in(folder, command, *options):
    command("init", folder / "trial", "--exact", "--round-seconds", 0.5, "--min-messages", 1, *options)
    return folder / "trial"


def test_the_demo_shows_a_campaign_caught_by_those_who_never_saw_it():
    result = report("demo")
    assert (result["source"], result["rounds"], result["verdicts"]) == ("synthetic traffic", 3, result["messages"])
    assert result["campaign"]["caught_before"] < 0.3 < 0.8 < result["campaign"]["caught_after"]
    assert all(each["joint"]["f1"] > each["alone"]["f1"] for each in result["carriers"])
    assert not result["equals_central_training"]


def test_the_exact_demo_on_real_sms_equals_training_in_one_place():
    result = report("demo", corpus("SMSSpamCollection"), "--exact")
    assert (len(result["carriers"]), result["equals_central_training"]) == (10, True)
    assert result["f1"] > 0.95


def test_an_operator_rolls_back_switches_off_removes_a_round_and_outlasts_an_outage(agents, command, tmp_path):
    trial, port, rng = trial_in(tmp_path, command), free_port(), random.Random(0)
    first = trial / "carrier-1"
    with (first / "settings.toml").open("a") as settings:
        settings.write("[policy]\nfalse_block_budget = 0.01\n")
    agents.start("aggregator", trial / "aggregator", "--port", 0)
    for name in CARRIERS:
        agents.start("party", trial / name, "--port", 0)
    filter_ = agents.start("filter", first, "--port", port)
    agents.wait()
    assert (http(port, "/healthz"), http(port, "/readyz")) == ({"status": "alive"}, 503)

    def verdict():
        return http(port, "/v1/classify", {"id": 1, "text": SCAM})

    def round_of(number, size):
        for name in CARRIERS:
            sample = synthetic.traffic(rng, size, synthetic.CAMPAIGNS[-2:])
            rows = [json.dumps({"text": sms.text, "label": "spam" if sms.spam else "ham"}) for sms in sample]
            (tmp_path / "labels.jsonl").write_text("\n".join(rows))
            for _ in range(2):
                command("feed", trial / name, "labels", tmp_path / "labels.jsonl")
        eventually(lambda: (verdict()["model"] or "").startswith(f"{number}-"))
        eventually(lambda: command("status", first, "--json")["labels"]["unread"] == 0)

    round_of(1, 200)
    assert verdict()["action"] == "review"
    assert 100 < command("status", first, "--json")["policy"]["more_ham_needed_to_block"] < 200
    round_of(2, 400)
    assert verdict()["action"] == "block"

    command("switch", first, "off")
    eventually(lambda: verdict()["action"] == "allow")
    assert "off" in command("status", first)
    command("switch", first, "on")
    eventually(lambda: verdict()["action"] == "block")

    older = command("models", first, "rollback", "--json")["model"]
    eventually(lambda: verdict()["model"] == older)
    assert "pinned" in command("models", first)
    command("models", first, "export", tmp_path / "model")
    assert Classifier.load(tmp_path / "model").score([SCAM])[0] == pytest.approx(verdict()["score"], abs=0.001)
    command("models", first, "unpin")
    eventually(lambda: verdict()["model"].startswith("2-"))
    last = command("models", trial / "aggregator", "--json")["rounds"][-1]["round"]
    command("models", trial / "aggregator", "remove", last)
    eventually(lambda: verdict()["model"].startswith("1-"))

    before = verdict()
    assert [agent.stop() for agent in agents.all] == [0] * 5
    for line in filter_.output.splitlines():
        assert {"time", "level", "agent", "message"} <= json.loads(line).keys()
    settings = (first / "settings.toml").read_text()
    down = f'kafka = "127.0.0.1:{free_port()}"'
    (first / "settings.toml").write_text(settings.replace('embedded = "../log.sqlite"', down))
    filter_.start()
    eventually(lambda: listening(port))
    assert (verdict(), http(port, "/readyz")) == (before, {"status": "ready"})
    assert "only the filters that use" in run("switch", first, "off", check=False).stderr
    assert verdict()["action"] == "allow"
    assert filter_.stop() == 0


def test_a_table_is_learned_and_classified_live_as_from_its_file(agents, command, tmp_path):
    schema, data = ROOT / "deploy/schemas/nursery.toml", corpus("nursery.data")
    trial = trial_in(tmp_path, command, "--schema", schema)
    header, *rows = data.read_text().split()
    random.Random(0).shuffle(rows)
    for hand, name in enumerate(CARRIERS):
        (tmp_path / name).write_text("\n".join([header, *rows[hand::3]]))
        command("feed", trial / name, "labels", tmp_path / name)
        agents.start("party", trial / name, "--port", 0)
    agents.start("aggregator", trial / "aggregator", "--port", 0)
    filter_ = agents.start("filter", trial / "carrier-1", "--port", 0)
    eventually(lambda: "model 1-" in filter_.output)
    command("feed", trial / "carrier-1", "messages", data)
    query = "SELECT value FROM records WHERE topic LIKE '%verdicts' ORDER BY offset"
    log = sqlite3.connect(trial / "log.sqlite")
    eventually(lambda: len(log.execute(query).fetchall()) == len(rows))
    command("train", data, "--schema", schema, "--exact", "--out", tmp_path / "model")
    from_file = run("classify", "--model", tmp_path / "model", data).stdout.splitlines()
    live = [json.loads(value)["label"] for (value,) in log.execute(query)]
    assert not sum(label != json.loads(line)["label"] for label, line in zip(live, from_file, strict=True))


@pytest.mark.parametrize("arguments", [["party", "carrier-1"], ["filter", "carrier-1"], ["status", "aggregator"]])
def test_an_unreachable_broker_is_one_clear_line(arguments, command, tmp_path):
    trial, address = trial_in(tmp_path, command), f"127.0.0.1:{free_port()}"
    settings = trial / arguments[1] / "settings.toml"
    settings.write_text(settings.read_text().replace('embedded = "../log.sqlite"', f'kafka = "{address}"'))
    done = run(*arguments, check=False, cwd=trial)
    assert done.returncode == 1
    assert f"cannot reach Kafka at {address}" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("text", "environment", "cause"),
    [
        ("[policy]\nshadwo = true", {}, "unknown field `shadwo`"),
        ("[policy]\nfalse_block_budget = 2", {}, "false_block_budget"),
        ("[policy", {}, "settings.toml"),
        ('[[policy.trusted]]\nsender = "Bank"', {}, "`source`"),
        ("", {"HUSHFILTER_POLICY__SHADWO": "true"}, "unknown field `shadwo`"),
        ("", {"HUSHFILTER_WEB__HOST": "0.0.0.0"}, "`token_file` is needed"),
    ],
)
def test_a_wrong_setting_is_an_error_that_names_it(text, environment, cause, command, tmp_path, monkeypatch, capsys):
    first = trial_in(tmp_path, command) / "carrier-1"
    with (first / "settings.toml").open("a") as settings:
        settings.write(text)
    monkeypatch.setattr(os, "environ", os.environ | environment)
    assert main(["status", str(first)]) == 1
    assert cause in capsys.readouterr().err


def test_a_backup_is_a_working_state(agents, command, tmp_path):
    trial = trial_in(tmp_path, command)
    first = trial / "carrier-1"
    (tmp_path / "labels").write_text("spam\twin cash now\nham\tsee you at six\n")
    command("feed", first, "labels", tmp_path / "labels")
    party = agents.start("party", first, "--port", 0)
    eventually(lambda: party.running and command("status", first, "--json")["filters"]["ready"])
    assert "another party is running" in run("party", first, check=False).stderr
    command("backup", first, tmp_path / "backup")
    party.kill()
    shutil.rmtree(first / "state")
    shutil.copytree(tmp_path / "backup", first / "state")
    assert command("status", first, "--json")["labels"]["unshared"] == 2
    assert (tmp_path / "backup/party.sqlite").stat().st_mode & 0o077 == 0

"""`train`, `classify`, `evaluate`, `draft-schema` and `paper`. All texts here are synthetic."""

import csv
import gc
import io
import json
import math
import os
from pathlib import Path

import numpy as np
import pytest

from hushfilter import Classifier, read_schema
from hushfilter.cli import main
from tests.needs import ROOT, corpus

SPAM, HAM = "Win a free prize, call today", "See you at home tonight"


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs a command in a folder that holds `sms.tsv`, and gives its output, or with `fails` its error."""

    def run(*arguments, fails=False):
        assert main([str(each) for each in arguments]) == fails
        return capsys.readouterr()[fails]

    monkeypatch.chdir(tmp_path)
    Path("sms.tsv").write_text(f"spam\t{SPAM}\n" * 200 + f"ham\t{HAM}\n" * 300)
    # `classify` tunes the process that it runs in.
    monkeypatch.setattr(os, "environ", os.environ.copy())
    thresholds = gc.get_threshold()
    yield run
    gc.set_threshold(*thresholds)
    gc.unfreeze()


def train(run, *arguments):
    return json.loads(run("train", *arguments, "--out", "model", "--json"))


def classify(run, *arguments):
    return [json.loads(line) for line in run("classify", "--model", "model", *arguments).splitlines()]


@pytest.mark.parametrize("flags", [["--exact"], ["--profile", "paper"], ["--vocabulary", "words"]])
def test_each_text_profile_trains_classifies_and_evaluates(run, flags):
    Path("words").write_text("free\nhome\n")
    facts = train(run, "sms.tsv", *flags)
    assert (facts["carriers"], facts["spam"], facts["ham"]) == (10, 200, 300)
    assert facts["guarantee"].startswith("exact")
    verdicts = classify(run, "sms.tsv", "--explain")
    assert [(each["id"], each["spam"]) for each in verdicts] == [(line, line <= 200) for line in range(1, 501)]
    assert dict(verdicts[0]["tokens"])["free"] > 0 > dict(verdicts[-1]["tokens"])["home"]
    found = json.loads(run("evaluate", "--model", "model", "sms.tsv", "--json"))
    assert (found["messages"], found["f1"], found["false_positive_rate"]) == (500, 1, 0)


def test_noise_is_the_default(run):
    train(run, "sms.tsv", "--carriers", 3)
    assert Classifier.load("model").model.about.noise_variance > 0


def test_dealing_rows_out_does_not_change_the_sum(run):
    assert train(run, *["sms.tsv"] * 3, "--exact")["carriers"] == 3
    each_a_file = Classifier.load("model").model.counts
    assert train(run, *["sms.tsv"] * 3, "--exact", "--carriers", 7)["carriers"] == 7
    assert np.array_equal(Classifier.load("model").model.counts, each_a_file)


def test_a_spam_prior_replaces_the_share_in_the_file(run):
    scores = []
    for flags in ([], ["--spam-prior", 0.01]):
        train(run, "sms.tsv", "--exact", "--carriers", 3, *flags)
        scores.append(Classifier.load("model").score([SPAM])[0])
    assert scores[1] - scores[0] == pytest.approx(math.log(1 / 99) - math.log(200 / 300))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sms.tsv", "--spam-prior", "1"], "above 0 and below 1"),
        (["sms.tsv", "--profile", "paper", "--epsilon", "8"], "adds no noise"),
        (["sms.tsv", "--profile", "paper", "--schema", "x"], "cannot go with"),
        (["sms.tsv", "--carriers", "2"], "not 2"),
        (["sms.tsv", "--out", "sms.tsv"], "would overwrite"),
        (["sms.tsv", "sms.tsv", "empty"], "empty holds no labelled rows"),
        (["ham.tsv"], "both spam and ham"),
        (["absent"], "absent: No such file"),
    ],
)
def test_training_says_what_is_wrong_and_saves_nothing(run, arguments, cause):
    Path("empty").touch()
    Path("ham.tsv").write_text(f"ham\t{HAM}\n")
    assert cause in run("train", "--out", "model", *arguments, fails=True)
    assert not Path("model").exists()


def test_output_cannot_run_in_a_spreadsheet_or_a_terminal(run):
    train(run, "sms.tsv", "--exact", "--carriers", 3)
    safe = {
        "=1+1": "'=1+1",
        " +A1": "' +A1",
        "-A1": "'-A1",
        "@SUM(A1)": "'@SUM(A1)",
        "\t=A1": "'\t'=A1",
        "a;=A1": "a;'=A1",
        "\x1b[2Jhi": " [2Jhi",
        'plain, "text" ;-)': 'plain, "text" ;-)',
    }
    Path("odd").write_text("".join(json.dumps({"id": text, "text": text}) + "\n" for text in safe))
    rows = list(csv.DictReader(io.StringIO(run("classify", "--model", "model", "odd", "--format", "csv"))))
    assert [(row["id"], row["text"]) for row in rows] == [(text, text) for text in safe.values()]
    assert all(math.isfinite(float(row["score"])) for row in rows)
    assert "\x1b" not in run("classify", "--model", "model", "odd", "--format", "text", "--explain")


def test_a_table_goes_from_a_draft_to_verdicts(run):
    lines = [f"r{n},{n},{'red' if n % 9 else '?'},{('low', 'mid_range', 'top')[min(n // 20, 2)]}" for n in range(100)]
    Path("table.csv").write_text("\n".join(["id,size,colour,class", *lines]))
    Path("schema").write_text(run("draft-schema", "table.csv"))
    size, colour = read_schema("schema").attributes
    assert (size.bins, colour.values, colour.missing) == ((19, 39, 59, 79), ("red",), ("?",))
    facts = train(run, "table.csv", "--schema", "schema", "--exact")
    assert facts["classes"] == {"low": 20, "mid_range": 20, "top": 60}
    assert "mid_range" in run("evaluate", "--model", "model", "table.csv")
    Path("new.csv").write_text("id,colour,size\na,red,3\nb,blue,95\n")
    found = [(each["id"], each["label"], len(each["tokens"])) for each in classify(run, "new.csv", "--explain")]
    assert found == [("a", "low", 2), ("b", "top", 1)]
    assert run("classify", "--model", "model", "new.csv", "--format", "csv").startswith("id,label,probability,model")


@pytest.mark.parametrize(
    ("schema", "name", "rows"),
    [
        ("german-credit", "german.data", 1000),
        ("mushroom", "agaricus-lepiota.data", 8124),
        ("nursery", "nursery.data", 12_960),
    ],
)
def test_each_public_table_opens_as_published(run, schema, name, rows):
    path = ROOT / "deploy" / "schemas" / f"{schema}.toml"
    assert train(run, corpus(name), "--schema", path, "--exact")["messages"] == rows


def test_the_papers_experiment_gives_one_model_for_every_t(run):
    runs = json.loads(run("paper", corpus("SMSSpamCollection"), "--splits", 1, "--json"))["runs"]
    assert [(each["t"], each["exact"]) for each in runs] == [(2, True), (4, True), (6, True), (8, True)]
    assert len({each["macro_f1"] for each in runs}) == 1
    assert runs[0]["accuracy"] > 0.95
    assert "5,000" in run("paper", "sms.tsv", fails=True)

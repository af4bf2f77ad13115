import json

import numpy as np
import pytest

from hushfilter.cli import main
from hushfilter.commands import audit as command
from hushfilter.privacy.local import found
from hushfilter.privacy.membership import Messages, exposure
from hushfilter.schemas.privacy import Privacy
from hushfilter.streams.disk import write_toml
from tests.needs import corpus


@pytest.fixture
def audit(capsys):
    def run(*options):
        status = main(["audit", str(corpus("SMSSpamCollection")), *map(str, options)])
        out, error = capsys.readouterr()
        return error if status else json.loads(out) if "--json" in options else out

    return run


def test_the_default_noise_hides_what_exact_sums_show(audit):
    noisy, exact = audit("--json"), audit("--json", "--exact")
    assert 0.03 < noisy["hits"] <= 0.08
    assert noisy["colluder_hits"] <= 0.08
    assert exact["hits"] > 0.4


def test_settings_can_come_from_a_federation_file(audit, tmp_path):
    write_toml(tmp_path / "federation.toml", found("trial", 4, Privacy(epsilon=8))[0])
    text = audit("--federation", tmp_path / "federation.toml", "--round-size", 100)
    assert "epsilon 8" in text
    assert "4 carriers, 100 messages a round" in " ".join(text.split())


def test_a_large_file_is_sampled(audit, monkeypatch):
    monkeypatch.setattr(command, "MAX_MESSAGES", 500)
    report = audit("--json", "--exact", "--round-size", 100)
    assert 400 < report["messages"] <= 500
    assert report["hits"] > 0.5


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--round-size", 0], "--round-size must be"),
        (["--round-size", 5000], "smaller --round-size"),
        (["--carriers", 2], "3 to"),
        (["--federation", "federation.toml", "--exact"], "cannot go with"),
    ],
)
def test_what_cannot_be_tested_is_refused(audit, options, reason):
    assert reason in audit(*options)


@pytest.mark.parametrize(("variance", "expected"), [(0, 1.0), (9, 0.092), (1e6, 0.01)])
def test_the_attack_reaches_the_best_that_theory_allows(variance, expected):
    """With nine counts of its own, a message shifts the sum by 3 / sigma standard deviations."""
    messages = Messages(np.zeros(600, int), np.arange(5400) // 9, np.arange(5400))
    hits = exposure(messages, 200, variance, 60, np.random.default_rng(0)).hits
    assert hits == pytest.approx(expected, abs=0.02)

"""`report`, `campaigns` and `miner`. Reports take the system's randomness, so every margin here is wide."""

import json
import sqlite3

import pytest

from hushfilter.cli import main
from hushfilter.streams.home import Home
from tests.processes import Agents, eventually, run

TEXTS = "Your parcel is held at customs, pay now\n" * 600 + "see you at six\n" * 400 + "Your OTP is 482913\n"
WORDS = ["customs", "held", "parcel", "pay"]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spam.txt").write_text(TEXTS)

    def call(command, code=0):
        assert main(command.split()) == code
        return capsys.readouterr()

    return call


def test_texts_are_mined_as_they_are(cli):
    result = json.loads(cli("campaigns spam.txt --json").out)
    (signature,) = result["campaigns"][0]["signatures"]
    assert (result["reports"], result["epsilon"], signature["words"], signature["support"]) == (1000, None, WORDS, 0.6)
    assert "60.00%  customs held parcel pay" in cli("campaigns spam.txt").out


def test_reports_are_strong_by_default_and_show_epsilon(cli):
    out, err = cli("report spam.txt")
    assert {(each["preset"], each["epsilon"]) for each in map(json.loads, out.splitlines())} == {("strong", 5.98)}
    assert "1,000 report(s) with the strong preset, each at epsilon 5.98; 1 text(s) withheld" in err


def test_a_file_of_reports_is_mined_once_for_each_id_and_resent_unchanged(cli, tmp_path):
    reports = cli("report spam.txt --preset paper").out
    (tmp_path / "reports.jsonl").write_text(reports * 2)
    result = json.loads(cli("campaigns reports.jsonl --share 0.4 --json").out)
    assert (result["reports"], result["epsilon"], result["campaigns"][0]["words"]) == (1000, 35.16, WORDS)
    assert cli("report reports.jsonl").out == reports * 2


def test_reports_of_two_presets_are_not_mixed(cli, tmp_path):
    (tmp_path / "reports.jsonl").write_text(cli("report spam.txt").out + cli("report spam.txt --preset paper").out)
    assert "line 1001: the report's preset is paper, not strong" in cli("campaigns reports.jsonl", 1).err


def test_another_vocabulary_serves_another_language(cli, tmp_path):
    (tmp_path / "words.txt").write_text("selamat\nhadiah\nundian\npulsa\n")
    (tmp_path / "spam.txt").write_text("Selamat! Hadiah undian untuk anda\n" * 20)
    result = json.loads(cli("campaigns spam.txt --vocabulary words.txt --json").out)
    assert result["campaigns"][0]["words"] == ["hadiah", "selamat", "undian"]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("1 2 3\n2 1 1 \n\n1\n4\n", ""),
        ("sep=,\r\n1,2,3\r\n2,1,\r\n1,,\r\n4,,\r\n", "--baskets"),
        ('"1"; 2; 3\n2; 1\n1\n4', "--baskets"),
        ('["1", 2, 3]\n[2, 1]\n[1]\n[4]\n', "--baskets"),
    ],
)
def test_baskets_give_itemsets_and_rules(cli, tmp_path, text, flags):
    (tmp_path / "baskets").write_text(text)
    assert json.loads(cli(f"campaigns baskets {flags} --json").out)["baskets"] == 4
    result = json.loads(cli("campaigns baskets --support 0.5 --confidence 0.9 --json").out)
    assert [(each["items"], each["support"]) for each in result["itemsets"]] == [
        (["1"], 0.75),
        (["2"], 0.5),
        (["1", "2"], 0.5),
    ]
    assert result["rules"] == [
        {"antecedent": ["2"], "consequent": ["1"], "support": 0.5, "confidence": 1, "lift": 4 / 3}
    ]


def test_named_items_keep_their_spaces_and_lose_their_escapes(cli, tmp_path):
    (tmp_path / "baskets.csv").write_text("whole milk,rye bread\nwhole\xa0milk\nwhole milk,tea\x1b[2J\n")
    out = cli("campaigns baskets.csv --baskets").out
    assert "100.00%  whole milk" in out
    assert "rye bread -> whole milk" in out
    assert "\x1b" not in out


def test_distorted_baskets_are_reconstructed(cli, tmp_path):
    (tmp_path / "baskets").write_text("1 2\n3\n4\n5\n" * 2000)
    result = json.loads(cli("campaigns baskets --keep 0.9 --support 0.15 --json").out)
    (pair,) = (each for each in result["itemsets"] if len(each["items"]) > 1)
    assert (pair["items"], pair["support"]) == (["1", "2"], pytest.approx(0.25, abs=0.04))
    assert pair["standard_error"] > 0
    assert result["epsilon_per_bit"] == pytest.approx(2.197, abs=0.001)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--share 0", "share"), ("--support nan", "support"), ("--keep 0.5", "keep"), ("--baskets --share 1", "apply")],
)
def test_a_wrong_setting_is_named(cli, flags, cause):
    assert cause in cli(f"campaigns spam.txt {flags}", 1).err


def test_reports_can_be_piped_to_the_miner_of_files():
    reports = run("report", "--preset", "paper", input=TEXTS).stdout
    assert "paper preset, epsilon 35.16" in run("campaigns", input=reports).stdout


def test_a_running_miner_publishes_what_was_reported(cli, tmp_path):
    cli("init trial")
    sent = json.loads(cli("report spam.txt --preset paper --to trial/carrier-1 --json").out)
    assert sent == {"written": 1000, "withheld": 1, "preset": "paper", "epsilon": 35.16}
    home = Home(tmp_path / "trial" / "carrier-1")
    log = sqlite3.connect(home.folder / home.cluster(shared=False).embedded)
    with Agents(tmp_path) as agents:
        miner = agents.start("miner", home.folder, "--preset", "paper", "--share", 0.4, "--port", 0)
        query = "SELECT value FROM records WHERE topic LIKE '%campaigns'"
        (value,) = eventually(lambda: miner.running and log.execute(query).fetchone())
        assert miner.stop() == 0
    assert json.loads(value)["campaigns"][0]["words"] == WORDS
    assert not any(b"482913" in value or b"see you" in value for (value,) in log.execute("SELECT value FROM records"))

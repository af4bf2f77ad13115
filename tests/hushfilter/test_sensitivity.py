"""`sensitivity` and `tree`. Trees take the system's randomness, so their epsilon here leaves nothing to chance."""

import json

import pytest

from hushfilter.cli import main

WEATHER = "sky,wind,play\n" + "sun,3,yes\nsun,40,no\nrain,3,no\nrain,40,no\n" * 20


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sms.csv").write_text("id,text\na,see you\nb,call 07400123456\nc,Your OTP is 482913\n")
    (tmp_path / "rated.csv").write_text("text,level\n" + "see you,0\ncall 07400123456,3\npin 4829,1\n" * 30)
    (tmp_path / "weather.csv").write_text(WEATHER)

    def call(command, code=0):
        assert main(command.split()) == code
        return capsys.readouterr()

    return call


def levels(printed):
    return [json.loads(line)["level"] for line in printed.out.splitlines()]


def test_each_message_gets_a_line_without_its_text(cli):
    first, second, third = map(json.loads, cli("sensitivity sms.csv").out.splitlines())
    assert first == {"id": "a", "degree": 0, "level": 0, "elements": []}
    assert (second["level"], second["elements"], third["level"], third["elements"]) == (1, ["phone"], 4, ["code"])
    assert 0 < second["degree"] < third["degree"] <= 1


def test_the_summary_counts_levels_and_elements(cli):
    summary = json.loads(cli("sensitivity sms.csv --summary --json").out)
    assert summary["levels"] == {"0": 1, "1": 1, "2": 0, "3": 0, "4": 1}
    assert {name for name, times in summary["elements"].items() if times} == {"code", "phone"}


def test_a_severity_moves_both_level_and_degree(cli):
    phone = json.loads(cli("sensitivity sms.csv --severity phone=0.8").out.splitlines()[1])
    assert (phone["level"], phone["degree"]) == (3, pytest.approx(0.76, abs=0.2))


def test_an_operators_network_raises_levels_and_lowers_none(cli):
    assert json.loads(cli("sensitivity rated.csv --train-network net.json --json").out)["mean_error_on_those"] <= 0.1
    assert levels(cli("sensitivity sms.csv --network net.json")) == [0, 3, 4]


def test_an_operators_tree_is_printed_and_raises_levels(cli):
    assert "then level = 3" in cli("sensitivity rated.csv --train-tree tree.json --epsilon 1000 --depth 2").out
    assert levels(cli("sensitivity sms.csv --tree tree.json")) == [0, 3, 4]


def test_a_tree_of_a_table_reads_as_rules(cli, caplog):
    result = json.loads(cli("tree weather.csv --epsilon 1000 --test weather.csv --json").out)
    (yes,) = (rule for rule in result["rules"] if rule.endswith("play = yes"))
    assert "sky = sun" in yes
    assert "wind = 3" in yes
    assert (result["test_accuracy"], result["public_values"]) == (1, False)
    assert "epsilon does not cover" in caplog.text


def test_a_schema_gives_the_tree_public_values_and_bins(cli, tmp_path):
    columns = '[{name = "sky", values = ["sun", "rain"]}, {name = "wind", bins = [20]}, '
    columns += '{name = "play", values = ["no", "yes"]}]'
    (tmp_path / "schema.toml").write_text(f'label = "play"\ncolumns = {columns}')
    result = json.loads(cli("tree weather.csv --schema schema.toml --epsilon 1000 --json").out)
    assert result["public_values"]
    assert any("wind < 20" in rule and rule.endswith("yes") for rule in result["rules"])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sensitivity sms.csv --severity phone=2", "from 0 to 1"),
        ("sensitivity sms.csv --network sms.csv", "is not a network"),
        ("sensitivity sms.csv --train-network out", "--from-policy"),
        ("sensitivity weather.csv --text-column sky --label-column wind --train-tree out", "line 3: a level is"),
        ("sensitivity sms.csv --epsilon 1", "go with"),
        ("tree weather.csv --epsilon 0", "epsilon"),
        ("tree weather.csv --label-column rain", "none of the 3 columns"),
        ("tree weather.csv --test sms.csv", "no column 'sky'"),
    ],
)
def test_a_mistake_is_named(cli, command, cause):
    assert cause in cli(command, 1).err


def test_a_tree_of_another_table_cannot_rate_messages(cli):
    cli("tree weather.csv --out tree.json")
    assert "not one of privacy levels" in cli("sensitivity sms.csv --tree tree.json", 1).err

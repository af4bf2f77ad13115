import json

import pytest

from hushfilter.learning.table import places_of
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.profile import Column, Table
from hushfilter.streams.file_numbers import decimal_mark, standard
from hushfilter.streams.file_records import read_table

TABLE = Table(
    label="risk",
    columns=(
        Column("net income", bins=(1000, 2000.5)),
        Column("risk", values=("good", "bad")),
        Column("colour", values=("red", "grün"), missing=("?",)),
    ),
)
EXPECTED = [("good", [1, 0]), ("bad", [2, 1]), ("good", [0, 2])]
RECORDS = [
    {"Net_Income": 1500, "risk": "good", "colour": "red"},
    {"Net_Income": 2000.5, "risk": "bad", "colour": "grün"},
    {"Net_Income": 7, "risk": "good"},
]
SAVED = {
    "no header": "1500,good,red\n2000.5,bad,grün\n7,good,?\n",
    "spaces": "1500 good  red\n2000.5 bad grün \n7 good ?\n",
    "another order": "Colour,extra,RISK,net_income\nRed,x,Good,1500\ngru\u0308n,y,BAD,2000.5\n,z,good,7\n",
    "title": "Loans of March\n\nnet income,risk,colour\n1500,good,red\n,,\n2000.5,bad,grün\n7,good,?\n",
    "decimal commas": "net income;risk;colour\n1.500;good;red\n2.000,5;bad;grün\n7;good;?\n",
    "thousands": '"1,500",good,red\n"2,000.5",bad,grün\n7,good,?\n',
    "json": json.dumps(RECORDS),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "table").write_text(content, "utf-8")
        records = [record for batch in read_table(tmp_path / "table", TABLE, **options) for record in batch]
        places = places_of(TABLE, [record.values for record in records]).tolist()
        return list(zip((record.label for record in records), places, strict=True))

    return read


@pytest.mark.parametrize("form", SAVED)
def test_the_way_a_table_was_saved_changes_nothing(read, form):
    assert read(SAVED[form], labelled=True) == EXPECTED
    assert read(SAVED[form], labelled=False) == [(None, places) for _, places in EXPECTED]


def test_rows_to_be_scored_may_lack_the_class(read):
    assert read("1500,red\n7,grün\n", labelled=False) == [(None, [1, 0]), (None, [0, 1])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1,good,red\n1,good,SECRET\n", "line 2: the value in the column 'colour'"),
        ("1,good,red\n1,SECRET,red\n", "line 2: the value in the column 'risk'"),
        ("1,good,red\n,good,red\n", "line 2: the column 'net income' has no value"),
        ('1,good,red\n"1,500",good,red\n', "line 2: .* is not a plain number"),
        ("1,good,red\n1,good\n", "line 2: the row has 2 columns, not 3"),
        ("1,good,red\n1,good,red,SECRET\n", "line 2: the row has 4 columns, not 3"),
        ("1,good\n1,bad\n", "line 1: the row has 2 of the schema's 3"),
        ("net income,risk,color\n1,good,red\n", "lacks the schema's column 'colour'"),
        ("net income,risk,colour,Risk\n1,good,red,bad\n", "'risk' twice"),
        ('{"net income": 1, "risk": "good"}\n[1]\n', "line 2: not a usable record"),
    ],
)
def test_training_refuses_what_is_outside_the_schema(read, content, cause):
    with pytest.raises(HushfilterError, match=cause) as raised:
        read(content, labelled=True)
    assert "SECRET" not in str(raised.value)


def test_scoring_ignores_a_value_outside_the_schema_and_says_so_once(read, caplog):
    assert read("1,red\n1,blue\n1,pink\n", labelled=False) == [(None, [0, 0]), (None, [0, -1]), (None, [0, -1])]
    assert ["line 2" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["1.234", "0,5"], "1234"),
        (["1.234", "0.5"], "1.234"),
        (["1.234"], "1.234"),
        (["1,234", "0,5"], "1.234"),
        (["1,234", "0.5"], "1234"),
        (["1,234", "1,234,567"], "1234"),
        (["1,234"], "1,234"),
        (["1 234,5"], "1234.5"),
        (["1.2.3"], "1.2.3"),
    ],
)
def test_a_number_means_what_the_others_show(cells, first):
    assert standard(cells[0], decimal_mark(cells)) == first

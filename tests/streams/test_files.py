"""All texts here are synthetic."""

import csv
import gzip
import io
import json
import os
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

from hushfilter.schemas.errors import HushfilterError
from hushfilter.streams.files import Columns, read_messages
from tests.needs import corpus

MESSAGES = [
    ("See you at six, by the café", False),
    ('WIN a £900 "prize"; call 0900 123 456 now', True),
    ("ok", False),
    ('"Free" entry | text GO to 80080', True),
    ("Two lines:\nthe second\tis here", False),
    ("null", False),
    ("Your parcel is held, pay at example.test/x", True),
    ("Running late, sorry!", False),
]
ROWS = [["spam" if spam else "ham", text] for text, spam in MESSAGES]
HEADER = ["label", "text"]


def separated(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(out)
    return out.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


CLEAN = separated([HEADER, *ROWS])
RECORDS = [{"text": text, "label": label} for label, text in ROWS]
SAVED = {
    "clean": CLEAN,
    "no header": separated(ROWS),
    "text first": separated(row[::-1] for row in ROWS),
    "semicolons": separated([HEADER, *ROWS], delimiter=";"),
    "tabs": separated([HEADER, *ROWS], delimiter="\t"),
    "bars": separated(ROWS, delimiter="|"),
    "all quoted": separated([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": separated([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "empty rows": separated([[], HEADER, ["", ""], *ROWS[:3], [], [" "], *ROWS[3:], ["", ""]]),
    "title": "Export of March\n\n" + CLEAN,
    "title with a comma": "Messages, March 2024\n" + CLEAN,
    "title that is a name": "Messages\n" + separated(ROWS),
    "title and no header": "Export of March\n" + separated(ROWS),
    "separator line": "sep=;\n" + separated([HEADER, *ROWS], delimiter=";"),
    "capitals": separated([["Label ", " TEXT"], *([label.upper(), text] for label, text in ROWS)]),
    "other names": separated([["verdict", "wording"], *ROWS]),
    "other spellings": separated([["Smishing" if spam else "Normal", text] for text, spam in MESSAGES]),
    "ones and zeros": separated([["text", "spam"], *([text, float(spam)] for text, spam in MESSAGES)]),
    "an index": separated([["", *HEADER], *([number, *row] for number, row in enumerate(ROWS))]),
    "dates": separated([f"2024-03-0{day + 1}", *row] for day, row in enumerate(ROWS)),
    "joined with cat": separated([HEADER, *ROWS[:4]]) + "\ufeff" + separated([HEADER, *ROWS[4:]]),
    "json lines": json_lines(RECORDS),
    "json": json.dumps(RECORDS, indent=2),
    "json in a wrapper": json.dumps({"messages": RECORDS}),
    "json booleans": json_lines({"Body": text, "is_spam": spam} for text, spam in MESSAGES),
    "workbook": workbook(data=[["Export of March"], [], HEADER, *ROWS]),
    "workbook with notes": workbook(notes=[["Read me"]], data=[HEADER, *ROWS]),
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="messages"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def read(path, labelled=True, **flags):
    return [row for rows in read_messages(path, Columns(**flags), labelled=labelled) for row in rows]


@pytest.mark.parametrize("form", SAVED)
def test_the_way_a_file_was_saved_changes_nothing(save, form):
    path = save(SAVED[form])
    assert [(row.text, row.spam) for row in read(path)] == MESSAGES
    assert [row.text for row in read(path, labelled=False)] == [text for text, _ in MESSAGES]


@pytest.mark.parametrize("form", ["clean", "gzip", "json", "workbook"])
def test_standard_input_is_read_as_a_file_is(monkeypatch, form):
    reading, writing = os.pipe()
    with open(writing, "wb") as pipe:
        pipe.write(SAVED[form].encode() if isinstance(SAVED[form], str) else SAVED[form])
    with open(reading) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert [(row.text, row.spam) for row in read("-")] == MESSAGES


def test_a_pipe_gives_its_rows_before_it_ends(monkeypatch):
    reading, writing = os.pipe()
    with open(reading) as stdin, ThreadPoolExecutor() as pool, open(writing, "wb", 0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        batches = read_messages("-", labelled=False)
        for text in ("first one", "second one"):
            pipe.write(text.encode() + b"\n")
            assert [row.text for row in pool.submit(next, batches).result(30)] == [text]


@pytest.mark.parametrize(
    "texts",
    [
        ["Hi, are you in?", "Yes, until six", "Good, see you"],
        ["Win 1,000", "Or even 2,000"],
        ["[PROMO] half price", "{name}, hello"],
        ['"Quoted" start', "message", 'and an "end'],
        ["12345"],
        ["spam"],
    ],
)
def test_plain_lines_are_whole_messages(save, texts):
    assert [row.text for row in read(save("\n".join(texts)), labelled=False)] == texts


@pytest.mark.parametrize("content", ['text\n"a, b; c"\nd|e\n', "Message\na, b; c\nd|e\n"])
def test_a_single_column_has_no_separator(save, content):
    assert [row.text for row in read(save(content), labelled=False)] == ["a, b; c", "d|e"]


def test_bare_quotes_in_a_tab_separated_file_stay_in_the_text(save):
    texts = ['"Opens here', "between", 'closes here"', "a\ttab"]
    assert [row.text for row in read(save("".join(f"ham\t{text}\n" for text in texts)))] == texts


def test_rows_carry_their_line_id_sender_and_source(save):
    rows = read(save('id,sender,source,text,label\n\na,+441,bind,"two\nlines",ham\n,,,next,spam\n'))
    assert rows == [(3, "two\nlines", False, "a", "+441", "bind"), (5, "next", True, None, None, None)]
    assert read(save('{"id": 7, "sender": 441, "text": "hi"}'), labelled=False) == [(1, "hi", None, 7, "441", None)]


GOOD = "label,text\nham,fine\nspam,also fine\n"
GOOD_JSON = json_lines(RECORDS[:3])


@pytest.mark.parametrize(
    ("content", "before", "cause"),
    [
        (GOOD + "maybe,SECRET\n", 2, "line 4: the label is not a usual.*--spam-label"),
        (GOOD + ",SECRET\n", 2, "line 4: the label is missing"),
        (GOOD + "SECRET\n", 2, "line 4: the row has 1 of 2"),
        (GOOD + 'ham,"SECRET\nham,more\n', 2, "line 4: a quoted cell is not closed"),
        (GOOD + "ham," + "SECRET" * 7000, 2, "line 4: the text is longer"),
        (GOOD + "ham," + "SECRET" * 500_000, 2, "line 4: the line is longer"),
        ("text,label\nfine,ham\nSECRET,ham,more\n", 1, "line 3: the row has 3 columns"),
        (GOOD_JSON + '{"text": "SECRET\n', 3, "line 4: not valid JSON"),
        (GOOD_JSON + '{"text": ["SECRET"]}\n', 3, "line 4: not a usable record"),
        (GOOD_JSON + '{"text": "SECRET"}\n', 3, "line 4: the label is missing"),
        (GOOD_JSON + "[" * 5000, 3, "line 4: "),
        (json.dumps(RECORDS[:2])[:-1], 2, "cut short"),
        (workbook(data=[HEADER, *ROWS[:2], [], ["maybe", "SECRET"]]), 2, "line 5: the label"),
        (gzip.compress(CLEAN.encode())[:-20], 0, "gzip data is damaged"),
        (b"PK\x03\x04SECRET", 0, "not a readable .xlsx"),
        (b"\xd0\xcf\x11\xe0SECRET", 0, "save it as .xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_a_bad_row_is_named_after_the_rows_before_it_and_never_quoted(save, content, before, cause):
    rows = []
    with pytest.raises(HushfilterError, match=cause) as raised:
        rows.extend(row for batch in read_messages(save(content), labelled=True) for row in batch)
    assert len(rows) == before
    assert "SECRET" not in str(raised.value)


def test_lines_are_counted_right_far_into_a_file(save):
    body = separated(ROWS) * 2000
    with pytest.raises(HushfilterError, match=f"line {body.count(chr(10)) + 1}: the label"):
        read(save(body + "maybe,so\n"))


def test_a_skipped_title_is_reported(save, caplog):
    read(save(SAVED["title"]))
    assert "line 1: skipped as a title" in caplog.text


@pytest.mark.parametrize(
    ("content", "flag", "flags"),
    [
        ("label,first,second\nspam,some words,more words\n", "--text-column", {"text": "first"}),
        ("text,mine,yours\nsome words,spam,ham\n", "--label-column", {"label": "2"}),
        ("text,is_ham\nsome words,1\n", "--label-column", {"label": "is_ham"}),
        ("text,label\nsome words,promo\n", "--spam-label", {"spam_labels": ("Promo",)}),
        (workbook(a=[HEADER, *ROWS], b=[HEADER, *[["spam", "some words"]] * 3]), "--sheet", {"sheet": "b"}),
    ],
    ids=lambda value: value if isinstance(value, str) and value[0] == "-" else "",
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(save, content, flag, flags):
    with pytest.raises(HushfilterError, match=flag):
        read(save(content))
    assert read(save(content), **flags)[0][1:3] == ("some words", True)


def test_a_column_of_dates_is_not_taken_for_a_missing_text(save):
    with pytest.raises(HushfilterError, match="--text-column"):
        read(save("date,label\n2024-03-01,ham\n2024-03-02,spam\n"))


def test_a_misspelled_spam_label_is_refused(save):
    with pytest.raises(HushfilterError, match="no row has the label"):
        read(save(CLEAN), spam_labels=("spma",))


def test_another_encoding_can_be_named(save):
    assert read(save("spam,免费领取\n".encode("gbk")), encoding="gbk")[0].text == "免费领取"


@pytest.mark.parametrize("form", ["no header", "json lines"])
def test_memory_does_not_grow_with_the_file(save, form):
    def peak(megabytes):
        path = save(SAVED[form] * (megabytes * 2**20 // len(SAVED[form])))
        tracemalloc.start()
        assert all(read_messages(path, labelled=True))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    read(save(SAVED[form]))
    assert peak(4) < 1.2 * peak(1)


@pytest.mark.parametrize(
    ("name", "rows", "spam", "flags"),
    [
        ("SMSSpamCollection", 5574, 747, {}),
        ("spam.csv", 5572, 747, {}),
        ("super.jsonl", 66_999, 26_181, {}),
        ("spam_ham_india.csv", 2267, 745, {}),
        ("indonesian.csv", 1143, 574, {"spam_labels": ("1", "2")}),
        ("chinese.jsonl", 10_000, 966, {}),
    ],
)
def test_each_public_corpus_opens_as_published(name, rows, spam, flags):
    found = read(corpus(name), **flags)
    assert (len(found), sum(row.spam for row in found)) == (rows, spam)
    assert [row.text for row in read(corpus(name), labelled=False)] == [row.text for row in found]


def test_no_public_text_is_cut_short():
    lines = corpus("SMSSpamCollection").read_text("utf-8").rstrip("\n").split("\n")
    assert [row.text for row in read(corpus("SMSSpamCollection"))] == [line.split("\t", 1)[1] for line in lines]
    with corpus("spam.csv").open(encoding="cp1252") as file:
        spilled = [",".join(row[1:]).rstrip(",") for row in csv.reader(file)][1:]
    assert [row.text.rstrip(",") for row in read(corpus("spam.csv"))] == spilled

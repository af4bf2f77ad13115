import msgspec
import pytest

from hushfilter.learning.dictionary import STOP_WORDS
from hushfilter.learning.profiles import spec_of
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.profile import Column, Table
from hushfilter.streams.disk import write_toml
from hushfilter.streams.file_profiles import paper_dictionary, read_schema, read_vocabulary

CLASSES = '{ name = "c", values = ["x", "y"] }'


def test_the_papers_dictionary_has_1500_words_and_no_stop_word():
    words = paper_dictionary().words
    assert len(words) == 1500
    assert "free" in words
    assert STOP_WORDS.isdisjoint(words)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("word\nfree\ncafé\n", "utf-8"),
        ("# mine\r\nWord \r\n\r\nFREE\r\nfree\r\nCafé", "utf-16"),
        ("rank,word,count\n1,word,90\n2,free,80\n3,café,7\n", "utf-8-sig"),
        ("word 0.5\nfree 1e-3\ncafé 2\n", "utf-8"),
    ],
)
def test_a_vocabulary_is_read_however_it_was_saved(tmp_path, content, encoding):
    (tmp_path / "words").write_bytes(content.encode(encoding))
    assert read_vocabulary(tmp_path / "words").words == ("word", "free", "café")


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "no words"), ("free\nnot one word\n", "line 2"), ("".join(f"w{n}\n" for n in range(20_001)), "limit")],
    ids=["empty", "prose", "too long"],
)
def test_what_is_no_vocabulary_is_refused(tmp_path, content, cause):
    (tmp_path / "words").write_text(content)
    with pytest.raises(HushfilterError, match=cause):
        read_vocabulary(tmp_path / "words")


def test_a_schema_keeps_its_digest_through_toml_and_json(tmp_path):
    table = Table(label="c", columns=(Column("a", bins=(1, 2.5), missing=("?",)), Column("c", values=(1, "two"))))
    write_toml(tmp_path / "toml", table)
    (tmp_path / "json").write_bytes(msgspec.json.encode(table))
    copies = [read_schema(tmp_path / name) for name in ("toml", "json")]
    assert copies == [table, table]
    assert len({spec_of.__wrapped__(each).digest for each in (table, *copies)}) == 1


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (f'{{ name = "a" }}, {CLASSES}', "either `values` or `bins`"),
        (f'{{ name = "a", bins = [2, 1] }}, {CLASSES}', "finite and rise"),
        (f'{{ name = "a", bins = [nan] }}, {CLASSES}', "finite and rise"),
        (f'{{ name = "a", values = [1, "1"] }}, {CLASSES}', "'1' twice"),
        (f'{{ name = "a", valeus = ["x"] }}, {CLASSES}', "unknown field `valeus`"),
        (f'{{ name = "a", values = {list(range(20_001))} }}, {CLASSES}', "limit"),
        (f"{CLASSES}, {CLASSES}", "'c' twice"),
        ('{ name = "a", bins = [1] }, { name = "b", bins = [1] }', "none of the columns"),
        ('{ name = "a", bins = [1] }, { name = "c", values = ["x"] }', "2 to 256"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_schema_is_refused_with_the_reason(tmp_path, columns, cause):
    (tmp_path / "schema").write_text(f'label = "c"\ncolumns = [{columns}]')
    with pytest.raises(HushfilterError, match=cause):
        read_schema(tmp_path / "schema")

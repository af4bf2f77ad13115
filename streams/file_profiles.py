"""Profiles from files: a vocabulary, a schema, and the paper's public dictionary."""

import re
import tomllib
from pathlib import Path

import msgspec

from hushfilter.learning.dictionary import STOP_WORDS, words_of
from hushfilter.schemas.profile import MAX_WORDS, Dictionary, Table
from hushfilter.streams.file_source import open_source
from hushfilter.streams.file_table import fold, read_table

PAPER_WORDS = 1500
MAX_SCHEMA_CHARACTERS = 2_000_000
_FIGURE = re.compile(r"[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_HEADINGS = {"word", "words", "term", "token"}


def paper_dictionary() -> Dictionary:
    """The commonest English words but for stop words, as the wordfreq package ranks them."""
    from wordfreq import top_n_list

    ranked = (word for word in top_n_list("en", 2 * PAPER_WORDS) if word.isascii() and word.isalpha())
    return Dictionary(tuple(word for word in ranked if word not in STOP_WORDS)[:PAPER_WORDS])


def read_vocabulary(path: str | Path) -> Dictionary:
    """One word a line. Numbers beside it, as in a frequency list, and lines that start with # are passed over.

    An entry is cut up as texts are, so `don't` gives `don` and `t`.
    """
    words: dict[str, None] = {}
    with open_source(path) as source:
        for lines, rows in read_table(source, headed=False).batches:
            for line, row in zip(lines, rows, strict=True):
                cells = " ".join(row).split()
                entries = [cell for cell in cells if not _FIGURE.fullmatch(cell)] or cells[:1]
                is_header = not words and len(entries) > 1 and not _HEADINGS.isdisjoint(map(fold, entries))
                if cells[0].startswith("#") or is_header:
                    continue
                if len(entries) > 1:
                    raise source.error(line, "a vocabulary has one word a line")
                words |= dict.fromkeys(words_of(entries[0]))
            if len(words) > MAX_WORDS:
                raise source.error(None, f"it has more than the limit of {MAX_WORDS:,} words")
        try:
            return msgspec.convert({"words": list(words)}, Dictionary)
        except msgspec.ValidationError as error:
            raise source.error(None, f"not a vocabulary: {error}" if words else "it holds no words") from None


def read_schema(path: str | Path) -> Table:
    """TOML, or the same as JSON."""
    with open_source(path) as source:
        text = ""
        for _, piece in source.pieces():
            text += piece
            if len(text) > MAX_SCHEMA_CHARACTERS:
                raise source.error(None, f"a schema may have at most {MAX_SCHEMA_CHARACTERS:,} characters")
        try:
            fields = msgspec.json.decode(text) if text.lstrip().startswith("{") else tomllib.loads(text)
            return msgspec.convert(fields, Table)
        except (ValueError, RecursionError) as error:
            raise source.error(None, f"not a schema: {error}") from None

"""Profiles from files: a vocabulary, a schema, and the paper's public dictionary."""

import tomllib
from pathlib import Path

import msgspec

from hushfilter.learning.dictionary import words_of
from hushfilter.schemas.profile import MAX_WORDS, Dictionary, Table
from hushfilter.streams.file_source import open_source
from hushfilter.streams.file_table import Vocabulary, read_table

PAPER_WORDS = 1500
#: The paper drops "common words" without listing them. Here they are this many of the commonest.
STOP_WORDS = 100
MAX_SCHEMA_CHARACTERS = 2_000_000


def paper_dictionary() -> Dictionary:
    """The commonest English words after the stop words, as the wordfreq package ranks them."""
    from wordfreq import top_n_list

    words = [word for word in top_n_list("en", 2 * PAPER_WORDS) if word.isascii() and word.isalpha()]
    return Dictionary(tuple(words[STOP_WORDS : STOP_WORDS + PAPER_WORDS]))


def read_vocabulary(path: str | Path) -> Dictionary:
    """One word a line, or the first column of a table such as a frequency list."""
    words: dict[str, None] = {}
    with open_source(path) as source:
        table = read_table(source, headed=False)
        for lines, rows in table.batches:
            for line, row in zip(lines, rows, strict=True):
                words |= dict.fromkeys(words_of(row[0]))
            if len(words) > MAX_WORDS:
                raise source.error(None, f"it has more than the limit of {MAX_WORDS:,} words")
        try:
            return msgspec.convert({"words": list(words)}, Dictionary)
        except msgspec.ValidationError as error:
            raise source.error(None, f"not a vocabulary: {error}") from None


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

"""Which column of a table, or field of a JSON record, holds what."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hushfilter.streams.file_labels import USUAL, WORDS, Label, spelling
from hushfilter.streams.file_source import Source
from hushfilter.streams.file_table import Vocabulary, column, fold

#: Names in order of trust. Those of the second rank often mean something else, as "sms" for a count.
TEXT_NAMES = (
    {"text", "message", "msg", "body", "smstext", "smsbody", "messagetext", "messagebody", "textmessage", "teks", "v2"},
    {"sms", "content", "texts", "messages", "shortmessage"},
)
_LABEL_NAMES = (
    {"label", "labels", "isspam", "spam", "v1"},
    {"class", "category", "target", "classification"},
    {"type"},
)
_HAM_NAME = re.compile("ham|legit|no|ok")
_EXTRAS = ("id", "sender", "source")
#: A number, a date, or an identifier with a digit in it.
_CODE = re.compile(r"(?=\D*\d)([\w.:+/@-]+|[\d\s.:+/()TZ-]+([AP]M)?)")


@dataclass(frozen=True)
class Columns:
    """The flags that settle what a file leaves open."""

    #: --text-column and --label-column: a name, or a number from 1.
    text: str | None = None
    label: str | None = None
    #: --spam-label, repeatable. Every other label is then ham.
    spam_labels: tuple[str, ...] = ()
    #: --encoding: any name that Python knows.
    encoding: str | None = None
    #: --sheet: which of a workbook's sheets to read.
    sheet: str | None = None

    def vocabulary(self) -> Vocabulary:
        given = [fold(name) for name in (self.text, self.label) if name and not name.isdecimal()]
        names = set(given).union(_EXTRAS, *TEXT_NAMES, *_LABEL_NAMES)
        return Vocabulary(names, {*USUAL, *map(fold, self.spam_labels)})


class Choice(NamedTuple):
    """Column numbers, from 0."""

    text: int
    label: int | None
    id: int | None
    sender: int | None
    source: int | None


class Fields(NamedTuple):
    """A batch of messages, column by column. A column that the file lacks is empty."""

    lines: Sequence[int]
    texts: Sequence[str]
    labels: Sequence[Label] = ()
    ids: Sequence[str | int | None] = ()
    senders: Sequence[str | int | None] = ()
    sources: Sequence[str | int | None] = ()


def choose(
    source: Source, line: int, header: Sequence[str], rows: Sequence[list[str]], columns: Columns, labelled: bool
) -> Choice:
    """Choose by flag, else by name, else by content. A table without a header has an empty name for each column."""
    names = [fold(name) for name in header]
    cells = [column(rows, index) for index in range(len(names))]
    extras = [names.index(name) if name in names else None for name in _EXTRAS]

    def given(flag: str | None, what: str) -> list[int]:
        found = [index for index, name in enumerate(names) if flag and name == fold(flag)]
        if flag is None or found:
            return found
        if not (flag.isdecimal() and 1 <= int(flag) <= len(names)):
            raise source.error(line, f"--{what}-column {flag} is none of the {len(names)} columns or fields")
        return [int(flag) - 1]

    def one(found: list[int], what: str) -> int:
        if len(found) == 1:
            return found[0]
        which = " and ".join(str(index + 1) for index in found[:5])
        cause = f"columns {which} could each hold the {what}" if found else f"found no column or field for the {what}"
        raise source.error(line, f"{cause}; give its name or number with --{what}-column")

    text, label = given(columns.text, "text"), given(columns.label, "label")
    free = [index for index in range(len(names)) if index not in (*extras, *text, *label)]
    words = {*WORDS, *map(spelling, columns.spam_labels)}
    worded = [index for index in free if are_labels(cells[index], words)]
    label = label or _labels(names, cells, free, worded, alone=len(free) + len(text) <= 2)
    free = [index for index in free if index not in (*label, *worded)] or [i for i in free if i not in label]
    chosen = one(text or _named(TEXT_NAMES, names, free) or _wordiest(names, cells, free), "text")
    if labelled and not label and columns.spam_labels:
        label = [index for index in free if index != chosen and cells[index] and not are_codes(cells[index])]
    if label == [chosen]:
        raise source.error(line, "--text-column and --label-column name the same column")
    return Choice(chosen, one(label, "label") if labelled else next(iter(label), None), *extras)


def _named(ranks: Sequence[set[str]], names: list[str], among: list[int]) -> list[int]:
    return next(filter(None, ([index for index in among if names[index] in rank] for rank in ranks)), [])


def _labels(names: list[str], cells: list[list[str]], free: list[int], worded: list[int], *, alone: bool) -> list[int]:
    """The likeliest columns of labels. `worded` ones hold words such as "spam". `alone` is beside only a text."""
    # Ones and zeros under a strange name may mean anything ("read", "is_ham"), unless nothing else could be meant.
    plain = [index for index in free if not names[index] or (alone and not _HAM_NAME.search(names[index]))]
    return (
        _named(_LABEL_NAMES[:1], names, free)
        or _named(_LABEL_NAMES, names, worded)
        or worded
        or _named(_LABEL_NAMES[:2], names, free)
        or [index for index in plain if are_labels(cells[index], USUAL)]
    )


def are_labels(cells: list[str], spellings: Collection[str]) -> bool:
    """Half is enough: a stray or third label is then reported as that, in its own line."""
    return 2 * sum(len(cell) < 100 and spelling(cell) in spellings for cell in cells) >= len(cells) > 0


def are_codes(cells: list[str]) -> bool:
    return sum(len(cell) < 100 and bool(_CODE.fullmatch(cell.strip())) for cell in cells) >= 0.9 * len(cells) > 0


def _wordiest(names: list[str], cells: list[list[str]], among: list[int]) -> list[int]:
    """The columns that hold about as much writing as the one with the most."""
    among = [index for index in among if cells[index]]
    sizes = {index: sum(map(len, cells[index])) for index in among if not are_codes(cells[index])}
    wordy = [index for index, size in sizes.items() if 2.5 * size > max(sizes.values())]
    # A named column of dates or numbers is never the text.
    return wordy or [index for index in among if not names[index]]

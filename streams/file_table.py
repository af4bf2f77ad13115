"""Any file of rows and columns: its separator, its header and where its data starts. It knows nothing of messages.

with open_source(path) as source:
    table = read_table(source)
    for lines, rows in table.batches: ...
"""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from hushfilter.streams.file_cells import SAMPLE_ROWS, Cells, sample_text, split_text, split_workbook
from hushfilter.streams.file_source import Source

#: A space stands for any run of white space, and is chosen only where nothing else fits.
SEPARATORS = "\t,;| "
_MAX_TITLE_ROWS = 10
_NAME = re.compile(r"(?=.{0,40}$)[^\W\d][\w./()#:-]*\??( [\w./()#-]+\??){0,3}|#|")
_FLAG = re.compile(r".|[01][.,]0+|true|false|yes|no", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")

log = logging.getLogger(__name__)


class Vocabulary(NamedTuple):
    """What the caller expects to meet, spelled as `fold` gives it. It makes the layout surer."""

    #: Names of columns.
    names: Collection[str] = ()
    #: Values of the class column.
    values: Collection[str] = ()


class Table(NamedTuple):
    #: None for a workbook.
    separator: str | None
    header: list[str] | None
    #: The first rows of data, which `batches` gives too.
    sample: Cells
    #: Rows keep the length that they have in the file.
    batches: Iterator[Cells]


def fold(cell: str) -> str:
    """A name or label without regard to case, or to the way its words are joined."""
    return re.sub(r"(?<=\w)[\s_-]+", "", unicodedata.normalize("NFKC", cell).strip().casefold())


def read_table(
    source: Source,
    vocabulary: Vocabulary = Vocabulary(),  # noqa: B008
    *,
    separators: str = SEPARATORS,
    headed: bool = True,
    sheet: str | None = None,
) -> Table:
    """Find the layout. Without `headed` no row is a title or header, as in a file of baskets.

    A text source stays unread until `batches` is advanced.
    """
    separator = None
    if source.is_workbook:
        batches = split_workbook(source, sheet)
        first = next(batches, Cells([], []))
        batches = chain([first], batches)
        sample = Cells(first.lines[:SAMPLE_ROWS], first.rows[:SAMPLE_ROWS])
    else:
        samples = {separator: sample_text(source.head, separator) for separator in separators}
        separator = max(samples, key=lambda key: _fit(samples[key].rows, vocabulary) * (0.3 if key == " " else 1))
        sample, batches = samples[separator], split_text(source, separator)
    titles, has_header = _find_start(sample.rows, vocabulary) if headed else (0, False)
    header = sample.rows[titles] if has_header else None
    start = titles + has_header

    def data() -> Iterator[Cells]:
        # What is skipped on a guess might have been a bad row, so it is never skipped in silence.
        for line in sample.lines[:titles]:
            log.warning("%s, line %d: skipped as a title", source.name, line)
        if header and not _count(header, vocabulary.names):
            log.warning("%s, line %d: taken as the header", source.name, sample.lines[titles])
        last = sample.lines[start - 1] if start else 0
        for cells in batches:
            if cells.lines and cells.lines[0] <= last:
                cells = cells.where([line > last for line in cells.lines])
            # Files that were joined with `cat` repeat their header.
            if header and len(header) > 1 and header in cells.rows:
                cells = cells.where([row != header for row in cells.rows])
            if cells.rows:
                yield cells

    return Table(separator, header, Cells(sample.lines[start:], sample.rows[start:]), data())


def column(rows: Sequence[list[str]], index: int) -> list[str]:
    """The filled cells of one column."""
    return [row[index] for row in rows if index < len(row) and row[index].strip()]


def _count(row: list[str], known: Collection[str]) -> int:
    return sum(len(cell) < 100 and fold(cell) in known for cell in row)


def _fit(rows: Sequence[list[str]], vocabulary: Vocabulary) -> float:
    """How much a separator's rows look like a table: split at all, evenly, and into known words."""
    split = [row for row in rows if len(row) > 1]
    if not split:
        return 0
    even = max(Counter(map(len, split)).values())
    valued = sum(_count(row, vocabulary.values) > 0 for row in split)
    named = max(_count(row, vocabulary.names) for row in split[:_MAX_TITLE_ROWS])
    return (len(split) + even + 2 * valued) / len(rows) + min(named, 2)


def _find_start(rows: Sequence[list[str]], vocabulary: Vocabulary) -> tuple[int, bool]:
    """The number of title rows, and whether a header follows them."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    wide = 2 * sum(count > 1 for count in filled[1:]) >= len(filled[1:]) > 0
    titles = 0
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        below = rows[index + 1 :]
        if _count(row, vocabulary.names) > max(2, _count(row, vocabulary.values)):
            return index, True
        if _holds_value(row, below, vocabulary):
            break
        if _names_columns(row, below[:2] if wide else [], vocabulary):
            return index, True
        # A row that starts with a value has lost its separator, and one that starts empty has lost its value.
        if wide and titles == index and filled[index] == 1 and row[0].strip():
            first_word = row[0].split()[0]
            titles += fold(first_word) not in vocabulary.values or first_word.istitle()
    return titles, _is_header(rows[titles:], vocabulary)


def _names_columns(row: list[str], wide_rows: Sequence[list[str]], vocabulary: Vocabulary) -> bool:
    """Two known names make a header. One may be a title, such as "Messages", over a better header or over data."""
    named = _count(row, vocabulary.names)
    if named != 1 or not all(_NAME.fullmatch(cell.strip()) for cell in row):
        return named > 1
    alone = sum(bool(cell.strip()) for cell in row) == 1
    return not any(
        alone if _count(later, vocabulary.values) else _count(later, vocabulary.names) > 1 for later in wide_rows
    )


def _holds_value(row: list[str], below: Sequence[list[str]], vocabulary: Vocabulary) -> bool:
    """A name that is also a value, such as "spam", is a name where it stands over flags such as 1 and 0."""
    if not below:
        return _count(row, vocabulary.values) > 0 and _count(row, vocabulary.names) < 2
    return any(
        fold(cell) not in vocabulary.names or not all(_FLAG.fullmatch(under.strip()) for under in column(below, at))
        for at, cell in enumerate(row)
        if fold(cell) in vocabulary.values
    )


def _is_header(rows: Sequence[list[str]], vocabulary: Vocabulary) -> bool:
    """Whether the first row is all names, of which one stands over numbers or repeating values and none recurs."""
    if len(rows) < 2 or _count(rows[0], vocabulary.values):
        return False
    odd = False
    for index, name in enumerate(rows[0]):
        below = [cell.strip() for cell in column(rows[1:], index)]
        if not _NAME.fullmatch(name.strip()) or name.strip() in below:
            return False
        if name.strip() and below:
            known = _count(below, vocabulary.values) == len(below)
            odd |= known or all(map(_NUMBER.fullmatch, below)) or 4 * len(set(below)) <= len(below)
    return odd

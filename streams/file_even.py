"""The fast way through separated text: a block whose rows are all equally wide is cut up at once.

It gives what the csv module gives, or nothing. Every other block, and so every error, is left to that module.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CUT, _NEWLINE, _QUOTE = 0, ord("\n"), ord('"')
#: Never part of UTF-8, so it can mark the quotes that are only syntax.
_DROPPED = 0xFF


class EvenRows(Sequence[list[str]]):
    """Rows kept as one list of cells, from which a column is one slice."""

    def __init__(self, cells: list[str], width: int) -> None:
        self._cells, self.width = cells, width

    def column(self, index: int) -> list[str]:
        return self._cells[index :: self.width]

    def __len__(self) -> int:
        return len(self._cells) // self.width

    def __iter__(self) -> Iterator[list[str]]:
        return map(list, zip(*map(self.column, range(self.width)), strict=True))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        start = range(0, len(self._cells), self.width)[index]
        return self._cells[start : start + self.width]

    def __contains__(self, row: Any) -> bool:
        return row[0] in self.column(0) and row in iter(self)


def split_even(line: int, block: str, separator: str, *, quoted: bool) -> tuple[Sequence[int], EvenRows] | None:
    """The line in which each row starts, and the rows. `line` is the number of the block's first."""
    raw = bytearray(block, "utf-8")
    raw.append(_NEWLINE)
    if _CUT in raw:
        return None
    data = np.frombuffer(raw, np.uint8)
    marks = np.flatnonzero((data == ord(separator)) | (data == _NEWLINE) | (data == _QUOTE))
    kinds = data[marks]
    newlines, is_quote = marks[kinds == _NEWLINE], kinds == _QUOTE
    if quoted and not _drop_quotes(data, marks[is_quote], ord(separator)):
        return None
    marks = marks[~(is_quote | (np.logical_xor.accumulate(is_quote) & quoted))]
    lasts = np.flatnonzero(data[marks] == _NEWLINE)
    width = int(lasts[0]) + 1
    if (np.diff(lasts) != width).any():
        return None
    lines: Sequence[int] = range(line, line + len(lasts))
    if len(newlines) > len(lasts):
        lines = [line, *(line + 1 + newlines.searchsorted(marks[lasts[:-1]])).tolist()]
    data[marks] = _CUT
    cells = raw.replace(bytes([_DROPPED]), b"").decode().split(chr(_CUT))
    cells.pop()
    return lines, EvenRows(cells, width)


def _drop_quotes(data: NDArray[np.uint8], quotes: NDArray[np.intp], separator: int) -> bool:
    """Quotes open and close in turn, at the edges of cells. Of a doubled one, the closing half stays."""
    opening, closing = quotes[::2], quotes[1::2]
    beside = data[np.concatenate([opening - 1, closing + 1])]
    if len(quotes) % 2 or not ((beside == separator) | (beside == _NEWLINE) | (beside == _QUOTE)).all():
        return False
    data[closing[data[closing + 1] != _QUOTE]] = _DROPPED
    data[opening] = _DROPPED
    return True

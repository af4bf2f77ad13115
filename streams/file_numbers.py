"""Numbers as a locale writes them. `1.234` and `1,234` mean what the file's other numbers show that they mean."""

import re
from collections.abc import Iterable

#: Thousands set off by a mark that is never a decimal one.
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}([ \xa0\u202f'’]\d{3})+([.,]\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
#: For each decimal mark, the numbers that can be written with it.
_WRITTEN = {
    decimal: re.compile(rf"[-+]?(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{decimal}]\d+)?([eE][-+]?\d+)?")
    for decimal, group in (".,", ",.")
}


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that the cells show, or None if they show neither or both."""
    numbers = [_unspaced(cell) for cell in set(cells) if not _EITHER.fullmatch(cell.strip())]
    fits = {frozenset(mark for mark, form in _WRITTEN.items() if form.fullmatch(cell)) for cell in numbers}
    shown = [mark for mark in _WRITTEN if frozenset(mark) in fits]
    return shown[0] if len(shown) == 1 else None


def standard(cell: str, decimal: str | None) -> str:
    """A number as Python writes it. Anything else, and `1,234` where no mark is shown, stays as it is."""
    text = _unspaced(cell)
    for mark in decimal or ("." if "," not in text else "" if _EITHER.fullmatch(cell.strip()) else ".,"):
        if _WRITTEN[mark].fullmatch(text):
            return text.replace("," if mark == "." else ".", "").replace(",", ".")
    return cell


def _unspaced(cell: str) -> str:
    cell = cell.strip().replace("−", "-")
    return re.sub(r"[ \xa0\u202f'’]", "", cell) if _SPACED.fullmatch(cell) else cell

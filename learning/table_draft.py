"""A first schema, from the values that one table holds."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from hushfilter.learning.table import Value, Values, plain
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.profile import MAX_COLUMNS, MAX_TERM_CHARACTERS

BINS = 5
#: A column of numbers with no more different values than this is taken as categories.
FEW_NUMBERS = 10
MAX_CATEGORIES = 200
#: Past this many different values in a column, new ones are no longer noted.
MAX_NOTED = 10_000
_MISSING = ("", "?", "na", "n/a", "nan", "null")


class Draft:
    def __init__(self) -> None:
        self._seen: dict[str, Counter[str]] = {}
        self._rows: Counter[str] = Counter()
        self.rows = 0

    @property
    def names(self) -> list[str]:
        return [name for name in self._seen if name]

    def add(self, rows: Sequence[Values]) -> None:
        self.rows += len(rows)
        for row in rows:
            for name, value in row.items():
                seen, text = self._seen.setdefault(name, Counter()), _text(value)
                self._rows[name] += 1
                if len(seen) < MAX_NOTED or text in seen or text.casefold() in _MISSING:
                    seen[text] += 1
            if len(self._seen) > MAX_COLUMNS:
                raise HushfilterError(f"a table may have at most {MAX_COLUMNS:,} columns")

    def column(self, name: str, *, is_label: bool) -> dict[str, object] | None:
        """The fields of a `Column`, or None for one that is empty or holds identifiers or free text."""
        seen = self._seen[name] + Counter({"": self.rows - self._rows[name]})
        missing = sorted(text for text in seen if text.casefold() in _MISSING)
        values = {text: times for text, times in seen.items() if text not in missing}
        fields: dict[str, object] = {"missing": missing} if missing and not is_label else {}
        if not is_label and len(values) > FEW_NUMBERS and all(isinstance(plain(text), float) for text in values):
            return {"name": name, "bins": _edges(values), **fields}
        # Of `red` and `Red`, the commoner spelling stands for both.
        spellings = {plain(text): text for text in sorted(values, key=values.__getitem__)}
        if not 0 < len(spellings) <= MAX_CATEGORIES or max(map(len, values)) > MAX_TERM_CHARACTERS:
            return None
        return {"name": name, "values": sorted(spellings.values()), **fields}


def _text(value: Value) -> str:
    return "" if value is None else str(value).strip()


def _edges(values: Mapping[str, int]) -> list[float]:
    """Quantiles, rounded to three digits so that an edge is seldom one person's exact figure."""
    numbers, shares = [float(plain(text)) for text in values], np.arange(1, BINS) / BINS
    edges = np.quantile(numbers, shares, method="inverted_cdf", weights=list(values.values()))
    return sorted({float(f"{edge:.3g}") for edge in edges})

"""The founding paper's general method: one feature for each value of each column, under categorical Naive Bayes."""

import math
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from hushfilter.learning.counts import Features, FeatureSpec, Floats, Likelihood
from hushfilter.schemas.profile import Column, Table

Value = str | int | float | bool | None
Values = Mapping[str, Value]

OUTSIDE = -1


def plain(value: Value) -> str | float:
    """One form for `Red` and ` red`, and for `1`, `"1"` and `1.0`. None and NaN are empty."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    text = unicodedata.normalize("NFKC", str(value)).strip().casefold()
    try:
        return float(text) if "_" not in text and math.isfinite(float(text)) else text
    except ValueError:
        return text


class Categories:
    """Numbers the categories of one column from 0. The missing one comes last."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self._exact = {str(value): place for place, value in enumerate(column.values)}
        if column.missing:
            self._exact |= dict.fromkeys(("", *column.missing), column.size - 1)
        # Where a schema tells `a` from `A`, only the exact spelling will do.
        forms = {(plain(spelling), place) for spelling, place in self._exact.items()}
        meanings = Counter(form for form, _ in forms)
        self._plain = {form: place for form, place in forms if meanings[form] == 1}

    def place(self, value: Value) -> int:
        if isinstance(value, str) and value in self._exact:
            return self._exact[value]
        form = plain(value)
        if self.column.bins and isinstance(form, float) and form not in self._plain:
            return bisect_right(self.column.bins, form)
        return self._plain.get(form, OUTSIDE)

    def name(self, place: int) -> str:
        column = self.column
        if column.missing and place == column.size - 1:
            return f"{column.name} missing"
        if column.values:
            return f"{column.name} = {column.values[place]}"
        low = f"{column.bins[place - 1]:.15g} <= " if place else ""
        return low + column.name + (f" < {column.bins[place]:.15g}" if place < len(column.bins) else "")

    def problem(self, value: Value) -> str | None:
        """The value is never quoted: it is someone's data."""
        if self.place(value) != OUTSIDE:
            return None
        name = self.column.name
        if plain(value) == "":
            return f"the column {name!r} has no value, and the schema allows none to be missing"
        if self.column.bins:
            return f"the value in the column {name!r} is not a plain number, such as 1234.5"
        return f"the value in the column {name!r} is not among those that the schema lists"


@lru_cache(maxsize=16)
def categories_of(table: Table) -> tuple[Categories, ...]:
    return tuple(map(Categories, table.attributes))


def problem(table: Table, row: Values) -> str | None:
    """Why a row cannot be trained on, if it cannot."""
    return next(filter(None, (each.problem(row.get(each.column.name)) for each in categories_of(table))), None)


def places_of(table: Table, rows: Sequence[Values]) -> np.typing.NDArray[np.int64]:
    """For each row and attribute, the number of its category, or OUTSIDE."""
    if isinstance(rows, Mapping) or not all(isinstance(row, Mapping) for row in rows):
        raise TypeError("a model of a table takes a sequence of rows, each a mapping from column name to value")
    places = [[each.place(row.get(each.column.name)) for row in rows] for each in categories_of(table)]
    return np.array(places, np.int64).T


def table_spec(table: Table, digest: str) -> FeatureSpec:
    sizes = np.array([column.size for column in table.attributes])
    firsts = sizes.cumsum() - sizes

    def extract(rows: Sequence[Values]) -> Features:
        places = places_of(table, rows)
        known = places != OUTSIDE
        return Features(np.append(0, known.sum(axis=1).cumsum()), (places + firsts)[known].astype(np.uint16))

    def names(row: Values) -> list[str]:
        places = zip(categories_of(table), places_of(table, [row])[0].tolist(), strict=True)
        return [categories.name(place) for categories, place in places if place != OUTSIDE]

    def likelihood(counts: Floats) -> Likelihood:
        smoothed = counts[:, :-1] + 1
        totals = np.add.reduceat(smoothed, firsts, axis=1).repeat(sizes, axis=1)
        return Likelihood(np.log(smoothed) - np.log(totals), np.zeros(len(counts)))

    return FeatureSpec(digest, int(sizes.sum()), len(sizes), extract, likelihood, table.classes, names)

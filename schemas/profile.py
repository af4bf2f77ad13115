"""What a federation counts. The federation file and every model carry it, so a model can be read on its own."""

import math
from itertools import pairwise
from typing import Annotated, Literal

from msgspec import Meta, Struct

MAX_WORDS = 20_000
MAX_COLUMNS = 1000
MAX_CLASSES = 256
#: Values and bins of all columns together.
MAX_VALUES = 20_000
#: Classes times values.
MAX_TABLE_COUNTS = 1 << 18
#: With it, a profile fits in one Kafka record.
MAX_PROFILE_BYTES = 400_000
MAX_TERM_CHARACTERS = 100

Term = Annotated[str, Meta(min_length=1, max_length=MAX_TERM_CHARACTERS)]


class Words(Struct, frozen=True, forbid_unknown_fields=True, tag="words", tag_field="kind"):
    """SMS, as hashed tokens."""


class Dictionary(Struct, frozen=True, forbid_unknown_fields=True, tag="dictionary", tag_field="kind"):
    """SMS as in the founding paper: which words of an agreed list each one holds."""

    words: Annotated[tuple[Term, ...], Meta(min_length=1, max_length=MAX_WORDS)]

    def __post_init__(self) -> None:
        _check_distinct(self.words, "the dictionary")
        _check_size(self.words)


class Column(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Either categories or numbers."""

    name: Term
    values: tuple[Term | int, ...] = ()
    #: Rising edges. n edges make n + 1 bins, and a number on an edge is in the bin above it.
    bins: tuple[float, ...] = ()
    #: If given, a missing value is one more category: an empty cell, or any of these spellings.
    missing: Annotated[tuple[Annotated[str, Meta(max_length=100)], ...], Meta(max_length=20)] = ()

    def __post_init__(self) -> None:
        if bool(self.values) == bool(self.bins):
            raise ValueError(f"the column {self.name!r} needs either `values` or `bins`")
        if not all(low < high for low, high in pairwise((-math.inf, *self.bins, math.inf))):
            raise ValueError(f"the bins of the column {self.name!r} must be finite and rise")
        _check_distinct(self.spellings, f"the column {self.name!r}")

    @property
    def spellings(self) -> tuple[str, ...]:
        return (*map(str, self.values), *self.missing)

    @property
    def size(self) -> int:
        """The number of categories."""
        return (len(self.values) or len(self.bins) + 1) + bool(self.missing)


class Table(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True, tag="table", tag_field="kind"):
    """Rows of categorical attributes, in any number of classes. A schema file holds one."""

    version: Literal[1] = 1
    #: The name of the column whose values are the classes.
    label: Term
    #: In the order of a file that has no header.
    columns: Annotated[tuple[Column, ...], Meta(min_length=2, max_length=MAX_COLUMNS)]

    def __post_init__(self) -> None:
        names = tuple(column.name for column in self.columns)
        _check_distinct(names, "the list of columns")
        if self.label not in names:
            raise ValueError(f"the label {self.label!r} is none of the columns")
        if not 2 <= len(self.classes) <= MAX_CLASSES or self.target.missing:
            raise ValueError(f"the label's column needs 2 to {MAX_CLASSES} `values`, and no `missing`")
        values = sum(column.size for column in self.attributes)
        if values > MAX_VALUES or values * len(self.classes) > MAX_TABLE_COUNTS:
            raise ValueError(f"the limit is {MAX_VALUES:,} values, and {MAX_TABLE_COUNTS:,} values times classes")
        _check_size(names + tuple(spelling for column in self.columns for spelling in column.spellings))

    @property
    def target(self) -> Column:
        return next(column for column in self.columns if column.name == self.label)

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(map(str, self.target.values))

    @property
    def attributes(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.name != self.label)


Profile = Words | Dictionary | Table


def _check_distinct(terms: tuple[str, ...], where: str) -> None:
    seen = set()
    for term in terms:
        if term in seen:
            raise ValueError(f"{where} has {term!r} twice")
        seen.add(term)


def _check_size(terms: tuple[str, ...]) -> None:
    if sum(len(term.encode()) + 3 for term in terms) > MAX_PROFILE_BYTES:
        raise ValueError(f"its words and names take more than the limit of {MAX_PROFILE_BYTES:,} bytes")

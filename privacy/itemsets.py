"""Frequent itemsets of rows that may have been distorted: Apriori on reconstructed support.

MASK counts all 2^k patterns of k items and inverts a matrix. Only the all-ones pattern is counted here, since the
counts of a set's subsets give the rest. With N rows, b = 1 - q, d = p - b, and T_j the sum of the all-ones counts of
the subsets of size j:

    support        s = sum of (-b)^(k-j) T_j / (N d^k)
    second moment  u = sum of b^(2(k-j)) (1-2b)^j T_j / (N d^(2k))
    standard error     sqrt((u - s) / N)

The error is that of the distortion alone: it is 0 without any.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.reports import Distortion

Floats = NDArray[np.float64]
Indexes = NDArray[np.int64]
Words = NDArray[np.uint64]

MAX_CANDIDATES = 5_000_000
MAX_ITEMSETS = 1_000_000


class TooManyError(HushfilterError):
    """The search would outgrow its limits. A higher threshold helps."""


class Columns(NamedTuple):
    #: For each item, one bit for each row.
    bits: Words
    rows: int


class Level(NamedTuple):
    """The sets of one size, in order."""

    #: A row of rising items for each set.
    sets: Indexes
    support: Floats
    error: Floats
    #: Where each set is on the level below, without its first item, its second, and so on.
    parents: Indexes
    #: T_0 to T_k.
    totals: Indexes

    def where(self, keep: NDArray[np.bool_]) -> Level:
        return Level(*(field[keep] for field in self))  # type: ignore[arg-type]


def pack(rows: NDArray[np.bool_]) -> Columns:
    """From a matrix with a column for each item."""
    packed = np.zeros((rows.shape[1], (len(rows) + 63) // 64 * 8), np.uint8)
    packed[:, : (len(rows) + 7) // 8] = np.packbits(np.ascontiguousarray(rows.T), axis=1, bitorder="little")
    return Columns(packed.view(np.uint64), len(rows))


def pack_pairs(rows: Indexes, items: Indexes, shape: tuple[int, int]) -> Columns:
    """From the places of the ones in such a matrix."""
    packed = np.zeros((shape[1], (shape[0] + 63) // 64 * 8), np.uint8)
    np.bitwise_or.at(packed, (items, rows >> 3), (1 << (rows & 7)).astype(np.uint8))
    return Columns(packed.view(np.uint64), shape[0])


def search(
    columns: Columns,
    distortion: Distortion,
    keep: Callable[[Level], NDArray[np.bool_]],
    max_size: int | None = None,
    max_itemsets: int = MAX_ITEMSETS,
) -> Iterator[Level]:
    """Yield the sets that `keep` accepts, by size. A set is tried only if all its subsets were accepted."""
    if not columns.rows:
        return
    items = len(columns.bits)
    sets, parents = np.arange(items)[:, None], np.zeros((items, 1), np.int64)
    below = np.array([[columns.rows]])
    while len(sets):
        totals = _totals(below, parents, _count(columns.bits, sets))
        level = Level(sets, *_reconstruct(totals, distortion), parents, totals)
        level = level.where(keep(level))
        if (max_itemsets := max_itemsets - len(level.sets)) < 0:
            raise TooManyError("there are too many frequent itemsets")
        yield level
        if sets.shape[1] == max_size:
            return
        (sets, parents), below = _candidates(level, items), level.totals


def frequent(
    columns: Columns, distortion: Distortion, support: float, relaxation: float = 1.0, max_size: int | None = None
) -> list[Level]:
    """The sets above `relaxation` times `support`: one that noise pushed under the threshold can still be extended."""
    return list(search(columns, distortion, lambda level: level.support >= relaxation * support, max_size))


@njit(cache=True)
def _count(bits: Words, sets: Indexes) -> Indexes:
    counts, prefix = np.zeros(len(sets), np.int64), np.empty(bits.shape[1], np.uint64)
    for row in range(len(sets)):
        same = row > 0
        for place in range(sets.shape[1] - 1):
            same = same and sets[row, place] == sets[row - 1, place]
        if not same:
            prefix[:] = ~np.uint64(0)
            for item in sets[row, :-1]:
                prefix &= bits[item]
        last, total = bits[sets[row, -1]], np.uint64(0)
        for place in range(len(prefix)):
            # The compiler knows this as a population count, and uses the processor's.
            word = prefix[place] & last[place]
            word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
            word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
            word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
            total += (word * np.uint64(0x0101010101010101)) >> np.uint64(56)
        counts[row] = total
    return counts


def _totals(below: Indexes, parents: Indexes, counts: Indexes) -> Indexes:
    """A subset of size j lies in k - j of a set's k parents."""
    size = parents.shape[1]
    summed = sum(below[parents[:, place]] for place in range(size))
    return np.column_stack([summed // np.arange(size, 0, -1), counts])


def _reconstruct(totals: Indexes, distortion: Distortion) -> tuple[Floats, Floats]:
    size, rows = totals.shape[1] - 1, totals[:, 0]
    b, j = 1 - distortion.q, np.arange(size + 1)
    d = distortion.p - b
    support = totals @ (-b) ** (size - j) / (rows * d**size)
    moment = totals @ (b ** (2 * (size - j)) * (1 - 2 * b) ** j) / (rows * d ** (2 * size))
    return support, np.sqrt(np.maximum(moment - support, 0) / rows)


def _candidates(level: Level, items: int) -> tuple[Indexes, Indexes]:
    """Join sets that differ only in their last item, and keep the joins whose every parent is on the level."""
    prefixes, lasts, places = level.parents[:, -1], level.sets[:, -1], np.arange(len(level.sets))
    later = np.searchsorted(prefixes, prefixes, "right") - places - 1
    if later.sum() > MAX_CANDIDATES:
        raise TooManyError(f"there are more than {MAX_CANDIDATES:,} candidates of {level.sets.shape[1] + 1} items")
    first = np.repeat(places, later)
    second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)
    keys, parents = prefixes * items + lasts, np.column_stack([second, first])
    for place in reversed(range(level.sets.shape[1] - 1)):
        wanted = level.parents[parents[:, -1], place] * items + lasts[parents[:, -2]]
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        parents = np.column_stack([found, parents])[keys[found] == wanted]
    return np.column_stack([level.sets[parents[:, -1]], lasts[parents[:, -2]]]), parents

"""The changes to a party's shared counts that no pooled model holds yet, in the order of the labels topic.

Whoever reads that topic from the same start writes the same changes, so two copies of a party agree on what lies
between any two bookmarks.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from hushfilter.learning.counts import Counts, Features, FeatureSpec, weighted_count
from hushfilter.streams.store import Store, pack

#: Offset, +1 or -1, class, and features as little-endian 16-bit buckets.
Change = tuple[int, int, int, bytes]
COUNTED_AT_ONCE = 50_000


def features_of(blobs: Sequence[bytes]) -> Features:
    starts = np.zeros(len(blobs) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, blobs), np.int64, len(blobs)), out=starts[1:])
    return Features(starts // 2, np.frombuffer(bytearray().join(blobs), "<u2"))


class Journal:
    """Its methods that write are called inside the caller's transaction."""

    def __init__(self, store: Store, spec: FeatureSpec) -> None:
        self._store = store
        self._spec = spec
        #: The next offset to read.
        self.position = store.get("labels.position", int, 0)
        #: Changes below this offset have left the journal.
        self.folded = store.get("labels.folded", int, 0)

    def append(self, changes: list[Change], end: int) -> None:
        if changes:
            gain = sum([change[1] for change in changes])
            self._store.all("INSERT INTO journal VALUES (?, ?, ?)", end, gain, pack((end, changes)))
        self.position = end
        self._store.put("labels.position", end)

    def waiting(self, bookmark: int) -> int:
        """How many more messages are labelled now than at `bookmark`."""
        first = self._store.one("SELECT min(end) FROM journal WHERE end > ?", bookmark)
        if first is None:
            return 0
        rest: int = self._store.one("SELECT coalesce(sum(gain), 0) FROM journal WHERE end > ?", first)
        return rest + sum(change[1] for changes in self._read(bookmark, first) for change in changes)

    def limit(self, bookmark: int, most: int) -> int:
        """The furthest offset to which at most `most` changes lead from `bookmark`."""
        reached = bookmark
        for changes in self._read(bookmark, self.position):
            if (most := most - len(changes)) < 0:
                return reached
            reached = changes[-1][0] + 1
        return self.position

    def between(self, start: int, end: int) -> Counts:
        total = np.zeros(self._spec.shape, np.int64)
        gathered: list[Change] = []
        for changes in self._read(start, end):
            gathered += changes
            if len(gathered) > COUNTED_AT_ONCE:
                total += self._count(gathered)
                gathered = []
        return total + self._count(gathered)

    def fold(self, bookmark: int) -> Counts:
        """Take the changes below `bookmark` out of the journal, and return their sum."""
        end = max(self.folded, bookmark)
        counts = self.between(self.folded, end)
        self._store.all("DELETE FROM journal WHERE end <= ?", end)
        self._store.put("labels.folded", end)
        self.folded = end
        return counts

    def _read(self, start: int, end: int) -> Iterator[list[Change]]:
        for row_end, value in self._store.each("SELECT end, value FROM journal WHERE end > ? ORDER BY end", start):
            stored_end, changes = self._store.unpack(value, tuple[int, list[Change]])
            if stored_end != row_end:
                raise self._store.damaged("the journal is out of order")
            if changes := [change for change in changes if start <= change[0] < end]:
                yield changes
            if row_end >= end:
                return

    def _count(self, changes: Sequence[Change]) -> Counts:
        features = features_of([change[3] for change in changes])
        classes, signs = [change[2] for change in changes], [change[1] for change in changes]
        return weighted_count(self._spec, features, classes, np.array(signs, np.float64)).astype(np.int64)

"""A party's labels: the latest for each id, and a journal of the changes that no pooled model holds yet.

The journal is ordered by offset on the labels topic. Whoever reads that topic from the same start writes the same
changes, so two copies of a party agree on what lies between any two bookmarks.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np

from hushfilter.learning.counts import Counts, Features, FeatureSpec, count
from hushfilter.schemas.model import HAM, SPAM
from hushfilter.schemas.traffic import Label
from hushfilter.streams.store import Store, pack

#: An id is remembered, and so can be repeated or corrected, until this many newer labels have come.
REMEMBERED_LABELS = 2_000_000
CLASSES = {"ham": HAM, "spam": SPAM, "withdrawn": None}

#: Class (None once withdrawn), features as little-endian 16-bit buckets, and the time of the label.
Known = tuple[int | None, bytes, float | None]
#: Offset, +1 or -1, class, features.
Change = tuple[int, int, int, bytes]


def features_of(blobs: Sequence[bytes]) -> Features:
    starts = np.zeros(len(blobs) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, blobs), np.int64, len(blobs)), out=starts[1:])
    return Features(starts // 2, np.frombuffer(b"".join(blobs), "<u2"))


class LabelBook:
    """Its methods that write are called inside the caller's transaction."""

    def __init__(self, store: Store, spec: FeatureSpec) -> None:
        self._store = store
        self._spec = spec
        #: The next offset to read.
        self.position = store.get("labels.position", int, 0)
        #: Changes below this offset have left the journal.
        self.folded = store.get("labels.folded", int, 0)
        self._serial = store.one("SELECT max(serial) FROM labels") or 0
        #: The sum of the journal.
        self.unfolded = self.between(self.folded, self.position)

    def record(self, offsets: Sequence[int], labels: Sequence[Label], end: int) -> None:
        ids = [str(label.id) for label in labels]
        known = self._known(ids)
        starts, buckets = self._spec.extract([label.text or "" for label in labels])
        packed, bounds = buckets.astype("<u2", copy=False).tobytes(), (starts * 2).tolist()
        changes: list[Change] = []
        updated: dict[str, tuple[int, Known]] = {}
        for place, (offset, id_, label) in enumerate(zip(offsets, ids, labels, strict=True)):
            kind = CLASSES[label.label]
            features = b"" if kind is None else packed[bounds[place] : bounds[place + 1]]
            time = label.time.timestamp() if isinstance(label.time, datetime) else label.time
            serial, old = updated.get(id_) or known.get(id_) or (0, None)
            if old is not None and self._serial - serial < REMEMBERED_LABELS:
                old_kind, old_features, old_time = old
                if time is not None and old_time is not None and time < old_time:
                    continue
                time = old_time if time is None else time
                if (kind, features) == (old_kind, old_features):
                    updated[id_] = serial, (kind, features, time)
                    continue
                if old_kind is not None:
                    changes.append((offset, -1, old_kind, old_features))
            if kind is not None:
                changes.append((offset, 1, kind, features))
            self._serial += 1
            updated[id_] = self._serial, (kind, features, time)
        self._write(updated, changes, end)

    def _known(self, ids: Sequence[str]) -> dict[str, tuple[int, Known]]:
        # SQLite's JSON functions end a string at a NUL, so ids are compared as bound values.
        found = {}
        for start in range(0, len(ids), 10_000):
            some = ids[start : start + 10_000]
            query = f"SELECT id, serial, value FROM labels WHERE id IN ({','.join('?' * len(some))})"
            for id_, serial, value in self._store.all(query, *some):
                found[id_] = serial, self._store.unpack(value, Known)
        return found

    def _write(self, updated: dict[str, tuple[int, Known]], changes: list[Change], end: int) -> None:
        rows = [(serial, id_, pack(value)) for id_, (serial, value) in updated.items()]
        self._store.many("INSERT OR REPLACE INTO labels VALUES (?, ?, ?)", rows)
        self._store.all("DELETE FROM labels WHERE serial <= ?", self._serial - REMEMBERED_LABELS)
        if changes:
            gain = sum(change[1] for change in changes)
            self._store.all("INSERT INTO journal VALUES (?, ?, ?)", end, gain, pack((end, changes)))
            self.unfolded = self.unfolded + self._count(changes)
        self.position = end
        self._store.put("labels.position", end)

    def waiting(self, bookmark: int) -> int:
        """How many more messages are labelled now than at `bookmark`."""
        first = self._store.one("SELECT min(end) FROM journal WHERE end > ?", bookmark)
        if first is None:
            return 0
        rest: int = self._store.one("SELECT coalesce(sum(gain), 0) FROM journal WHERE end > ?", first)
        return rest + sum(change[1] for changes in self._journal(bookmark, first) for change in changes)

    def limit(self, bookmark: int, most: int) -> int:
        """The furthest offset to which at most `most` changes lead from `bookmark`."""
        reached = bookmark
        for changes in self._journal(bookmark, self.position):
            if (most := most - len(changes)) < 0:
                return reached
            reached = changes[-1][0] + 1
        return self.position

    def between(self, start: int, end: int) -> Counts:
        total = np.zeros(self._spec.shape, np.int64)
        gathered: list[Change] = []
        for changes in self._journal(start, end):
            gathered += changes
            if len(gathered) > 50_000:
                total += self._count(gathered)
                gathered = []
        return total + self._count(gathered)

    def fold(self, bookmark: int) -> Counts:
        """Take the changes below `bookmark` out of the journal, as far as we have read, and return their sum."""
        end = max(self.folded, min(bookmark, self.position))
        counts = self.between(self.folded, end)
        self._store.all("DELETE FROM journal WHERE end <= ?", end)
        self._store.put("labels.folded", end)
        self.folded, self.unfolded = end, self.unfolded - counts
        return counts

    def _journal(self, start: int, end: int) -> Iterator[list[Change]]:
        for row_end, value in self._store.each("SELECT end, value FROM journal WHERE end > ? ORDER BY end", start):
            stored_end, changes = self._store.unpack(value, tuple[int, list[Change]])
            if stored_end != row_end:
                raise self._store.damaged("the journal is out of order")
            if changes := [change for change in changes if start <= change[0] < end]:
                yield changes
            if row_end >= end:
                return

    def _count(self, changes: Sequence[Change]) -> Counts:
        def counted(sign: int) -> Counts:
            some = [change for change in changes if change[1] == sign]
            return count(self._spec, features_of([change[3] for change in some]), [change[2] for change in some])

        return counted(1) - counted(-1)


def backlog(store: Store, spec: FeatureSpec) -> tuple[int, int]:
    """From a party's state: how far it has read its labels, and how many are in no committed round."""
    book = LabelBook(store, spec)
    return book.position, book.waiting(store.get("bookmark", tuple[int, int], (0, 0))[1])

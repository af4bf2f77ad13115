"""A party's labels: the latest for each id, and the carrier's own counts, which are their sum. No text is kept."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from hushfilter.agents.fading import FadeClock, fade
from hushfilter.agents.journal import Change, Journal, features_of
from hushfilter.learning.counts import FeatureSpec, Floats, weighted_count
from hushfilter.learning.gate import FOLDS, Sample
from hushfilter.schemas.model import About, Model, decode_model, encode_model
from hushfilter.streams.store import Store, pack

#: An id is remembered, and so can be repeated or corrected, until this many newer labels have come.
REMEMBERED_LABELS = 1_000_000
FORGOTTEN_AT_ONCE = 50_000
FATES = ("new", "corrected", "withdrawn", "repeated", "outdated")


class Arrivals(NamedTuple):
    """A batch of labels, column by column."""

    offsets: Sequence[int]
    ids: Sequence[str]
    #: None withdraws the label.
    classes: Sequence[int | None]
    features: Sequence[bytes]
    times: Sequence[float | None]
    shared: Sequence[bool]


class Known(Struct, array_like=True, gc=False):
    id: str
    serial: int
    kind: int | None
    features: bytes
    time: float | None
    #: Whether it went to the journal, and so to the federation.
    shared: bool
    tick: int


class LabelBook:
    """In memory, with every change appended to the store inside the caller's transaction."""

    def __init__(self, store: Store, spec: FeatureSpec, journal: Journal, clock: FadeClock) -> None:
        self._store, self._spec, self._journal, self._clock = store, spec, journal, clock
        self.fates = Counter(dict.fromkeys(FATES, 0))
        #: Oldest first.
        self._known: dict[str, Known] = {}
        self._serial = self._forgotten = store.get("labels.forgotten", int, 0)
        for known in self._stored():
            self._known.pop(known.id, None)
            self._known[known.id] = known
            self._serial += 1
            if known.serial != self._serial:
                raise store.damaged("some labels are missing")
        self._own, self._own_tick = self._archive(), clock.tick
        remembered = list(self._known.values())
        for start in range(0, len(remembered), FORGOTTEN_AT_ONCE):
            self._own = self._own + self._count(remembered[start : start + FORGOTTEN_AT_ONCE])

    @property
    def own(self) -> Floats:
        """Rounding removes the dust that a correction leaves of a faded count."""
        return self._faded_own().round(6).clip(0)

    def record(self, arrivals: Arrivals, end: int) -> Sample:
        """Returns the labels that were news."""
        book, serial, tick, fates = self._known, self._serial, self._clock.tick, Counter[str]()
        changes: list[Change] = []
        added: list[Known] = []
        replaced: list[Known] = []
        repeats: set[int] = set()
        for offset, id_, kind, features, time, shared in zip(*arrivals, strict=True):
            old = book.get(id_)
            new = Known(id_, serial + 1, kind, features, time, shared, tick)
            if old is not None:
                fate = _fate(old, new) if serial - old.serial < REMEMBERED_LABELS else "new"
                fates[fate] += 1
                if fate == "outdated" or (fate == "repeated" and time in (None, old.time)):
                    continue
                if fate == "repeated":
                    new.tick, new.shared, shared = old.tick, old.shared, False
                    repeats.add(new.serial)
                elif fate != "new":
                    new.time = old.time if time is None else time
                    if old.shared and old.kind is not None:
                        changes.append((offset, -1, old.kind, old.features))
                replaced.append(book.pop(id_))
            if shared and kind is not None:
                changes.append((offset, 1, kind, features))
            serial += 1
            book[id_] = new
            added.append(new)
        fates["new"] += len(arrivals.ids) - fates.total()
        self.fates.update(fates)
        self._journal.append(changes, end)
        self._serial = serial
        sample = self._sample(added)
        if added:
            self._store.all("INSERT INTO labels VALUES (?, ?)", serial, pack(added))
            self._own = self._faded_own() + weighted_count(self._spec, *sample)
            self._own_tick = tick
            if replaced:
                self._own -= self._count(replaced)
            self._forget()
        return self._sample([known for known in added if known.serial not in repeats]) if repeats else sample

    def folds(self, most: Sequence[int]) -> list[Sample]:
        """The latest labels, up to `most[c]` of class c, dealt into folds."""
        room, chosen = list(most), []
        for known in reversed(self._known.values()):
            if known.kind is not None and room[known.kind]:
                room[known.kind] -= 1
                chosen.append(known)
                if len(chosen) == sum(most):
                    break
        return [self._sample(chosen[fold::FOLDS]) for fold in range(FOLDS)]

    def _forget(self) -> None:
        """Forgotten labels stay in the counts, but can no longer be told apart."""
        last = self._serial - REMEMBERED_LABELS
        if last - self._forgotten < FORGOTTEN_AT_ONCE or not (old := list(self._stored(last))):
            return
        gone = [self._known.pop(known.id) for known in old if self._known.get(known.id) == known]
        archive = Model(About(self._spec.digest), self._archive() + self._count(gone))
        self._forgotten = old[-1].serial
        self._store.put("labels.archive", (encode_model(archive), self._clock.tick))
        self._store.put("labels.forgotten", self._forgotten)
        self._store.all("DELETE FROM labels WHERE serial <= ?", last)

    def _stored(self, last: int = 1 << 62) -> Iterable[Known]:
        for (value,) in self._store.each("SELECT value FROM labels WHERE serial <= ? ORDER BY serial", last):
            yield from self._store.unpack(value, list[Known])

    def _archive(self) -> Floats:
        if stored := self._store.get("labels.archive", tuple[bytes, int], None):
            return decode_model(stored[0]).counts * fade(self._clock.tick - stored[1])
        return np.zeros(self._spec.shape)

    def _faded_own(self) -> Floats:
        return self._own * fade(self._clock.tick - self._own_tick)

    def _sample(self, labels: Iterable[Known]) -> Sample:
        given = [known for known in labels if known.kind is not None]
        return Sample(
            features_of([known.features for known in given]),
            np.array([known.kind for known in given], np.int64),
            fade(self._clock.tick - np.array([known.tick for known in given], np.int64)),
        )

    def _count(self, labels: Iterable[Known]) -> Floats:
        return weighted_count(self._spec, *self._sample(labels))


def _fate(old: Known, new: Known) -> str:
    if new.time is not None and old.time is not None and new.time < old.time:
        return "outdated"
    if new.kind == old.kind and (new.kind is None or new.features == old.features):
        return "repeated"
    return "withdrawn" if new.kind is None else "corrected"

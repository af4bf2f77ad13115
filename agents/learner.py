"""From records on the labels topic to durable counts."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np

from hushfilter.agents.agent import Post
from hushfilter.agents.fading import FadeClock
from hushfilter.agents.intake import Intake
from hushfilter.agents.journal import Journal
from hushfilter.agents.labels import Arrivals, LabelBook
from hushfilter.agents.tally import Tally
from hushfilter.learning.classifier import Classifier
from hushfilter.learning.counts import FeatureSpec
from hushfilter.learning.gate import Sample, mark
from hushfilter.learning.table import problem
from hushfilter.privacy.degree import levels
from hushfilter.schemas.profile import Profile, Table, Words
from hushfilter.schemas.settings import Learning
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import CaseLabel, Label
from hushfilter.streams.log import Batch
from hushfilter.streams.store import Store

AGE_SECONDS = (1, 10, 60, 600, 3600, 6 * 3600, 86_400, 7 * 86_400)
SENSITIVE_LEVEL = 4


def label_type(profile: Profile) -> type[Label] | type[CaseLabel]:
    if not isinstance(profile, Table):
        return Label
    table, classes = profile, set(profile.classes)

    class CheckedLabel(CaseLabel):
        def __post_init__(self) -> None:
            if self.label is not None:
                self.label = str(self.label)
                if cause := problem(table, self.values) if self.label in classes else "the label is no class":
                    raise ValueError(cause)

    return CheckedLabel


class Learner:
    def __init__(self, profile: Profile, learning: Learning, store: Store, spec: FeatureSpec) -> None:
        self.spec, self._profile, self._store = spec, profile, store
        self.intake: Intake[Any] = Intake(label_type(profile), Topic.LABELS)
        self.clock = FadeClock(store, learning.half_life_days)
        self.journal = Journal(store, spec)
        self.book = LabelBook(store, spec, self.journal, self.clock)
        self._classes = {name: place for place, name in enumerate(spec.classes)}
        self._most_shared_level = SENSITIVE_LEVEL if learning.share_sensitive else SENSITIVE_LEVEL - 1
        self._examined: dict[str, Classifier] = {}
        #: For the latest model and for the carrier's own: its calls (columns) on labels (rows) not yet learned.
        self.confusion = {name: np.zeros((len(spec.classes),) * 2, np.int64) for name in ("latest", "alone")}
        self.levels = np.zeros(SENSITIVE_LEVEL + 1, np.int64)
        self.ages = Tally(AGE_SECONDS)

    def examine(self, latest: Classifier, alone: Classifier) -> None:
        """Score each new label with these before learning it."""
        self._examined = {"latest": latest, "alone": alone} if latest.ready else {}

    def learn(self, batch: Batch, now: float) -> Iterator[Post]:
        parsed = self.intake.parse(batch.entries)
        yield parsed.dead_letters
        entries, labels = batch.entries, parsed.records
        if list in set(map(type, labels)):
            lists = [record if isinstance(record, list) else [record] for record in labels]
            entries = [entry for entry, items in zip(entries, lists, strict=True) for _ in items]
            labels = [label for items in lists for label in items]
        arrivals = self._arrivals([entry.offset for entry in entries], labels)
        with self._store.transaction():
            self.clock.advance(now)
            news = self.book.record(arrivals, batch.end)
        self._mark(news)
        given = [time or entry.timestamp / 1000 for time, entry in zip(arrivals.times, entries, strict=True)]
        self.ages.observe((now - np.array(given)).clip(0, 1e9))

    def _arrivals(self, offsets: Sequence[int], labels: Sequence[Any]) -> Arrivals:
        table, shared = isinstance(self._profile, Table), [True] * len(labels)
        contents = [label.values for label in labels] if table else [label.text or "" for label in labels]
        if isinstance(self._profile, Words):
            found = levels(contents)
            self.levels += np.bincount(found, minlength=len(self.levels))
            shared = (found <= self._most_shared_level).tolist()
        starts, buckets = self.spec.extract(contents)
        packed, times = buckets.astype("<u2", copy=False).tobytes(), [label.time for label in labels]
        if datetime in set(map(type, times)):
            times = [time.timestamp() if isinstance(time, datetime) else time for time in times]
        return Arrivals(
            offsets,
            [str(label.id) for label in labels],
            [self._classes.get(label.label) for label in labels],
            [packed[start:end] for start, end in pairwise((starts * 2).tolist())],
            times,
            shared,
        )

    def _mark(self, news: Sample) -> None:
        for name, classifier in self._examined.items():
            np.add.at(self.confusion[name], (news.classes, mark(classifier, news.features).calls), 1)

"""Turns the others' counts and a carrier's own labels into the model that its filters use."""

import logging
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from hushfilter.agents.agent import Pacer, Post
from hushfilter.agents.judge import name_of
from hushfilter.agents.learner import Learner
from hushfilter.agents.others import Others
from hushfilter.agents.shelf import Shelf
from hushfilter.learning.classifier import Classifier
from hushfilter.learning.evaluation import quality
from hushfilter.learning.gate import Gate, Marks
from hushfilter.learning.policy import block_threshold, ham_needed
from hushfilter.privacy.keys import Identity
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.model import HAM, About, Model, encode_model
from hushfilter.schemas.profile import Words
from hushfilter.schemas.rounds import Approval, Report
from hushfilter.schemas.settings import Settings
from hushfilter.schemas.topics import Topic
from hushfilter.streams.store import Store

logger = logging.getLogger(__name__)

#: How soon a carrier's own new labels reach its filters, unless rounds come faster.
OWN_LABELS_SECONDS = 10
REPUBLISH_SECONDS = 600
#: The most labels of a class that a model is tested on; for ham, at least three times what the budget needs.
TESTED_LABELS = 20_000


class Approver:
    def __init__(
        self, federation: Federation, settings: Settings, identity: Identity, store: Store, learner: Learner
    ) -> None:
        self._identity, self._store, self._learner = identity, store, learner
        self._spec = spec = learner.spec
        self._channel = Channel(federation.name, spec.digest, ())
        self._pause_seconds = min(OWN_LABELS_SECONDS, federation.schedule.round_seconds)
        self._budget = settings.policy.false_block_budget
        prior = settings.learning.spam_prior if len(spec.classes) == 2 else None
        self._about = About(spec.digest, spam_prior=prior, profile=federation.profile)
        self._words = isinstance(federation.profile, Words)
        self.others = Others(store, spec, learner.journal, learner.clock, surges=self._words)
        self.shelf = Shelf(store)
        #: The last model that was built, and the last that was published: a pin makes them differ.
        self.built: Approval | None = None
        self.published: Approval | None = None
        self._built_position = -1
        self._pace, self._posts = Pacer(), Pacer()

    def approve(self, now: float) -> Iterator[Post]:
        position, others = self._learner.journal.position, self.others
        learned = position != self._built_position and bool(position or others.history.settled)
        if others.has_news or (learned and self._pace.due(None, now, self._pause_seconds)):
            with self._store.transaction():
                self.built, self._built_position = self._build(now), position
                self.shelf.add(self.built)
        pinned = self.shelf.pinned
        if self.built and self._posts.due(pinned or self.built.report, now, REPUBLISH_SECONDS):
            approval = self.shelf.get(pinned) if pinned else self.built
            issued_ms = max(self._store.get("issued", int, 0) + 1, int(now * 1000))
            self._store.put("issued", issued_ms)
            self.published = replace(approval, issued_ms=issued_ms, pinned=pinned is not None)
            yield Post(Topic.APPROVED, [self._channel.write(self._identity, self.published)])

    def _build(self, now: float) -> Approval:
        learner, others, needed = self._learner, self.others, ham_needed(self._budget)
        if others.has_news:
            learner.clock.advance(now)
        own, most = learner.book.own, [TESTED_LABELS] * len(self._spec.classes)
        most[HAM] = max(TESTED_LABELS, 3 * needed)
        gate = Gate(self._spec, self._about, own, learner.book.folds(most))
        if others.has_news:
            others.take(gate)
        # Only words are discounted for noise. A dictionary's model would read a lowered count as a word's absence.
        variance = others.variance if self._words else 0.0
        choice = gate.choose(others.counts, others.surge.applied(own + others.counts), variance)
        if choice.weight != (self.built.report.weight if self.built else 1):
            logger.warning("after a test on our labels, the others' counts weigh %g beside ours", choice.weight)

        pooled = others.pooled.about
        about = replace(self._about, guarantee=pooled.guarantee, rounds=pooled.rounds)
        # At single precision the model always fits in one record.
        counts = (own + choice.counts).astype(np.float32).astype(np.float64)
        model = Model(about, counts)
        learner.examine(Classifier(model, self._spec), Classifier(Model(about, own), self._spec))

        def merit(marks: Marks) -> float:
            if len(self._spec.classes) == 2:
                return quality(gate.classes, marks.calls).f1
            return float((marks.calls == gate.classes).sum() / max(1, len(gate.classes)))

        ham_scores = choice.marks.scores[gate.classes == HAM]
        report = Report(
            name=name_of(model),
            built_ms=max(self.built.report.built_ms + 1 if self.built else 0, int(now * 1000)),
            weight=choice.weight,
            tested=len(gate.classes),
            joint=merit(choice.joint),
            alone=merit(choice.alone),
            budget=self._budget,
            block_above=block_threshold(ham_scores, self._budget),
            more_ham_needed=max(0, needed - len(ham_scores)),
        )
        return Approval(pooled.rounds, 0, encode_model(model), report)

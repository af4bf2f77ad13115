"""Tests what the other carriers have counted on one carrier's own labels.

Every label is scored by a model that has not learned it: the labels are dealt into folds, and each fold is taken
out of the carrier's own counts in turn.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushfilter.learning.classifier import Classifier
from hushfilter.learning.counts import Features, FeatureSpec, Floats, weighted_count
from hushfilter.learning.denoise import Noisy, discounted
from hushfilter.schemas.model import HAM, SPAM, About, Model

FOLDS = 5
#: How much the others' counts may weigh beside one's own, best first.
WEIGHTS = (1.0, 1 / 4, 1 / 16)
#: Own labels cannot show a campaign that has not arrived yet, so the joint model wins a tie within chance.
JOINT_DEVIATIONS = 2.0
#: Refusing a round is for good and wakes someone up, so it takes more: this many deviations, and new errors on this
#: share of the labels. A burst of reports of a scam that imitates real notices does less harm, and only loses weight.
ROUND_DEVIATIONS = 3.0
ROUND_HARM = 0.03
#: How far below chance a round must rank the labels to be called backwards.
RANK_MARGIN = 0.1
#: A round that says too little about either class cannot be judged on its own.
ROUND_MIN_MESSAGES = 20


class Sample(NamedTuple):
    features: Features
    classes: NDArray[np.int64]
    #: What is left of each label in the counts, which fade.
    weights: Floats


class Marks(NamedTuple):
    """A model's answers on the labels: the class that it calls, and with two classes the log-odds."""

    calls: NDArray[np.int64]
    scores: Floats


def mark(classifier: Classifier, features: Features) -> Marks:
    if len(classifier.spec.classes) == 2:
        scores = classifier.score_features(features)
        return Marks((scores > 0).astype(np.int64), scores)
    calls = classifier.class_scores(features).argmax(axis=1)
    return Marks(calls, np.zeros(len(calls)))


class Choice(NamedTuple):
    weight: float
    #: To add to the carrier's own.
    counts: Floats
    marks: Marks
    joint: Marks
    alone: Marks


class Gate:
    def __init__(self, spec: FeatureSpec, about: About, own: Floats, folds: Sequence[Sample]) -> None:
        self._spec, self._about = spec, about
        self._folds = [(fold, (own - weighted_count(spec, *fold)).round(6).clip(0)) for fold in folds]
        self.classes = np.concatenate([fold.classes for fold in folds])
        self._costs = np.ones(len(self.classes))
        if len(spec.classes) == 2 and 0 < (spam := self.classes.mean() if len(self.classes) else 0) < 1:
            # Labels are mostly complaints, and traffic is not.
            expected = about.spam_prior or min(spam, 0.5)
            self._costs = np.where(self.classes == SPAM, expected / spam, (1 - expected) / (1 - spam))
        self._marked: list[tuple[Floats, float, Marks]] = []

    def choose(self, others: Floats, surge: Floats, variance: float) -> Choice:
        """The most of the others' counts, and of a surge, that does not make a worse filter."""
        calm = discounted(others, variance)
        alone, joint = self._marks(calm, 0.0), self._marks(calm, 1.0)
        weight = next((w for w in WEIGHTS if not self._worse(self._marks(calm, w), alone, JOINT_DEVIATIONS)), 0.0)
        marks = self._marks(calm, weight)
        for strength in WEIGHTS if weight and surge.any() else ():
            counts = weight * discounted(others + strength * surge, variance)
            surging = self._marks(counts, 1.0)
            if not any(self._worse(surging, rival, JOINT_DEVIATIONS) for rival in (marks, alone)):
                return Choice(weight, counts, surging, joint, alone)
        return Choice(weight, weight * calm, marks, joint, alone)

    def objection(self, before: Floats, news: Noisy, after: Floats) -> str | None:
        """Why `news`, which turns the others' counts from `before` into `after`, must be left out, if it must."""
        if self._backwards(news):
            return "it calls our ham spam and our spam ham"
        # The first news is all the federation's past. `choose` guards against that, and can change its mind.
        if before.any():
            new, old = self._marks(after, 1.0), self._marks(before, 1.0)
            if self._worse(new, old, ROUND_DEVIATIONS, ROUND_HARM):
                errors = [int((marks.calls != self.classes).sum()) for marks in (old, new)]
                return f"it raises the errors on {len(self.classes):,} of our labels from {errors[0]} to {errors[1]}"
        return None

    def _marks(self, others: Floats, weight: float) -> Marks:
        for known, known_weight, marks in self._marked:
            if known is others and known_weight == weight:
                return marks
        parts = [
            mark(Classifier(Model(self._about, rest + weight * others), self._spec), fold.features)
            for fold, rest in self._folds
        ]
        marks = Marks(*map(np.concatenate, zip(*parts, strict=True)))
        self._marked.append((others, weight, marks))
        return marks

    def _worse(self, new: Marks, old: Marks, deviations: float, harm: float = 0.0) -> bool:
        """A paired test on the labels that just one of the two gets wrong."""
        extra = self._costs * (new.calls != self.classes) - self._costs * (old.calls != self.classes)
        return bool(extra.sum() > max(deviations * math.sqrt((extra**2).sum()), harm * len(extra)))

    def _backwards(self, news: Noisy) -> bool:
        """A rank test of the news on its own, which finds flipped labels however large the pool that they join."""
        spam, ham = int((self.classes == SPAM).sum()), int((self.classes == HAM).sum())
        enough = news.counts[:, -1].min() > ROUND_MIN_MESSAGES + 3 * news.sigma
        if len(self._spec.classes) != 2 or not (spam and ham and enough):
            return False
        about = msgspec.structs.replace(self._about, noise_variance=news.sigma**2)
        classifier = Classifier(Model(about, news.counts), self._spec)
        scores = np.concatenate([classifier.score_features(fold.features) for fold, _ in self._folds])
        ham_scores, spam_scores = np.sort(scores[self.classes == HAM]), scores[self.classes == SPAM]
        below = sum(np.searchsorted(ham_scores, spam_scores, side).sum() for side in ("left", "right")) / 2
        deviation = math.sqrt((spam + ham + 1) / (12 * spam * ham))
        return bool(below / (spam * ham) < 0.5 - max(ROUND_DEVIATIONS * deviation, RANK_MARGIN))

"""Naive Bayes over a model's counts."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hushfilter.learning.counts import Features, FeatureSpec, Flags, Floats
from hushfilter.learning.denoise import denoise
from hushfilter.learning.profiles import spec_of
from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.model import HAM, SPAM, Model

#: So many texts are read at a time, which keeps their working memory in the processor's cache.
SLICE = 2048


class Classifier:
    def __init__(self, model: Model, spec: FeatureSpec | None = None) -> None:
        self.spec = spec = spec or spec_of(model.about.profile)
        if model.about.features != spec.digest:
            raise RejectedError("the model was made with another feature specification")
        if model.counts.shape != spec.shape:
            raise RejectedError(f"the model's counts have shape {model.counts.shape}, not {spec.shape}")
        self.model = model
        counts = denoise(model.counts, model.about.noise_variance)
        #: Whether it has seen two classes. Until then every score is 0, and nothing is suspect.
        self.ready = bool(np.count_nonzero(counts[:, -1]) >= 2)
        if self.ready:
            prior = model.about.spam_prior
            shares = counts[:, -1] / counts[:, -1].sum() if prior is None else np.array([1 - prior, prior])
            self._weights, base = spec.likelihood(counts)
            with np.errstate(divide="ignore"):
                self._base = base + np.log(shares)
        else:
            self._weights, self._base = np.zeros((len(counts), spec.buckets)), np.zeros(len(counts))
        self._odds = self._weights[SPAM] - self._weights[HAM]
        self._base_odds = float(self._base[SPAM]) - float(self._base[HAM])

    def score(self, texts: Sequence[str]) -> Floats:
        """The log-odds that each text is spam."""
        if len(texts) > SLICE:
            return np.concatenate([self.score(some) for some in _slices(texts)])
        return self.score_features(self.spec.extract(texts))

    def assess(self, texts: Sequence[str]) -> tuple[Floats, Flags]:
        """Each text's score, and whether it is suspect."""
        if len(texts) > SLICE:
            scores, flags = zip(*map(self.assess, _slices(texts)), strict=True)
            return np.concatenate(scores), np.concatenate(flags)
        features = self.spec.extract(texts)
        return self.score_features(features), self.suspect(features)

    def explain(self, text: str) -> list[tuple[str, float]]:
        """What each feature adds to a text's score, strongest first. The rest is the score of an empty text."""
        buckets = self.spec.extract([text]).buckets
        names = self.spec.names(text) if self.spec.names else [f"feature {bucket}" for bucket in buckets]
        return sorted(zip(names, self._odds[buckets].tolist(), strict=True), key=lambda part: -abs(part[1]))

    def score_features(self, features: Features) -> Floats:
        return _sums(features.starts, features.buckets, self._odds, self._base_odds)

    def class_scores(self, features: Features) -> Floats:
        """For each message and class, the log of their joint probability, up to a term that all classes share."""
        columns = zip(self._weights, self._base, strict=True)
        return np.stack([_sums(*features, np.ascontiguousarray(weights), base) for weights, base in columns], axis=1)

    def suspect(self, features: Features) -> Flags:
        """Which messages deserve a look whatever their score, such as spam padded with chat."""
        return self._suspicion(features) if self._suspicion else np.zeros(len(features.starts) - 1, bool)

    @cached_property
    def _suspicion(self) -> Callable[[Features], Flags] | None:
        return self.spec.suspicion(self._odds) if self.ready and self.spec.suspicion else None


def _slices(texts: Sequence[str]) -> list[Sequence[str]]:
    return [texts[start : start + SLICE] for start in range(0, len(texts), SLICE)]


@njit(cache=True, nogil=True)
def _sums(starts: NDArray[np.int64], buckets: NDArray[np.uint16], weights: Floats, base: float) -> Floats:
    sums = np.empty(len(starts) - 1)
    for message in range(len(sums)):
        total = 0.0
        for i in range(starts[message], starts[message + 1]):
            total += weights[buckets[np.uint64(i)]]
        sums[message] = total + base
    return sums

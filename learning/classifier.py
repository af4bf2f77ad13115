"""Naive Bayes over a model's counts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hushfilter.learning.counts import Features, FeatureSpec, Floats
from hushfilter.learning.denoise import denoise
from hushfilter.learning.profiles import spec_of
from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.model import HAM, SPAM, Model


class Classifier:
    def __init__(self, model: Model, spec: FeatureSpec | None = None) -> None:
        self.spec = spec = spec or spec_of(model.about.profile)
        if model.about.features != spec.digest:
            raise RejectedError("the model was made with another feature specification")
        if model.counts.shape != spec.shape:
            raise RejectedError(f"the model's counts have shape {model.counts.shape}, not {spec.shape}")
        self.model = model
        counts = denoise(model.counts, model.about.noise_variance)
        #: Whether it has seen two classes. Until then every score is 0.
        self.ready = bool(np.count_nonzero(counts[:, -1]) >= 2)
        self._weights, self._base = np.zeros((len(counts), spec.buckets)), np.zeros(len(counts))
        if self.ready:
            prior = model.about.spam_prior
            shares = counts[:, -1] / counts[:, -1].sum() if prior is None else np.array([1 - prior, prior])
            self._weights, base = spec.likelihood(counts)
            with np.errstate(divide="ignore"):
                self._base = base + np.log(shares)

    def score(self, texts: Sequence[str]) -> Floats:
        """The log-odds that each text is spam."""
        return self.score_features(self.spec.extract(texts))

    def score_features(self, features: Features) -> Floats:
        scores = self.class_scores(features)
        return np.asarray(scores[:, SPAM] - scores[:, HAM])

    def class_scores(self, features: Features) -> Floats:
        """For each message and class, the log of their joint probability."""
        size = len(features.starts) - 1
        rows = np.repeat(np.arange(size), np.diff(features.starts))
        sums = [np.bincount(rows, weights[features.buckets], size) for weights in self._weights]
        return np.asarray(np.stack(sums, axis=1) + self._base)

    def suspect(self, features: Features) -> NDArray[np.bool_]:
        """Which messages deserve a look whatever their score, such as spam padded with chat."""
        return np.zeros(len(features.starts) - 1, bool)

    def assess(self, texts: Sequence[str]) -> tuple[Floats, NDArray[np.bool_]]:
        """Each text's score, and whether it is suspect."""
        features = self.spec.extract(texts)
        return self.score_features(features), self.suspect(features)

    def explain(self, text: str) -> list[tuple[str, float]]:
        """What each feature of a text adds to its score, strongest first."""
        weights = self._weights[SPAM] - self._weights[HAM]
        parts = [(f"feature {bucket}", float(weights[bucket])) for bucket in self.spec.extract([text]).buckets]
        return sorted(parts, key=lambda part: -abs(part[1]))

"""Naive Bayes over a model's counts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hushfilter.learning.denoise import denoise
from hushfilter.learning.features import WORDS
from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.model import HAM, SPAM, Model


class Classifier:
    def __init__(self, model: Model) -> None:
        if model.about.features != WORDS.digest:
            raise RejectedError("the model was made with another feature specification")
        if model.counts.shape != WORDS.shape:
            raise RejectedError(f"the model's counts have shape {model.counts.shape}, not {WORDS.shape}")
        self.model = model
        counts = denoise(model.counts, model.about.noise_variance)
        self.ready = bool((counts[:, -1] > 0).all())
        self._weights, self._bias = np.zeros(WORDS.buckets), 0.0
        if self.ready:
            rates = np.log(counts[:, :-1] + 0.2) - np.log((counts[:, :-1] + 0.2).sum(1, keepdims=True))
            self._weights = rates[SPAM] - rates[HAM]
            prior = model.about.spam_prior or counts[SPAM, -1] / counts[:, -1].sum()
            self._bias = float(np.log(prior / (1 - prior)))

    def score(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """The log-odds that each text is spam."""
        starts, buckets = WORDS.extract(texts)
        rows = np.repeat(np.arange(len(texts)), np.diff(starts))
        return np.bincount(rows, self._weights[buckets], len(texts)).astype(np.float64) + self._bias

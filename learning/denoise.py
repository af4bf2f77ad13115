"""Estimates true counts from noisy ones. This is post-processing, so it spends no privacy."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

#: A column is kept if one of its counts, or their sum, stands so many standard deviations above 0.
DETECTION = 3.0
#: What a noisy count of 0 becomes in a column that is kept, in standard deviations.
FLOOR = 0.3
#: The same as DETECTION for a class's number of messages. A class that is only noise must not make a model ready.
CLASS_DETECTION = 4.0


class Noisy(NamedTuple):
    """Counts, and the variance of the noise in each."""

    counts: NDArray[np.float64]
    variance: float = 0.0

    def plus(self, other: Noisy, weight: float = 1.0) -> Noisy:
        """Subtracting takes out the very noise that was once added, so its variance goes too."""
        return Noisy(self.counts + weight * other.counts, self.variance + other.variance * weight * abs(weight))

    def times(self, factor: float) -> Noisy:
        return Noisy(self.counts * factor, self.variance * factor**2)

    @property
    def sigma(self) -> float:
        return math.sqrt(max(0.0, self.variance))

    def denoised(self) -> NDArray[np.float64]:
        return denoise(self.counts, max(0.0, self.variance))


def denoise(noisy: NDArray[np.float64], variance: float) -> NDArray[np.float64]:
    """Counts to treat as exact.

    Most buckets are empty, so a column that could be pure noise becomes 0. A column is judged as a whole, and all
    of its counts stay above 0: noise can hide a few messages, and a 0 would make a word proof of one class.
    """
    if not variance:
        return np.maximum(noisy, 0.0)
    return _shrink(np.reshape(noisy, (-1, noisy.shape[-1])), math.sqrt(variance)).reshape(noisy.shape)


def discounted(counts: NDArray[np.float64], variance: float) -> NDArray[np.float64]:
    """What denoised counts are worth beside exact ones.

    Chance alone gives a count of m a variance of m. With noise it says only as much as m / (m + variance) of those
    messages would. The last column counts messages, and stays whole so that it still gives the prior.
    """
    if variance <= 0:
        return counts
    sizes = counts.sum(axis=0)
    shares: NDArray[np.float64] = sizes / (sizes + variance)
    shares[-1] = 1
    return counts * shares


def _shrink(noisy: NDArray[np.float64], sigma: float) -> NDArray[np.float64]:
    height = np.maximum(noisy.max(axis=0), noisy.sum(axis=0) / math.sqrt(len(noisy)))
    kept = np.flatnonzero(height > DETECTION * sigma)
    counts = np.zeros(noisy.shape)
    counts[:, kept] = (noisy[:, kept] + np.hypot(noisy[:, kept], 2 * FLOOR * sigma)) / 2
    counts[:, -1] = np.where(noisy[:, -1] > CLASS_DETECTION * sigma, noisy[:, -1], 0)
    return counts

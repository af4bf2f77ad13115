"""Estimates the other carriers' counts from their noisy sums, round after round.

Noise in the total grows with the root of the number of rounds, and in time would drown a new campaign. So counts
that stand out in one round, or in the last few dozen, are remembered apart, and fill in where the total shows nothing.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from hushfilter.learning.counts import Floats
from hushfilter.learning.denoise import denoise

#: What is left, one round later, of the recent sum and of the peaks.
RECENT_DECAY = 0.97
PEAK_DECAY = 0.999
#: In standard deviations. Peaks last a thousand rounds, so far fewer may be chance than in a test made once.
PEAK_DETECTION = 5.5


class Noisy(NamedTuple):
    counts: Floats
    variance: float = 0.0

    def plus(self, other: "Noisy", weight: float = 1.0) -> "Noisy":
        """Subtracting takes out the very noise that was once added, so its variance goes too."""
        return Noisy(self.counts + weight * other.counts, self.variance + other.variance * weight * abs(weight))

    def times(self, factor: float) -> "Noisy":
        return Noisy(self.counts * factor, self.variance * factor**2)

    @property
    def sigma(self) -> float:
        return math.sqrt(max(0.0, self.variance))


@dataclass(frozen=True, eq=False)
class Estimate:
    total: Noisy
    recent: Noisy
    peaks: Floats

    @classmethod
    def of(cls, total: Noisy) -> Self:
        nothing = np.zeros_like(total.counts)
        return cls(total, Noisy(nothing), nothing)

    @cached_property
    def counts(self) -> Floats:
        counts = denoise(self.total.counts, self.total.sigma**2)
        hidden = np.flatnonzero(self.peaks[:, :-1].any(axis=0) & ~counts[:, :-1].any(axis=0))
        counts[:, hidden] = self.peaks[:, hidden]
        return counts

    def after(self, news: Noisy) -> Self:
        """With one more round."""
        total = self.total.plus(news)
        if not total.sigma:
            return self.of(total)
        recent, peaks = self.recent.times(RECENT_DECAY).plus(news), self.peaks * PEAK_DECAY
        peaks[peaks < 1] = 0
        for scale in (news, recent):
            columns = np.flatnonzero(scale.counts.max(axis=0) > PEAK_DETECTION * scale.sigma)
            peaks[:, columns] = np.maximum(peaks[:, columns], denoise(scale.counts[:, columns], 0) + scale.sigma / 3)
        return type(self)(total, recent, peaks)

    def corrected(self, change: Noisy, weight: float) -> Self:
        """With a round taken out. The peaks may be that round's doing, so they go."""
        return self.of(self.total.plus(change, weight))

    def faded(self, factor: float) -> Self:
        return replace(
            self, total=self.total.times(factor), recent=self.recent.times(factor), peaks=self.peaks * factor
        )

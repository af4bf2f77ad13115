"""Finds the features that are surging in spam, so that a new campaign is caught however old the pool.

Among months of counts, a hundred reports weigh nothing, and the noise of all those rounds would hide them anyway.
So each round, and the last few dozen together, are compared with the pool. A feature that is far more common in
their spam counts as if it had always been that common, and this wears off once the reports stop.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hushfilter.learning.counts import Floats
from hushfilter.learning.denoise import Noisy
from hushfilter.schemas.model import SPAM

#: What is left, one round later, of the recent sum and of a surge.
RECENT_DECAY = 0.97
SURGE_DECAY = 0.995
#: In standard deviations. Every feature is tested in every round, so chance must be very rare.
DETECTION = 6.0
MIN_RATE = 1e-4
#: With less spam than this, beyond the noise, a share of it means little.
MIN_SPAM = 50


@dataclass(frozen=True, eq=False)
class Surge:
    recent: Noisy
    #: For each feature, the share of spam messages that it has gained.
    rates: Floats

    @classmethod
    def none(cls, shape: tuple[int, int]) -> Self:
        return cls(Noisy(np.zeros(shape)), np.zeros(shape[1]))

    def after(self, round_: Noisy, pool: Noisy) -> Self:
        """`pool` is the sum of the rounds before."""
        recent, rates = self.recent.times(RECENT_DECAY).plus(round_), self.rates * SURGE_DECAY
        rates[rates < MIN_RATE] = 0
        return type(self)(recent, np.maximum.reduce([rates, _gains(round_, pool), _gains(recent, pool.plus(round_))]))

    def applied(self, counts: Floats) -> Floats:
        """What to add to a model's counts."""
        extra = np.zeros_like(counts)
        extra[SPAM] = self.rates * counts[SPAM, -1]
        return extra


def _gains(new: Noisy, old: Noisy) -> Floats:
    seen, known = new.counts[SPAM], old.counts[SPAM]
    if seen[-1] < MIN_SPAM + 3 * new.sigma or known[-1] < MIN_SPAM + 3 * old.sigma:
        return np.zeros(len(seen))
    scale = seen[-1] / known[-1]
    expected = scale * known.clip(0)
    # Both sides are samples. The larger count stands in for a rate that the pool may never have seen.
    variance = new.variance + scale**2 * old.variance + expected + scale * np.maximum(seen, expected) / (1 + scale) + 4
    gain = seen - expected
    return np.asarray(np.minimum(gain / seen[-1], 1) * (gain > DETECTION * np.sqrt(variance))).clip(0)

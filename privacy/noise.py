"""Skellam noise: the difference of two Poisson draws. It is whole, and a sum of such noises is again Skellam.

A draw inverts a table of the distribution function with random bits from the operating system. The table is worked
out in integers to `PRECISION_BITS` places, because a sampler's error enters delta multiplied by e^epsilon: the
rounding of a float would use up all of delta at the default epsilon.
"""

import math
import secrets
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

PRECISION_BITS = 1600
#: The natural logarithm of a bound on the total variation distance between one draw and the true distribution.
#: The cut tails hold under 2^-1599, and each of fewer than 2^20 steps of the table is off by under 2^-1580.
LOG_SAMPLER_DISTANCE = -1560 * math.log(2)
MAX_VARIANCE = 1e7

_LEADING_BITS = 16
_TRAILING_BITS = PRECISION_BITS - _LEADING_BITS


def skellam(variance: float, size: int) -> NDArray[np.int64]:
    """`size` independent draws with mean 0."""
    if not 0 <= variance <= MAX_VARIANCE:
        raise ValueError(f"the variance must be between 0 and {MAX_VARIANCE:g}")
    if variance == 0:
        return np.zeros(size, np.int64)
    steps, lowest, undecided = _inverse(float(variance))
    leading = np.frombuffer(secrets.token_bytes(2 * size), np.uint16)
    draws = lowest.take(leading)
    # The leading bits settle nearly every draw, so the rest are drawn only where they matter.
    for i in np.flatnonzero(undecided.take(leading)):
        draws[i] = bisect_right(steps, int(leading[i]) << _TRAILING_BITS | secrets.randbits(_TRAILING_BITS))
    draws -= len(steps) // 2
    return draws


def reach(variance: float, log_tail: float) -> int:
    """A value that the noise reaches or exceeds with probability at most e^log_tail, by Chernoff's bound."""
    k = 1
    while math.hypot(variance, k) - variance - k * math.asinh(k / variance) > log_tail:
        k += 1 + k // 64
    return k


def distribution(variance: float) -> list[int]:
    """P(X <= k) in units of 2^-PRECISION_BITS, for k from -n to n - 1, where the list's length is 2n."""
    numerator, denominator = variance.as_integer_ratio()
    # P(k) is proportional to the Bessel function I_k(variance), whose recurrence is stable from the tail inward.
    above, weights = 0, [1 << 64]
    for k in range(reach(variance, -PRECISION_BITS * math.log(2)), 0, -1):
        weights.append(above + 2 * k * denominator * weights[-1] // numerator)
        above = weights[-2]
    total = 2 * sum(weights) - weights[-1]
    lower = [(mass << PRECISION_BITS) // total for mass in accumulate(weights[:-1])]
    # Mirroring makes the mean exactly 0.
    return lower + [(1 << PRECISION_BITS) - step for step in reversed(lower)]


@lru_cache(maxsize=8)
def _inverse(variance: float) -> tuple[list[int], NDArray[np.int64], NDArray[np.bool_]]:
    """The table, and for each value of the leading bits: the draw it gives, and whether a step falls inside it."""
    steps = distribution(variance)
    leading = np.array([step >> _TRAILING_BITS for step in steps])
    edges = np.searchsorted(leading, np.arange((1 << _LEADING_BITS) + 1)).astype(np.int64)
    return steps, edges[:-1], np.diff(edges) > 0

"""How much noise a guarantee needs.

Replacing one message lowers at most `max_features + 1` counts by one and raises as many others. Skellam noise is
symmetric, so that is one shift by 1, composed `2 * (max_features + 1)` times. The accountant composes the shift's
privacy loss distribution numerically. Every approximation errs toward more noise.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hushfilter.privacy.noise import LOG_SAMPLER_DISTANCE, MAX_VARIANCE, reach
from hushfilter.schemas.privacy import Privacy

#: The most draws in one round: 200 parties, 2^18 entries each.
MAX_DRAWS = 200 << 18
#: Covers rounding in the Fourier transform, which is near 1e-15.
_ROUNDING_DELTA = 1e-13
_LOG_TAIL = -45.0
_GRID_STEPS = 768
_MIN_VARIANCE = 1e-9


@lru_cache(maxsize=64)
def required_variance(privacy: Privacy, max_features: int) -> float:
    """The variance that the honest members' noise must add up to, in every entry.

    It is rounded up to four digits, so that machines whose floats differ in the last place agree on it.
    """
    if privacy.exact:
        return 0.0
    low, high = _MIN_VARIANCE, 1.0
    while delta_spent(high, privacy.epsilon, max_features) > privacy.delta:
        low, high = high, 4 * high
        if high > MAX_VARIANCE:
            raise ValueError(f"{privacy} needs more noise than can be drawn")
    while high > low * 1.0002:
        middle = math.sqrt(low * high)
        if delta_spent(middle, privacy.epsilon, max_features) > privacy.delta:
            low = middle
        else:
            high = middle
    exponent = math.floor(math.log10(high)) - 3
    return float(f"{math.ceil(high / 10.0**exponent)}e{exponent}")


def delta_spent(variance: float, epsilon: float, max_features: int) -> float:
    """The delta at which noise of this variance gives `epsilon`, with the sampler's error included."""
    shifts = 2 * (max_features + 1)
    losses, masses = _on_grid(*_loss_of_one_shift(variance))
    points = shifts * _GRID_STEPS + 1
    size = 1 << points.bit_length()
    composed = np.fft.irfft(np.fft.rfft(masses, size) ** shifts, size)[:points]
    excess = np.linspace(shifts * losses[0], shifts * losses[-1], points) - epsilon
    ideal = float((composed * -np.expm1(-np.maximum(excess, 0))).sum())
    cut_tails = 2 * shifts * math.exp(_LOG_TAIL)
    return max(ideal, 0) + cut_tails + _ROUNDING_DELTA + sampler_delta(epsilon)


def sampler_delta(epsilon: float) -> float:
    """What is set aside for the sampler: (1 + e^epsilon) times its distance from the truth over a whole round."""
    return math.exp(float(np.logaddexp(0, epsilon)) + math.log(MAX_DRAWS) + LOG_SAMPLER_DISTANCE)


def _loss_of_one_shift(variance: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """log P(k) / P(k + 1) and P(k), for every k but the far tails."""
    n = reach(variance, _LOG_TAIL)
    ratio, ratios = 0.0, []
    for k in range(2 * n + 8, 0, -1):
        ratio = 1 / (2 * k / variance + ratio)
        ratios.append(ratio)
    losses = -np.log(ratios[::-1][: n + 1])
    weights = np.exp(-np.cumsum(losses[:-1]))
    masses = np.concatenate([weights[::-1], [1], weights])
    return np.concatenate([-losses[:-1][::-1], losses]), masses / masses.sum()


def _on_grid(
    losses: NDArray[np.float64], masses: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Splits each mass between the two nearest grid points and keeps the mean of e^-loss, which only raises delta."""
    grid, step = np.linspace(losses[0], losses[-1], _GRID_STEPS + 1, retstep=True)
    below = np.minimum(((losses - losses[0]) / step).astype(np.int64), _GRID_STEPS - 1)
    upper = masses * np.expm1(grid[below] - losses) / np.expm1(-step)
    split = np.bincount(below, masses - upper, len(grid)) + np.bincount(below + 1, upper, len(grid))
    return grid, split.astype(np.float64)

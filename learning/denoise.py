"""Estimates true counts from noisy ones. This is post-processing, so it spends no privacy."""

import numpy as np
from numpy.typing import NDArray


def denoise(noisy: NDArray[np.float64], variance: float, own: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
    """Counts to treat as exact, from others' `noisy` counts and a carrier's `own` exact ones."""
    counts = np.where(noisy > 2 * np.sqrt(variance), noisy, 0.0)
    return counts if own is None else counts + own

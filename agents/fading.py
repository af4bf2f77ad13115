"""The clock by which a party's counts fade."""

import numpy as np
from numpy.typing import ArrayLike

from hushfilter.learning.counts import Floats
from hushfilter.streams.store import Store

TICKS_A_HALF_LIFE = 64
#: However long the silence, or however far a wrong clock jumps, the counts lose at most a sixth of their weight.
MAX_STEP_TICKS = 16


def fade(ticks: ArrayLike) -> Floats:
    """What is left of a count after so many ticks."""
    return np.exp2(-np.asarray(ticks, np.float64) / TICKS_A_HALF_LIFE)


class FadeClock:
    """It counts in parts of a half-life, so a new setting changes only how counts fade from then on."""

    def __init__(self, store: Store, half_life_days: float) -> None:
        self._store = store
        self._ticks_a_second = TICKS_A_HALF_LIFE / (half_life_days * 86_400)
        self._ticks, self._seen = store.get("fade", tuple[float, float], (0.0, float("inf")))

    @property
    def tick(self) -> int:
        return int(self._ticks)

    def advance(self, now: float) -> None:
        """Called when new counts arrive, inside the caller's transaction."""
        self._ticks += min(max(0.0, now - self._seen) * self._ticks_a_second, MAX_STEP_TICKS)
        self._seen = now
        self._store.put("fade", (self._ticks, now))

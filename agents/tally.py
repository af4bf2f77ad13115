"""A histogram that takes a whole batch at once, which Prometheus's own cannot."""

import numpy as np
from numpy.typing import ArrayLike

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Tally:
    def __init__(self, edges: tuple[float, ...]) -> None:
        self.edges = np.array(edges, np.float64)
        self.counts = np.zeros(len(edges) + 1, np.int64)
        self.sum = 0.0

    def observe(self, values: ArrayLike, times: int = 1) -> None:
        array = np.asarray(values, np.float64)
        # Sorting is vectorised, and several times faster than a search for each value.
        below = times * np.sort(array).searchsorted(self.edges, "right")
        self.counts[:-1] += below
        self.counts[1:] -= below
        self.counts[-1] += times * len(array)
        self.sum += times * float(array.sum())

    def observe_one(self, value: float) -> None:
        self.counts[self.edges.searchsorted(value)] += 1
        self.sum += value

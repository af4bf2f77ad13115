"""Counts: all that Naive Bayes learns, and all that carriers add together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Counts = NDArray[np.int64]


class Features(NamedTuple):
    """The distinct features of each message in a batch: message i has `buckets[starts[i]:starts[i + 1]]`."""

    starts: NDArray[np.int64]
    buckets: NDArray[np.uint16]


@dataclass(frozen=True)
class FeatureSpec:
    """How texts become features. Counts can be added only if they were made under the same `digest`."""

    digest: str
    buckets: int
    #: The most features that one message adds to the counts. Noise is sized by this bound.
    max_features: int
    extract: Callable[[Sequence[str]], Features]

    @property
    def shape(self) -> tuple[int, int]:
        return 2, self.buckets + 1


def count(spec: FeatureSpec, features: Features, classes: ArrayLike) -> Counts:
    """A row for ham and a row for spam: a column for each bucket, then the number of messages."""
    rows, columns = spec.shape
    labels = np.asarray(classes, np.int64)
    cells = np.repeat(labels * columns, np.diff(features.starts)) + features.buckets
    counts = np.bincount(cells, minlength=rows * columns).reshape(rows, columns)
    counts[:, -1] = np.bincount(labels, minlength=rows)
    return counts

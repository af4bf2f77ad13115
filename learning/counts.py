"""Counts: all that Naive Bayes learns, and all that carriers add together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Counts = NDArray[np.int64]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]


class Features(NamedTuple):
    """The distinct features of each message in a batch: message i has `buckets[starts[i]:starts[i + 1]]`."""

    starts: NDArray[np.int64]
    buckets: NDArray[np.uint16]


class Likelihood(NamedTuple):
    """A message's log-likelihood under class c is `base[c]` plus `weights[c]` of each of its features."""

    weights: Floats
    base: Floats


@dataclass(frozen=True)
class FeatureSpec:
    """How messages become features. Counts can be added only if they were made under the same `digest`."""

    digest: str
    buckets: int
    #: Only so many of a message's features, the first, enter the counts. Noise is sized by this bound.
    max_features: int
    #: Takes texts, or the rows of a table.
    extract: Callable[[Sequence[Any]], Features]
    #: Takes counts that are free of noise.
    likelihood: Callable[[Floats], Likelihood]
    classes: tuple[str, ...] = ("ham", "spam")
    #: What each feature of one message is called, in the order of `extract`.
    names: Callable[[Any], list[str]] | None = None
    #: Takes each bucket's log-odds of spam, and gives the test of which messages deserve a look whatever their score.
    suspicion: Callable[[Floats], Callable[[Features], Flags]] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.classes), self.buckets + 1


def count(spec: FeatureSpec, features: Features, classes: ArrayLike) -> Counts:
    """A row for each class: a column for each bucket, then the number of messages."""
    return weighted_count(spec, features, classes, np.ones(len(features.starts) - 1)).astype(np.int64)


def weighted_count(spec: FeatureSpec, features: Features, classes: ArrayLike, weights: ArrayLike) -> Floats:
    rows, columns = spec.shape
    owners, cells = counted_cells(spec, features, classes)
    weights = np.asarray(weights, np.float64)
    counts = np.bincount(cells, weights[owners], rows * columns).astype(np.float64, copy=False).reshape(rows, columns)
    counts[:, -1] = np.bincount(np.asarray(classes, np.int64), weights, rows)
    return counts


def counted_cells(spec: FeatureSpec, features: Features, classes: ArrayLike) -> tuple[Counts, Counts]:
    """For each feature that enters the counts: its message, and its place in the flattened counts."""
    sizes = np.minimum(np.diff(features.starts), spec.max_features)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    places = np.arange(len(owners)) + (features.starts[:-1] - sizes.cumsum() + sizes)[owners]
    return owners, np.asarray(classes, np.int64)[owners] * spec.shape[1] + features.buckets[places]

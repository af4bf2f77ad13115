"""A differentially private decision tree over categorical attributes.

The attributes' categories, the classes and the depth are public. Neighbouring tables differ by one added or removed
record. Half of epsilon chooses the splits, an equal part for each level, and half labels the leaves; the nodes of a
level hold disjoint records, so they share their part. Nothing stops on an exact count: empty branches grow too.
"""

import math
import random
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.sensitivity import Attribute, Growth, Score, Split, Tree

Codes = NDArray[np.int64]

MAX_LEAVES = 50_000
#: Leaves times classes.
MAX_LEAF_COUNTS = 1_000_000
#: How far one record can move a split's score.
SENSITIVITY: dict[Score, int] = {"gini": 2, "max": 1}

_SYSTEM = random.SystemRandom()


def score_of(counts: Codes, score: Score) -> float:
    """`counts` has a row for each child and a column for each class. Higher is purer."""
    if score == "max":
        return float(counts.max(axis=1).sum())
    sizes = counts.sum(axis=1)
    return -float((sizes - (counts.astype(np.float64) ** 2).sum(axis=1) / np.maximum(sizes, 1)).sum())


def grow(
    rows: Codes, labels: Codes, sizes: Sequence[int], classes: int, growth: Growth, chance: random.Random = _SYSTEM
) -> Split | int:
    """`rows` hold the number of each attribute's category, and `sizes` how many it has. Seed `chance` only in tests."""
    depth = min(growth.depth, len(sizes))
    leaves = math.prod(sorted(sizes)[len(sizes) - depth :])
    if leaves > MAX_LEAVES or leaves * classes > MAX_LEAF_COUNTS:
        limit = min(MAX_LEAVES, MAX_LEAF_COUNTS // classes)
        raise HushfilterError(f"a tree of depth {depth} could pass the limit of {limit:,} leaves: lower --depth")

    def choose(members: Codes, unused: list[int]) -> int:
        # A record moves every score the same way, so the exponential mechanism needs no factor of one half.
        scale = growth.epsilon / (2 * depth) / SENSITIVITY[growth.score]
        cells = ((rows[members, each] * classes + labels[members], sizes[each]) for each in unused)
        tables = (np.bincount(cell, minlength=size * classes).reshape(size, classes) for cell, size in cells)
        scores = scale * np.array([score_of(table, growth.score) for table in tables])
        return chance.choices(unused, np.exp(scores - scores.max()).tolist())[0]

    def node(members: Codes, unused: list[int]) -> Split | int:
        if len(sizes) - len(unused) == depth:
            rate = growth.epsilon / 2
            laplace = [chance.expovariate(rate) - chance.expovariate(rate) for _ in range(classes)]
            return int(np.argmax(np.bincount(labels[members], minlength=classes) + laplace))
        chosen = choose(members, unused)
        rest, column = [each for each in unused if each != chosen], rows[members, chosen]
        branches = tuple(node(members[column == category], rest) for category in range(sizes[chosen]))
        # Joining branches that agree looks only at what is published anyway.
        return branches[0] if len(set(branches)) == 1 else Split(chosen, branches)

    return node(np.arange(len(rows)), list(range(len(sizes))))


def predict(node: Split | int, rows: Codes) -> Codes:
    """The number of each row's class, or -1 if it meets a split that has no branch for it."""
    if isinstance(node, int):
        return np.full(len(rows), node)
    classes = np.full(len(rows), -1)
    for category, branch in enumerate(node.branches):
        if (inside := rows[:, node.attribute] == category).any():
            classes[inside] = predict(branch, rows[inside])
    return classes


def rules_of(tree: Tree) -> list[str]:
    return [
        f"{'if ' + ' and '.join(conditions) + ' then' if conditions else 'always'} {tree.label} = {tree.classes[leaf]}"
        for conditions, leaf in _paths(tree.root, tree.attributes)
    ]


def _paths(node: Split | int, attributes: Sequence[Attribute]) -> Iterator[tuple[list[str], int]]:
    if isinstance(node, int):
        yield [], node
        return
    alike: dict[Split | int, list[str]] = {}
    for category, branch in zip(attributes[node.attribute].categories, node.branches, strict=True):
        alike.setdefault(branch, []).append(category)
    for branch, categories in alike.items():
        condition = categories[0] if len(categories) == 1 else f"({' or '.join(categories)})"
        for conditions, leaf in _paths(branch, attributes):
            yield [condition, *conditions], leaf

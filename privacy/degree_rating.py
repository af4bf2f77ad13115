"""The full rating of a message: its elements, its degree, and a level that trained models may raise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushfilter.privacy import network as networks
from hushfilter.privacy.degree import level_of
from hushfilter.privacy.elements import detect
from hushfilter.privacy.network import Floats, Found
from hushfilter.privacy.tree import Codes, grow, predict
from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.sensitivity import CUTS, ELEMENTS, NAMES, TOP_LEVEL, Attribute, Growth, Network, Tree

SEVERITIES = tuple(element.severity for element in ELEMENTS)
ATTRIBUTES = tuple(Attribute(name, (f"no {name}", name)) for name in NAMES)
CLASSES = tuple(map(str, range(TOP_LEVEL + 1)))
#: The middle of each level's range of degrees.
MIDDLES = (np.array([0, *CUTS]) + np.array([*CUTS, 1])) / 2


class Ratings(NamedTuple):
    found: Found
    degrees: Floats
    levels: NDArray[np.int8]


def rule_levels(found: Found, severities: Sequence[float]) -> NDArray[np.int8]:
    return level_of((found * np.asarray(severities)).max(axis=1))


class Rater:
    """An operator's own network or tree may raise a level, and never lowers one.

    The policy's network gives only the degree, so that by default a level is the one that a party acts on.
    """

    def __init__(
        self, severities: Sequence[float] = SEVERITIES, network: Network | None = None, tree: Tree | None = None
    ) -> None:
        if tree and (tree.attributes, tree.classes) != (ATTRIBUTES, CLASSES):
            raise RejectedError("the tree is not one of privacy levels: make one with --train-tree")
        self._severities, self._tree, self._raises = severities, tree, network is not None
        self._network = network or networks.default_network()
        if network is None and tuple(severities) != SEVERITIES:
            self._network = networks.from_policy(networks.weights_of(self._network), severities)

    def rate(self, texts: Sequence[str]) -> Ratings:
        found = detect(texts)
        degrees, levels = networks.degrees(self._network, found), rule_levels(found, self._severities)
        if self._raises:
            levels = np.maximum(levels, level_of(degrees))
        if self._tree:
            levels = np.maximum(levels, predict(self._tree.root, found.astype(np.int64)).astype(np.int8))
        return Ratings(found, degrees, levels)


def train_network(found: Found, rated: Codes | None, severities: Sequence[float] = SEVERITIES) -> Network:
    """Weights from these messages. Targets from the levels that they were given, or else from the policy."""
    weights = networks.entropy_weights(found.sum(axis=0), len(found))
    if rated is None:
        return networks.from_policy(weights, severities)
    # A message with no element has degree 0 whatever the network says, and such messages would swamp the rest.
    some = found.any(axis=1)
    if not some.any():
        raise RejectedError("none of the messages holds an element, so there is nothing to learn")
    return networks.train(weights, found[some], MIDDLES[rated[some]])


def train_tree(found: Found, rated: Codes, growth: Growth) -> Tree:
    root = grow(found.astype(np.int64), rated, [2] * len(NAMES), len(CLASSES), growth)
    return Tree(epsilon=growth.epsilon, label="level", classes=CLASSES, attributes=ATTRIBUTES, root=root)

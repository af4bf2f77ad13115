"""IE-BPNN: entropy weights make one value of each group of elements, and a small network makes a degree of those."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushfilter.schemas.sensitivity import ELEMENTS, GROUPS, HIDDEN_UNITS, NAMES, Network

Floats = NDArray[np.float64]
Found = NDArray[np.bool_]

# The paper's settings.
RATE, MAX_EPOCHS, TARGET_ERROR = 0.2, 1000, 0.01
# Ours. Past MAX_EXAMPLES, an epoch takes a sample.
MOMENTUM, BATCH, MAX_EXAMPLES = 0.9, 32, 4096

_IN_GROUP = np.array([[element.group == group for group in GROUPS] for element in ELEMENTS], np.float64)


def entropy_weights(counts: NDArray[np.int64], records: int) -> Floats:
    """From how many of the records hold each element: a 0/1 column has entropy ln(count) / ln(records).

    Entropy measures rarity, not harm. An element that was never seen counts as seen once.
    """
    spread = 1 - np.log(np.maximum(counts, 1)) / np.log(records) if records > 1 else np.zeros(len(counts))
    spread = np.where(_IN_GROUP @ (spread @ _IN_GROUP) > 1e-12, spread, 1.0)
    return np.asarray(spread / (_IN_GROUP @ (spread @ _IN_GROUP)))


def policy_degrees(found: Found, severities: Sequence[float]) -> Floats:
    """Each element is a separate chance of harm."""
    return np.asarray(1 - np.prod(1 - 0.95 * found * np.asarray(severities), axis=1))


def combinations(size: int, random: np.random.Generator) -> Found:
    """Made-up messages: most with one or two elements, as real ones are, and each element alone many times."""
    sizes = np.minimum(random.geometric(0.6, size), len(NAMES))
    return random.random((size, len(NAMES))).argsort(axis=1) < sizes[:, None]


def from_policy(weights: Floats, severities: Sequence[float]) -> Network:
    """A network that reproduces a policy. It knows nothing that the severities do not say."""
    examples = combinations(1024, np.random.default_rng(0))
    return train(weights, examples, policy_degrees(examples, severities))


def train(weights: Floats, found: Found, targets: Floats, seed: int = 0) -> Network:
    """Back-propagation of squared error through sigmoid units, until its root mean is on target."""
    random, inputs = np.random.default_rng(seed), _inputs(weights, found)
    hidden, output = random.normal(size=(len(GROUPS) + 1, HIDDEN_UNITS)), random.normal(size=HIDDEN_UNITS + 1)
    hidden_step, output_step = np.zeros_like(hidden), np.zeros_like(output)
    for _ in range(MAX_EPOCHS):
        order = random.permutation(len(inputs))[:MAX_EXAMPLES]
        for batch in np.array_split(order, -(-len(order) // BATCH)):
            hidden_slope, output_slope = slopes(inputs[batch], targets[batch], hidden, output)
            hidden_step = MOMENTUM * hidden_step - RATE * hidden_slope
            output_step = MOMENTUM * output_step - RATE * output_slope
            hidden, output = hidden + hidden_step, output + output_step
        if np.sqrt(np.mean((forward(inputs[order], hidden, output)[1] - targets[order]) ** 2)) <= TARGET_ERROR:
            break
    named = dict(zip(NAMES, weights.round(6).tolist(), strict=True))
    return Network(weights=named, hidden=hidden.round(6).tolist(), output=output.round(6).tolist())


def degrees(network: Network, found: Found) -> Floats:
    """From 0 to 1, and exactly 0 with no element."""
    inputs = _inputs(weights_of(network), found)
    return forward(inputs, np.array(network.hidden), np.array(network.output))[1] * found.any(axis=1)


def weights_of(network: Network) -> Floats:
    return np.array([network.weights[name] for name in NAMES])


@cache
def default_network() -> Network:
    """The default policy, with the entropy weights of the UCI SMS Spam Collection."""
    return msgspec.json.decode(files("hushfilter.privacy").joinpath("network.json").read_bytes(), type=Network)


def forward(inputs: Floats, hidden: Floats, output: Floats) -> tuple[Floats, Floats]:
    units = _sigmoid(inputs @ hidden[:-1] + hidden[-1])
    return units, _sigmoid(units @ output[:-1] + output[-1])


def slopes(inputs: Floats, targets: Floats, hidden: Floats, output: Floats) -> tuple[Floats, Floats]:
    """The gradient of the mean squared error."""
    units, given = forward(inputs, hidden, output)
    late = 2 * (given - targets) * given * (1 - given) / len(inputs)
    early = np.outer(late, output[:-1]) * units * (1 - units)
    return np.vstack([inputs.T @ early, early.sum(axis=0)]), np.append(late @ units, late.sum())


def _inputs(weights: Floats, found: Found) -> Floats:
    return (found * weights) @ _IN_GROUP


def _sigmoid(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))

"""The membership test: can someone who holds a message tell from a round's sum whether it was in that round?

The attacker knows the message's label, and from other traffic how often each count is raised. A count is the work
of the other messages, plus noise, plus one if the message was there. The attacker multiplies the likelihood ratios
of the message's counts, and has a threshold for each class that is exactly as strict as the false alarms allow.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

FALSE_ALARMS = 0.01
#: An entry is rare if at most this share of the messages raise it.
RARE_SHARE = 0.01

#: How often the attacker supposes to have seen what was never seen.
_PRIOR_COUNT = 0.4
#: Words come in bursts, such as campaigns, so their counts spread more than a Poisson's.
_BURST = 3.0
_WINDOW = np.arange(64)
#: Stands in for a variance of 0.
_SHARP = 1e-3


class Messages(NamedTuple):
    """Message `owners[i]` raises entry `cells[i]` of the counts by one. The owners are in rising order."""

    classes: Ints
    owners: Ints
    cells: Ints

    def counts(self, rows: Ints, entries: int) -> Ints:
        return np.bincount(self.cells[np.isin(self.owners, rows, kind="table")], minlength=entries)

    def take(self, rows: Ints) -> Self:
        rows = np.sort(rows)
        kept = np.isin(self.owners, rows)
        return type(self)(self.classes[rows], np.searchsorted(rows, self.owners[kept]), self.cells[kept])

    def distinct(self, rng: np.random.Generator) -> Self:
        """One of each set of messages that have the same rare entries, or with no rare ones, the same entries.

        Finding a text through its copy would count as a false alarm, and would make the attacker look weak.
        """
        size, tags = len(self.classes), rng.random(self.cells.max(initial=0) + 1)[self.cells]
        rare = np.bincount(self.cells)[self.cells] <= RARE_SHARE * size
        # The tags are whole, so their sums do not depend on the order of a message's entries.
        by_rare, by_all = (np.bincount(self.owners, np.floor(tags * 2**40) * mask, size) for mask in (rare, 1))
        return self.take(np.unique(np.where(by_rare > 0, by_rare, by_all), return_index=True)[1])


class Exposure(NamedTuple):
    #: The share of a round's messages that the attacker finds, at FALSE_ALARMS.
    hits: float
    #: Its standard error over the rounds.
    error: float


def exposure(messages: Messages, round_size: int, variance: float, rounds: int, rng: np.random.Generator) -> Exposure:
    """Plays rounds of `round_size` random messages. Some others are tested too, and the attacker knows the rest."""
    entries, cells = np.unique(messages.cells, return_inverse=True)
    messages, size = messages._replace(cells=cells), len(messages.classes)
    tested = round_size + min(round_size, (size - round_size) // 2)
    scores, classes = np.empty((2, rounds, tested))
    for trial in range(rounds):
        order = rng.permutation(size)
        # The noise of a rehearsal protects nothing, so it can be seeded.
        noise = rng.poisson(variance / 2, len(entries)) - rng.poisson(variance / 2, len(entries))
        observed = messages.counts(order[:round_size], len(entries)) + noise
        known = messages.counts(order[tested:], len(entries))
        evidence = _evidence(observed, known, round_size / (size - tested), variance or _SHARP)
        scores[trial] = np.bincount(messages.owners, evidence[cells], size)[order[:tested]]
        classes[trial] = messages.classes[order[:tested]]
    hits = _accused(scores, classes, round_size)[:, :round_size].mean(axis=1)
    return Exposure(float(hits.mean()), float(hits.std(ddof=1) / math.sqrt(rounds)))


def _accused(scores: Floats, classes: Floats, round_size: int) -> NDArray[np.bool_]:
    """Each row is a round, with its members first."""
    accused = np.zeros(scores.shape, bool)
    for kind in np.unique(classes[:, round_size:]):
        outsiders = scores[:, round_size:][classes[:, round_size:] == kind]
        accused |= (classes == kind) & (scores > np.quantile(outsiders, 1 - FALSE_ALARMS, method="higher"))
    return accused


def _evidence(observed: Ints, known: Ints, scale: float, variance: float) -> Floats:
    """For each entry, log P(observed | one more) / P(observed).

    The other messages' count is negative binomial, with `scale` times the mean that is `known`. The sums run over a
    window around its likeliest value.
    """
    pairs, places = np.unique(observed + 1j * known, return_inverse=True)
    seen, shape = pairs.real[:, None], (pairs.imag[:, None] + _PRIOR_COUNT) / _BURST
    mean, decay = shape * scale * _BURST, math.log1p(1 / (scale * _BURST))
    spread = mean * (1 + scale * _BURST)
    likeliest = np.maximum(mean + (seen - mean) * spread / (spread + variance), seen - variance * decay)
    others = np.maximum(np.rint(likeliest) - len(_WINDOW) // 2, 0) + _WINDOW
    steps = np.log((others + shape) / (others + 1)) - decay
    prior = steps.cumsum(axis=1) - steps
    absent, present = (np.logaddexp.reduce(prior - (seen - own - others) ** 2 / (2 * variance), 1) for own in (0, 1))
    return np.asarray(present - absent)[places]

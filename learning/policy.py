"""From scores to actions: the threshold that a false-block budget allows, and the rules around it."""

import math
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from hushfilter.learning.counts import Floats
from hushfilter.schemas.settings import Policy
from hushfilter.schemas.traffic import Action

#: The chance that an unlucky sample of ham leads to a threshold that breaks the budget.
RISK = 0.05
#: How many blocks in a row the cap on the block rate lets pass.
BURST_BLOCKS = 1000


class Rule(IntEnum):
    CLEAN = 0
    SUSPECT = 1
    BELOW_THRESHOLD = 2
    TOO_LITTLE_HAM = 3
    ABOVE_THRESHOLD = 4
    BLOCK_CAP = 5
    TRUSTED = 6
    SWITCHED_OFF = 7
    NOT_READY = 8
    UNREADABLE = 9
    ERROR = 10


_REVIEWED = (Rule.SUSPECT, Rule.BELOW_THRESHOLD, Rule.TOO_LITTLE_HAM, Rule.BLOCK_CAP)
ACTIONS: list[Action] = [
    "block" if rule is Rule.ABOVE_THRESHOLD else "review" if rule in _REVIEWED else "allow" for rule in Rule
]
FAIL_OPEN = (Rule.NOT_READY, Rule.UNREADABLE, Rule.ERROR)


def ham_needed(budget: float) -> int:
    """The fewest scores whose highest is a safe threshold: 29,956 for 1 in 10,000."""
    return math.ceil(math.log(RISK) / math.log1p(-budget))


def block_threshold(ham_scores: Floats, budget: float) -> float | None:
    """A score that at most `budget` of all ham exceeds, from ham that the model has not learned. None if too little.

    Were the true rate above the budget, so few of the sample would exceed it with a probability below `RISK`.
    """
    size = len(ham_scores)
    if size < ham_needed(budget):
        return None
    k = np.arange(1, math.ceil(size * budget) + 1)
    log_steps = np.log((size - k + 1) / k * budget / (1 - budget))
    log_binomial = size * math.log1p(-budget) + np.concatenate([[0.0], log_steps.cumsum()])
    exceeding = max(0, int((np.exp(log_binomial).cumsum() <= RISK).sum()) - 1)
    return max(0.0, float(np.sort(ham_scores)[-1 - exceeding]))


class Rules:
    """One filter's policy. It outlives models, because the cap on the block rate has a memory."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.trusted = {(each.source, each.sender) for each in policy.trusted}
        self.switched_off = False
        self._credit = float(BURST_BLOCKS)

    def apply(
        self, scores: Floats, suspect: NDArray[np.bool_], block_above: float | None, trusted: Sequence[int]
    ) -> NDArray[np.uint8]:
        """The rule for each message. `trusted` are the places of those from a trusted source and sender."""
        if self.switched_off:
            return np.full(len(scores), Rule.SWITCHED_OFF, np.uint8)
        rules = suspect.astype(np.uint8)
        rules[scores > 0] = Rule.TOO_LITTLE_HAM if block_above is None else Rule.BELOW_THRESHOLD
        if block_above is not None:
            rules[scores > block_above] = Rule.ABOVE_THRESHOLD
        if trusted:
            rules[trusted] = Rule.TRUSTED
        if block_above is not None:
            self._cap(rules)
        return rules

    def _cap(self, rules: NDArray[np.uint8]) -> None:
        """Each message earns a share of a block, and each block spends a whole one."""
        (blocks,) = (rules == Rule.ABOVE_THRESHOLD.value).nonzero()
        credit = self._credit + len(rules) * self.policy.max_block_share
        granted = min(len(blocks), int(credit))
        rules[blocks[granted:]] = Rule.BLOCK_CAP
        self._credit = min(BURST_BLOCKS, credit - granted)

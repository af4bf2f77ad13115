"""Association rules among frequent itemsets."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from hushfilter.privacy.itemsets import Level, TooManyError

MAX_TRIED_RULES = 5_000_000

Items = tuple[int, ...]


class Rule(NamedTuple):
    antecedent: Items
    consequent: Items
    support: float
    confidence: float
    lift: float


def supports_of(levels: Sequence[Level]) -> dict[Items, float]:
    return {
        tuple(items): support
        for level in levels
        for items, support in zip(level.sets.tolist(), level.support.tolist(), strict=True)
    }


def rules(levels: Sequence[Level], support: float, confidence: float) -> Iterator[Rule]:
    """`levels` hold every subset of each of their sets, with a support above 0."""
    known = supports_of(levels)
    wholes = {items: found for items, found in known.items() if found >= support}
    if sum(1 << len(items) for items in wholes) > MAX_TRIED_RULES:
        raise TooManyError(f"there are more than {MAX_TRIED_RULES:,} rules to try")
    for items, found in wholes.items():
        for size in range(1, len(items)):
            for antecedent in combinations(items, size):
                # Noise can lift a set above its own subset. Rounding must not drop a rule that is on the threshold.
                if (sure := min(found / known[antecedent], 1.0)) >= confidence - 1e-12:
                    consequent = tuple(item for item in items if item not in antecedent)
                    yield Rule(antecedent, consequent, found, sure, sure / known[consequent])

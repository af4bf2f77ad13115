"""The pooled model: the totals of all rounds, and an account of how each round turned out."""

from dataclasses import dataclass, replace
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushfilter.privacy.member import noise_share
from hushfilter.schemas.model import About, Model
from hushfilter.schemas.rounds import Committed, History, Outcome

RECENT_OUTCOMES = 50
#: For how many rounds the aggregator keeps each sum, and so can remove it.
REMOVABLE_ROUNDS = 1500


def round_model(committed: Committed, counts: NDArray[np.int64], features: str, max_features: int) -> Model:
    """One round's sum, as a model of its own."""
    members = len(committed.shares)
    variance = members * noise_share(committed.privacy, max_features, members)
    return Model(About(features, committed.privacy, 1, variance), counts.astype(np.float64))


@dataclass(frozen=True)
class Pool:
    model: Model
    history: History

    @classmethod
    def empty(cls, features: str, shape: tuple[int, int]) -> Self:
        return cls(Model(About(features), np.zeros(shape)), History())

    def after(self, outcome: Outcome, part: Model | None = None) -> Self:
        """The pool with one more closing settled. `part` is the round's sum, if it is added or removed."""
        totals = {**self.history.totals, outcome.result: self.history.totals.get(outcome.result, 0) + 1}
        removed = (*self.history.removed, outcome.round) if outcome.result == "removed" else self.history.removed
        history = History(totals, (*self.history.recent, outcome)[-RECENT_OUTCOMES:], removed[-REMOVABLE_ROUNDS:])
        if part is None:
            return replace(self, history=history)
        sign = -1 if outcome.result == "removed" else 1
        old, new = self.model.about, part.about
        about = msgspec.structs.replace(
            old,
            guarantee=old.guarantee.weakest(new.guarantee) if old.guarantee and new.guarantee else new.guarantee,
            rounds=old.rounds + sign,
            noise_variance=max(0.0, old.noise_variance + sign * new.noise_variance),
        )
        return type(self)(Model(about, self.model.counts + sign * part.counts), history)

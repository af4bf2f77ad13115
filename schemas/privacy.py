"""What a federation promises about the sums that it publishes."""

from typing import Annotated, Self

from msgspec import Meta, Struct


class Privacy(Struct, frozen=True, forbid_unknown_fields=True):
    """An (epsilon, delta) guarantee for each labelled message, or none at all if `exact`."""

    exact: bool = False
    epsilon: Annotated[float, Meta(ge=0.1, le=1000)] = 16.0
    delta: Annotated[float, Meta(ge=1e-10, le=0.01)] = 1e-6
    #: How many members may pool what they know with the aggregator.
    colluders: Annotated[int, Meta(ge=0, le=100)] = 1

    @property
    def quorum(self) -> int:
        """The smallest roster: two honest members, so that neither's counts are the rest of the sum."""
        return self.colluders + 2

    def weakest(self, other: Self) -> Self:
        """The guarantee that holds for a model with rounds of both kinds."""
        return type(self)(
            self.exact or other.exact,
            max(self.epsilon, other.epsilon),
            max(self.delta, other.delta),
            min(self.colluders, other.colluders),
        )

    def at_least(self, other: Self) -> bool:
        if self.colluders < other.colluders:
            return False
        return other.exact or self.weakest(other) == other

    def __str__(self) -> str:
        sums = "exact sums, no noise" if self.exact else f"epsilon {self.epsilon:g}, delta {self.delta:g}"
        return f"{sums}; up to {self.colluders} colluding"

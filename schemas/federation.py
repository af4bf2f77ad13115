"""The federation file: what all members agree on. It holds nothing secret."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.profile import Profile, Words

MAX_MEMBERS = 128
#: The sender of the aggregator's records, so no carrier may have this name.
AGGREGATOR = "aggregator"

Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*(?!\n)$", max_length=40)]
Bytes32 = Annotated[bytes, Meta(min_length=32, max_length=32)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class Card(Struct, frozen=True, forbid_unknown_fields=True):
    """A member's public keys."""

    name: Name
    #: Ed25519, for the member's records.
    signing: Bytes32
    #: X25519, for what is encrypted to the member.
    sealing: Bytes32


class Terms(Struct, frozen=True, forbid_unknown_fields=True):
    """Who may take part in a round, and how their counts are protected."""

    members: Annotated[tuple[Card, ...], Meta(max_length=MAX_MEMBERS)]
    privacy: Privacy = Privacy()
    #: GSSP's t: with how many peers each party shares a mask. None is all of them.
    t: int | None = None

    def __post_init__(self) -> None:
        names = {card.name for card in self.members}
        colluders = self.privacy.colluders
        if AGGREGATOR in names:
            raise ValueError(f"no carrier may be named {AGGREGATOR!r}")
        if not len(names) == len({card.signing for card in self.members}) == len(self.members):
            raise ValueError("two members have the same name or the same key")
        if len(names) < self.privacy.quorum:
            raise ValueError(f"with {colluders} colluding, {self.privacy.quorum} carriers are needed, not {len(names)}")
        if self.t is not None and (self.t <= colluders or (self.t % 2 and self.t < len(names) - 1)):
            raise ValueError(f"t must be even and above {colluders}, or {len(names) - 1} for all peers, not {self.t}")

    def card(self, name: str) -> Card | None:
        return next((card for card in self.members if card.name == name), None)


class Schedule(Struct, frozen=True, forbid_unknown_fields=True):
    #: From one Open to the next.
    round_seconds: Seconds = 60.0
    #: How long a round with a quorum waits for more Joins.
    join_seconds: Seconds = 5.0
    #: How long a roster has to deliver its vectors before the round is abandoned.
    mask_seconds: Seconds = 30.0
    #: How many new labelled messages a party gathers before it joins.
    min_messages: Annotated[int, Meta(ge=1, le=1_000_000)] = 350


class Federation(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    version: Literal[1] = 1
    name: Name
    t: int | None = None
    privacy: Privacy = Privacy()
    schedule: Schedule = field(default_factory=Schedule)
    profile: Profile = Words()
    aggregator: Card
    members: Annotated[tuple[Card, ...], Meta(max_length=MAX_MEMBERS)]

    def __post_init__(self) -> None:
        if self.aggregator.name != AGGREGATOR:
            raise ValueError(f"the aggregator's card must be named {AGGREGATOR!r}")
        if any(card.signing == self.aggregator.signing for card in self.terms.members):
            raise ValueError("a carrier has the aggregator's key")

    @property
    def terms(self) -> Terms:
        return Terms(self.members, self.privacy, self.t)


class KeyFile(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A member's secrets, newest first. Older ones still open its bookmark and settle its last round."""

    version: Literal[1] = 1
    name: Name
    secrets: Annotated[tuple[Bytes32, ...], Meta(min_length=1)]

"""The signed records, and the ledger that every member derives from those on `rounds`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from hushfilter.schemas.federation import MAX_MEMBERS, Bytes32, Name, Terms
from hushfilter.schemas.privacy import Privacy

CHUNK_BYTES = 512 << 10
BOOKMARK_BYTES = 24
SEALED_SEED_BYTES = 80

Number = Annotated[int, Meta(ge=0, lt=1 << 53)]
Hashes = Annotated[tuple[Bytes32, ...], Meta(max_length=MAX_MEMBERS)]


class Wire(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Step(Wire, frozen=True, tag=str.lower):
    round: Number


class Open(Step, frozen=True):
    previous: Bytes32
    nonce: Bytes32
    terms: Terms
    #: Members of the abandoned roster whose vectors did not arrive.
    stalled: Annotated[tuple[Name, ...], Meta(max_length=MAX_MEMBERS)] = ()
    #: Earlier rounds to take out of the pool.
    remove: Annotated[tuple[Number, ...], Meta(max_length=64)] = ()


class Join(Step, frozen=True):
    open: Bytes32
    last_committed: Number
    #: A fresh X25519 public key.
    key: Bytes32


class Roster(Step, frozen=True):
    previous: Bytes32
    joins: Hashes


class Masked(Step, frozen=True):
    """The header of a masked vector."""

    roster: Bytes32
    nonce: Bytes32
    vector_hash: Bytes32
    seed_hash: Bytes32
    bookmark: Annotated[bytes, Meta(min_length=BOOKMARK_BYTES, max_length=BOOKMARK_BYTES)]


class Chunk(Step, frozen=True):
    """A piece of a masked vector."""

    roster: Bytes32
    index: Number
    words: Annotated[bytes, Meta(max_length=CHUNK_BYTES)]


class Commit(Step, frozen=True):
    previous: Bytes32
    headers: Hashes


class Reveal(Step, frozen=True):
    roster: Bytes32
    sealed_seed: Annotated[bytes, Meta(min_length=SEALED_SEED_BYTES, max_length=SEALED_SEED_BYTES)]


class Joining(Wire, frozen=True, tag=str.lower):
    open: Bytes32
    #: For each party, the hash of its Join and the key in it.
    joins: dict[Name, tuple[Bytes32, Bytes32]]


class Masking(Wire, frozen=True, tag=str.lower):
    roster: Bytes32
    keys: dict[Name, Bytes32]
    #: For each party, the hash of its header and the header.
    headers: dict[Name, tuple[Bytes32, Masked]]


class Share(Wire, frozen=True, array_like=True):
    vector_hash: Bytes32
    seed_hash: Bytes32
    sealed_seed: bytes | None = None


class Committed(Wire, frozen=True, tag=str.lower):
    round: Number
    roster: Bytes32
    privacy: Privacy
    shares: dict[Name, Share]

    @property
    def debtors(self) -> list[str]:
        return [name for name, share in self.shares.items() if share.sealed_seed is None]


class Removal(Wire, frozen=True, tag=str.lower):
    round: Number


#: What the ledger hands to the aggregator to settle, in an order that all members agree on.
Closing = Committed | Removal


class Bench(Wire, frozen=True):
    strikes: Number
    #: The first round that the member may join again.
    until: Number


class Ledger(Wire, frozen=True):
    """All that the `rounds` topic has established up to some offset."""

    accepted: Number = 0
    closings: Number = 0
    round: Number = 0
    #: The hash of the aggregator's last accepted record.
    head: Bytes32 = bytes(32)
    terms: Terms | None = None
    current: Joining | Masking | None = None
    #: Committed rounds that still lack a Reveal.
    pending: tuple[Committed, ...] = ()
    #: Each party's last committed header, which holds its bookmark.
    last: dict[Name, Masked] = field(default_factory=dict)
    bench: dict[Name, Bench] = field(default_factory=dict)


Result = Literal["pooled", "voided", "stranded", "removed", "irremovable"]


class Outcome(Wire, frozen=True):
    round: Number
    result: Result
    members: Number = 0
    reason: Annotated[str, Meta(max_length=200)] = ""


class History(Wire, frozen=True):
    """How the ledger's closings have turned out."""

    totals: dict[Result, Number] = field(default_factory=dict)
    recent: tuple[Outcome, ...] = ()
    #: The latest rounds to be taken out of the pool, so that none is taken out twice.
    removed: tuple[Number, ...] = ()

    @property
    def settled(self) -> int:
        return sum(self.totals.values())

    @property
    def rank(self) -> tuple[int, int]:
        """Later histories rank higher. Between two copies of the aggregator, the one that lost less does."""
        return self.settled, self.totals.get("pooled", 0) + self.totals.get("removed", 0)


class Checkpoint(Step, frozen=True):
    """The pooled model, and the ledger as it stood before `offset`: enough to start without the earlier log."""

    offset: Number
    ledger: Ledger
    history: History
    #: A model file.
    model: bytes


class Report(Wire, frozen=True):
    """How a model fared on a carrier's own labels, each scored without having been learned."""

    name: Annotated[str, Meta(max_length=40)]
    built_ms: Number
    #: Of the others' counts beside the carrier's own: 1 is the joint model, and 0 the carrier's own.
    weight: float
    tested: Number
    #: Spam F1, or with more than two classes accuracy.
    joint: float
    alone: float
    budget: float
    #: None while there is too little ham to support the budget.
    block_above: float | None
    more_ham_needed: Number


class Approval(Step, frozen=True):
    """The model that a party hands to its own filters. It never leaves the carrier's cluster."""

    #: Milliseconds since 1970. A filter takes only an approval that is newer than the one it has.
    issued_ms: Number
    #: A model file.
    model: bytes
    report: Report
    pinned: bool = False


Body = Open | Join | Roster | Masked | Chunk | Commit | Reveal | Checkpoint | Approval


class Envelope(Wire, frozen=True):
    """What a signature covers."""

    federation: Name
    features: Annotated[str, Meta(max_length=64)]
    sender: Name
    body: Body

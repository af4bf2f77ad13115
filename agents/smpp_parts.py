"""The parts of long messages, remembered for a bounded time in bounded memory."""

from collections import Counter, OrderedDict
from collections.abc import Iterator
from typing import NamedTuple

from hushfilter.schemas.traffic import Verdict
from hushfilter.streams.smpp_link import Ticket
from hushfilter.streams.smpp_relay import Passage
from hushfilter.streams.smpp_text import Piece, decode_run

#: What Python spends on a chain and on a part, beside the text.
CHAIN_BYTES, PART_BYTES = 1400, 200
#: How many unfinished messages may expire in one go, since each is scored.
EXPIRY_BATCH = 200

Pieces = dict[int, Piece]


class Key(NamedTuple):
    """What a handset joins parts by, within one account: nobody can add a part to another's message."""

    source: str | None
    inbound: bool
    sender: str
    recipient: bytes
    reference: int
    total: int


def text_of(pieces: Pieces) -> str:
    """A missing part reads as a space."""
    runs: list[list[Piece]] = []
    for number in sorted(pieces):
        if number - 1 not in pieces:
            runs.append([])
        runs[-1].append(pieces[number])
    return " ".join(map(decode_run, runs))


class Chain:
    """The message now under one key, and what a handset may still hold of earlier ones.

    References are reused, and parts are sent again. A sender could hide a text that way, by putting a decoy in a
    part's place, so every text that a handset could make of the parts that went on is a reading to be judged.
    """

    __slots__ = ("_first", "_last", "_lead", "_previous", "held", "key", "pieces", "seen", "ticket", "told", "verdict")

    def __init__(self, key: Key) -> None:
        self.key, self.seen = key, 0.0
        self.pieces: Pieces = {}
        #: Parts that have been neither forwarded nor answered.
        self.held: list[Passage] = []
        #: Of the part with the lowest number, which names the message.
        self.ticket: Ticket | None = None
        #: On `pieces` as they are, and whether the message's one verdict has been given out.
        self.verdict: Verdict | None = None
        self.told = False
        self._lead = 0
        self._previous: Pieces = {}
        #: What went on, in a handset that keeps the first copy of a part and in one that keeps the last.
        self._first: Pieces = {}
        self._last: Pieces = {}

    @property
    def whole(self) -> bool:
        return len(self.pieces) == self.key.total

    @property
    def blocked(self) -> bool:
        return self.verdict is not None and self.verdict.action == "block"

    @property
    def echo(self) -> bool:
        """Whether these are only parts of an earlier message, which went on then and are now sent again."""
        return self._repeats and not self.whole and self.pieces.items() <= self._last.items()

    @property
    def _repeats(self) -> bool:
        return self.pieces.items() <= self._previous.items()

    @property
    def weight(self) -> int:
        kept = {*self.pieces.items(), *self._previous.items(), *self._first.items(), *self._last.items()}
        return CHAIN_BYTES + sum(PART_BYTES + len(data) for _, (_, data) in kept)

    def fits(self, number: int, piece: Piece) -> bool:
        return not self.whole and self.pieces.get(number, piece) == piece

    def restart(self) -> None:
        if not self._repeats:
            self._previous = self.pieces
        self.pieces, self.ticket, self.verdict, self.told = {}, None, None, False

    def add(self, number: int, piece: Piece, ticket: Ticket) -> None:
        if self.ticket is None or number < self._lead:
            self.ticket, self._lead = ticket, number
        self.pieces[number] = piece
        if not self.blocked:
            self.verdict = None

    def went_on(self, number: int) -> None:
        self._last[number] = self.pieces[number]
        self._first.setdefault(number, self.pieces[number])
        if len(self._first) == self.key.total:
            self._first = {}

    def readings(self) -> list[str]:
        """The message's own text comes first."""
        versions = [self._previous if self._repeats else self.pieces]
        for version in (self._last | self.pieces, self.pieces | self._first):
            if version not in versions:
                versions.append(version)
        return list(map(text_of, versions))


class Chains:
    """When memory is short, whole messages go first; then the oldest of the account that takes up the most."""

    def __init__(self, max_bytes: int, seconds: float) -> None:
        self._max_bytes, self._seconds = max_bytes, seconds
        self._done: OrderedDict[Key, tuple[Chain, int]] = OrderedDict()
        self._open: dict[str | None, OrderedDict[Key, tuple[Chain, int]]] = {}
        self._shares: Counter[str | None] = Counter()
        self.bytes = 0

    def take(self, key: Key) -> Chain:
        """Out of the table, until it is `put` back."""
        if entry := self._done.pop(key, None):
            self.bytes -= entry[1]
        elif key in (table := self._open.get(key.source, ())):
            entry = self._open[key.source].pop(key)
            self.bytes -= entry[1]
            self._shares[key.source] -= entry[1]
            if not table:
                del self._open[key.source], self._shares[key.source]
        return entry[0] if entry else Chain(key)

    def put(self, chain: Chain, now: float) -> None:
        """A blocked message counts as open: forgetting it would let its last part through on a second try."""
        key, weight, chain.seen = chain.key, chain.weight, now
        self.bytes += weight
        if chain.whole and not chain.blocked:
            self._done[key] = chain, weight
        else:
            self._open.setdefault(key.source, OrderedDict())[key] = chain, weight
            self._shares[key.source] += weight

    def surplus(self) -> Iterator[Chain]:
        while self.bytes > self._max_bytes:
            yield self.take(next(iter(self._done or self._open[max(self._shares, key=self._shares.__getitem__)])))

    def expired(self, now: float) -> Iterator[Chain]:
        for table in (self._done, *self._open.values()):
            for _ in range(10 * EXPIRY_BATCH if table is self._done else EXPIRY_BATCH):
                if not table or (chain := next(iter(table.values()))[0]).seen + self._seconds > now:
                    break
                yield self.take(chain.key)

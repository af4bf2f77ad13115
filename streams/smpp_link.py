"""One TCP connection of the proxy: whole PDUs in, batched writes out, and a bound on both."""

import asyncio
import time
from collections.abc import Callable, Iterator
from typing import Literal, Protocol, cast

from hushfilter.streams.smpp_pdu import cut

#: After so many PDUs of one connection, the others get their turn.
TURN_PDUS = 128
#: Reading stops long before this. Only a peer that provokes refusals and never reads them can reach it.
MAX_UNSENT_BYTES = 2 << 20
#: Writes wait for the loop's next turn unless they reach this, since a turn may read megabytes.
WRITE_BYTES = 32 << 10
MAX_UNANSWERED = 10_000

#: Why a link is not being read.
Reason = Literal["connecting", "binding", "peer is full", "turn is over", "broken"]


class Ticket:
    """What one message is called: by the proxy at first, then by the SMS centre if its answer gives an id."""

    __slots__ = ("_then", "arrived", "claimed", "closed", "id")

    def __init__(self, id_: str, arrived: float) -> None:
        self.id, self.arrived, self.closed = id_, arrived, False
        #: Whether a verdict will go out under this ticket's id.
        self.claimed = False
        self._then: Callable[[str], None] | None = None

    def close(self, id_: str = "") -> None:
        self.id, self.closed = id_ or self.id, True
        if self._then is not None:
            self._then(self.id)
            self._then = None

    def when_closed(self, then: Callable[[str], None]) -> None:
        self.claimed = True
        if self.closed:
            then(self.id)
        else:
            self._then = then


class Owner(Protocol):
    def opened(self, link: Link) -> None: ...
    def read(self, link: Link) -> None: ...
    def ended(self, link: Link) -> None: ...


class Link(asyncio.Protocol):
    peer: Link

    def __init__(self, owner: Owner, *, inbound: bool) -> None:
        self._owner = owner
        #: Whether this is the connection to the SMS centre.
        self.inbound = inbound
        self.transport: asyncio.Transport | None = None
        self.ended = False
        #: Messages that came from here and went on, by sequence number, oldest first.
        self.unanswered: dict[int, Ticket] = {}
        #: Whether this end seems to wait for each answer before its next part, and the last message that it sent.
        self.lockstep = False
        self.latest: Ticket | None = None
        self.held_bytes = 0
        self._buffer, self._unsent = bytearray(), bytearray()
        self._halts: set[Reason] = set()
        self._loop = asyncio.get_running_loop()
        self._partial_since: float | None = None
        self._full_since: float | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._owner.opened(self)
        self._flush()

    def data_received(self, data: bytes) -> None:
        if "broken" not in self._halts:
            self._buffer += data
            self._owner.read(self)

    def eof_received(self) -> bool:
        """A peer that has only stopped writing still gets its answers. TLS has no such state."""
        self.ended = True
        self._owner.ended(self)
        return self.transport is not None and self.transport.get_extra_info("sslcontext") is None

    def connection_lost(self, error: Exception | None) -> None:
        self.transport, self.ended = None, True
        self._owner.ended(self)
        self.peer.resume("peer is full")

    def pause_writing(self) -> None:
        self._full_since = time.monotonic()
        self.peer.halt("peer is full")

    def resume_writing(self) -> None:
        self._full_since = None
        self.peer.resume("peer is full")

    def pdus(self) -> Iterator[bytes]:
        """Raises `RejectedError` at a length that cannot be, after which the stream has no meaning."""
        for _ in range(TURN_PDUS):
            if self._halts:
                return
            if (pdu := cut(self._buffer)) is None:
                if self._buffer and self._partial_since is None:
                    self._partial_since = time.monotonic()
                return
            self._partial_since = None
            yield pdu
        self.halt("turn is over")
        self._loop.call_soon(self.resume, "turn is over")

    def halt(self, reason: Reason) -> None:
        if not self._halts and self._reading:
            cast(asyncio.Transport, self.transport).pause_reading()
        self._halts.add(reason)
        self._partial_since = None

    def resume(self, reason: Reason) -> None:
        if reason not in self._halts:
            return
        self._halts.remove(reason)
        self._owner.read(self)
        if not self._halts and self._reading:
            cast(asyncio.Transport, self.transport).resume_reading()

    @property
    def _reading(self) -> bool:
        return not (self.transport is None or self.ended or self.transport.is_closing())

    def send(self, pdu: bytes) -> None:
        if not self._unsent:
            self._loop.call_soon(self._flush)
        self._unsent += pdu
        if len(self._unsent) >= WRITE_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self.transport is None and not self.ended:
            return
        unsent, self._unsent = self._unsent, bytearray()
        if unsent and self.transport is not None and not self.transport.is_closing():
            self.transport.write(unsent)
            if self.transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
                self.transport.abort()

    def expect_answer(self, sequence: int, ticket: Ticket) -> None:
        self.answered(sequence)
        if len(self.unanswered) >= MAX_UNANSWERED:
            self.answered(next(iter(self.unanswered)))
        self.unanswered[sequence] = ticket

    def answered(self, sequence: int, id_: str = "") -> None:
        if (ticket := self.unanswered.pop(sequence, None)) is not None:
            ticket.close(id_)

    def give_up_answers(self, before: float) -> None:
        for sequence, ticket in list(self.unanswered.items()):
            if ticket.arrived < before:
                self.answered(sequence)

    def stalled(self, before: float) -> bool:
        """Whether half a PDU has lain here, or the peer has read nothing, since then."""
        return any(since is not None and since < before for since in (self._partial_since, self._full_since))

    def close(self, grace_seconds: float) -> None:
        self._flush()
        self.halt("broken")
        self.ended = True
        if self.transport is not None:
            self.transport.close()
            self._loop.call_later(grace_seconds, self._abort)

    def _abort(self) -> None:
        if self.transport is not None:
            self.transport.abort()

"""Each sender's connection, paired with one of its own to the SMS centre.

Sequence numbers, windows, keep-alives and logins stay between the two ends. The relay answers only to refuse:
every acknowledgement that one end sees was written by the other. When either end goes, the other is closed too.
"""

import asyncio
import logging
import math
import ssl
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import count
from typing import Protocol

from hushfilter.schemas.errors import HushfilterError, RejectedError
from hushfilter.schemas.settings import Smpp, host_and_port
from hushfilter.streams import smpp_pdu as smpp
from hushfilter.streams.smpp_link import Link, Ticket

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.05
#: How long a connection that is ending waits for the answers that it is owed.
DRAIN_SECONDS = 2.0

OUTCOMES = ("forwarded", "blocked", "unscored", "relayed", "malformed", "unbound", "deferred")
EVENTS = ("bound", "bind_refused", "centre_unreachable", "bad_length", "too_slow", "too_many")


class Passage:
    """A message on its way through. The first call of `forward` or `block` settles it."""

    __slots__ = ("link", "pdu", "relay", "settled", "sms", "ticket")

    def __init__(self, relay: Relay, link: Link, pdu: bytes, sms: smpp.Sms, ticket: Ticket) -> None:
        self.relay, self.link, self.pdu, self.sms, self.ticket = relay, link, pdu, sms, ticket
        self.settled = False

    def forward(self) -> None:
        if self._settle("forwarded"):
            self.link.peer.send(self.pdu)
            if self.relay.closed:
                self.ticket.close()
            else:
                self.link.expect_answer(smpp.HEADER.unpack_from(self.pdu)[3], self.ticket)

    def block(self) -> None:
        if self._settle("blocked"):
            _, command, _, sequence = smpp.HEADER.unpack_from(self.pdu)
            usual = smpp.ESME_RX_P_APPN if self.link.inbound else smpp.ESME_RSUBMITFAIL
            self.link.send(smpp.refusal(command, sequence, self.relay.hub.settings.block_status or usual))
            self.ticket.close()

    def _settle(self, outcome: str) -> bool:
        if self.settled:
            return False
        self.settled = True
        self.relay.hub.pdus[self.link.inbound, outcome] += 1
        return True


class Inspector(Protocol):
    """Settles each passage, at once or at a later `tick` or `release`. It raises nothing."""

    @property
    def switched_off(self) -> bool: ...
    def admit(self, passages: Sequence[Passage], now: float) -> None: ...
    def release(self, relay: Relay) -> None: ...
    def tick(self, now: float) -> None: ...
    def failed(self, error: Exception) -> None: ...


class Relay:
    def __init__(self, hub: Hub, name: str) -> None:
        self.hub, self.name = hub, name
        self.sender, self.centre = Link(self, inbound=False), Link(self, inbound=True)
        self.sender.peer, self.centre.peer = self.centre, self.sender
        #: The system id, once the SMS centre has accepted it.
        self.source: str | None = None
        self.closed = False
        self._unbound_since = time.monotonic()
        self._bind: tuple[int, int, str] | None = None
        self._dialling: asyncio.Task[None] | None = None
        self._close_by: float | None = None

    def opened(self, link: Link) -> None:
        if link is self.sender:
            self.hub.enter(self)

    def ended(self, link: Link) -> None:
        self.finish()

    def read(self, link: Link) -> None:
        now, passages = time.monotonic(), list[Passage]()
        try:
            for pdu in link.pdus():
                _, command, status, sequence = smpp.HEADER.unpack_from(pdu)
                if command in smpp.MESSAGES:
                    passages += self._message(link, pdu, command, sequence, now)
                elif command ^ smpp.RESPONSE in smpp.MESSAGES:
                    self._pass(link, pdu, "relayed")
                    link.peer.answered(sequence, smpp.first_name(pdu) if link.inbound and not status else "")
                else:
                    # An unbind must not overtake the messages before it.
                    self._admit(passages, now)
                    self._control(link, pdu, command, status, sequence)
        except RejectedError as error:
            self._admit(passages, now)
            link.send(smpp.refusal(smpp.GENERIC_NACK, 0, smpp.ESME_RINVCMDLEN))
            link.halt("broken")
            self.drop("bad_length", str(error))
        self._admit(passages, now)
        if self._close_by is not None:
            self._close_if_drained(now)

    def _admit(self, passages: list[Passage], now: float) -> None:
        if passages:
            self.hub.inspector.admit(passages, now)
            passages.clear()

    def _message(self, link: Link, pdu: bytes, command: int, sequence: int, now: float) -> Sequence[Passage]:
        if self._close_by is not None:
            later = smpp.ESME_RX_T_APPN if link.inbound else smpp.ESME_RTHROTTLED
            return self._refuse(link, command, sequence, later, "deferred")
        if self.source is None and not link.inbound:
            # Were these scored, anyone without a password could fill the verdicts and use up the cap on blocks.
            return self._refuse(link, command, sequence, smpp.ESME_RINVBNDSTS, "unbound")
        try:
            sms = smpp.read_sms(pdu, command, self.hub.settings.default_alphabet, inbound=link.inbound)
        except RejectedError:
            if not self.hub.inspector.switched_off:
                return self._refuse(link, command, sequence, smpp.ESME_RINVMSGLEN, "malformed")
            sms = None
        except Exception as error:
            self.hub.inspector.failed(error)
            sms = None
        if sms is None:
            self._pass(link, pdu, "unscored")
            return ()
        link.latest = Ticket(f"{self.source or ''}/{self.name}/{'in' if link.inbound else 'out'}/{sequence}", now)
        return (Passage(self, link, pdu, sms, link.latest),)

    def _pass(self, link: Link, pdu: bytes, outcome: str) -> None:
        self.hub.pdus[link.inbound, outcome] += 1
        link.peer.send(pdu)

    def _refuse(self, link: Link, command: int, sequence: int, status: int, outcome: str) -> Sequence[Passage]:
        self.hub.pdus[link.inbound, outcome] += 1
        link.send(smpp.refusal(command, sequence, status))
        return ()

    def _control(self, link: Link, pdu: bytes, command: int, status: int, sequence: int) -> None:
        if command == smpp.UNBIND:
            self.hub.inspector.release(self)
        self._pass(link, pdu, "relayed")
        if command == smpp.GENERIC_NACK:
            link.peer.answered(sequence)
        elif command == smpp.UNBIND | smpp.RESPONSE and link.inbound:
            self.source, self._unbound_since = None, time.monotonic()
        if link.inbound:
            if (
                self._bind
                and sequence == self._bind[1]
                and command in (smpp.GENERIC_NACK, smpp.RESPONSE | self._bind[0])
            ):
                self._bound(self._bind[2] if command != smpp.GENERIC_NACK and not status else None)
            return
        if command in smpp.BINDS and self.source is None:
            # What follows a bind waits for its answer, which says whose messages they are.
            self._bind = command, sequence, smpp.first_name(pdu)
            link.halt("binding")
        if self._dialling is None:
            link.halt("connecting")
            self._dialling = asyncio.create_task(self._dial())

    def _bound(self, source: str | None) -> None:
        self.source, self._bind = source, None
        self.hub.events["bind_refused" if source is None else "bound"] += 1
        # A refused system id is not logged: people type passwords into the wrong field.
        if source is not None and self.sender.transport is not None:
            host = (self.sender.transport.get_extra_info("peername") or "?")[0]
            logger.info("connection %s from %s is bound as %r", self.name, host, source)
        self.sender.resume("binding")

    async def _dial(self) -> None:
        """Only at the first whole PDU, so that idle strangers cost the SMS centre nothing."""
        loop, hub = asyncio.get_running_loop(), self.hub
        try:
            async with asyncio.timeout(hub.settings.timeout_seconds / 2):
                await loop.create_connection(lambda: self.centre, *hub.centre, ssl=hub.centre_context)
        except OSError as error:
            if self._bind is not None:
                self.sender.send(smpp.refusal(*self._bind[:2], smpp.ESME_RBINDFAIL))
            self.drop("centre_unreachable", f"cannot reach the SMS centre: {str(error) or 'it does not answer'}")
        else:
            self.sender.resume("connecting")

    def check(self, now: float) -> None:
        before = now - self.hub.settings.timeout_seconds
        if self._close_by is not None:
            self._close_if_drained(now)
        elif self.source is None and self._unbound_since < before:
            self.drop("too_slow", "it did not bind in time")
        elif self.sender.stalled(before) or self.centre.stalled(before):
            self.drop("too_slow", "one end stopped inside a PDU, or stopped reading")
        for link in (self.sender, self.centre):
            if link.unanswered and next(iter(link.unanswered.values())).arrived < before:
                link.give_up_answers(before)

    def drop(self, event: str, reason: str) -> None:
        self.hub.complain(event, f"closing connection {self.name}: {reason}")
        self.finish()

    def finish(self) -> None:
        """Take no new message, and close once those under way are answered."""
        now = time.monotonic()
        if self._close_by is None:
            self._close_by = now + DRAIN_SECONDS
            self.hub.inspector.release(self)
        self._close_if_drained(now)

    def _close_if_drained(self, now: float) -> None:
        links = (self.sender, self.centre)
        owed = any(link.unanswered and not link.peer.ended for link in links)
        if self.closed or (owed and now < (self._close_by or math.inf)):
            return
        self.closed = True
        self.hub.relays.pop(self, None)
        if self._dialling is not None:
            self._dialling.cancel()
        for link in links:
            link.give_up_answers(math.inf)
            link.close(DRAIN_SECONDS)


class Hub:
    """The listener, and all of its relays."""

    def __init__(self, settings: Smpp, inspector: Inspector, centre_context: ssl.SSLContext | None = None) -> None:
        if settings.centre is None:
            raise HushfilterError("give the SMS centre's address: --centre HOST:PORT, or `centre` under [smpp]")
        self.settings, self.inspector = settings, inspector
        self.centre, self.centre_context = host_and_port(settings.centre), centre_context
        #: Oldest first.
        self.relays: dict[Relay, None] = {}
        #: By whether they came from the SMS centre, and one of `OUTCOMES`.
        self.pdus: Counter[tuple[bool, str]] = Counter()
        self.events: Counter[str] = Counter()
        self._numbers = count(1)
        self._complained: dict[str, float] = {}

    def enter(self, relay: Relay) -> None:
        """When full, whoever has gone longest without binding makes room, so strangers cannot keep senders out."""
        self.relays[relay] = None
        if len(self.relays) > self.settings.max_connections:
            next(each for each in self.relays if each.source is None).drop("too_many", "`max_connections` is reached")

    def complain(self, event: str, line: str) -> None:
        """Count each, but log one of a kind a second."""
        self.events[event] += 1
        if (now := time.monotonic()) - self._complained.get(event, -math.inf) >= 1:
            self._complained[event] = now
            logger.warning("%s", line)

    def _accept(self) -> Link:
        return Relay(self, f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{next(self._numbers)}").sender

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            now = time.monotonic()
            self.inspector.tick(now)
            for relay in list(self.relays):
                relay.check(now)

    @asynccontextmanager
    async def listening(self, context: ssl.SSLContext | None = None) -> AsyncIterator[int]:
        """Gives the port."""
        host, port = host_and_port(self.settings.listen)
        handshake_seconds = self.settings.timeout_seconds if context else None
        try:
            server = await asyncio.get_running_loop().create_server(
                self._accept, host, port, ssl=context, ssl_handshake_timeout=handshake_seconds, backlog=1024
            )
        except OSError as error:
            raise HushfilterError(f"cannot listen for SMPP on {self.settings.listen}: {error}") from error
        clock = asyncio.create_task(self._keep_time())
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            server.close()
            while self.relays:
                for relay in list(self.relays):
                    relay.finish()
                await asyncio.sleep(TICK_SECONDS)
            clock.cancel()

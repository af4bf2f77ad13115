"""Which SMPP messages go on, and when. The rules for a message in several parts, while blocks are enforced:

1. No part is ever acknowledged here. A part is held unanswered, forwarded, or refused.
2. Parts are held until the message is whole, but at most `hold_seconds`; then all go on, or none.
3. No part goes on unless all that has come of its message, that part included, is judged not to be blocked.
4. Once a part is refused, so are the rest.
5. A connection that fell silent during a hold waits for answers. Its parts are not held until it stops waiting.

Otherwise everything goes on at once. Either way, a message has one verdict.
"""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import NamedTuple

from hushfilter.agents.screen import Screen
from hushfilter.agents.smpp_parts import Chain, Chains, Key
from hushfilter.agents.tally import SECONDS, Tally
from hushfilter.learning.policy import Rule
from hushfilter.schemas.settings import Smpp
from hushfilter.schemas.traffic import Message, Verdict
from hushfilter.streams.smpp_link import Ticket
from hushfilter.streams.smpp_relay import Passage, Relay
from hushfilter.streams.smpp_text import decode

logger = logging.getLogger(__name__)

#: Of one connection. Past it, parts are judged as they come.
MAX_HELD_BYTES = 256 << 10
REASSEMBLY = ("whole", "expired", "evicted", "superseded", "repeated_part", "hold_expired")


class Hearing(NamedTuple):
    """Texts to score, of which any one can block the passages."""

    readings: Sequence[Message]
    passages: Sequence[Passage]
    ticket: Ticket
    chain: Chain | None = None
    #: No more parts will be waited for.
    final: bool = True


class Gate:
    def __init__(self, screen: Screen, settings: Smpp, publish: Callable[[Verdict, str], None]) -> None:
        self._screen, self._settings, self._publish = screen, settings, publish
        self.chains = Chains(settings.parts_megabytes << 20, settings.parts_seconds)
        #: When each hold ends, soonest first.
        self.holds: dict[Chain, float] = {}
        self._docket: list[Hearing] = []
        self.reassembly: Counter[str] = Counter()
        self.errors = 0
        #: From reading a message to forwarding or refusing it; a part that is held counts until its hold begins.
        self.latency = Tally((0.0001, 0.00025, 0.0005, *SECONDS[:10]))
        self._logged = -math.inf

    @property
    def switched_off(self) -> bool:
        return not self._screen.switch.on

    @property
    def enforcing(self) -> bool:
        judge = self._screen.judge
        return judge.ready and judge.block_above is not None and not (judge.rules.policy.shadow or self.switched_off)

    def admit(self, passages: Sequence[Passage], now: float) -> None:
        with self._failing_open(passages):
            if not self.enforcing:
                for passage in passages:
                    passage.forward()
            unfinished = {}
            for passage in passages:
                if (sms := passage.sms).part is None:
                    readings = [decode(sms.alphabet, sms.data), *sms.rivals]
                    messages = [Message(0, text, sms.sender, passage.relay.source) for text in readings]
                    self._docket.append(Hearing(messages, (passage,), passage.ticket))
                else:
                    unfinished[self._join(passage, now)] = passage.link
            for chain, link in unfinished.items():
                if chain.held and (
                    link.lockstep or link.held_bytes > MAX_HELD_BYTES or not self._settings.hold_seconds
                ):
                    self._hear(chain, final=False)
            self._decide()
            self._close(self.chains.surplus(), "evicted")
        self.latency.observe([time.monotonic() - now], times=len(passages))

    def tick(self, now: float) -> None:
        with self._failing_open():
            while self.holds and next(iter(self.holds.values())) <= now:
                chain = next(iter(self.holds))
                self.reassembly["hold_expired"] += 1
                for passage in chain.held:
                    passage.link.lockstep |= passage.link.latest is passage.ticket
                self._hear(chain, final=False)
            self._decide()
            self._close(self.chains.expired(now), "expired")

    def release(self, relay: Relay) -> None:
        with self._failing_open():
            for chain in [chain for chain in self.holds if any(each.relay is relay for each in chain.held)]:
                self._hear(chain, final=False)
            self._decide()

    def flush(self) -> None:
        """Give every unfinished message its verdict."""
        while self.chains.bytes:
            self.tick(math.inf)

    def failed(self, error: Exception) -> None:
        self.errors += 1
        if (now := time.monotonic()) - self._logged >= 1:
            self._logged = now
            # Only the type: the message of an unforeseen error may quote an SMS.
            logger.error("inspection failed with %s; letting messages through", type(error).__name__)

    @contextmanager
    def _failing_open(self, passages: Sequence[Passage] = ()) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failed(error)
            held = [self._unhold(chain) for chain in list(self.holds)]
            for group in (*held, *(hearing.passages for hearing in self._docket), passages):
                for passage in group:
                    passage.forward()
                    if not passage.ticket.claimed:
                        self._tell(self._screen.judge.let_through([0], Rule.ERROR)[0], passage.ticket, None)
            self._docket = []

    def _join(self, passage: Passage, now: float) -> Chain:
        sms, link = passage.sms, passage.link
        assert sms.part is not None
        reference, total, number = sms.part
        # +44..., 0044... and 44... are one handset.
        key = Key(passage.relay.source, link.inbound, sms.sender, sms.recipient.lstrip(b"+0"), reference, total)
        chain, piece = self.chains.take(key), (sms.alphabet, sms.data)
        if not chain.fits(number, piece):
            self.chains.put(chain, now)
            self._decide()
            self._close([chain], "superseded")
            self.chains.take(key).restart()
        if chain.ticket is not None and not chain.ticket.closed:
            link.lockstep = False
        repeated = number in chain.pieces
        chain.add(number, piece, passage.ticket)
        self.chains.put(chain, now)
        self.reassembly["repeated_part"] += repeated or chain.echo
        self.reassembly["whole"] += chain.whole
        self._route(chain, passage, now)
        return chain

    def _route(self, chain: Chain, passage: Passage, now: float) -> None:
        if chain.blocked and not passage.settled:
            passage.block()
        elif (passage.settled or chain.echo) and not chain.whole:
            self._forward(passage, chain)
        else:
            chain.held.append(passage)
            passage.link.held_bytes += len(passage.pdu)
            self.holds.setdefault(chain, now + self._settings.hold_seconds)
            if chain.whole:
                self._hear(chain, final=True)

    def _forward(self, passage: Passage, chain: Chain | None) -> None:
        passage.forward()
        if chain is not None and passage.sms.part is not None:
            chain.went_on(passage.sms.part.number)

    def _unhold(self, chain: Chain) -> list[Passage]:
        held, chain.held = chain.held, []
        self.holds.pop(chain, None)
        for passage in held:
            passage.link.held_bytes -= len(passage.pdu)
        return held

    def _hear(self, chain: Chain, *, final: bool) -> None:
        assert chain.ticket is not None
        texts = [*chain.readings(), *(text for passage in chain.held for text in passage.sms.rivals)]
        readings = [Message(0, text, chain.key.sender, chain.key.source) for text in texts]
        self._docket.append(Hearing(readings, self._unhold(chain), chain.ticket, chain, final))

    def _close(self, chains: Iterable[Chain], why: str) -> None:
        for chain in chains:
            self.reassembly[why] += not (chain.whole or chain.echo)
            if chain.held or not (chain.told or chain.echo or chain.verdict):
                self._hear(chain, final=True)
            elif chain.verdict and chain.ticket:
                self._tell(chain.verdict, chain.ticket, chain)
        self._decide()

    def _decide(self) -> None:
        if not self._docket:
            return
        verdicts = iter(self._screen.verdicts([message for hearing in self._docket for message in hearing.readings]))
        for hearing in self._docket:
            verdict = next(verdicts)
            for other in islice(verdicts, len(hearing.readings) - 1):
                if "block" in (other.action, other.shadow) and "block" not in (verdict.action, verdict.shadow):
                    verdict = other
            self._carry_out(hearing, verdict)
        self._docket = []

    def _carry_out(self, hearing: Hearing, verdict: Verdict) -> None:
        chain = hearing.chain
        if verdict.action == "block" and all(passage.settled for passage in hearing.passages):
            # Its parts went on before there was a model, or while the switch was off.
            verdict.action, verdict.shadow = "allow", "block"
        blocked = verdict.action == "block"
        for passage in hearing.passages:
            passage.block() if blocked else self._forward(passage, chain)
        if chain is not None:
            chain.verdict = verdict
            if blocked and chain.whole and self.chains.take(chain.key) is chain:
                self.chains.put(chain, chain.seen)
        if hearing.final or blocked:
            self._tell(verdict, hearing.ticket, chain)

    def _tell(self, verdict: Verdict, ticket: Ticket, chain: Chain | None) -> None:
        if chain is None or not chain.told:
            ticket.when_closed(partial(self._publish, verdict))
        if chain is not None:
            chain.told = True

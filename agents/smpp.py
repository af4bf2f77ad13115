"""The SMPP proxy as an agent. SMS pass through it, so nothing that happens to the log may stop it or make it wait."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace
from prometheus_client import Metric

from hushfilter.agents.agent import Post
from hushfilter.agents.runner import RETRY_SECONDS, Runner
from hushfilter.agents.screen import Screen
from hushfilter.agents.smpp_gate import Gate
from hushfilter.agents.smpp_metrics import of_gate, of_hub, of_outbox
from hushfilter.agents.web import server_context
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.profile import Table
from hushfilter.schemas.settings import Settings, host_and_port
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import Verdict
from hushfilter.streams.kafka_security import client_context
from hushfilter.streams.smpp_relay import Hub
from hushfilter.streams.store import Store

logger = logging.getLogger(__name__)

#: About 17 MB. Past it the oldest are dropped.
MAX_QUEUED_VERDICTS = 100_000
#: Encoding and sending so many keeps messages waiting for about a millisecond.
POST_VERDICTS = 250
#: How long the last verdicts may take after SIGTERM.
FAREWELL_SECONDS = 2.0

_encode = msgspec.json.Encoder().encode


class Proxy(Screen):
    topics = (*Screen.topics, Topic.VERDICTS)

    def __init__(self, federation: Federation, settings: Settings, store: Store, folder: Path) -> None:
        if isinstance(federation.profile, Table):
            raise HushfilterError("this federation counts a table, so it has no model of SMS")
        self._smpp = smpp = settings.smpp
        policy = replace(settings.policy, shadow=settings.policy.shadow or not smpp.enforce)
        super().__init__(federation, replace(settings, policy=policy), store)
        self.outbox: deque[bytes] = deque(maxlen=MAX_QUEUED_VERDICTS)
        self.dropped = 0
        self.gate = Gate(self, smpp, self._publish)
        self.hub = Hub(smpp, self.gate, client_context(smpp.centre_tls, folder) if smpp.centre_tls else None)
        self._context = server_context(folder, smpp.cert_file, smpp.key_file)
        self.duties = (self._post_verdicts,)

    def metrics(self) -> Iterable[Metric]:
        return [*of_hub(self.hub), *of_gate(self.gate), *of_outbox(len(self.outbox), self.dropped)]

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[int]:
        """Gives the port."""
        async with self.hub.listening(self._context) as port:
            host = host_and_port(self._smpp.listen)[0]
            mode = "shadow" if self.judge.rules.policy.shadow else "enforcing"
            logger.info("relaying SMPP from %s port %d to %s, in %s mode", host, port, self._smpp.centre, mode)
            yield port
        self.gate.flush()
        deadline = time.monotonic() + FAREWELL_SECONDS
        while self.outbox and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        if self.outbox:
            logger.warning("stopping with %d verdicts that the log has not taken", len(self.outbox))

    def _publish(self, verdict: Verdict, id_: str) -> None:
        verdict.id = id_
        self.dropped += len(self.outbox) == self.outbox.maxlen
        self.outbox.append(_encode(verdict))

    def _post_verdicts(self, now: float) -> Iterator[Post]:
        """Posts grow with the backlog, so that a distant broker keeps up."""
        left = len(self.outbox)
        size = max(POST_VERDICTS, left // 20)
        while left > 0 and self.outbox:
            yield Post(Topic.VERDICTS, [self.outbox.popleft() for _ in range(min(size, left, len(self.outbox)))])
            left -= size


class UnfailingRunner(Runner[Proxy]):
    """Outlasts what would stop another agent, such as a deleted topic, a revoked login or a full disk."""

    async def patiently(self, action: Callable[[], Awaitable[object]]) -> None:
        while True:
            try:
                return await super().patiently(action)
            except Exception as error:
                self.retries += 1
                cause = error if isinstance(error, HushfilterError) else type(error).__name__
                logger.error("%s; relaying goes on", cause)
                await asyncio.sleep(5 * RETRY_SECONDS)

"""Moves records between one agent and its logs. The same loop serves Kafka and the embedded log."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial

from hushfilter.agents.agent import Agent, Duty, Follow, Post, Share
from hushfilter.schemas.topics import Topic
from hushfilter.streams.log import Log, UnavailableError

logger = logging.getLogger(__name__)

WAIT_SECONDS = 0.25
RETRY_SECONDS = 1.0


class Runner[A: Agent]:
    def __init__(self, agent: A, *, shared: Log | None = None, own: Log | None = None) -> None:
        self.agent = agent
        self._logs = {is_shared: log for is_shared, log in ((True, shared), (False, own)) if log is not None}
        self._news = [asyncio.Event() for _ in agent.duties]
        self._stopping = False
        self.started = False
        #: How many reads and sends have failed and been tried again.
        self.retries = 0

    def log(self, topic: Topic) -> Log:
        return self._logs[topic.value.shared]

    async def start(self) -> None:
        await self.connect()
        await self.catch_up()

    async def connect(self) -> None:
        for is_shared, log in self._logs.items():
            await log.connect([topic for topic in self.agent.topics if topic.value.shared == is_shared])

    async def catch_up(self) -> None:
        """An agent that acted on an old view would do no harm, but no good either."""
        for source in self.agent.sources:
            if isinstance(source, Follow):
                end = await self.log(source.topic).end(source.topic)
                while source.position() < end:
                    if self._stopping:
                        return
                    await self.read(source)
                    await asyncio.sleep(0)
                source.caught_up()
        self.started = True

    async def glance(self) -> None:
        """Catch up once, and hang up."""
        try:
            await self.start()
        finally:
            await self.close()

    async def run(self) -> None:
        """Until `stop`, or the first error that waiting cannot cure."""
        loops = [self._keep_reading(source) for source in self.agent.sources]
        loops += [self._keep_acting(duty, news) for duty, news in zip(self.agent.duties, self._news, strict=True)]
        try:
            async with asyncio.TaskGroup() as group:
                for loop in loops:
                    group.create_task(loop)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    def stop(self) -> None:
        """Finish the records in hand, then let `run` return."""
        self._stopping = True

    async def close(self) -> None:
        await asyncio.gather(*(log.close() for log in self._logs.values()))

    async def read(self, source: Follow | Share, wait_seconds: float = WAIT_SECONDS) -> None:
        log = self.log(source.topic)
        if isinstance(source, Share):
            if entries := await log.take(source.topic, wait_seconds):
                await self.deliver(source.absorb(entries))
            return
        batch = await log.read(source.topic, source.position(), wait_seconds)
        # A checkpoint may have moved the position while we waited.
        if batch.end > batch.asked == source.position():
            await self.deliver(source.absorb(batch))
            for news in self._news:
                news.set()

    async def deliver(self, posts: Iterable[Post]) -> None:
        for post in posts:
            if post.values:
                await self.patiently(partial(self.log(post.topic).send, post.topic, post.values))

    async def _keep_reading(self, source: Follow | Share) -> None:
        while not self._stopping:
            await self.patiently(partial(self.read, source))
            await asyncio.sleep(0)
        if isinstance(source, Share) and self.started:
            # Taking again is what declares the last batch done.
            await self.log(source.topic).take(source.topic, 0)

    async def _keep_acting(self, duty: Duty, news: asyncio.Event) -> None:
        while not self._stopping:
            news.clear()
            await self.deliver(duty(time.time()))
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), WAIT_SECONDS)

    async def patiently(self, action: Callable[[], Awaitable[object]]) -> None:
        """Outlast an outage. A send that is repeated may arrive twice, which every reader allows for."""
        while True:
            try:
                await action()
                return
            except UnavailableError as error:
                self.retries += 1
                logger.warning("%s; trying again", error)
                await asyncio.sleep(RETRY_SECONDS)

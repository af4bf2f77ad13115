"""Runs one agent as a Faust app, until a signal or an error ends it.

Faust owns the lifecycle. Its own consumer and producer stay off: they speak to one cluster only, commit offsets
of records whose sends failed, and wait 1.5 seconds between fetches.
"""

import asyncio
import gc
import logging
import signal
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from typing import Any

import faust
import uvloop
from faust.app.base import BootStrategy

from hushfilter.agents.agent import Agent
from hushfilter.agents.runner import Runner

logger = logging.getLogger(__name__)

#: How long the records in hand may take after SIGTERM. Past it nothing is lost: they are read again.
DRAIN_SECONDS = 5


class AgentBoot(BootStrategy):
    enable_kafka = False
    enable_web = False
    enable_sensors = False


class AgentApp(faust.App):
    BootStrategy = AgentBoot

    def __init__(self, name: str, runner: Runner[Agent], patient: bool, **settings: Any) -> None:
        super().__init__(name, **settings)
        self.runner, self._patient = runner, patient
        self.work: asyncio.Task[None] | None = None

    async def on_first_start(self) -> None:
        """Faust would make folders for its tables here, and an agent has none."""

    async def _wait_for_table_recovery_completed(self) -> bool:
        return False

    async def on_start(self) -> None:
        self.finalize()
        self.work = asyncio.create_task(self._work())

    async def on_stop(self) -> None:
        self.runner.stop()
        if self.work is not None and not self.work.done():
            await asyncio.wait([self.work], timeout=DRAIN_SECONDS)
            self.work.cancel()
        await self.runner.close()

    async def _work(self) -> None:
        # A batch makes thousands of short-lived objects and no cycles; collecting after every 700 halves throughput.
        gc.freeze()
        gc.set_threshold(100_000)
        # Once glibc has freed so large a block, it reuses the buffers of fetches instead of mapping each one anew.
        bytes(24 << 20)
        # A log that never answered may be a wrong address. One that answered and then fails will be back.
        await (self.runner.patiently(self.runner.connect) if self._patient else self.runner.connect())
        await self.runner.patiently(self.runner.catch_up)
        logger.info("%s is running", self.conf.name)
        await self.runner.run()


def host(name: str, runner: Runner[Agent], *services: AbstractAsyncContextManager[object], patient: bool) -> None:
    """`services`, such as the web server, run beside the agent. A `patient` one starts although its log is down."""

    async def live() -> None:
        loop, signalled = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, signalled.set)
        app = AgentApp(name, runner, patient, loop=loop)
        async with AsyncExitStack() as stack:
            for service in services:
                await stack.enter_async_context(service)
            await app.start()
            assert app.work is not None
            app.work.add_done_callback(lambda _: signalled.set())
            await signalled.wait()
        await app.stop()
        with suppress(asyncio.CancelledError):
            await app.work

    uvloop.run(live())

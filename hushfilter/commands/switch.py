"""`hushfilter switch`: the kill switch of all of a carrier's filters."""

import asyncio
import time
from argparse import Namespace

import msgspec

from hushfilter.agents.runner import Runner
from hushfilter.agents.screen import Screen, newer, stored_switch
from hushfilter.commands.serve import expect
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import Switch
from hushfilter.streams.home import Home
from hushfilter.streams.store import Store


def run(arguments: Namespace) -> None:
    home = Home(arguments.folder)
    expect(home, aggregator=False)
    federation, store = home.federation, Store(home.state_path("filter"))

    def newer_than(switch: Switch) -> Switch:
        thrown = Switch(issued_ms=max(switch.issued_ms + 1, int(time.time() * 1000)), on=arguments.state == "on")
        store.put("switch", thrown)
        return thrown

    async def publish() -> None:
        runner = Runner(Screen(federation, home.settings, Store(None)), own=home.log(shared=False))
        try:
            # The last switch may have come from a host whose clock is ahead of ours.
            await runner.start()
            switch = newer_than(newer(runner.agent.switch, stored_switch(store)))
            await runner.log(Topic.SWITCH).send(Topic.SWITCH, [msgspec.json.encode(switch)])
        finally:
            await runner.close()

    newer_than(stored_switch(store))
    try:
        asyncio.run(publish())
    except HushfilterError as error:
        raise HushfilterError(
            f"only the filters that use {store.path} are switched {arguments.state}: {error}"
        ) from error
    print(f"The filters of {home.name} are switched {arguments.state}.")

"""`hushfilter switch`: the kill switch of all of a carrier's filters."""

import asyncio
import time
from argparse import Namespace

from hushfilter.agents.runner import Runner
from hushfilter.agents.screen import Screen, stored_switch
from hushfilter.learning.profiles import spec_of
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.rounds import Switch
from hushfilter.schemas.topics import Topic
from hushfilter.streams.home import Home
from hushfilter.streams.store import Store


def run(arguments: Namespace) -> None:
    home = Home(arguments.folder)
    federation, store = home.federation, Store(home.state_path("filter"))
    identity = home.keyring.holding(federation.terms.card(home.name))
    if identity is None:
        raise HushfilterError(f"the federation file has no carrier with the keys in {home.folder}")

    def newer_than(switch: Switch) -> Switch:
        newer = Switch(0, max(switch.issued_ms + 1, int(time.time() * 1000)), on=arguments.state == "on")
        store.put("switch", newer)
        return newer

    async def publish() -> None:
        runner = Runner(Screen(federation, home.settings, Store(None)), own=home.log(shared=False))
        try:
            # The last switch may have come from a host whose clock is ahead of ours.
            await runner.start()
            switch = newer_than(max(runner.agent.switch, stored_switch(store), key=lambda each: each.issued_ms))
            channel = Channel(federation.name, spec_of(federation.profile).digest, ())
            await runner.log(Topic.SWITCH).send(Topic.SWITCH, [channel.write(identity, switch)])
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

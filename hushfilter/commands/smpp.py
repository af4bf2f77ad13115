"""`hushfilter smpp`: from a carrier's folder to a running proxy."""

from argparse import Namespace

import msgspec
from msgspec.structs import replace

from hushfilter.agents.logs import log_as
from hushfilter.agents.smpp import Proxy, UnfailingRunner
from hushfilter.commands.options import checked
from hushfilter.commands.serve import expect, serve
from hushfilter.schemas.settings import Smpp
from hushfilter.streams.home import Home
from hushfilter.streams.smpp_log import open_proxy_log
from hushfilter.streams.store import Store

OPTIONS = ("centre", "listen", "enforce", "block_status")


def run(arguments: Namespace) -> None:
    home = Home(arguments.folder)
    expect(home, aggregator=False)
    log_as(f"{home.name} smpp")
    given = {name: value for name in OPTIONS if (value := getattr(arguments, name)) is not None}
    settings = replace(home.settings, smpp=checked(Smpp, **msgspec.to_builtins(home.settings.smpp) | given))
    # The filters' store, since that is where the kill switch is written while the log is down.
    proxy = Proxy(home.federation, settings, Store(home.state_path("filter")), home.folder)
    runner = UnfailingRunner(proxy, own=open_proxy_log(home.cluster(shared=False), home.folder))
    serve("smpp", home, runner, arguments.port, services=[proxy.listening()], patient=True)

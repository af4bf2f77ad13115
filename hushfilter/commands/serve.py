"""`hushfilter aggregator`, `party` and `filter`: from a member's folder to a running agent."""

from argparse import Namespace
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, ExitStack
from typing import Any

from aiohttp.web import Request, RouteDef, StreamResponse, get

from hushfilter.agents.aggregator import Aggregator
from hushfilter.agents.filter import Filter
from hushfilter.agents.http_api import Api
from hushfilter.agents.logs import log_as
from hushfilter.agents.metrics import Exporter, Watched
from hushfilter.agents.page import Page
from hushfilter.agents.party import Party
from hushfilter.agents.runner import Runner
from hushfilter.agents.screen import Screen
from hushfilter.agents.web import probes, serving
from hushfilter.learning.profiles import spec_of
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.topics import Topic
from hushfilter.streams.home import Home
from hushfilter.streams.store import Store


def expect(home: Home, *, aggregator: bool) -> None:
    if home.is_aggregator != aggregator:
        wanted = "the aggregator's" if aggregator else "a carrier's"
        raise HushfilterError(f"{home.folder} belongs to {home.name}, and this command needs {wanted} folder")


def aggregator_runner(home: Home, stack: ExitStack) -> Runner[Aggregator]:
    expect(home, aggregator=True)
    store, spec = stack.enter_context(home.sole_store("aggregator")), spec_of(home.federation.profile)
    return Runner(Aggregator(home.federation, home.keyring, store, spec), shared=home.log(shared=True))


def party_runner(home: Home, stack: ExitStack, *, accept_loss: bool = False) -> Runner[Party]:
    expect(home, aggregator=False)
    store, spec = stack.enter_context(home.sole_store("party")), spec_of(home.federation.profile)
    agent = Party(home.federation, home.settings, home.keyring, store, spec, accept_loss=accept_loss)
    return Runner(agent, shared=home.log(shared=True), own=home.log(shared=False))


def filter_runner(home: Home) -> Runner[Filter]:
    expect(home, aggregator=False)
    return Runner(Filter(home.federation, home.settings, Store(home.state_path("filter"))), own=home.log(shared=False))


def _probes(runner: Runner[Any]) -> list[RouteDef]:
    """`/readyz?model=optional` is for rollouts: a filter also passes once it has looked for a model and found none."""

    def unstarted() -> str | None:
        return None if runner.started else "still reading the topics"

    def unready() -> str | None:
        if isinstance(runner.agent, Screen):
            return None if runner.agent.judge.ready else "there is no model yet, so every message is allowed"
        return unstarted()

    (health, strict), (_, lenient) = probes(unready), probes(lambda: unready() and unstarted())

    async def readiness(request: Request) -> StreamResponse:
        return await (lenient if request.query.get("model") == "optional" else strict).handler(request)

    return [health, get(strict.path, readiness)]


def serve(
    role: str,
    home: Home,
    runner: Runner[Any],
    port: int | None,
    routes: Iterable[RouteDef] = (),
    services: Iterable[AbstractAsyncContextManager[object]] = (),
    *,
    patient: bool = False,
) -> None:
    """Run an agent and its web server until a signal."""
    from hushfilter.agents.host import host

    watched = [Watched(role, home, runner)]
    page = Page(watched)
    routes = [*_probes(runner), *Exporter(watched).routes, *page.routes, *routes]
    server = serving(role, routes, home.settings.web, home.folder, port)
    if isinstance(runner.agent, Screen):
        services = [runner.agent.on_duty(), *services]
    host(role, runner, page.recording(), *services, server, patient=patient)


def aggregator(arguments: Namespace) -> None:
    home = Home(arguments.folder)
    log_as("aggregator")
    with ExitStack() as stack:
        serve("aggregator", home, aggregator_runner(home, stack), arguments.port)


def party(arguments: Namespace) -> None:
    home = Home(arguments.folder)
    log_as(f"{home.name} party")
    with ExitStack() as stack:
        serve("party", home, party_runner(home, stack, accept_loss=arguments.accept_loss), arguments.port)


def filter_(arguments: Namespace) -> None:
    home = Home(arguments.folder)
    log_as(f"{home.name} filter")
    runner = filter_runner(home)
    api = Api(runner.agent, runner.log(Topic.LABELS))
    # With a model on disk it is of use over HTTP, so it starts although the log is down.
    serve("filter", home, runner, arguments.port, api.routes, patient=runner.agent.approval is not None)

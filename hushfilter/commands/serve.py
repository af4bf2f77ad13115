"""`hushfilter aggregator`, `party` and `filter`: from a member's folder to a running agent."""

from argparse import Namespace
from contextlib import ExitStack

from hushfilter.agents.aggregator import Aggregator
from hushfilter.agents.filter import Filter
from hushfilter.agents.host import host
from hushfilter.agents.logs import log_as
from hushfilter.agents.party import Party
from hushfilter.agents.runner import Runner
from hushfilter.learning.features import WORDS
from hushfilter.schemas.errors import HushfilterError
from hushfilter.streams.home import Home
from hushfilter.streams.store import Store


def _expect(home: Home, *, aggregator: bool) -> None:
    if home.is_aggregator != aggregator:
        wanted = "the aggregator's" if aggregator else "a carrier's"
        raise HushfilterError(f"{home.folder} belongs to {home.name}, and this command needs {wanted} folder")


def aggregator_runner(home: Home, stack: ExitStack) -> Runner[Aggregator]:
    _expect(home, aggregator=True)
    agent = Aggregator(home.federation, home.keyring, stack.enter_context(home.sole_store("aggregator")), WORDS)
    return Runner(agent, shared=home.log(shared=True))


def party_runner(home: Home, stack: ExitStack, *, accept_loss: bool = False) -> Runner[Party]:
    _expect(home, aggregator=False)
    store = stack.enter_context(home.sole_store("party"))
    agent = Party(home.federation, home.keyring, store, WORDS, accept_loss=accept_loss)
    return Runner(agent, shared=home.log(shared=True), own=home.log(shared=False))


def filter_runner(home: Home) -> Runner[Filter]:
    _expect(home, aggregator=False)
    return Runner(Filter(home.federation, home.name, Store(home.state_path("filter"))), own=home.log(shared=False))


def aggregator(arguments: Namespace) -> None:
    log_as("aggregator")
    with ExitStack() as stack:
        host("aggregator", aggregator_runner(Home(arguments.folder), stack))


def party(arguments: Namespace) -> None:
    home = Home(arguments.folder)
    log_as(f"{home.name} party")
    with ExitStack() as stack:
        host("party", party_runner(home, stack, accept_loss=arguments.accept_loss))


def filter_(arguments: Namespace) -> None:
    home = Home(arguments.folder)
    log_as(f"{home.name} filter")
    host("filter", filter_runner(home))

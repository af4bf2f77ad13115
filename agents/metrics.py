"""`/metrics`. Agents only keep tallies, and these are read when Prometheus asks, so a message costs nothing here.

A label's value comes from the code, the federation file or the miner's public vocabulary, never from a record.
"""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from aiohttp import web
from prometheus_client import CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from hushfilter.agents import metrics_carrier, metrics_rounds
from hushfilter.agents.aggregator import Aggregator
from hushfilter.agents.filter import Filter
from hushfilter.agents.metrics_families import counter, gauge
from hushfilter.agents.miner import Miner
from hushfilter.agents.party import Party
from hushfilter.agents.runner import Runner
from hushfilter.agents.screen import Screen
from hushfilter.streams.home import Home

VERSION = version("hushfilter")


class Watched(NamedTuple):
    """An agent, and whose it is."""

    role: str
    home: Home
    runner: Runner[Any]

    @property
    def labels(self) -> dict[str, str]:
        return {"role": self.role} if self.home.is_aggregator else {"role": self.role, "carrier": self.home.name}

    @property
    def lag(self) -> dict[str, int]:
        topics = [source.topic for source in self.runner.agent.sources]
        return {topic.value.suffix: self.runner.log(topic).behind(topic) for topic in topics}


def families(watched: Watched) -> Iterator[Metric]:
    agent, federation = watched.runner.agent, watched.home.federation
    yield gauge("agent_info", "Always 1.", {(federation.name, VERSION): 1}, "federation", "version")
    yield gauge("started", "Whether the agent has caught up with its topics since it started.", watched.runner.started)
    yield gauge("lag_records", "Records that the agent has yet to read, as of its last read.", watched.lag, "topic")
    yield counter("log_retries", "Reads and sends that failed and were tried again.", watched.runner.retries)
    if isinstance(agent, Screen):
        yield from metrics_carrier.of_screen(agent)
    if isinstance(agent, Filter):
        yield from metrics_carrier.of_filter(agent)
    if isinstance(agent, Party):
        yield from metrics_carrier.of_party(agent, federation)
        yield from metrics_rounds.of_ledger(agent.follower.ledger, federation, [watched.home.name])
    if isinstance(agent, Miner):
        yield from metrics_carrier.of_miner(agent)
    if isinstance(agent, Aggregator):
        yield from metrics_rounds.of_aggregator(agent, federation)
    if hasattr(agent, "metrics"):
        yield from agent.metrics()


class Exporter:
    """The metrics of some agents of this process, in a registry of their own."""

    def __init__(self, agents: Sequence[Watched]) -> None:
        self._agents = agents
        self._process = ProcessCollector(registry=None)
        self.registry = CollectorRegistry(auto_describe=False)
        self.registry.register(self)
        self.routes = [web.get("/metrics", self._scrape)]

    def collect(self) -> Iterator[Metric]:
        parts = [(family, each.labels) for each in self._agents for family in families(each)]
        # A process that several agents share belongs to none of them.
        owner = self._agents[0].labels if len(self._agents) == 1 else {}
        parts += [(family, owner) for family in self._process.collect()]
        merged: dict[str, Metric] = {}
        for family, labels in parts:
            whole = merged.setdefault(family.name, Metric(family.name, family.documentation, family.type))
            whole.samples += [sample._replace(labels=labels | sample.labels) for sample in family.samples]
        return (family for family in merged.values() if family.samples)

    async def _scrape(self, _: web.Request) -> web.Response:
        """On the event loop, between two batches, so the tallies need no lock."""
        return web.Response(body=generate_latest(self.registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

"""The live page: a few static files, and `state.json`, which the page polls. It needs nothing from outside."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from importlib.resources import files

import msgspec
import numpy as np
from aiohttp import web
from numpy.typing import NDArray

from hushfilter.agents.aggregator import Aggregator
from hushfilter.agents.filter import Filter
from hushfilter.agents.metrics import Watched
from hushfilter.agents.miner import Miner
from hushfilter.agents.page_facts import Facts, actions, approval_of, campaigns, facts_of
from hushfilter.agents.party import Party
from hushfilter.agents.screen import Screen
from hushfilter.agents.web import answer
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.model import HAM, SPAM
from hushfilter.schemas.reports import Campaigns
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import Message
from hushfilter.streams.log import Log

SAMPLE_SECONDS = 2
#: How many points each chart keeps.
POINTS = {"traffic": 91, "gate": 300, "fresh": 300, "pool": 300}
#: A point of quality on fresh labels waits for so many that are spam.
SPAM_A_POINT = 30
CAMPAIGNS_SECONDS = 5

ASSETS = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.svg": ("page.svg", "image/svg+xml"),
}
HEADERS = {
    # With Trusted Types and no policy, the browser itself refuses to read any string as markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _asset(path: str, name: str, kind: str) -> web.RouteDef:
    async def send(_: web.Request) -> web.Response:
        body = files("hushfilter.agents").joinpath(name).read_bytes()
        return web.Response(body=body, content_type=kind, charset="utf-8", headers=HEADERS)

    return web.get(path, send)


class Page:
    """About one or more agents of one member."""

    def __init__(self, agents: Sequence[Watched], links: Mapping[str, str] | None = None) -> None:
        """`links` lead from members' names to their pages."""
        self._agents, self._links, self._home = agents, links or {}, agents[0].home
        self._miner = next((each.runner.agent for each in agents if isinstance(each.runner.agent, Miner)), None)
        self._published: Campaigns | None = None
        self._viewed = asyncio.Event()
        #: Each point is a time, then numbers.
        self._history = {name: deque[tuple[float, ...]](maxlen=size) for name, size in POINTS.items()}
        self._charted_calls: NDArray[np.int64] | int = 0
        self.routes = [_asset(path, *asset) for path, asset in ASSETS.items()]
        self.routes.append(web.get("/state.json", self._send_state))

    @asynccontextmanager
    async def recording(self) -> AsyncIterator[None]:
        """Keeps a short history, so that the charts are full when the page is opened."""
        tasks = [asyncio.create_task(self._keep_sampling())]
        if self._miner is None and not self._home.is_aggregator:
            tasks.append(asyncio.create_task(self._keep_reading_campaigns()))
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def sample(self, now: float) -> None:
        traffic, gate, _, pool = self._history.values()
        for agent in (each.runner.agent for each in self._agents):
            if isinstance(agent, Screen):
                totals = actions(agent.judge)
                traffic.append((now, totals["allow"], totals["review"], totals["block"]))
            if (approval := approval_of(agent)) and (report := approval.report).tested:
                built = report.built_ms / 1000
                if not gate or built > gate[-1][0]:
                    gate.append((built, report.joint, report.alone))
            if isinstance(agent, Party) and list(agent.learner.spec.classes) == ["ham", "spam"]:
                self._sample_calls(now, np.stack([agent.learner.confusion[name] for name in ("latest", "alone")]))
            if isinstance(agent, Aggregator):
                labels = max(0.0, float(agent.pool.model.counts[:, -1].sum()))
                if not pool or labels != pool[-1][1]:
                    pool.append((now, labels))

    def _sample_calls(self, now: float, calls: NDArray[np.int64]) -> None:
        """Each model's spam F1 on the labels since the last point."""
        new = calls - self._charted_calls
        if new[0, SPAM].sum() >= SPAM_A_POINT:
            hits, errors = new[:, SPAM, SPAM], new[:, SPAM, HAM] + new[:, HAM, SPAM]
            self._history["fresh"].append((now, *(2 * hits / (2 * hits + errors)).tolist()))
            self._charted_calls = calls

    def state(self) -> Facts:
        agents, found = [each.runner.agent for each in self._agents], self._miner.latest if self._miner else None
        state: Facts = {
            "member": self._home.name,
            "roles": [each.role for each in self._agents],
            "federation": self._home.federation.name,
            "privacy": str(self._home.federation.privacy),
            "now": time.time(),
            "started": all(each.runner.started for each in self._agents),
            "classifies": any(isinstance(agent, Filter) and agent.message_type is Message for agent in agents),
            "links": self._links,
            "history": {name: list(points) for name, points in self._history.items()},
        }
        if found := found or self._published:
            state["campaigns"] = campaigns(found)
        for each in self._agents:
            state |= facts_of(each)
        return state

    async def _send_state(self, _: web.Request) -> web.Response:
        self._viewed.set()
        response = answer(self.state())
        response.headers.update(HEADERS)
        return response

    async def _keep_sampling(self) -> None:
        while True:
            self.sample(time.time())
            await asyncio.sleep(SAMPLE_SECONDS)

    async def _keep_reading_campaigns(self) -> None:
        """Only while somebody looks, and on a connection of its own: nothing here may hold up the agent."""
        await self._viewed.wait()
        log = self._home.log(shared=False)
        try:
            while await self._viewed.wait():
                self._viewed.clear()
                self._published = await _last_campaigns(log)
                await asyncio.sleep(CAMPAIGNS_SECONDS)
        finally:
            await log.close()


async def _last_campaigns(log: Log) -> Campaigns | None:
    """None if no miner has published any, or if this agent may not read them."""
    try:
        async with asyncio.timeout(2 * CAMPAIGNS_SECONDS):
            await log.connect([Topic.CAMPAIGNS])
            end = await log.end(Topic.CAMPAIGNS)
            entries = (await log.read(Topic.CAMPAIGNS, end - 1, CAMPAIGNS_SECONDS)).entries if end else ()
        found = msgspec.json.decode(entries[-1].value or b"", type=Campaigns) if entries else None
    except HushfilterError, TimeoutError, ValueError, RecursionError:
        return None
    return found if found and all(campaign.signatures for campaign in found.campaigns) else None

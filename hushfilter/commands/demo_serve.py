"""`hushfilter demo --serve`: every member's page and metrics on one port, and traffic that does not end."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

import msgspec
from aiohttp import web

from hushfilter.agents.http_api import Api
from hushfilter.agents.metrics import Exporter
from hushfilter.agents.page import Page
from hushfilter.agents.web import probes, serving
from hushfilter.commands.demo_script import Example, Script
from hushfilter.commands.live import Carrier, Live
from hushfilter.learning import synthetic
from hushfilter.reports import Reporter
from hushfilter.schemas.reports import Mining
from hushfilter.schemas.settings import Policy
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import Message
from hushfilter.streams.embedded import EmbeddedLog

#: The default budget needs 30,000 ham labels before the first block.
POLICY = Policy(false_block_budget=0.005)
MINING = Mining(share=0.1, window_reports=10_000)

TICK_SECONDS = 0.5
MESSAGES_A_TICK = 125
#: So many subscribers get each scam and report it.
REPORTS_A_SCAM = 3
ROUND_SECONDS = 10
LABELS_A_ROUND = 250
#: After this long one synthetic campaign ends and another begins.
CAMPAIGN_SECONDS = 45
#: How many records the embedded log keeps. Masked vectors alone would fill gigabytes an hour.
KEPT_RECORDS = {Topic.MESSAGES: 20_000, Topic.VERDICTS: 20_000, Topic.REPORTS: 20_000, Topic.DELTAS: 600}

#: Given a carrier's place and a number, so many messages.
Source = Callable[[int, int], list[Example]]


def synthetic_source() -> Source:
    """Each campaign moves on from carrier to carrier, starting with one that the script did not show there."""
    rng, started, names = random.Random(1), time.monotonic(), synthetic.CAMPAIGNS

    def draw(place: int, size: int) -> list[Example]:
        first = 3 * place + 4 + int((time.monotonic() - started) / CAMPAIGN_SECONDS)
        running = [names[(first + step) % len(names)] for step in (0, 1, 1)]
        return [(sms.text, sms.spam) for sms in synthetic.traffic(rng, size, running)]

    return draw


def replaying_source(script: Script) -> Source:
    rng = random.Random(1)
    examples = script.held_back + [example for hands in script.rounds for hand in hands for example in hand]
    return lambda _, size: rng.choices(examples, k=size)


def _under(prefix: str, routes: Iterable[web.RouteDef]) -> list[web.RouteDef]:
    return [web.route(route.method, prefix + route.path, route.handler) for route in routes]


@asynccontextmanager
async def site(live: Live, port: int | None) -> AsyncIterator[str]:
    """The aggregator's page at the root, with the metrics of all. Each carrier has its own under its name."""
    home = live.watched[0].home
    links = {home.name: "/"} | {carrier.name: f"/{carrier.name}/" for carrier in live.carriers}
    pages = [Page(live.watched[:1], links)]
    routes = [*probes(lambda: None), *pages[0].routes, *Exporter(live.watched).routes]
    for carrier in live.carriers:
        own = [each for each in live.watched if each.home.name == carrier.name]
        pages.append(Page(own, links))
        api = Api(carrier.filter, carrier.log)
        routes += _under(f"/{carrier.name}", [*pages[-1].routes, *Exporter(own).routes, *api.routes])
    async with AsyncExitStack() as stack:
        for page in pages:
            await stack.enter_async_context(page.recording())
        yield await stack.enter_async_context(serving("demo", routes, home.settings.web, home.folder, port))


async def go_on(live: Live, source: Source) -> None:
    """Until cancelled."""
    await asyncio.gather(_keep_sending(live.carriers, source), _keep_labelling(live, source))


async def _keep_sending(carriers: Sequence[Carrier], source: Source) -> None:
    """Reports are distorted as they would be on subscribers' phones."""
    reporter, encode = Reporter(MINING.preset), msgspec.json.encode
    while True:
        for place, carrier in enumerate(carriers):
            examples = source(place, MESSAGES_A_TICK)
            messages = [Message(id_, text) for id_, (text, _) in enumerate(examples, carrier.messages)]
            carrier.messages += len(messages)
            await carrier.log.send(Topic.MESSAGES, list(map(encode, messages)))
            if reports := reporter.reports([text for text, spam in examples if spam] * REPORTS_A_SCAM):
                await carrier.log.send(Topic.REPORTS, list(map(encode, reports)))
        await asyncio.sleep(TICK_SECONDS - time.monotonic() % TICK_SECONDS)


async def _keep_labelling(live: Live, source: Source) -> None:
    while True:
        hands = [source(place, LABELS_A_ROUND) for place in range(len(live.carriers))]
        await live.share([([text for text, _ in hand], [spam for _, spam in hand]) for hand in hands])
        live.paused = True
        _trim(live)
        await asyncio.sleep(ROUND_SECONDS)


def _trim(live: Live) -> None:
    for each in live.watched:
        for topic in KEPT_RECORDS.keys() & set(each.runner.agent.topics):
            if isinstance(log := each.runner.log(topic), EmbeddedLog):
                log.delete_before(topic, log.written(topic) - KEPT_RECORDS[topic])

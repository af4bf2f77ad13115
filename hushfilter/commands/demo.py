"""`hushfilter demo`: a live federation over several rounds, then each carrier alone against the joint model."""

import asyncio
import logging
import secrets
import signal
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import compress
from pathlib import Path

import numpy as np
import uvloop
from msgspec import Struct
from msgspec.structs import replace
from rich.console import Console
from rich.table import Table

from hushfilter.agents.logs import hush_libraries
from hushfilter.api import Classifier, count_texts
from hushfilter.commands import demo_script, demo_serve
from hushfilter.commands.demo_script import Example, Script
from hushfilter.commands.live import Live, running
from hushfilter.commands.options import privacy_of, rows_of
from hushfilter.commands.output import print_json
from hushfilter.commands.topics import create_topics, delete_topics
from hushfilter.commands.trial import make_trial
from hushfilter.learning.counts import Counts
from hushfilter.learning.evaluation import Quality, quality
from hushfilter.learning.features import WORDS
from hushfilter.privacy.degree import withheld
from hushfilter.privacy.local import check_size
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.model import About, Model
from hushfilter.streams.home import Home

SCHEDULE = Schedule(round_seconds=1.0, join_seconds=60.0, mask_seconds=120.0, min_messages=1)


class Comparison(Struct):
    name: str
    labels: int
    alone: Quality
    joint: Quality


class Capture(Struct):
    """The share of a new campaign that the carriers who never saw a report of it catch."""

    name: str
    reports: int
    caught_before: float
    caught_after: float


class Result(Struct):
    source: str
    guarantee: str
    rounds: int
    messages: int
    verdicts: int
    f1: float
    #: Whether the pooled counts equal those of training in one place. With noise they should not.
    equals_central_training: bool
    #: Labelled messages that hold a code or a card number, which their carrier learns but does not share.
    withheld: int
    campaign: Capture | None
    carriers: list[Comparison]


class Narrator:
    def __init__(self) -> None:
        self.console = Console(stderr=True, highlight=False, markup=False)
        self._started = time.monotonic()

    def say(self, text: str, style: str | None = None) -> None:
        self.console.print(f"{time.monotonic() - self._started:5.1f}s  {text}", style=style, soft_wrap=True)

    @contextmanager
    def during(self, text: str) -> Iterator[None]:
        with self.console.status(text):
            yield


def _columns(examples: Sequence[Example]) -> tuple[list[str], list[bool]]:
    return [text for text, _ in examples], [spam for _, spam in examples]


async def _caught(live: Live, texts: Sequence[str]) -> float:
    answers = await asyncio.gather(*(carrier.classify(texts) for carrier in live.carriers[1:]))
    return float(np.mean([verdict.spam for verdicts in answers for verdict in verdicts]))


async def _play(script: Script, live: Live, narrator: Narrator) -> Result:
    own: list[Counts] = [np.zeros(WORDS.shape, np.int64) for _ in live.carriers]
    campaign, capture, before = script.campaign, None, 0.0
    for number, hands in enumerate(script.rounds, 1):
        if campaign and number == len(script.rounds):
            before = await _caught(live, campaign.texts)
            narrator.say(f'A new scam begins, "{campaign.name}". The filters catch {before:.0%} of it.', "red")
            narrator.say(f"Subscribers of {live.carriers[0].name}, and of no other, report {campaign.reports} of them.")
        with narrator.during(f"Round {number}: join, mask, commit, reveal"):
            for counts, hand in zip(own, hands, strict=True):
                counts += count_texts(*_columns(hand))
            await live.share([_columns(hand) for hand in hands])
        narrator.say(f"Round {number}: {len(hands)} carriers pooled {sum(map(len, hands)):,} labels under masks.")
    if campaign:
        capture = Capture(campaign.name, campaign.reports, before, await _caught(live, campaign.texts))
        narrator.say(f"One round later the other carriers catch {capture.caught_after:.0%} of it.", "green")

    texts, spam = _columns(script.held_back)
    with narrator.during("Filtering"):
        answers = await asyncio.gather(*(carrier.classify(texts) for carrier in live.carriers))
    narrator.say(f"Each carrier's filter gave verdicts on the same {len(texts):,} held-back messages.")
    called = [[verdict.spam for verdict in verdicts] for verdicts in answers]
    alone = [Classifier(Model(About(WORDS.digest), counts.astype(np.float64))) for counts in own]
    pooled = live.aggregator.pool.model
    labelled = [example for hands in script.rounds for hand in hands for example in hand]
    shared = list(compress(labelled, ~withheld(_columns(labelled)[0])))
    return Result(
        source=script.source,
        guarantee=str(pooled.about.guarantee),
        rounds=pooled.about.rounds,
        messages=len(texts) * len(answers),
        verdicts=sum(verdict.model is not None for verdicts in answers for verdict in verdicts),
        f1=quality(np.tile(spam, len(called)), np.concatenate(called)).f1,
        equals_central_training=np.array_equal(pooled.counts, count_texts(*_columns(shared))),
        withheld=len(labelled) - len(shared),
        campaign=capture,
        carriers=[
            Comparison(carrier.name, carrier.labels, quality(spam, solo.score(texts) > 0), quality(spam, calls))
            for carrier, solo, calls in zip(live.carriers, alone, called, strict=True)
        ],
    )


def _show(result: Result) -> None:
    table = Table("carrier", title=f"Held-back messages: {result.source}", box=None)
    for heading in ("labels", "F1 alone", "F1 joint", "false alarms\nalone", "false alarms\njoint"):
        table.add_column(heading, justify="right")
    for each in result.carriers:
        alarms = (f"{side.false_positive_rate:.2%}" for side in (each.alone, each.joint))
        table.add_row(each.name, f"{each.labels:,}", f"{each.alone.f1:.3f}", f"{each.joint.f1:.3f}", *alarms)
    console = Console(highlight=False, markup=False)
    console.print("", table, "", sep="\n")
    mean_alone = np.mean([each.alone.f1 for each in result.carriers])
    console.print(f"Spam F1: {mean_alone:.3f} alone, {result.f1:.3f} joint ({result.guarantee}).", soft_wrap=True)
    if result.withheld:
        console.print(f"Kept out of the pool, as they hold a code or the like: {result.withheld:,} labels.")
    if result.equals_central_training:
        console.print("The pooled counts equal training on the shared labels in one place, bit for bit.")


def _report(result: Result, arguments: Namespace) -> None:
    print_json(result) if arguments.json else _show(result)


async def _serve(script: Script, homes: Sequence[Home], narrator: Narrator, arguments: Namespace) -> None:
    """Play the script, then go on until a signal."""
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task is not None
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, task.cancel)
    for home in homes:
        home.settings = replace(home.settings, policy=demo_serve.POLICY)
    with suppress(asyncio.CancelledError):
        async with running(homes, demo_serve.MINING) as live, demo_serve.site(live, arguments.port) as address:
            narrator.say(f"Watch at {address}/", "bold")
            _report(await _play(script, live, narrator), arguments)
            sys.stdout.flush()
            if arguments.file:
                narrator.say("From here on the file is replayed, so the quality that the pages show is flattering.")
            narrator.say(f"Traffic and rounds go on at {address}/ until Ctrl-C.", "bold")
            source = demo_serve.replaying_source(script) if arguments.file else demo_serve.synthetic_source()
            await demo_serve.go_on(live, source)


def run(arguments: Namespace) -> None:
    if arguments.port is not None and not arguments.serve:
        raise HushfilterError("--port is for --serve")
    privacy, narrator = privacy_of(arguments), Narrator()
    check_size(arguments.carriers, privacy)
    if arguments.file is None:
        script = demo_script.from_generator(arguments.carriers)
    else:
        batches = rows_of(arguments.file, arguments, labelled=True)
        examples = [(row.text, bool(row.spam)) for rows in batches for row in rows]
        script = demo_script.from_file(Path(arguments.file).name, examples, arguments.carriers)
    logging.basicConfig(level=logging.ERROR)
    hush_libraries()

    with ExitStack() as stack:
        folder, prefix = Path(stack.enter_context(tempfile.TemporaryDirectory())), f"demo-{secrets.token_hex(4)}."
        homes = make_trial(
            folder, arguments.carriers, privacy, SCHEDULE, t=arguments.t, kafka=arguments.kafka, prefix=prefix
        )
        for home in homes:
            create_topics(home, partitions=1)
            stack.callback(delete_topics, home)
        log = f"Kafka at {arguments.kafka}" if arguments.kafka else "the embedded log"
        narrator.say(f"Starting an aggregator, and a party and a filter for {arguments.carriers} carriers, on {log}.")
        narrator.say(f"Data: {script.source}. Privacy: {privacy}.")
        if arguments.serve:
            uvloop.run(_serve(script, homes, narrator, arguments))
            return

        async def play() -> Result:
            async with running(homes) as live:
                return await _play(script, live, narrator)

        result = uvloop.run(play())
    _report(result, arguments)

"""A trial federation with all its agents running in this process. They talk only through the log."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass

import msgspec

from hushfilter.agents.agent import Post
from hushfilter.agents.aggregator import Aggregator
from hushfilter.agents.filter import Filter
from hushfilter.agents.metrics import Watched
from hushfilter.agents.party import Party
from hushfilter.commands.miner import miner_runner
from hushfilter.commands.serve import aggregator_runner, filter_runner, party_runner
from hushfilter.privacy.vocabulary import english
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.reports import Mining
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import Label, Message, Verdict
from hushfilter.streams.home import Home
from hushfilter.streams.log import Log

PATIENCE_SECONDS = 300


@dataclass
class Carrier:
    name: str
    party: Party
    filter: Filter
    #: The carrier's other systems: they write labels and messages, and read verdicts.
    log: Log
    labels: int = 0
    messages: int = 0
    verdicts_offset: int = 0

    async def label(self, texts: Sequence[str], spam: Sequence[bool]) -> None:
        labels = [
            Label(id_, "spam" if flag else "ham", text)
            for id_, (text, flag) in enumerate(zip(texts, spam, strict=True), self.labels)
        ]
        self.labels += len(labels)
        await self.log.send(Topic.LABELS, list(map(msgspec.json.encode, labels)))

    async def classify(self, texts: Sequence[str]) -> list[Verdict]:
        ids = range(self.messages, self.messages + len(texts))
        self.messages += len(texts)
        await self.log.send(Topic.MESSAGES, list(map(msgspec.json.encode, map(Message, ids, texts, strict=True))))
        answers: dict[object, Verdict] = {}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while len(answers) < len(texts):
            _check(deadline, f"the verdicts of {self.name}")
            batch = await self.log.read(Topic.VERDICTS, self.verdicts_offset, 0.25)
            self.verdicts_offset = batch.end
            verdicts = (msgspec.json.decode(entry.value or b"", type=Verdict) for entry in batch.entries)
            answers |= {verdict.id: verdict for verdict in verdicts if verdict.id in ids}
        return [answers[id_] for id_ in ids]


@dataclass
class Live:
    aggregator: Aggregator
    carriers: list[Carrier]
    #: Every agent, the aggregator first.
    watched: list[Watched]
    paused: bool = False

    def lead(self, now: float) -> Iterable[Post]:
        """No round goes ahead while labels are still being dealt, or a large file would leave some stragglers."""
        return () if self.paused else self.aggregator.lead(now)

    async def share(self, hands: Sequence[tuple[Sequence[str], Sequence[bool]]]) -> None:
        """Give each carrier labels. Wait until they are in the pooled model, and every filter has taken that up."""
        self.paused = True
        await asyncio.gather(*(each.label(*hand) for each, hand in zip(self.carriers, hands, strict=True)))
        await until(lambda: all(each.party.journal.position >= each.labels for each in self.carriers), "the parties")
        self.paused = False
        await until(lambda: all(each.party.bookmark() >= each.labels for each in self.carriers), "a round")
        await until(self._taken_up, "the filters to take up the model")

    def _taken_up(self) -> bool:
        ledger, pool = self.aggregator.follower.ledger, self.aggregator.pool
        committed = max(header.round for each in self.carriers for header in each.party.follower.ledger.last.values())
        if not pool.history.recent or pool.history.recent[-1].round < committed or ledger.pending:
            return False
        approvals = [each.filter.approval for each in self.carriers]
        return all(approval and approval.round == pool.model.about.rounds for approval in approvals)


async def until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        _check(deadline, what)
        await asyncio.sleep(0.02)


def _check(deadline: float, what: str) -> None:
    if time.monotonic() > deadline:
        raise HushfilterError(f"gave up waiting for {what}")


@asynccontextmanager
async def running(homes: Sequence[Home], mining: Mining | None = None) -> AsyncIterator[Live]:
    """`homes` are the aggregator's, then the carriers'. Their topics must have one partition each.

    With `mining`, each carrier also has a miner.
    """
    with ExitStack() as stack:
        aggregator = aggregator_runner(homes[0], stack)
        watched = [Watched("aggregator", homes[0], aggregator)]
        carriers = []
        for home in homes[1:]:
            party, filter_ = party_runner(home, stack), filter_runner(home)
            watched += [Watched("party", home, party), Watched("filter", home, filter_)]
            if mining:
                watched.append(Watched("miner", home, miner_runner(home, stack, english(), mining)))
            carriers.append(Carrier(home.name, party.agent, filter_.agent, home.log(shared=False)))
        live, runners = Live(aggregator.agent, carriers, watched), [each.runner for each in watched]
        live.aggregator.duties = (live.lead, live.aggregator.publish)
        try:
            await asyncio.gather(*(runner.start() for runner in runners))
            await asyncio.gather(*(each.log.connect(Topic.on(shared=False)) for each in carriers))
            async with asyncio.TaskGroup() as group:
                for runner in runners:
                    group.create_task(runner.run())
                yield live
                for runner in runners:
                    runner.stop()
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            await asyncio.gather(*(runner.close() for runner in runners), *(each.log.close() for each in carriers))

"""The production agents on an embedded log in memory, moved on by hand and by a clock that the caller sets."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from hushfilter.agents.aggregator import Aggregator
from hushfilter.agents.filter import Filter
from hushfilter.agents.party import Party
from hushfilter.agents.runner import Runner
from hushfilter.learning.profiles import spec_of
from hushfilter.privacy.keys import Keyring
from hushfilter.privacy.local import found
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.profile import Profile, Words
from hushfilter.schemas.settings import Settings
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import Label, Message, Verdict
from hushfilter.streams.database import Database
from hushfilter.streams.embedded import SCHEMA, EmbeddedLog
from hushfilter.streams.store import Store

EXACT = Privacy(exact=True)
SCHEDULE = Schedule(round_seconds=60, join_seconds=1, min_messages=1)

Example = tuple[str, bool]


class Carrier:
    def __init__(self, rig: Rig, keyring: Keyring, settings: dict[str, Any]) -> None:
        self.rig, self.keyring, self.log = rig, keyring, rig.log(f"{keyring.name}.", shared=False)
        self.settings = msgspec.convert({"version": 1, "name": keyring.name, **settings}, Settings)
        self.store, self.filter_store = Store(None), Store(None)
        self.restart()

    def restart(self, **options: Any) -> None:
        rig = self.rig
        options["clock"] = lambda: rig.now
        self.party = Party(rig.federation, self.settings, self.keyring, self.store, rig.spec, **options)
        self.filter = Filter(rig.federation, self.settings, self.filter_store)
        self.runners = [Runner[Any](agent, shared=rig.shared, own=self.log) for agent in (self.party, self.filter)]
        for runner in self.runners:
            asyncio.run(runner.start())

    def write(self, topic: Topic, records: Iterable[object]) -> None:
        self.log.write(topic, [each if isinstance(each, bytes) else msgspec.json.encode(each) for each in records])

    def label(self, examples: Iterable[Example]) -> None:
        numbered = enumerate(examples, self.log.written(Topic.LABELS))
        self.write(Topic.LABELS, (Label(id_, "spam" if spam else "ham", text) for id_, (text, spam) in numbered))

    def verdicts(self, texts: Sequence[str]) -> list[Verdict]:
        return self.filter.verdicts([Message(id_, text) for id_, text in enumerate(texts)])

    def read(self, topic: Topic) -> list[Any]:
        entries = asyncio.run(self.log.read(topic, 0, 0)).entries
        return [msgspec.json.decode(entry.value or b"") for entry in entries]


class Rig:
    def __init__(
        self, carriers: int = 3, privacy: Privacy = EXACT, profile: Profile | None = None, **settings: Any
    ) -> None:
        federation, self.keyring, keyrings = found("rig", carriers, privacy, schedule=SCHEDULE)
        self.federation = replace(federation, profile=profile or Words())
        self.spec = spec_of(self.federation.profile)
        self.now = 1.8e9
        #: CPU time, by kind of agent.
        self.seconds = defaultdict[str, float](float)
        self._database = Database(None, SCHEMA)
        self.shared, self.store = self.log("", shared=True), Store(None)
        self.restart_aggregator()
        self.carriers = [Carrier(self, keyring, settings) for keyring in keyrings]

    def restart_aggregator(self) -> None:
        self.aggregator = Aggregator(self.federation, self.keyring, self.store, self.spec)
        self.runner = Runner[Any](self.aggregator, shared=self.shared)
        asyncio.run(self.runner.start())

    def log(self, prefix: str, *, shared: bool) -> EmbeddedLog:
        log = EmbeddedLog(self._database, prefix)
        log.create(Topic.on(shared=shared))
        return log

    def round(self, hands: Sequence[Iterable[Example]] = (), seconds: float = 60) -> None:
        """Give the first carriers labels, and let time pass: enough for one round, if a quorum has any."""
        for carrier, hand in zip(self.carriers, hands, strict=False):
            carrier.label(hand)
        for step in (seconds, SCHEDULE.join_seconds):
            self.now += step
            asyncio.run(self._settle())

    async def _settle(self) -> None:
        runners = [*(runner for carrier in self.carriers for runner in carrier.runners), self.runner]
        changes = -1
        while changes != (changes := self._database.connection.total_changes):
            for runner in runners:
                started = time.process_time()
                for source in runner.agent.sources:
                    await runner.read(source, 0)
                    while runner.log(source.topic).behind(source.topic):
                        await runner.read(source, 0)
                for duty in runner.agent.duties:
                    await runner.deliver(duty(self.now))
                self.seconds[type(runner.agent).__name__] += time.process_time() - started

"""The production party, aggregator and runner, under a seeded schedule of faults. A failure replays from its seed."""

import json
import random
from collections import Counter, defaultdict
from functools import lru_cache

from msgspec.structs import replace

from hushfilter.agents.aggregator import Aggregator
from hushfilter.agents.party import Party
from hushfilter.agents.runner import Runner
from hushfilter.learning.profiles import spec_of
from hushfilter.privacy.keys import Keyring
from hushfilter.privacy.local import found
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import AGGREGATOR, KeyFile, Schedule
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.profile import Dictionary
from hushfilter.schemas.rounds import Commit
from hushfilter.schemas.settings import Settings
from hushfilter.schemas.topics import Topic
from hushfilter.streams.store import Store
from tests.simulation.network import Connection, Tape

WORDS = ("apple", "bridge", "candle", "donkey", "engine", "forest", "garden", "harbour", "island", "jacket")
PROFILE = Dictionary(WORDS)
SPEC = spec_of(PROFILE)
SCHEDULE = Schedule(round_seconds=2, join_seconds=1, mask_seconds=4, min_messages=1)
SHARED = Topic.on(shared=True)
STORM_STEPS = 900
CALM_STEPS = 20_000


class KilledError(BaseException):
    """No handler of the product may catch it, as none can catch SIGKILL."""


class FusedStore(Store):
    """Dies at a chosen statement, in or out of a transaction."""

    fuse = None

    def all(self, query, *parameters):
        if self.fuse is not None:
            self.fuse -= 1
            if self.fuse < 0:
                self.fuse = None
                raise KilledError
        return super().all(query, *parameters)


@lru_cache
def founding(carriers, t):
    federation, aggregator, members = found("simulation", carriers, Privacy(exact=True), t, SCHEDULE)
    return replace(federation, profile=PROFILE), {each.name: each for each in (aggregator, *members)}


class Process:
    """One live copy of an agent."""

    def __init__(self, world, name, backup=None):
        self.world, self.name, self.frozen_until = world, name, 0
        self.lagging_until = Counter()
        self.store = FusedStore(None)
        if backup:
            self.store.connection.deserialize(backup)
        self.boot()

    def boot(self):
        world, keyring = self.world, self.world.keyrings[self.name]
        self.store.fuse = None
        if self.name == AGGREGATOR:
            self.agent = Aggregator(world.federation, keyring, self.store, SPEC)
        else:
            settings = Settings(version=1, name=self.name)
            self.agent = Party(world.federation, settings, keyring, self.store, SPEC, clock=lambda: world.now)
        world.on_boot(self)
        shared, own = Connection(world.shared, world.rng), Connection(world.own[self.name], world.rng)
        self.runner = Runner(self.agent, shared=shared, own=own)
        #: For each of the runner's loops that is under way: its coroutine, and what it is sending.
        self.tasks = {"start": (self.runner.start(), None)}

    def step(self):
        rng, agent = self.world.rng, self.agent
        loops = [*agent.sources, *agent.duties]
        # Approving is the slowest loop and posts nothing to the federation.
        weights = [0.02 if getattr(loop, "__name__", "") == "approve" else 1 for loop in loops]
        loop = "start" if "start" in self.tasks else rng.choices(loops, weights)[0]
        if self.lagging_until[getattr(loop, "topic", None)] > self.world.now:
            return
        try:
            if loop not in self.tasks:
                task = self.runner.read(loop) if loop in agent.sources else self._act(loop)
                self.tasks[loop] = task, None
            task, flight = self.tasks[loop]
            if flight:
                flight[0].values += flight[1]
            self.tasks[loop] = task, None
            self.tasks[loop] = task, task.send(None)
            if flight := self.tasks[loop][1]:
                self.world.sent += flight[1]
                self.world.stall_commit(self, flight)
        except StopIteration:
            del self.tasks[loop]
        except KilledError:
            self.restart()
        except HushfilterError as error:
            if "no checkpoint bridges the gap" not in str(error):
                raise
            self.restart()

    async def _act(self, duty):
        await self.runner.deliver(duty(self.world.now))

    def die(self):
        """What it was sending may still arrive, at any later time."""
        for task, flight in self.tasks.values():
            task.close()
            if flight and self.world.rng.random() < 0.8:
                self.world.strays.append(flight)

    def restart(self):
        self.die()
        self.boot()


class World:
    def __init__(self, seed, on_boot):
        self.rng = rng = random.Random(seed)
        carriers = rng.choice((3, 3, 4, 5))
        self.federation, self.keyrings = founding(carriers, 2 if carriers == 5 else None)
        self.channel = Channel(self.federation.name, SPEC.digest, (self.federation.aggregator,))
        self.carriers = [card.name for card in self.federation.members]
        self.now, self.on_boot, self.stormy = 1e9, on_boot, True
        self.shared, self.own = defaultdict(Tape), defaultdict(lambda: defaultdict(Tape))
        #: Every record that any agent let go of, whether or not it arrived.
        self.sent, self.strays = [], []
        self.backups = {name: [None] for name in self.keyrings}
        #: Which members will spoil what, the next time that they send it.
        self.garbling = set()
        self.happened = Counter()
        self.processes = [Process(self, name) for name in self.keyrings]

    def storm(self):
        """Each seed has its own mix of faults, so that rare ones get runs in which they are common."""
        faults = [self.kill, self.kill_mid_step, self.back_up, self.restore, self.twin, self.end_twin, self.freeze]
        faults += [self.stray, self.replay, self.forge, self.garble, self.jump, self.expire, self.lag, self.split]
        weights = [self.rng.choice((0, 1, 1, 4)) + 0.05 for _ in faults]
        rate = self.rng.choice((0.01, 0.03, 0.06))
        for _ in range(STORM_STEPS):
            if self.rng.random() < 0.06:
                self.label(self.rng.choice(self.carriers))
            if self.rng.random() < rate:
                fault = self.rng.choices(faults, weights)[0]
                self.happened[fault.__name__] += 1
                fault()
            self.tick()

    def calm(self, done):
        """No new faults, though twins stay and strays arrive. Returns whether `done` came true."""
        self.garbling.clear()
        self.stormy = False
        for process in self.processes:
            process.frozen_until, process.lagging_until, process.store.fuse = 0, Counter(), None
        for step in range(CALM_STEPS):
            if step % 100 == 0:
                if done():
                    return True
                self.stray()
                for name in self.carriers:
                    self.label(name, fresh=True)
            self.tick()
        return False

    def tick(self):
        self.now += self.rng.expovariate(40)
        process = self.rng.choice([*self.processes, self.processes[0]])
        for _ in range(self.rng.randint(1, 12)):
            if process.frozen_until <= self.now:
                process.step()

    def label(self, name, fresh=False):
        rng, tape = self.rng, self.own[name][Topic.LABELS]

        def one(part):
            id_ = f"{len(tape.values)}.{part}" if fresh or rng.random() < 0.7 else f"{rng.randrange(8)}.0"
            kind = rng.choice(("spam", "ham") if fresh else ("spam", "ham", "ham", "withdrawn"))
            return {"id": id_, "label": kind, "text": " ".join(rng.sample(WORDS, 3))}

        record = json.dumps(one(0) if rng.random() < 0.7 else [one(0), one(1)]).encode()
        tape.values += [record] * rng.choice((1, 1, 1, 2))

    def someone(self):
        """The aggregator is one of many, but half of what can go wrong."""
        aggregators = [each for each in self.processes if each.name == AGGREGATOR]
        return self.rng.choice(aggregators if self.rng.random() < 0.35 else self.processes)

    def kill(self):
        sending = [each for each in self.processes if any(flight for _, flight in each.tasks.values())]
        self.rng.choice(sending or [self.someone()]).restart()

    def kill_mid_step(self):
        self.someone().store.fuse = self.rng.randrange(30)

    def back_up(self):
        process = self.someone()
        self.backups[process.name].append(process.store.connection.serialize())

    def restore(self):
        process = self.someone()
        process.die()
        restored = Process(self, process.name, self.rng.choice(self.backups[process.name]))
        self.processes[self.processes.index(process)] = restored

    def twin(self):
        if len(self.processes) < len(self.keyrings) + 3:
            original = self.someone()
            backup = self.rng.choice([original.store.connection.serialize(), *self.backups[original.name]])
            self.processes.append(Process(self, original.name, backup))

    def end_twin(self):
        process = self.someone()
        if sum(each.name == process.name for each in self.processes) > 1:
            process.die()
            self.processes.remove(process)

    def freeze(self):
        sending = [each for each in self.processes if any(flight for _, flight in each.tasks.values())]
        self.rng.choice(sending or [self.someone()]).frozen_until = self.now + self.rng.uniform(1, 12)

    def lag(self):
        self.someone().lagging_until[self.rng.choice([*SHARED, Topic.LABELS])] = self.now + self.rng.uniform(1, 12)

    def split(self):
        """A second aggregator that gets no vectors abandons rounds that the first is about to commit."""
        if len(self.processes) < len(self.keyrings) + 3:
            self.processes.append(Process(self, AGGREGATOR))
            self.processes[-1].lagging_until[Topic.DELTAS] = self.now + 30

    def stall_commit(self, process, flight):
        commits = isinstance(self.channel.read(flight[1][0]).body, Commit)
        if commits and self.stormy and self.rng.random() < 0.15:
            process.frozen_until = self.now + self.rng.uniform(1, 8)

    def stray(self):
        if self.strays:
            tape, values = self.strays.pop(self.rng.randrange(len(self.strays)))
            tape.values += values

    def replay(self):
        if values := self.shared[self.rng.choice(SHARED)].values:
            self.shared[self.rng.choice(SHARED)].values.append(self.rng.choice(values))

    def forge(self):
        """An outsider, or a member under another's name, says what is about to be said, ahead of its sender."""
        rng, topic = self.rng, self.rng.choice(SHARED)
        value = bytearray(rng.choice(self.sent[-3:] or [b"\x01"]))
        if len(value) == 1 or rng.random() < 0.3:
            value[rng.randrange(len(value))] ^= 1 << rng.randrange(8)
        else:
            record = self.channel.read(bytes(value))
            insider = rng.choice([each for each in self.keyrings.values() if each.name != record.sender])
            secret = rng.choice([rng.randbytes(32), insider.file.secrets[0]])
            value = self.channel.write(
                Keyring(KeyFile(name=record.sender, secrets=(secret,))).identities[0], record.body
            )
        self.shared[topic].values.append(rng.choice([bytes(value), bytes(value), bytes(value[:70]), b"", None]))

    def garble(self):
        self.garbling.add((self.rng.choice(self.carriers), self.rng.choice(("vector", "seed", "chunk"))))

    def jump(self):
        self.now += self.rng.choice((7, 7, 7, 60, -3))

    def expire(self):
        """Retention deletes the rounds that a checkpoint covers."""
        for value in reversed(self.shared[Topic.MODELS].values):
            if value in self.sent and hasattr(body := self.channel.read(value).body, "ledger"):
                self.shared[Topic.ROUNDS].start = max(self.shared[Topic.ROUNDS].start, body.offset)
                return

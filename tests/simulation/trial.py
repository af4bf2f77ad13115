"""Runs one seed, watches the members, and checks the protocol's promises."""

import json
import random
from collections import Counter
from contextlib import ExitStack, suppress
from functools import lru_cache
from unittest.mock import patch

import numpy as np
from msgspec.structs import replace

from hushfilter.privacy import keys, ledger, masks, member, wire
from hushfilter.privacy.keys import digest
from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.federation import AGGREGATOR
from hushfilter.schemas.rounds import Commit, Ledger, Masking, Reveal
from hushfilter.schemas.topics import Topic
from tests.simulation.world import SPEC, WORDS, World

RULES = ("bookmark", "derived seed", "no late commit")

# Every agent checks every signature. Remembering the answers changes none of them.
_verifies = lru_cache(maxsize=4096)(keys.verifies)


class Trial:
    def __init__(self, seed, without=None):
        self._seed, self._without = seed, without
        #: For each header: its sender, its delta and its bookmark.
        self.masked = {}
        self.streams = Counter()
        self.spoiled = set()
        self._ledger, self._read, self.committed = Ledger(), 0, {}

    def run(self):
        with ExitStack() as stack:
            stack.enter_context(patch("secrets.token_bytes", random.Random(self._seed).randbytes))
            stack.enter_context(patch.object(wire, "verifies", _verifies))
            if self._without == "no late commit":
                stack.enter_context(_accepting_late_commits())
            self.world = world = World(self._seed, self._watch)
            world.storm()
            self._ends = {name: len(world.own[name][Topic.LABELS].values) for name in world.carriers}
            resumed = world.calm(self._caught_up)
            for process in world.processes:
                process.die()
            self._follow()
        assert resumed, "rounds did not resume"
        assert max(self.streams.values()) == 1, "a mask was used twice"
        self._check_seeds()
        self._check_counts()
        return self

    def _watch(self, process):
        if process.name == AGGREGATOR:
            return
        agent, name, world = process.agent.member, process.name, process.world
        real_mask, real_reveal, real_bookmark = agent.mask, agent.reveal, agent.bookmark

        def garbles(what):
            wanted = (name, what) in world.garbling
            world.garbling.discard((name, what))
            return wanted

        def mask(state, delta, bookmark):
            spoil = garbles("vector")

            def add_streams(words, plus, minus):
                self.streams.update((name, key) for key in (*plus, *minus))
                masks.add_streams(words, plus, minus)
                words[3:4] += spoil

            with patch.object(member, "add_streams", add_streams):
                chunks, header = real_mask(state, delta, bookmark)
            if spoil:
                self.spoiled.add(state.round)
            if garbles("chunk"):
                chunk = world.channel.read(chunks[0]).body
                chunks = [world.channel.write(agent._signer(state), replace(chunk, words=chunk.words[::-1]))]
            self.masked[world.channel.read(header).body] = name, delta, bookmark
            if self._without in ("bookmark", "derived seed"):
                process.store.put(f"masked {state.round}", bookmark)
            return chunks, header

        def remembered(state):
            return process.store.get(f"masked {ledger.last_committed(state, name)}", int, None)

        def reveal(state):
            if self._without == "derived seed" and remembered(state) is None:
                return None
            if not garbles("seed"):
                return real_reveal(state)
            self.spoiled.add(ledger.last_committed(state, name))
            with patch.object(member, "seal", lambda card, seed, context: keys.seal(card, bytes(32), context)):
                return real_reveal(state)

        def bookmark(state):
            if self._without != "bookmark":
                return real_bookmark(state)
            return remembered(state) or process.agent._mark[1]

        agent.mask, agent.reveal, agent.bookmark = mask, reveal, bookmark

    def _follow(self):
        """Read the whole rounds topic, as retention lets nobody else."""
        values = self.world.shared[Topic.ROUNDS].values
        for value in values[self._read :]:
            with suppress(RejectedError):
                record = self.world.channel.read(value)
                self._ledger, _ = ledger.advance(self.world.channel, self._ledger, record)
                if isinstance(record.body, Commit):
                    headers = [header for header in self._ledger.last.values() if header.round == record.body.round]
                    self.committed[record.body.round] = headers
        self._read = len(values)

    def _bookmark(self, name):
        return self.masked[self._ledger.last[name]][2] if name in self._ledger.last else 0

    def _caught_up(self):
        """Whether every label of the storm is in a settled round."""
        self._follow()
        self.pools = [each.agent.pool for each in self.world.processes if each.name == AGGREGATOR]
        return (
            all(self._bookmark(name) >= max(1, end) for name, end in self._ends.items())
            and not self._ledger.pending
            and all(pool.history.settled == self._ledger.closings for pool in self.pools)
        )

    def _check_seeds(self):
        """The aggregator, holding every record ever sent, learns no seed of a vector that was not committed."""
        aggregator, seeds = self.world.keyrings[AGGREGATOR].identities[0], set()
        for record in map(self.world.channel.read, set(self.world.sent)):
            if isinstance(record.body, Reveal):
                seed = aggregator.unseal(record.body.sealed_seed, record.body.roster + record.sender.encode())
                seeds.add(digest(b"seed", seed))
        committed = {header for headers in self.committed.values() for header in headers}
        self.abandoned = {header.round for header in self.masked.keys() - committed}
        assert not any(header.seed_hash in seeds for header in self.masked.keys() - committed), (
            "an abandoned round can be unmasked"
        )

    def _check_counts(self):
        expected = np.zeros(SPEC.shape, np.int64)
        for name in self.world.carriers:
            latest = {}
            for record in map(json.loads, self.world.own[name][Topic.LABELS].values[: self._bookmark(name)]):
                latest |= {label["id"]: label for label in (record if isinstance(record, list) else [record])}
            for label in latest.values():
                if label["label"] != "withdrawn":
                    expected[int(label["label"] == "spam"), [*map(WORDS.index, label["text"].split()), -1]] += 1
        for pool in self.pools:
            self.voided = {outcome.round for outcome in pool.history.recent if outcome.result != "pooled"}
            assert self.voided <= self.spoiled, "a sound round was lost"
            lost = sum(self.masked[header][1] for round_ in self.voided for header in self.committed[round_])
            assert np.array_equal(pool.model.counts, expected - lost), "the counts are not exact"


def _accepting_late_commits():
    real_open, real_commit, abandoned = ledger._open, ledger._commit, {}

    def open_(state, record_hash, body):
        if isinstance(state.current, Masking):
            abandoned[state.head] = state.current
        return real_open(state, record_hash, body)

    def commit(state, record_hash, body):
        masking = abandoned.get(body.previous)
        if body.round >= state.round or masking is None or any(h.round == body.round for h in state.last.values()):
            return real_commit(state, record_hash, body)
        late = real_commit(replace(state, round=body.round, head=body.previous, current=masking), record_hash, body)
        return replace(late, round=state.round, head=state.head, current=state.current)

    return patch.multiple(ledger, _open=open_, _commit=commit)

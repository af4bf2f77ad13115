"""The aggregator: leads rounds, unmasks their sums, and publishes the pooled model."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence

from hushfilter.agents.agent import Duty, Follow, Pacer, Post
from hushfilter.agents.follower import Follower, Sieve
from hushfilter.agents.tally import SECONDS, Tally
from hushfilter.agents.vault import Vault
from hushfilter.learning.counts import FeatureSpec
from hushfilter.privacy.coordinator import Coordinator
from hushfilter.privacy.keys import Keyring
from hushfilter.privacy.ledger import MAX_PENDING_ROUNDS, may_join, terms_of
from hushfilter.privacy.pool import REMOVABLE_ROUNDS, Pool, round_model
from hushfilter.schemas.errors import HushfilterError, RejectedError
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.model import Model, decode_model, encode_model
from hushfilter.schemas.rounds import (
    Checkpoint,
    Chunk,
    Closing,
    Committed,
    History,
    Joining,
    Masking,
    Outcome,
    Removal,
)
from hushfilter.schemas.topics import Topic
from hushfilter.streams.log import Batch
from hushfilter.streams.store import Store, pack

logger = logging.getLogger(__name__)

#: `deltas` may be read ahead of `rounds`. This bounds what a member can make us keep for rounds we have not seen.
ROUNDS_AHEAD = 64
CHECKPOINT_SECONDS = 600
REPOST_SECONDS = 10


def requested_removals(store: Store) -> list[int]:
    return store.get("removals", list[int], [])


def request_removal(store: Store, round_: int) -> None:
    """The running aggregator names the round in its next Open."""
    with store.transaction():
        if store.one("SELECT 1 FROM sums WHERE round = ?", round_) is None:
            raise HushfilterError(f"round {round_} was not pooled, or not within the last {REMOVABLE_ROUNDS:,} rounds")
        if (pool := store.get("pool", tuple[bytes, History], None)) and round_ in pool[1].removed:
            raise HushfilterError(f"round {round_} has been removed already")
        store.put("removals", sorted({*requested_removals(store), round_}))


class Aggregator:
    topics = (Topic.MODELS, Topic.ROUNDS, Topic.DELTAS)

    def __init__(self, federation: Federation, keyring: Keyring, store: Store, spec: FeatureSpec) -> None:
        store.claim(f"the aggregator of {federation.name} with features {spec.digest}")
        self._federation = federation
        self._store = store
        self._spec = spec
        self._coordinator = Coordinator(federation, keyring, spec.digest)
        self.follower = Follower(self._coordinator.channel, store, spec.shape)
        self._vault = Vault(store, math.prod(spec.shape))
        self._deltas_offset = store.get("deltas.position", int, 0)
        #: Closings that wait to be settled, each with its place in the order of all closings.
        self._queue: list[tuple[int, Closing]] = store.get("queue", list[tuple[int, Closing]], [])
        self.pool = Pool.empty(spec.digest, spec.shape)
        if stored := store.get("pool", tuple[bytes, History], None):
            self.pool = Pool(decode_model(stored[0]), stored[1])
        self._seen_at: dict[str, tuple[int, float]] = {}
        self._posts, self._checkpoints = Pacer(), Pacer()
        self.abandoned = 0
        #: From a quorum of Joins to the Commit.
        self.round_seconds = Tally(SECONDS)
        self.sources = (
            Follow(Topic.MODELS, lambda: self.follower.models_offset, self._read_models),
            Follow(Topic.ROUNDS, self.follower.offset, self._read_rounds),
            Follow(Topic.DELTAS, lambda: self._deltas_offset, self._read_deltas),
        )
        self.duties: Sequence[Duty] = (self.lead, self.publish)

    def lead(self, now: float) -> Iterator[Post]:
        """Post the round's next record once it is due. Clocks decide only when, never what is valid."""
        ledger, schedule = self.follower.ledger, self._federation.schedule
        current, coordinator = ledger.current, self._coordinator
        first_look = "open" not in self._seen_at
        if first_look and current is None:
            self._seen_at["open"] = ledger.round, -math.inf
        reopen = self._age("open", now) >= schedule.round_seconds
        stalled: list[str] = []
        if isinstance(current, Masking):
            stalled = [name for name in current.keys if not self._has_delivered(current, name)]
            if not stalled:
                if self._posts.due(("commit", ledger.head), now, REPOST_SECONDS):
                    self.round_seconds.observe([max(self._age("quorum", now), self._age("roster", now))])
                    yield Post(Topic.ROUNDS, [coordinator.commit(ledger)])
                return
            reopen = self._age("roster", now) >= schedule.mask_seconds
        elif isinstance(current, Joining):
            terms = terms_of(ledger)
            if len(current.joins) >= terms.privacy.quorum and len(ledger.pending) < MAX_PENDING_ROUNDS:
                awaited = any(card.name not in current.joins and may_join(ledger, card.name) for card in terms.members)
                patient = self._age("quorum", now) < schedule.join_seconds and awaited
                if not patient and self._posts.due(("roster", ledger.head), now, REPOST_SECONDS):
                    yield Post(Topic.ROUNDS, [coordinator.roster(ledger)])
                return
        if reopen and self._posts.due(("open", ledger.head), now, REPOST_SECONDS):
            if stalled:
                self.abandoned += 1
                logger.warning("abandoning round %d: no vector from %s", ledger.round, ", ".join(stalled))
            yield Post(Topic.ROUNDS, [coordinator.open(ledger, stalled, requested_removals(self._store)[:64])])

    def publish(self, now: float) -> Iterator[Post]:
        """A checkpoint pairs a ledger with the pool of all its closings, so there is none while any is unsettled."""
        place, history = self.follower.place, self.pool.history
        if history.settled == place.ledger.closings and self._checkpoints.due(history.rank, now, CHECKPOINT_SECONDS):
            checkpoint = Checkpoint(
                place.ledger.round, place.offset, place.ledger, history, encode_model(self.pool.model)
            )
            yield Post(Topic.MODELS, [self._coordinator.write(checkpoint)])

    def round_age(self, now: float) -> float:
        """Seconds since this process saw the latest Open. Infinite while it waits for the first of its own."""
        return now - self._seen_at.get("open", (0, now))[1]

    def _age(self, event: str, now: float) -> float:
        """Seconds since this process first saw the current round reach `event`."""
        round_, at = self._seen_at.get(event, (-1, now))
        if round_ != self.follower.ledger.round or at > now:
            at = now
            self._seen_at[event] = self.follower.ledger.round, at
        return now - at

    def _has_delivered(self, masking: Masking, name: str) -> bool:
        if name not in masking.headers:
            return False
        header = masking.headers[name][1]
        return self._vault.holds(header.round, name, header.vector_hash)

    def _read_models(self, batch: Batch) -> Iterable[Post]:
        with self._store.transaction():
            found = self.follower.read_models(batch)
            # Another copy, or this one before a restore, got further.
            if found and found[0].history.rank > self.pool.history.rank:
                self._keep(Pool(found[1], found[0].history))
                self._settle([])
        return ()

    def _read_rounds(self, batch: Batch) -> Iterable[Post]:
        with self._store.transaction():
            self._settle(self.follower.read_rounds(batch))
        return ()

    def _read_deltas(self, batch: Batch) -> Iterable[Post]:
        if batch.start > batch.asked > 0:
            logger.warning("retention deleted deltas %d to %d before we read them", batch.asked, batch.start - 1)
        ledger, live = self.follower.ledger, self._live_rounds()
        sieve = Sieve(self._coordinator.channel, Topic.DELTAS)
        with self._store.transaction():
            for record in sieve.records(batch.entries):
                with sieve:
                    if not isinstance(chunk := record.body, Chunk):
                        raise RejectedError("it does not belong on this topic")
                    if chunk.round in live or ledger.round <= chunk.round <= ledger.round + ROUNDS_AHEAD:
                        agreed = ledger.terms.card(record.sender) if ledger.terms else None
                        record.authenticate(agreed, *self._federation.members)
                        self._vault.add(record.sender, chunk)
            self._deltas_offset = batch.end
            self._store.put("deltas.position", batch.end)
            self._settle([])
        return ()

    def _live_rounds(self) -> set[int]:
        waiting = [closing for _, closing in self._queue if isinstance(closing, Committed)]
        return {committed.round for committed in (*waiting, *self.follower.ledger.pending)}

    def _settle(self, closed: list[tuple[int, Closing]]) -> None:
        """Settle closings in the ledger's order, each once, so that every copy arrives at the same pool."""
        pool = self.pool
        queue = [entry for entry in self._queue + closed if entry[0] > pool.history.settled]
        while queue and (settled := self._outcome(queue[0][1], [closing for _, closing in queue[1:]], pool.history)):
            pool = pool.after(*settled)
            queue.pop(0)
            outcome = settled[0]
            level = logging.INFO if outcome.result in ("pooled", "removed") else logging.ERROR
            logger.log(level, "round %d %s: %s", outcome.round, outcome.result, outcome.reason or "ok")
        if pool is not self.pool:
            self._keep(pool)
        if queue != self._queue:
            self._queue = queue
            self._store.put("queue", queue)
        if asked := {closing.round for _, closing in closed if isinstance(closing, Removal)}:
            self._store.put("removals", [each for each in requested_removals(self._store) if each not in asked])
        self._vault.discard(before=self.follower.ledger.round, keep=self._live_rounds())

    def _outcome(self, closing: Closing, later: list[Closing], history: History) -> tuple[Outcome, Model | None] | None:
        """How a closing turns out and the sum that it adds or removes, or None while its vectors may yet come."""
        if isinstance(closing, Removal):
            stored = self._store.one("SELECT value FROM sums WHERE round = ?", closing.round)
            if stored is None or closing.round in history.removed:
                return Outcome(closing.round, "irremovable", reason="its sum is not, or no longer, held"), None
            return Outcome(closing.round, "removed"), decode_model(self._store.unpack(stored, bytes))
        members = len(closing.shares)
        if closing.debtors:
            return Outcome(closing.round, "stranded", members, f"{closing.debtors[0]} left without revealing"), None
        try:
            if not self._complete(closing):
                # `deltas` has one order, and a round's vectors are on it before the next round opens.
                if not any(
                    isinstance(it, Committed) and it.round > closing.round and self._complete(it) for it in later
                ):
                    return None
                raise RejectedError("its vectors were lost before they could be unmasked")
            vectors = (self._vault.vector(closing.round, name) for name in closing.shares)
            counts = self._coordinator.unmask(closing, vectors, math.prod(self._spec.shape))
        except RejectedError as error:
            # Its messages are never tried again: with another roster, the two sums could be subtracted.
            return Outcome(closing.round, "voided", members, str(error)), None
        part = round_model(closing, counts.reshape(self._spec.shape), self._spec.digest, self._spec.max_features)
        self._store.all("INSERT OR REPLACE INTO sums VALUES (?, ?)", closing.round, pack(encode_model(part)))
        self._store.all("DELETE FROM sums WHERE round <= ?", closing.round - REMOVABLE_ROUNDS)
        return Outcome(closing.round, "pooled", members), part

    def _complete(self, committed: Committed) -> bool:
        return all(self._vault.holds(committed.round, name, it.vector_hash) for name, it in committed.shares.items())

    def _keep(self, pool: Pool) -> None:
        self.pool = pool
        self._store.put("pool", (encode_model(pool.model), pool.history))

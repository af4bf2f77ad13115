"""Keeps a member's ledger in step with the `rounds` topic, from a checkpoint where that is the better start."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from msgspec import Struct

from hushfilter.privacy.keys import verifies
from hushfilter.privacy.ledger import StaleError, advance
from hushfilter.privacy.wire import Channel, Record
from hushfilter.schemas.errors import HushfilterError, RejectedError
from hushfilter.schemas.model import Model, decode_model
from hushfilter.schemas.rounds import Checkpoint, Closing, Joining, Ledger
from hushfilter.schemas.topics import Topic
from hushfilter.streams.log import Batch, Entry
from hushfilter.streams.store import Store

logger = logging.getLogger(__name__)


class Sieve:
    """Reads one batch of signed records, and reports those that do not count in one line for each cause."""

    def __init__(self, channel: Channel, topic: Topic) -> None:
        self._channel = channel
        self._topic = topic
        self._causes: Counter[str] = Counter()

    def records(self, entries: Iterable[Entry]) -> Iterator[Record]:
        for entry in entries:
            with self:
                record = self._channel.read(entry.value)
                yield record
        for cause, count in self._causes.items():
            logger.warning("ignored %d record(s) on %s: %s", count, self._topic.value.suffix, cause)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, RejectedError) and not isinstance(error, StaleError):
            self._causes[str(error)] += 1
        return isinstance(error, RejectedError)


class Place(Struct, frozen=True):
    offset: int = 0
    ledger: Ledger = Ledger()
    #: A round whose Joins we know only from a checkpoint. A party must check Joins itself, so it sits that one out.
    hearsay_round: int = 0
    #: The aggregator's key that this ledger has followed.
    leader: bytes = b""


class Follower:
    """Its methods write to the store, so they are called inside the caller's transaction."""

    def __init__(self, channel: Channel, store: Store, shape: tuple[int, int]) -> None:
        self.place = store.get("rounds", Place, Place())
        #: The models topic is compacted, so each start reads it afresh.
        self.models_offset = 0
        self._channel = channel
        self._store = store
        self._shape = shape
        self._checkpoint: Checkpoint | None = None
        self._following = False

    @property
    def ledger(self) -> Ledger:
        return self.place.ledger

    @property
    def _trusted(self) -> Channel:
        """The aggregator's older keys may have been stolen, so they count only until its current one has led."""
        current = self._channel.aggregators[0]
        return replace(self._channel, aggregators=(current,)) if self.place.leader == current.signing else self._channel

    def offset(self) -> int:
        return self.place.offset

    def read_models(self, batch: Batch) -> tuple[Checkpoint, Model] | None:
        """The latest checkpoint in a batch, if it is later than any before it."""
        self.models_offset = batch.end
        best, sieve = None, Sieve(self._channel, Topic.MODELS)
        for record in sieve.records(reversed(batch.entries)):
            with sieve:
                record.authenticate(*self._trusted.aggregators)
                if not isinstance(checkpoint := record.body, Checkpoint):
                    raise RejectedError("it does not belong on this topic")
                if self._checkpoint is None or _order(checkpoint) > _order(self._checkpoint):
                    model = decode_model(checkpoint.model)
                    if (model.about.features, model.counts.shape) != (self._channel.features, self._shape):
                        raise RejectedError("its model was made with another feature specification")
                    self._checkpoint, best = checkpoint, (checkpoint, model)
        self._consider_checkpoint(skip_ahead=not self._following)
        return best

    def read_rounds(self, batch: Batch) -> list[tuple[int, Closing]]:
        """What the batch closed, each with its place in the order of all closings, from 1."""
        self._following = True
        if batch.start > batch.asked:
            self._consider_checkpoint(skip_ahead=True)
            if self.offset() < batch.start:
                raise HushfilterError(
                    f"retention has deleted the rounds topic up to offset {batch.start}, we had read it up to "
                    f"{batch.asked}, and no checkpoint bridges the gap: start again once the aggregator is running"
                )
            return []
        ledger, closed, sieve = self.ledger, list[Closing](), Sieve(self._channel, Topic.ROUNDS)
        first = ledger.closings + 1
        for record in sieve.records(batch.entries):
            with sieve:
                ledger, closings = advance(self._trusted, ledger, record)
                current = self._channel.aggregators[0]
                if self.place.leader != current.signing and verifies(current, record.hash, record.signature):
                    self.place = Place(self.offset(), self.ledger, self.place.hearsay_round, current.signing)
                closed += closings
        self._move(Place(batch.end, ledger, self.place.hearsay_round, self.place.leader))
        self._consider_checkpoint(skip_ahead=False)
        return list(enumerate(closed, first))

    def _consider_checkpoint(self, *, skip_ahead: bool) -> None:
        if (checkpoint := self._checkpoint) is None:
            return
        theirs, ours = checkpoint.ledger, self.ledger
        ahead = (theirs.accepted, checkpoint.offset) > (ours.accepted, self.offset())
        # Having read as far and accepted less, we missed records: those signed with the aggregator's other key.
        current, *older = self._channel.aggregators
        # Under the card that we had before, we may have passed over records and counted others that nobody else did.
        new_card = not older and self.place.leader not in (b"", current.signing)
        if new_card or (ahead and (skip_ahead or self.offset() >= checkpoint.offset)):
            leader = self.place.leader if older else current.signing
            untouched = isinstance(theirs.current, Joining) and not theirs.current.joins
            hearsay = self.place.hearsay_round if theirs.current == ours.current else theirs.round
            self._move(Place(checkpoint.offset, theirs, 0 if untouched else hearsay, leader))

    def _move(self, place: Place) -> None:
        self.place = place
        self._store.put("rounds", place)


def _order(checkpoint: Checkpoint) -> tuple[tuple[int, int], int]:
    return checkpoint.history.rank, checkpoint.offset

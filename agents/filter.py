"""The filter: a verdict for every message, from the last model that its party approved. It fails open."""

import logging
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from hushfilter.agents.agent import Follow, Post, Share
from hushfilter.agents.follower import Sieve
from hushfilter.agents.intake import UNREADABLE, Intake
from hushfilter.agents.judge import Judge, let_through
from hushfilter.learning.features import WORDS
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.errors import HushfilterError, RejectedError
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.model import decode_model
from hushfilter.schemas.rounds import Approval
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import Id, Message, Verdict
from hushfilter.streams.log import Batch, Entry
from hushfilter.streams.store import Store

logger = logging.getLogger(__name__)

#: Keeps an array of verdicts within one record, even if every id is as long as it may be.
ARRAY_VERDICTS = 500


class Identified(msgspec.Struct):
    id: Id


class Filter:
    topics = (Topic.APPROVED, Topic.MESSAGES, Topic.VERDICTS, Topic.DEAD_LETTERS)
    duties = ()

    def __init__(self, federation: Federation, carrier: str, store: Store) -> None:
        self._card = federation.terms.card(carrier)
        if self._card is None:
            raise HushfilterError(f"the federation file has no member named {carrier}")
        store.claim(f"the filters of {carrier} of {federation.name}")
        self._store = store
        self._channel = Channel(federation.name, WORDS.digest, ())
        self._intake = Intake(Message, Topic.MESSAGES)
        self._approved_offset = 0
        self.approval: Approval | None = None
        self.judge = Judge(None)
        if approval := store.get("approval", Approval, None):
            self._adopt(approval)
        self.sources = (
            Follow(Topic.APPROVED, lambda: self._approved_offset, self._read_approved),
            Share(Topic.MESSAGES, self._read_messages),
        )

    def verdicts(self, messages: Sequence[Message]) -> list[Verdict]:
        ids = [message.id for message in messages]
        try:
            return self.judge.verdicts(ids, [message.text for message in messages])
        except Exception as error:
            # Only the type: the message of an unforeseen error may quote an SMS.
            logger.error("scoring failed with %s; letting %d through", type(error).__name__, len(messages))
            return list(map(let_through, ids))

    def _read_messages(self, entries: Sequence[Entry]) -> Iterator[Post]:
        parsed = self._intake.parse(entries)
        singles = [record for record in parsed.records if not isinstance(record, list)]
        arrays = [record for record in parsed.records if isinstance(record, list)]
        verdicts = self.verdicts(singles + [message for array in arrays for message in array])
        encode = msgspec.json.encode
        values = list(map(encode, verdicts[: len(singles)]))
        start = len(singles)
        for array in arrays:
            end = start + len(array)
            values += [encode(verdicts[at : min(end, at + ARRAY_VERDICTS)]) for at in range(start, end, ARRAY_VERDICTS)]
            start = end
        values += map(encode, _salvage(parsed.refused))
        yield Post(Topic.VERDICTS, values)
        yield parsed.dead_letters

    def _read_approved(self, batch: Batch) -> Iterable[Post]:
        self._approved_offset, before = batch.end, self.approval
        sieve = Sieve(self._channel, Topic.APPROVED)
        for record in sieve.records(reversed(batch.entries)):
            with sieve:
                if not isinstance(approval := record.body, Approval):
                    raise RejectedError("it does not belong on this topic")
                if self.approval is None or approval.issued_ms > self.approval.issued_ms:
                    record.authenticate(self._card)
                    self._adopt(approval)
        if self.approval is not before:
            try:
                self._store.put("approval", self.approval)
            except HushfilterError as error:
                logger.error("filtering goes on, but the model could not be saved: %s", error)
        return ()

    def _adopt(self, approval: Approval) -> None:
        self.judge, self.approval = Judge(decode_model(approval.model)), approval
        if self.judge.ready:
            logger.info("filtering with model %s", self.judge.name)
        else:
            logger.warning("not ready: model %s lacks spam or ham, so every message is allowed", self.judge.name)


def _salvage(refused: Iterable[bytes]) -> Iterator[Verdict]:
    """Whoever waits for the verdict on an unreadable message gets one, if at least its id can be read."""
    for value in refused:
        try:
            yield let_through(msgspec.json.decode(value, type=Identified).id)
        except UNREADABLE:
            continue

"""The filter: a verdict on the log for every message on it."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from hushfilter.agents.agent import Post, Share
from hushfilter.agents.intake import UNREADABLE, Intake, Parsed
from hushfilter.agents.screen import Screen
from hushfilter.agents.tally import SECONDS, Tally
from hushfilter.learning.policy import Rule
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.settings import Settings
from hushfilter.schemas.topics import MAX_RECORD_BYTES, Topic
from hushfilter.schemas.traffic import Id
from hushfilter.streams.log import Entry
from hushfilter.streams.store import Store

#: About so much is answered at a time. It then stays in the processor's cache, which saves a quarter of the time.
SLICE_BYTES = 400_000
#: Of a larger batch, so many records are timed, and each stands for its neighbours.
TIMED_RECORDS = 256

_encode = msgspec.json.Encoder().encode


class Identified(msgspec.Struct):
    id: Id


class Filter(Screen):
    topics = (*Screen.topics, Topic.MESSAGES, Topic.VERDICTS, Topic.DEAD_LETTERS, Topic.LABELS)

    def __init__(self, federation: Federation, settings: Settings, store: Store) -> None:
        super().__init__(federation, settings, store)
        self.intake: Intake[Any] = Intake(self.message_type, Topic.MESSAGES)
        #: From a record's timestamp until its verdict is on the log, and from a request to its answer.
        self.latency = {"log": Tally(SECONDS), "http": Tally(SECONDS)}
        self.sources = (*self.sources, Share(Topic.MESSAGES, self._read_messages))

    def _read_messages(self, entries: Sequence[Entry]) -> Iterator[Post]:
        verdicts: list[bytes] = []
        letters: list[bytes] = []
        step = max(1, SLICE_BYTES // (len(entries[0].value or b"") + len(entries[-1].value or b"") + 1) * 2)
        for start in range(0, len(entries), step):
            parsed = self.intake.parse(entries[start : start + step])
            verdicts += self._answer(parsed)
            letters += parsed.dead_letters.values
        yield Post(Topic.VERDICTS, verdicts)
        step = 1 + len(entries) // TIMED_RECORDS
        written = np.array([entry.timestamp for entry in entries[::step]]) / 1000
        self.latency["log"].observe((time.time() - written).clip(0), times=step)
        yield Post(Topic.DEAD_LETTERS, letters)

    def _answer(self, parsed: Parsed[Any]) -> list[bytes]:
        singles, arrays = parsed.records, []
        if list in set(map(type, singles)):
            arrays = [record for record in singles if isinstance(record, list)]
            singles = [record for record in singles if not isinstance(record, list)]
        messages = list(singles)
        for array in arrays:
            messages += array
        answers, end = self.answers(messages), len(singles)
        values = list(map(_encode, answers[:end]))
        for array in arrays:
            values += _records(answers[end : end + len(array)])
            end += len(array)
        if parsed.refused:
            values += map(_encode, self.judge.let_through(list(_ids(parsed.refused)), Rule.UNREADABLE))
        return values


def _records(answers: Sequence[object]) -> list[bytes]:
    """An array is answered by an array, or by several if one would be too large."""
    if len(value := _encode(answers)) <= MAX_RECORD_BYTES:
        return [value] if answers else []
    return _records(answers[: len(answers) // 2]) + _records(answers[len(answers) // 2 :])


def _ids(refused: Iterable[bytes]) -> Iterator[Id]:
    """Whoever waits for the verdict on an unreadable message gets one, if at least its id can be read."""
    for value in refused:
        try:
            yield msgspec.json.decode(value, type=Identified).id
        except UNREADABLE:
            continue

"""Reads the JSON that a carrier's own systems write. What cannot be read becomes a dead letter."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from hushfilter.agents.agent import Post
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import DeadLetter, one_or_array
from hushfilter.streams.log import Entry

logger = logging.getLogger(__name__)

MAX_PAYLOAD_BYTES = 512 << 10
MAX_LISTED_ITEMS = 100
UNREADABLE = (ValueError, RecursionError)


class Parsed[T](NamedTuple):
    #: For each record in turn: its one item, or the list of those in its array. Nothing readable is an empty list.
    records: list[T | list[T]]
    dead_letters: Post
    #: The JSON of each item that was refused.
    refused: list[bytes]


class Intake[T]:
    def __init__(self, kind: type[T], topic: Topic) -> None:
        self._topic_name = topic.value.suffix
        self.dead_letters = 0
        self.record = msgspec.json.Decoder(one_or_array(kind)).decode
        self._item = msgspec.json.Decoder(kind).decode
        self._array = msgspec.json.Decoder(list[msgspec.Raw]).decode

    def parse(self, entries: Sequence[Entry]) -> Parsed[T]:
        records: list[T | list[T]] = []
        letters: list[bytes] = []
        refused: list[bytes] = []
        decode, keep = self.record, records.append
        for entry in entries:
            try:
                keep(decode(entry.value or b""))
            except UNREADABLE as error:
                items, letter = self._salvage(entry, error, refused)
                keep(items)
                letters.append(msgspec.json.encode(letter))
        if letters:
            self.dead_letters += len(letters)
            # The reason can quote the record, so it goes only to the dead letter.
            logger.warning("%d record(s) of %s went to the dead letters", len(letters), self._topic_name)
        return Parsed(records, Post(Topic.DEAD_LETTERS, letters), refused)

    def _salvage(self, entry: Entry, error: Exception, refused: list[bytes]) -> tuple[list[T], DeadLetter]:
        """One bad item does not cost an array its good ones."""
        value = entry.value or b""
        items, places = [], []
        try:
            array = self._array(value)
        except UNREADABLE:
            array = []
            refused.append(value)
        for place, raw in enumerate(array):
            try:
                items.append(self._item(raw))
            except UNREADABLE:
                places.append(place)
                refused.append(bytes(raw))
        return items, DeadLetter(
            topic=self._topic_name,
            partition=entry.partition,
            offset=entry.offset,
            reason=reason_for(error),
            items=places[:MAX_LISTED_ITEMS],
            size=len(value),
            payload=value[:MAX_PAYLOAD_BYTES],
        )


def reason_for(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "the record is not UTF-8"
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    return str(error)[:300]

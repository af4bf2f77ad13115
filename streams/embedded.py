"""The embedded log: one SQLite file, shared by the processes of one machine. Every topic has one partition."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hushfilter.schemas.topics import Topic
from hushfilter.streams.database import Database
from hushfilter.streams.log import MAX_BATCH_RECORDS, Batch, Entry, beyond_end, no_topic

SCHEMA = """
CREATE TABLE IF NOT EXISTS topics (name TEXT PRIMARY KEY, start INTEGER, end INTEGER, taken INTEGER);
CREATE TABLE IF NOT EXISTS records (topic TEXT, offset INTEGER, time INT, value BLOB, PRIMARY KEY (topic, offset))
"""
POLL_SECONDS = 0.02
MAX_BATCH_BYTES = 8 << 20
#: How many records a topic keeps when only its latest matters.
LATEST_RECORDS = 8


class Row(NamedTuple):
    offset: int
    value: bytes | None
    timestamp: int = 0
    partition: int = 0


class EmbeddedLog:
    """Both a Log and an Admin."""

    def __init__(self, database: Database, prefix: str) -> None:
        self._database = database
        self._prefix = prefix
        self._taken: dict[Topic, int] = {}
        self._behind: dict[Topic, int] = {}

    def name(self, topic: Topic) -> str:
        return self._prefix + topic.value.suffix

    def create(self, topics: Iterable[Topic], partitions: int = 1) -> None:
        self._database.many("INSERT OR IGNORE INTO topics VALUES (?, 0, 0, 0)", [[self.name(each)] for each in topics])

    def delete(self, topics: Iterable[Topic]) -> None:
        names = [[self.name(topic)] for topic in topics]
        self._database.many("DELETE FROM records WHERE topic = ?", names)
        self._database.many("DELETE FROM topics WHERE name = ?", names)

    def write(self, topic: Topic, values: Sequence[bytes]) -> None:
        name, now = self.name(topic), int(time.time() * 1000)
        with self._database.transaction():
            start, end, _ = self._offsets(topic)
            rows = ((name, offset, now, value) for offset, value in enumerate(values, end))
            self._database.many("INSERT INTO records VALUES (?, ?, ?, ?)", rows)
            end += len(values)
            self._database.all("UPDATE topics SET end = ? WHERE name = ?", end, name)
            if topic.value.retention_days is None:
                kept = end - LATEST_RECORDS
            else:
                query = "SELECT offset FROM records WHERE topic = ? AND time > ? ORDER BY offset LIMIT 1"
                kept = self._database.one(query, name, now - topic.value.retention_days * 86_400_000) or 0
            if kept > start:
                self.delete_before(topic, kept)

    def delete_before(self, topic: Topic, offset: int) -> None:
        self._database.all("DELETE FROM records WHERE topic = ? AND offset < ?", self.name(topic), offset)
        self._database.all("UPDATE topics SET start = max(start, ?) WHERE name = ?", offset, self.name(topic))

    def written(self, topic: Topic) -> int:
        return self._offsets(topic)[1]

    def lag(self, topic: Topic) -> int:
        start, end, taken = self._offsets(topic)
        return end - max(start, taken)

    def disconnect(self) -> None:
        pass

    async def connect(self, topics: Iterable[Topic]) -> None:
        for topic in topics:
            self._offsets(topic)

    async def end(self, topic: Topic) -> int:
        return self.written(topic)

    def behind(self, topic: Topic) -> int:
        return self._behind.get(topic, 0)

    async def read(self, topic: Topic, offset: int, wait_seconds: float) -> Batch:
        deadline = time.monotonic() + wait_seconds
        while (end := self.written(topic)) == offset and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        if offset > end:
            raise beyond_end(self.name(topic), offset, end)
        entries, size = [], 0
        query = "SELECT offset, value, time FROM records WHERE topic = ? AND offset >= ? ORDER BY offset LIMIT ?"
        for row in self._database.each(query, self.name(topic), offset, MAX_BATCH_RECORDS):
            entries.append(Row(*row))
            if (size := size + len(row[1])) > MAX_BATCH_BYTES:
                break
        self._behind[topic] = max(0, end - entries[-1].offset - 1) if entries else 0
        if not entries:
            return Batch(entries, offset, end, end)
        return Batch(entries, offset, entries[0].offset, entries[-1].offset + 1)

    async def take(self, topic: Topic, wait_seconds: float) -> Sequence[Entry]:
        taken = self._offsets(topic)[2]
        if self._taken.get(topic, 0) > taken:
            taken = self._taken[topic]
            self._database.all("UPDATE topics SET taken = max(taken, ?) WHERE name = ?", taken, self.name(topic))
        batch = await self.read(topic, taken, wait_seconds)
        self._taken[topic] = batch.end
        return batch.entries

    async def send(self, topic: Topic, values: Sequence[bytes]) -> None:
        self.write(topic, values)

    async def close(self) -> None:
        pass

    def _offsets(self, topic: Topic) -> tuple[int, int, int]:
        for start, end, taken in self._database.all(
            "SELECT start, end, taken FROM topics WHERE name = ?", self.name(topic)
        ):
            return start, end, taken
        raise no_topic(self.name(topic), str(self._database.path))

"""The log on Apache Kafka, in batches through aiokafka."""

import asyncio
import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRebalanceListener, TopicPartition, errors

from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.settings import Cluster
from hushfilter.schemas.topics import MAX_RECORD_BYTES, Topic
from hushfilter.streams.kafka_admin import KafkaAdmin
from hushfilter.streams.kafka_entries import without_key
from hushfilter.streams.kafka_security import client_options
from hushfilter.streams.log import MAX_BATCH_RECORDS, Batch, Entry, UnavailableError, beyond_end

logger = logging.getLogger(__name__)

COMMIT_SECONDS = 0.5
CLOSE_SECONDS = 3
REQUEST_TIMEOUT_MS = 15_000
#: Labels and messages of an aborted transaction never happened.
CONSUMER = {"enable_auto_commit": False, "isolation_level": "read_committed", "key_deserializer": without_key}


class KafkaLog:
    def __init__(self, cluster: Cluster, folder: Path) -> None:
        self._cluster = cluster
        self._folder = folder
        self._options = {**client_options(cluster, folder), "request_timeout_ms": REQUEST_TIMEOUT_MS}
        self._partitions: dict[Topic, int] = {}
        self._readers: dict[Topic, Any] = {}
        self._share: GroupShare | None = None
        self._producer: Any = None
        self._starting = asyncio.Lock()
        self._turn = 0
        self._behind: dict[Topic, int] = {}

    def name(self, topic: Topic) -> str:
        return self._cluster.name(topic)

    async def connect(self, topics: Iterable[Topic]) -> None:
        def inspect() -> dict[Topic, int]:
            admin = KafkaAdmin(self._cluster, self._folder)
            try:
                return {topic: len(admin.partitions(topic)) for topic in topics}
            finally:
                admin.disconnect()

        self._partitions = await asyncio.to_thread(inspect)

    async def end(self, topic: Topic) -> int:
        with self._explained():
            consumer, partition = await self._reader(topic)
            return int((await consumer.end_offsets([partition]))[partition])

    def behind(self, topic: Topic) -> int:
        return self._behind.get(topic, 0)

    async def read(self, topic: Topic, offset: int, wait_seconds: float) -> Batch:
        with self._explained():
            consumer, partition = await self._reader(topic, offset)
            start = offset
            while True:
                if await consumer.position(partition) != start:
                    consumer.seek(partition, start)
                try:
                    found = await consumer.getmany(timeout_ms=wait_seconds * 1000, max_records=MAX_BATCH_RECORDS)
                    reached = await consumer.position(partition)
                    self._behind[topic] = max(0, (consumer.highwater(partition) or 0) - reached)
                    return Batch(found.get(partition, ()), offset, start, reached)
                except errors.OffsetOutOfRangeError:
                    if offset > (end := await self.end(topic)):
                        raise beyond_end(partition.topic, offset, end) from None
                    start = max(offset, (await consumer.beginning_offsets([partition]))[partition])
                    consumer.seek(partition, start)

    async def take(self, topic: Topic, wait_seconds: float) -> Sequence[Entry]:
        with self._explained():
            if self._share is None:
                share = GroupShare(self.name(topic), self._cluster.group, self._options)
                await _start(share.consumer)
                self._share = share
            entries = await self._share.take(wait_seconds)
            self._behind[topic] = self._share.behind()
            return entries

    async def send(self, topic: Topic, values: Sequence[bytes]) -> None:
        with self._explained():
            async with self._starting:
                if self._producer is None:
                    options = {"acks": "all", "max_batch_size": MAX_RECORD_BYTES, **self._options}
                    self._producer = await _start(AIOKafkaProducer(**options))
            if topic not in self._partitions:
                self._partitions[topic] = len(await self._producer.partitions_for(self.name(topic)))
            self._turn += 1
            partition = self._turn % self._partitions[topic]
            # Compaction keeps the last record of each key.
            key = b"latest" if topic.value.retention_days is None else None
            for batch in self._batches(key, values):
                await (await self._producer.send_batch(batch, self.name(topic), partition=partition))

    async def close(self) -> None:
        clients = [self._share, self._producer, *self._readers.values()]
        self._share, self._producer, self._readers = None, None, {}
        with suppress(TimeoutError):
            async with asyncio.timeout(CLOSE_SECONDS):
                await asyncio.gather(*(client.stop() for client in clients if client), return_exceptions=True)

    def _batches(self, key: bytes | None, values: Sequence[bytes]) -> Iterator[Any]:
        batch, now_ms = self._producer.create_batch(), int(time.time() * 1000)
        for value in values:
            # An empty batch takes a record of any size.
            while batch.append(timestamp=now_ms, key=key, value=value) is None:
                yield batch
                batch = self._producer.create_batch()
        if batch.record_count():
            yield batch

    async def _reader(self, topic: Topic, offset: int | None = None) -> tuple[Any, TopicPartition]:
        partition = TopicPartition(self.name(topic), 0)
        if topic not in self._readers:
            consumer = await _start(AIOKafkaConsumer(auto_offset_reset="none", **CONSUMER, **self._options))
            self._readers[topic] = consumer
        consumer = self._readers[topic]
        # Assigning starts the fetches, and other requests queue behind a fetch that waits for records.
        if offset is not None and not consumer.assignment():
            consumer.assign([partition])
            consumer.seek(partition, offset)
        return consumer, partition

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (errors.KafkaError, OSError) as error:
            passing = isinstance(error, errors.KafkaTimeoutError | OSError) or getattr(error, "retriable", False)
            if passing:
                raise UnavailableError(f"Kafka at {self._cluster.kafka} is not answering: {error!r}") from error
            raise HushfilterError(f"Kafka at {self._cluster.kafka} refused: {error!r}") from error


async def _start(client: Any) -> Any:
    try:
        await client.start()
    except BaseException:
        await client.stop()
        raise
    return client


class GroupShare(ConsumerRebalanceListener):  # type: ignore[misc]
    """One filter's partitions. An offset is committed only after the verdicts for it were delivered."""

    def __init__(self, topic: str, group: str, options: dict[str, Any]) -> None:
        self.consumer = AIOKafkaConsumer(
            group_id=group,
            auto_offset_reset="earliest",
            session_timeout_ms=6000,
            heartbeat_interval_ms=1000,
            fetch_max_bytes=8 << 20,
            **CONSUMER,
            **options,
        )
        self.consumer.subscribe([topic], listener=self)
        self._in_hand: dict[TopicPartition, int] = {}
        self._done: dict[TopicPartition, int] = {}
        self._reached: dict[TopicPartition, int] = {}
        self._idle = asyncio.Event()
        self._idle.set()
        self._committed_at = 0.0

    async def take(self, wait_seconds: float) -> Sequence[Entry]:
        self._done.update(self._in_hand)
        self._in_hand = {}
        self._idle.set()
        if time.monotonic() - self._committed_at > COMMIT_SECONDS:
            await self._commit()
        found = await self.consumer.getmany(timeout_ms=wait_seconds * 1000, max_records=MAX_BATCH_RECORDS)
        if found:
            self._in_hand = {partition: entries[-1].offset + 1 for partition, entries in found.items()}
            self._reached.update(self._in_hand)
            self._idle.clear()
        return list(chain.from_iterable(found.values()))

    def behind(self) -> int:
        ours = self.consumer.assignment() & self._reached.keys()
        return sum(max(0, (self.consumer.highwater(each) or 0) - self._reached[each]) for each in ours)

    async def stop(self) -> None:
        await self._commit()
        await self.consumer.stop()

    async def on_partitions_revoked(self, revoked: object) -> None:
        # Finishing the batch in hand first spares the next owner from repeating it.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._idle.wait(), CLOSE_SECONDS)
        await self._commit()
        self._in_hand, self._reached = {}, {}

    async def on_partitions_assigned(self, assigned: object) -> None:
        pass

    async def _commit(self) -> None:
        done, self._done, self._committed_at = self._done, {}, time.monotonic()
        if done:
            try:
                await self.consumer.commit(done)
            except errors.CommitFailedError, errors.IllegalStateError:
                logger.warning("the group rebalanced before a commit, so some verdicts will repeat")

"""Topics, ACLs, feeding and lag on Apache Kafka, through kafka-python."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from kafka import KafkaAdminClient, KafkaProducer, OffsetSpec, TopicPartition, errors
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ACLResourcePatternType, ResourcePattern, ResourceType

from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.settings import Cluster
from hushfilter.schemas.topics import Topic
from hushfilter.streams.kafka_acls import Grant
from hushfilter.streams.kafka_security import client_options, greet, unreachable
from hushfilter.streams.log import UnavailableError, no_topic

CONNECT_TIMEOUT_MS = 8_000


def topic_configuration(topic: Topic) -> dict[str, str]:
    days = topic.value.retention_days
    if days is None:
        # Kafka never compacts the segment that it is writing, so small segments keep the topic small.
        return {"cleanup.policy": "compact", "segment.bytes": str(16 << 20), "min.cleanable.dirty.ratio": "0.1"}
    return {"cleanup.policy": "delete", "retention.ms": str(days * 86_400_000), "segment.ms": str(6 * 3_600_000)}


def _acl(grant: Grant) -> Any:
    kind, pattern = ResourceType[grant.resource.upper()], ACLResourcePatternType[grant.pattern.upper()]
    operation = ACLOperation[grant.operation.upper()]
    return ACL(grant.principal, "*", operation, ACLPermissionType.ALLOW, ResourcePattern(kind, grant.name, pattern))


class KafkaAdmin:
    def __init__(self, cluster: Cluster, folder: Path) -> None:
        self._cluster = cluster
        self._options = {**client_options(cluster, folder), "bootstrap_timeout_ms": CONNECT_TIMEOUT_MS}
        greet(cluster, self._options, CONNECT_TIMEOUT_MS / 1000)
        with self._explained():
            self.client = KafkaAdminClient(**self._options)
            brokers = self.client.describe_cluster()["brokers"]
        try:
            # A bootstrap address on loopback can advertise brokers that are not.
            for broker in brokers:
                cluster.check_host(broker["host"])
        except ValueError as error:
            self.client.close()
            raise HushfilterError(str(error)) from error

    def create(self, topics: Iterable[Topic], partitions: int) -> None:
        with self._explained("the right to create topics"):
            existing = set(self.client.list_topics())
            new = {
                self._cluster.name(topic): {
                    "num_partitions": 1 if topic.value.ordered else partitions,
                    "configs": topic_configuration(topic),
                }
                for topic in topics
                if self._cluster.name(topic) not in existing
            }
            if new:
                self.client.create_topics(new, wait_for_metadata=True)

    def delete(self, topics: Iterable[Topic]) -> None:
        with self._explained("the right to delete topics"):
            self.client.delete_topics([self._cluster.name(topic) for topic in topics])

    def allow(self, grants: Iterable[Grant]) -> None:
        with self._explained("the right to change ACLs"):
            for failure in self.client.create_acls(list(map(_acl, grants)))["failed"]:
                raise failure

    def revoke(self, grants: Iterable[Grant]) -> int:
        """How many of the grants there were."""
        with self._explained("the right to change ACLs"):
            results = self.client.delete_acls(list(map(_acl, grants)))
            for _, _, outcome in results:
                if outcome is not errors.NoError:
                    raise outcome
        return sum(len(removed) for _, removed, _ in results)

    def partitions(self, topic: Topic) -> list[TopicPartition]:
        name = self._cluster.name(topic)
        with self._explained():
            (found,) = self.client.describe_topics([name])
        if found["error_code"] == errors.TopicAuthorizationFailedError.errno:
            raise self._denied(f"the topic {name}")
        if not found["partitions"]:
            raise no_topic(name, str(self._cluster.kafka))
        if topic.value.ordered and len(found["partitions"]) > 1:
            raise HushfilterError(f"the topic {name} must have one partition, because the order of its records matters")
        return [TopicPartition(name, index) for index in range(len(found["partitions"]))]

    def write(self, topic: Topic, values: Sequence[bytes]) -> None:
        self.partitions(topic)
        with self._explained(f"the right to write {self._cluster.name(topic)}"):
            for delivery in [self._producer.send(self._cluster.name(topic), value) for value in values]:
                delivery.get()

    def written(self, topic: Topic) -> int:
        return sum(self._offsets(topic, OffsetSpec.LATEST).values())

    def lag(self, topic: Topic) -> int:
        with self._explained(f"the group {self._cluster.group}"):
            done = self._committed()
        starts = self._offsets(topic, OffsetSpec.EARLIEST)
        return self.written(topic) - sum(
            max(start, done[partition].offset if partition in done else 0) for partition, start in starts.items()
        )

    def disconnect(self) -> None:
        if "_producer" in self.__dict__:
            self._producer.close(timeout=5)
        self.client.close()

    @cached_property
    def _producer(self) -> Any:
        return KafkaProducer(**self._options, batch_size=256 << 10, linger_ms=5, delivery_timeout_ms=60_000)

    def _committed(self) -> Any:
        """A new or restarted cluster needs a moment to appoint the group's coordinator."""
        group, deadline = self._cluster.group, time.monotonic() + CONNECT_TIMEOUT_MS / 1000
        while True:
            try:
                return self.client.list_group_offsets(group)[group]
            except errors.KafkaError as error:
                if not error.retriable or time.monotonic() > deadline:
                    raise
            time.sleep(0.1)

    def _offsets(self, topic: Topic, which: int) -> dict[TopicPartition, int]:
        with self._explained():
            found = self.client.list_partition_offsets(dict.fromkeys(self.partitions(topic), which))
        return {partition: answer.offset for partition, answer in found.items()}

    def _denied(self, what: str) -> HushfilterError:
        who = self._cluster.sasl.username if self._cluster.sasl else "us"
        return HushfilterError(f"the ACLs of {self._cluster.kafka} deny {who} {what}: see `hushfilter acls`")

    @contextmanager
    def _explained(self, needed: str = "this request") -> Iterator[None]:
        where = f"Kafka at {self._cluster.kafka}"
        try:
            yield
        except (errors.KafkaTimeoutError, errors.KafkaConnectionError, OSError) as error:
            raise unreachable(self._cluster) from error
        except errors.AuthorizationError as error:
            raise self._denied(needed) from error
        except errors.SecurityDisabledError as error:
            raise HushfilterError(f"{where} has no authorizer, so it cannot enforce ACLs") from error
        except errors.KafkaError as error:
            if error.retriable:
                raise UnavailableError(f"{where} is not ready: {error}") from error
            raise HushfilterError(f"{where} refused: {error}") from error

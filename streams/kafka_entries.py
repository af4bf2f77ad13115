"""Has aiokafka build only the four fields of an `Entry`. Its own record of eleven takes a sixth of a filter's time.

aiokafka has no hook for this, so one private method is overridden. If a release stops calling it, its own records
come back, and they are entries too.
"""

from typing import Any

from aiokafka.consumer import fetcher
from msgspec import Struct


class KafkaEntry(Struct, gc=False):
    partition: int
    offset: int
    value: bytes | None
    timestamp: int


def without_key(_: bytes | None) -> None:
    """The `key_deserializer` by which a consumer asks for entries. Other consumers in the process are not affected."""


class _Records(fetcher.PartitionRecords):  # type: ignore[misc]
    def _consumer_record(self, tp: Any, record: Any) -> Any:
        if self._key_deserializer is without_key:
            return KafkaEntry(tp.partition, record.offset, record.value, record.timestamp)
        return super()._consumer_record(tp, record)


fetcher.PartitionRecords = _Records

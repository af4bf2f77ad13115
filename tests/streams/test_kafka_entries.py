import asyncio
import secrets

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from kafka import KafkaAdminClient

from hushfilter.streams.kafka_entries import KafkaEntry
from hushfilter.streams.kafka_log import CONSUMER


@pytest.mark.xdist_group("kafka")
def test_our_consumers_get_entries_and_others_the_whole_record(broker):
    partition = TopicPartition(f"entries-{secrets.token_hex(4)}", 1)
    admin = KafkaAdminClient(bootstrap_servers=broker.address)
    admin.create_topics({partition.topic: {"num_partitions": 2, "replication_factor": 1}}, wait_for_metadata=True)
    admin.close()

    async def read(**options):
        async with AIOKafkaConsumer(bootstrap_servers=broker.address, **options) as consumer:
            consumer.assign([partition])
            consumer.seek(partition, 0)
            return [await consumer.getone() for _ in range(2)]

    async def write_and_read():
        async with AIOKafkaProducer(bootstrap_servers=broker.address, enable_idempotence=True) as producer:
            for value in (b"hello", None):
                await producer.send_and_wait(partition.topic, value, b"key", partition.partition)
        return await read(**CONSUMER), await read()

    ours, whole = asyncio.run(write_and_read())
    assert [(record.key, record.value) for record in whole] == [(b"key", b"hello"), (b"key", None)]
    assert ours == [KafkaEntry(1, record.offset, record.value, record.timestamp) for record in whole]

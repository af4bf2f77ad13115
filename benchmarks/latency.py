"""Latency of single messages at a fixed rate, over HTTP and on Kafka.

Each is timed from the moment at which it was due, so a stall counts against every message that it holds up.
"""

import asyncio
import gc
import time
from collections import deque
from itertools import islice
from typing import Any

import msgspec
import numpy as np
import uvloop
from confluent_kafka import Consumer, Producer, TopicPartition

from benchmarks import corpora
from benchmarks.live import Site, broker, encode, messages, started
from hushfilter.commands.topics import DEFAULT_PARTITIONS
from hushfilter.schemas.topics import Topic
from tests.broker import free_port, listening
from tests.processes import HUSHFILTER, eventually, http

CONNECTIONS = 32
WARM_UP_SECONDS = 1


def summary(rate: int, seconds: list[float]) -> dict[str, float]:
    p50, p99 = np.percentile(seconds[rate * WARM_UP_SECONDS :], (50, 99)) * 1000
    return {"per_second": rate, "p50_ms": round(p50, 2), "p99_ms": round(p99, 2)}


async def over_http(port: int, rate: int, seconds: int) -> dict[str, float]:
    head = b"POST /v1/classify HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n"
    requests = deque(enumerate(head % len(body) + body for body in messages(rate * (seconds + WARM_UP_SECONDS))))
    start, taken = time.monotonic() + 0.1, list[float]()

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while requests:
            number, request = requests.popleft()
            due = start + number / rate
            await asyncio.sleep(due - time.monotonic())
            due = min(due, time.monotonic())
            writer.write(request)
            assert (await reader.readuntil(b"}")).startswith(b"HTTP/1.1 200")
            taken.append(time.monotonic() - due)
        writer.close()

    await asyncio.gather(*(client() for _ in range(CONNECTIONS)))
    return summary(rate, taken)


class Answer(msgspec.Struct):
    id: int


def on_kafka(site: Site, rate: int, seconds: int) -> dict[str, float]:
    common, verdicts = {"bootstrap.servers": site.address, "log_level": 0}, site.name(Topic.VERDICTS)
    producer = Producer({**common, "linger.ms": 1})
    consumer = Consumer({**common, "group.id": "timer", "fetch.wait.max.ms": 100, "enable.auto.commit": False})
    partitions = [TopicPartition(verdicts, number) for number in range(DEFAULT_PARTITIONS)]
    consumer.assign([TopicPartition(verdicts, p.partition, consumer.get_watermark_offsets(p)[1]) for p in partitions])
    texts, total = corpora.load("super").texts, rate * (seconds + WARM_UP_SECONDS)
    values = (encode({"id": number, "text": texts[number % len(texts)]}) for number in range(total))
    topic, decode = site.name(Topic.MESSAGES), msgspec.json.Decoder(Answer).decode
    start, sent, taken = time.monotonic(), 0, list[float]()
    while len(taken) < total:
        for value in islice(values, max(0, int((time.monotonic() - start) * rate) + 1 - sent)):
            producer.produce(topic, value)
            sent += 1
        producer.poll(0)
        records, now = consumer.consume(10_000, 0.001), time.monotonic()
        taken += [now - start - decode(record.value()).id / rate for record in records]
    consumer.close()
    return summary(rate, taken)


def run(quick: bool) -> dict[str, Any]:
    seconds, port = 4 if quick else 30, free_port()
    with broker() as new_site:
        site = new_site()
        site.teach()
        with started([*HUSHFILTER, "filter", site.home.folder, "--port", port]):
            eventually(lambda: listening(port) and http(port, "/readyz") != 503)
            gc.freeze()
            # The broker's own code is compiled as it runs.
            on_kafka(site, 20_000, seconds // 2)
            return {
                "http": uvloop.run(over_http(port, 2000, seconds)),
                "kafka_idle": on_kafka(site, 20, seconds),
                "kafka_busy": on_kafka(site, 20_000, seconds),
            }

"""`hushfilter smpp` in a process of its own, beside a direct connection between the same sender and SMS centre.

It enforces a model trained on UCI and publishes every verdict. Texts come from the large corpus, in parts where
they are long. `ratio` is its speed over that of the direct connection, which does nothing to a message.
"""

import asyncio
import gc
import os
import random
import struct
import tempfile
import time
import urllib.request
from collections import deque
from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
import uvloop
from prometheus_client.parser import text_string_to_metric_families

from benchmarks import corpora
from hushfilter.learning.classifier import Classifier
from hushfilter.learning.policy import block_threshold
from hushfilter.schemas.topics import Topic
from tests import smpp_rig as rig
from tests.broker import Broker
from tests.processes import Agents, eventually

BINDS, WINDOW = 4, 250
PACED_RATE = 5000
MISSING = 0.01
HEADER = struct.Struct(">4I")


def split(text: str) -> tuple[int, list[bytes]]:
    """The data_coding and the parts."""
    coding, data, whole, part = (
        (0, text.encode(), 160, 153) if text.isascii() else (8, text.encode("utf-16-be"), 140, 134)
    )
    return coding, [data] if len(data) <= whole else [data[at : at + part] for at in range(0, len(data), part)]


def traffic(missing: float) -> Iterator[list[bytes]]:
    """The bodies of each message. No two have one recipient, so nothing that the proxy remembers is reused."""
    rng, shapes = random.Random(1), []
    for reference, (coding, parts) in enumerate(map(split, corpora.load("super").texts[:20_000])):
        numberings = [(reference % 256, len(parts), n + 1) if len(parts) > 1 else None for n in range(len(parts))]
        bodies = [
            rig.body(data, coding=coding, to="@", part=part) for data, part in zip(parts, numberings, strict=True)
        ]
        shapes.append([body.split(b"@", 1) for body in bodies])
    return (
        [(b"44%010d" % number).join(body) for body in shape if len(shape) == 1 or rng.random() >= missing]
        for number, shape in enumerate(cycle(shapes))
    )


class End(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self._rest = transport, b""

    def data_received(self, data):
        data, at, headers = self._rest + data, 0, []
        while at + 16 <= len(data) and at + (header := HEADER.unpack_from(data, at))[0] <= len(data):
            headers.append(header)
            at += header[0]
        self._rest = data[at:]
        self.take(headers)


class Centre(End):
    ids = count(10**9)

    def take(self, headers):
        answers = (HEADER.pack(27, h[1] | rig.RESPONSE, 0, h[3]) + b"%d\0" % next(self.ids) for h in headers)
        self.transport.write(b"".join(answers))


class Sender(End):
    def __init__(self):
        self.sent, self.waits, self.refused = {}, deque(maxlen=1_000_000), 0
        self.answered, self._sequences = asyncio.Event(), count(1)

    def send(self, bodies, command=rig.SUBMIT):
        now, pdus = time.perf_counter(), []
        for body, sequence in zip(bodies, self._sequences, strict=False):
            self.sent[sequence] = now
            pdus.append(HEADER.pack(16 + len(body), command, 0, sequence) + body)
        self.transport.write(b"".join(pdus))

    def take(self, headers):
        now = time.perf_counter()
        for _, _, status, sequence in headers:
            self.waits.append(now - self.sent.pop(sequence))
            self.refused += status != 0
        self.answered.set()

    async def until_unanswered(self, most):
        while len(self.sent) > most:
            self.answered.clear()
            await asyncio.wait_for(self.answered.wait(), 60)


async def bind(port: int) -> list[Sender]:
    senders = [(await asyncio.get_running_loop().create_connection(Sender, "127.0.0.1", port))[1] for _ in range(BINDS)]
    for sender in senders:
        sender.send([rig.bind_body("bench")], rig.BIND)
        await sender.until_unanswered(0)
        sender.waits.clear()
    return senders


async def flood(senders: list[Sender], messages: Iterator[list[bytes]], size: int) -> float:
    """As fast as the windows allow. Gives messages a second."""
    some, start = islice(messages, size), time.perf_counter()

    async def keep_full(sender: Sender) -> None:
        while batch := list(islice(some, 32)):
            sender.send([body for bodies in batch for body in bodies])
            await sender.until_unanswered(WINDOW)

    await asyncio.gather(*map(keep_full, senders))
    seconds = time.perf_counter() - start
    await asyncio.gather(*(sender.until_unanswered(0) for sender in senders))
    return size / seconds


async def paced(port: int, messages: Iterator[list[bytes]], seconds: float) -> list[float]:
    """Each PDU's wait for its answer, at a steady rate that does not slow down when answers are late."""
    senders, start, sent = await bind(port), time.perf_counter(), 0
    for sender in cycle(senders):
        if (elapsed := time.perf_counter() - start) > seconds:
            break
        due = int(elapsed * PACED_RATE) - sent
        sender.send([body for bodies in islice(messages, due) for body in bodies])
        sent += due
        await asyncio.sleep(0.001)
    for sender in senders:
        await sender.until_unanswered(0)
        sender.transport.close()
    return [wait for sender in senders for wait in sender.waits]


def usage(pid: int) -> tuple[float, float]:
    """CPU seconds, and resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


async def latency(direct: int, proxied: int, turns: int) -> dict:
    """The two take turns, so that whatever else the machine does falls on both."""
    waits, messages = {direct: [], proxied: []}, traffic(0)
    for port in [direct, proxied] * turns:
        waits[port] += await paced(port, messages, 2)
    before, after = (np.percentile(waits[port], [50, 99]) * 1000 for port in (direct, proxied))
    rows = {"direct_ms": before, "proxied_ms": after, "added_ms": after - before}
    return {"messages_per_second": PACED_RATE} | {
        name: {"p50": round(row[0], 2), "p99": round(row[1], 2)} for name, row in rows.items()
    }


async def throughput(direct: int, proxied: int, pid: int, size: int) -> dict:
    direct_rate = await flood(await bind(direct), traffic(MISSING), size // 5)
    senders, messages, rates, memory = await bind(proxied), traffic(MISSING), [], []
    start = usage(pid)[0]
    for _ in range(10):
        rates.append(await flood(senders, messages, size // 10))
        memory.append(round(usage(pid)[1], 1))
    rate = len(rates) / sum(1 / each for each in rates)
    return {
        "ratio": round(rate / direct_rate, 3),
        "messages": size,
        "direct_per_second": round(direct_rate),
        "proxied_per_second": round(rate),
        "proxied_per_cpu_second": round(size / (usage(pid)[0] - start)),
        "pdus_refused": sum(sender.refused for sender in senders),
        "resident_mb_by_tenth": memory,
        "growth_mb_in_second_half": round(memory[-1] - memory[4], 1),
    }


def counter(port: int, name: str) -> float:
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as page:
        families = text_string_to_metric_families(page.read().decode())
    return sum(sample.value for family in families for sample in family.samples if sample.name == name)


async def measure(home, agents: Agents, quick: bool) -> dict:
    centre = await asyncio.get_running_loop().create_server(Centre, "127.0.0.1", 0)
    direct = centre.sockets[0].getsockname()[1]
    options = "--listen", "127.0.0.1:0", "--centre", f"127.0.0.1:{direct}", "--port", 0, "--enforce"
    proxy = agents.start("smpp", home.folder, *options)
    proxied, web = rig.ports_of(proxy)
    eventually(lambda: proxy.running)
    result = await throughput(direct, proxied, proxy.process.pid, 150_000 if quick else 1_000_000)
    # Second, so that the proxy's memory is full and a broker's code is compiled, as they are in service.
    await asyncio.sleep(2)
    waits = await latency(direct, proxied, 2 if quick else 8)
    dropped = counter(web, "hushfilter_smpp_dropped_verdicts_total")
    proxy.stop()
    with rig.admin_of(home) as admin:
        return result | {"latency": waits, "verdicts": admin.written(Topic.VERDICTS), "verdicts_dropped": dropped}


def splitting(home) -> dict:
    """What judging a message's first parts costs and gains, when its sender waits for each answer."""
    train, test = corpora.split("super", 0)
    classifier = Classifier(rig.model_of(home, train.texts, train.spam))
    threshold = block_threshold(classifier.score(test.texts)[~test.spam], 1e-3)
    result = {}
    for name, wanted in (("ham", ~test.spam), ("spam", test.spam)):
        long = [text for text, take in zip(test.texts, wanted, strict=True) if take and len(text) > 160]
        scores = [classifier.score([text[: end + 153] for end in range(0, len(text), 153)]) for text in long]
        result[name] = {
            "long": len(long),
            "blocked_whole": sum(bool(each[-1] > threshold) for each in scores),
            "blocked_part_by_part": sum(bool(each.max() > threshold) for each in scores),
            "blocked_at_first_part": sum(bool(each[0] > threshold) for each in scores),
        }
    return result


def run(quick: bool) -> dict:
    embedded = trial(quick, None)
    if quick:
        return embedded
    with tempfile.TemporaryDirectory() as name, Broker(Path(name)) as broker:
        return embedded | {"on_kafka": trial(quick, broker.address)}


def trial(quick: bool, kafka: str | None) -> dict:
    train, test = corpora.split("uci", 0)
    with tempfile.TemporaryDirectory() as name, Agents(Path(name)) as agents:
        home = rig.carrier(Path(name) / "trial", kafka=kafka)
        model = rig.model_of(home, train.texts, train.spam)
        rig.approve(home, model, block_threshold(Classifier(model).score(test.texts)[~test.spam], 0.005))
        # A collection in the sender would count as the proxy's delay.
        gc.disable()
        try:
            result = uvloop.run(measure(home, agents, quick))
        finally:
            gc.enable()
        return result | {"log": "kafka" if kafka else "embedded", "splitting": splitting(home)}

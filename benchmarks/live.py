"""A trial federation on a real broker, with agents in processes of their own, and ways to load and time them."""

import random
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import msgspec
import psutil
from confluent_kafka import Consumer, Producer, TopicPartition

from benchmarks import corpora
from benchmarks.environment import python_with
from hushfilter.commands.topics import DEFAULT_PARTITIONS, create_topics
from hushfilter.commands.trial import make_trial
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.topics import Topic
from tests.broker import Broker
from tests.needs import ROOT
from tests.processes import HUSHFILTER, eventually

encode = msgspec.json.Encoder().encode


class Site:
    """The first carrier of a new federation."""

    def __init__(self, address: str, folder: Path, schedule: Schedule | None = None) -> None:
        self.address, name = address, secrets.token_hex(4)
        self.homes = make_trial(folder / name, 3, Privacy(), schedule or Schedule(), kafka=address, prefix=f"{name}.")
        self.home = self.homes[1]
        for home in self.homes if schedule else self.homes[:2]:
            create_topics(home, DEFAULT_PARTITIONS)
        self.producer = Producer({"bootstrap.servers": address, "linger.ms": 5, "log_level": 0})
        self._watcher = Consumer({"bootstrap.servers": address, "group.id": "watcher", "log_level": 0})

    def name(self, topic: Topic, carrier: int = 1) -> str:
        return self.homes[carrier].cluster(shared=False).name(topic)

    def write(self, topic: Topic, values: Iterable[bytes], carrier: int = 1) -> None:
        name = self.name(topic, carrier)
        for number, value in enumerate(values):
            self.producer.produce(name, value)
            if number % 50_000 == 49_999:
                self.producer.flush()
        self.producer.flush()

    def written(self, topic: Topic) -> int:
        partitions = range(1 if topic.value.ordered else DEFAULT_PARTITIONS)
        return sum(self._watcher.get_watermark_offsets(TopicPartition(self.name(topic), n))[1] for n in partitions)

    def teach(self) -> None:
        """Leave an approved model, with a threshold for blocking, for the filters."""
        self.write(Topic.LABELS, labels(67_000))
        with started([*HUSHFILTER, "party", self.home.folder, "--port", 0]):
            eventually(lambda: self.written(Topic.APPROVED))

    def close(self) -> None:
        self._watcher.close()


def labels(size: int, first: int = 0) -> Iterator[bytes]:
    corpus = corpora.load("super")
    rows = islice(cycle(zip(corpus.texts, corpus.spam, strict=True)), first % len(corpus.texts), None)
    for number, (text, spam) in zip(range(first, first + size), rows, strict=False):
        yield encode({"id": f"label-{number}", "text": text, "label": "spam" if spam else "ham"})


def messages(size: int, per_record: int = 1) -> Iterator[bytes]:
    texts = corpora.load("super").texts
    texts = random.Random(0).sample(texts, len(texts))
    rows = ({"id": f"message-{number}", "text": texts[number % len(texts)]} for number in range(size))
    while batch := list(islice(rows, per_record)):
        yield encode(batch if per_record > 1 else batch[0])


@contextmanager
def broker() -> Iterator[Callable[..., Site]]:
    sites: list[Site] = []
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder, "kafka")) as running:

        def new_site(schedule: Schedule | None = None) -> Site:
            sites.append(Site(running.address, Path(folder), schedule))
            return sites[-1]

        try:
            yield new_site
        finally:
            for site in sites:
                site.close()


@contextmanager
def started(command: Sequence[object]) -> Iterator[psutil.Popen]:
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen([*map(str, command)], stdout=output, stderr=subprocess.STDOUT, cwd=ROOT)
        try:
            yield process
        finally:
            ended = process.poll()
            with suppress(psutil.NoSuchProcess):
                process.terminate()
                process.wait(20) if ended is None and command[:3] == HUSHFILTER else process.kill()
            if ended:
                output.seek(0)
                raise HushfilterError(f"{command} failed:\n{output.read().decode()[-2000:]}")


def peer(name: str, *arguments: object) -> list[object]:
    python = python_with("quix", "quixstreams", "scikit-learn", "msgspec") if name == "quix" else sys.executable
    return [python, "-m", "benchmarks.stream_peers", name, *arguments]


def cpu_seconds(process: psutil.Process) -> float:
    """Of all its threads."""
    times = process.cpu_times()
    return float(times.user + times.system)


def pace(processes: Sequence[psutil.Popen], done: Callable[[], int], total: int, seconds: float) -> dict[str, int]:
    """Items a second, between the first progress and the last, so that starting up is left out."""
    marks: list[tuple[int, float, float]] = []
    while not marks or (marks[-1][0] < total and (len(marks) < 3 or marks[-1][2] - marks[0][2] < seconds)):
        if any(process.poll() is not None for process in processes):
            raise HushfilterError("a process ended early")
        if (count := done()) > (marks[-1][0] if marks else 0):
            marks.append((count, sum(map(cpu_seconds, processes)), time.monotonic()))
        time.sleep(0.01)
    items, cpu, wall = (last - first for first, last in zip(marks[0], marks[-1], strict=True))
    return {"per_cpu_second": round(items / cpu), "per_second": round(items / wall)}

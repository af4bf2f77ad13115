"""The miner: reads distorted spam reports, and publishes the campaigns in the latest of them."""

import time
from collections.abc import Callable, Iterator

import msgspec

from hushfilter.agents.agent import Follow, Pacer, Post
from hushfilter.agents.intake import Intake
from hushfilter.privacy.campaigns import columns_of, mine
from hushfilter.privacy.distortion import fault
from hushfilter.privacy.vocabulary import Vocabulary
from hushfilter.schemas.reports import Campaigns, Mining, PresetName, Report
from hushfilter.schemas.topics import Topic
from hushfilter.streams.log import Batch
from hushfilter.streams.store import Store, pack

#: The window is looked at this often, and mined if it has changed.
MINE_SECONDS = 5

_TABLE = """
CREATE TABLE IF NOT EXISTS reports (
    serial INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, time REAL NOT NULL, bits BLOB NOT NULL
)
"""


def _minable(vocabulary: Vocabulary, preset: PresetName) -> type[Report]:
    """A report that does not decode unless it fits, so that it goes the way of any other bad record."""

    class Minable(Report):
        def __post_init__(self) -> None:
            if cause := fault(self, vocabulary, preset):
                raise ValueError(cause)

    return Minable


class Miner:
    topics = (Topic.REPORTS, Topic.CAMPAIGNS, Topic.DEAD_LETTERS)

    def __init__(
        self, name: str, store: Store, vocabulary: Vocabulary, mining: Mining, clock: Callable[[], float] = time.time
    ) -> None:
        """A report's age counts from when it was read, by `clock`."""
        store.claim(f"the miner of {name} for preset {mining.preset} and vocabulary {vocabulary.digest}")
        store.all(_TABLE)
        self._store, self._vocabulary, self._mining, self._clock = store, vocabulary, mining, clock
        self.intake = Intake(_minable(vocabulary, mining.preset), Topic.REPORTS)
        self._pacer = Pacer()
        #: The first serial of the window that `latest` is about, and the offset at which it ended.
        self._mined: tuple[int | None, int] | None = None
        #: The next offset to read.
        self.position = store.get("reports.position", int, 0)
        #: What was last published. None until the first look at the window.
        self.latest: Campaigns | None = None
        self.sources = (Follow(Topic.REPORTS, lambda: self.position, self._read_reports),)
        self.duties = (self.publish,)

    def publish(self, now: float) -> Iterator[Post]:
        if not self._pacer.due("window", now, MINE_SECONDS):
            return
        with self._store.transaction():
            self._slide(now)
        window = self._store.one("SELECT min(serial) FROM reports"), self.position
        if window == self._mined:
            return
        rows = self._store.each("SELECT bits FROM reports")
        columns = columns_of([self._store.unpack(bits, bytes) for (bits,) in rows], self._vocabulary)
        found = mine(columns, self._vocabulary, self._mining.preset, self._mining.share)
        found = msgspec.structs.replace(found, time=now)
        yield Post(Topic.CAMPAIGNS, [msgspec.json.encode(found)])
        self._mined, self.latest = window, found

    def _read_reports(self, batch: Batch) -> Iterator[Post]:
        parsed = self.intake.parse(batch.entries)
        yield parsed.dead_letters
        now = self._clock()
        reports = (each for record in parsed.records for each in (record if isinstance(record, list) else [record]))
        rows = [(str(report.id), now, pack(report.bits)) for report in reports]
        with self._store.transaction():
            # The first report of an id stays, so no id is ever in the window twice.
            self._store.many("INSERT OR IGNORE INTO reports (id, time, bits) VALUES (?, ?, ?)", rows)
            self._slide(now)
            self._store.put("reports.position", batch.end)
        self.position = batch.end

    def _slide(self, now: float) -> None:
        last = self._store.one("SELECT max(serial) FROM reports") or 0
        oldest = now - 3600 * self._mining.window_hours
        first = self._store.one("SELECT serial FROM reports WHERE time > ? ORDER BY serial LIMIT 1", oldest) or last + 1
        self._store.all("DELETE FROM reports WHERE serial < ?", max(first, last + 1 - self._mining.window_reports))

"""The embedded log for a process that must never wait. A write to it waits for the disk and for other writers."""

import asyncio
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from hushfilter.schemas.settings import Cluster
from hushfilter.schemas.topics import Topic
from hushfilter.streams.clusters import open_log
from hushfilter.streams.database import Database
from hushfilter.streams.embedded import SCHEMA, EmbeddedLog
from hushfilter.streams.log import Log

#: A statement is prepared and kept for each number of rows up to this.
STATEMENT_ROWS = 125


class BulkDatabase(Database):
    def many(self, query: str, rows: Iterable[Sequence[object]]) -> None:
        """For `INSERT ... VALUES`. Row by row, this thread would queue for the interpreter's lock after each one."""
        head, _, places = query.partition(" VALUES ")
        rest = iter(rows)
        while some := list(islice(rest, STATEMENT_ROWS)):
            self.all(f"{head} VALUES {', '.join([places] * len(some))}", *chain.from_iterable(some))


class BackgroundLog(EmbeddedLog):
    """Sends on a thread and a connection of its own."""

    def __init__(self, path: Path, prefix: str) -> None:
        super().__init__(Database(path, SCHEMA), prefix)
        self._path, self._thread = path, ThreadPoolExecutor(1)

    @cached_property
    def _writer(self) -> EmbeddedLog:
        database = BulkDatabase(self._path, SCHEMA)
        # It only appends, so the usual cache would fill with pages that are never read.
        database.all("PRAGMA cache_size = -1024")
        return EmbeddedLog(database, self._prefix)

    async def send(self, topic: Topic, values: Sequence[bytes]) -> None:
        await asyncio.wrap_future(self._thread.submit(lambda: self._writer.write(topic, values)))


def open_proxy_log(cluster: Cluster, folder: Path) -> Log:
    return BackgroundLog(folder / cluster.embedded, cluster.prefix) if cluster.embedded else open_log(cluster, folder)

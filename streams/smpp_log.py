"""The embedded log for a process that must never wait. A write to it waits for the disk and for other writers."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from hushfilter.schemas.settings import Cluster
from hushfilter.schemas.topics import Topic
from hushfilter.streams.clusters import open_log
from hushfilter.streams.database import Database
from hushfilter.streams.embedded import SCHEMA, EmbeddedLog
from hushfilter.streams.log import Log


class BackgroundLog(EmbeddedLog):
    """Sends on a thread and a connection of its own."""

    def __init__(self, path: Path, prefix: str) -> None:
        super().__init__(Database(path, SCHEMA), prefix)
        self._path, self._thread = path, ThreadPoolExecutor(1)

    @cached_property
    def _writer(self) -> EmbeddedLog:
        database = Database(self._path, SCHEMA)
        # It only appends, so the usual cache would fill with pages that are never read.
        database.all("PRAGMA cache_size = -1024")
        return EmbeddedLog(database, self._prefix)

    async def send(self, topic: Topic, values: Sequence[bytes]) -> None:
        await asyncio.wrap_future(self._thread.submit(lambda: self._writer.write(topic, values)))


def open_proxy_log(cluster: Cluster, folder: Path) -> Log:
    return BackgroundLog(folder / cluster.embedded, cluster.prefix) if cluster.embedded else open_log(cluster, folder)

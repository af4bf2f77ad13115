"""From a cluster's settings to a connection. Kafka's clients are imported only when they are needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hushfilter.schemas.settings import Cluster
from hushfilter.streams import embedded
from hushfilter.streams.database import Database
from hushfilter.streams.log import Admin, Log


def _embedded(cluster: Cluster, folder: Path) -> embedded.EmbeddedLog:
    return embedded.EmbeddedLog(Database(folder / str(cluster.embedded), embedded.SCHEMA), cluster.prefix)


def open_log(cluster: Cluster, folder: Path) -> Log:
    if cluster.embedded:
        return _embedded(cluster, folder)
    from hushfilter.streams.kafka_log import KafkaLog

    return KafkaLog(cluster, folder)


@contextmanager
def open_admin(cluster: Cluster, folder: Path) -> Iterator[Admin]:
    admin: Admin
    if cluster.embedded:
        admin = _embedded(cluster, folder)
    else:
        from hushfilter.streams.kafka_admin import KafkaAdmin

        admin = KafkaAdmin(cluster, folder)
    try:
        yield admin
    finally:
        admin.disconnect()

"""`hushfilter topics`"""

from argparse import Namespace

from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.topics import Topic
from hushfilter.streams.clusters import open_admin
from hushfilter.streams.home import Home

DEFAULT_PARTITIONS = 6


def create_topics(home: Home, partitions: int, *, fresh: bool = False) -> list[str]:
    """With `fresh`, topics that have been used already are an error."""
    if partitions < 1:
        raise HushfilterError("--partitions must be at least 1")
    cluster, topics = home.cluster(shared=home.is_aggregator), Topic.on(shared=home.is_aggregator)
    with open_admin(cluster, home.folder) as admin:
        admin.create(topics, partitions)
        if fresh and (used := [cluster.name(topic) for topic in topics if admin.written(topic)]):
            raise HushfilterError(f"the topic {used[0]} already holds records: choose another --prefix")
    return [cluster.name(topic) for topic in topics]


def delete_topics(home: Home) -> None:
    with open_admin(home.cluster(shared=home.is_aggregator), home.folder) as admin:
        admin.delete(Topic.on(shared=home.is_aggregator))


def run(arguments: Namespace) -> None:
    print("\n".join(create_topics(Home(arguments.folder), arguments.partitions)))

"""The little that agents need of a log. Kafka and the embedded log both provide it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.topics import Topic

MAX_BATCH_RECORDS = 20_000


class UnavailableError(HushfilterError):
    """The log cannot be reached just now. Trying again may help."""


class Entry(Protocol):
    @property
    def partition(self) -> int: ...
    @property
    def offset(self) -> int: ...
    @property
    def value(self) -> bytes | None: ...
    @property
    def timestamp(self) -> int:
        """Milliseconds since 1970."""


class Batch(NamedTuple):
    """Records of an ordered topic. `start` is above `asked` when retention has deleted the records between."""

    entries: Sequence[Entry]
    asked: int
    start: int
    end: int


class Log(Protocol):
    """One agent's connection to one cluster."""

    def name(self, topic: Topic) -> str: ...

    async def connect(self, topics: Iterable[Topic]) -> None:
        """Fail with the cause, unless the log can be reached and has these topics."""

    async def end(self, topic: Topic) -> int:
        """The offset after an ordered topic's last record."""

    def behind(self, topic: Topic) -> int:
        """How many records this reader has yet to read, as of its last read."""

    async def read(self, topic: Topic, offset: int, wait_seconds: float) -> Batch: ...

    async def take(self, topic: Topic, wait_seconds: float) -> Sequence[Entry]:
        """This reader's share of a topic. Calling again declares the previous records done."""

    async def send(self, topic: Topic, values: Sequence[bytes]) -> None:
        """Returns once the log has every value safely."""

    async def close(self) -> None: ...


class Admin(Protocol):
    """What the command line needs of a cluster."""

    def create(self, topics: Iterable[Topic], partitions: int) -> None:
        """Make the topics that do not exist yet. Ordered topics get one partition."""

    def delete(self, topics: Iterable[Topic]) -> None: ...

    def write(self, topic: Topic, values: Sequence[bytes]) -> None: ...

    def written(self, topic: Topic) -> int:
        """How many records the topic has ever been given."""

    def lag(self, topic: Topic) -> int:
        """How many records the filters have yet to finish."""

    def disconnect(self) -> None: ...


def beyond_end(name: str, offset: int, end: int) -> HushfilterError:
    return HushfilterError(
        f"the state has read {name} up to offset {offset}, but the topic ends at {end}: "
        "it was recreated or truncated, or the state belongs to another cluster"
    )


def no_topic(name: str, cluster: str) -> HushfilterError:
    return HushfilterError(f"there is no topic {name} on {cluster}: check `prefix`, or run `hushfilter topics`")

"""What an agent is to its runner. Agents do no network I/O: they are handed records and return records."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, Protocol

from hushfilter.schemas.topics import Topic
from hushfilter.streams.log import Batch, Entry


class Post(NamedTuple):
    topic: Topic
    values: Sequence[bytes]


class Follow(NamedTuple):
    """An ordered topic, of which the agent reads all and keeps its own position.

    If `absorb` is a generator, each post is delivered before it resumes. It yields first and then stores.
    """

    topic: Topic
    position: Callable[[], int]
    absorb: Callable[[Batch], Iterable[Post]]
    #: Called once, at the start, when all that the topic held has been read.
    caught_up: Callable[[], None] = lambda: None


class Share(NamedTuple):
    """A topic whose partitions the copies of an agent divide among themselves."""

    topic: Topic
    absorb: Callable[[Sequence[Entry]], Iterable[Post]]


#: Given the time, what the agent's stored state calls for. Nothing is queued: after a crash it is worked out again.
Duty = Callable[[float], Iterable[Post]]


class Agent(Protocol):
    @property
    def topics(self) -> Sequence[Topic]:
        """All that it reads or writes."""

    @property
    def sources(self) -> Sequence[Follow | Share]:
        """In the order in which to catch up."""

    @property
    def duties(self) -> Sequence[Duty]:
        """Each runs apart from the others, so that a cluster that is down holds up only its own."""


class Pacer:
    """Lets one action through at once for each new subject, and again only after a while."""

    def __init__(self) -> None:
        self._subject: Hashable = None
        self._at = 0.0

    def due(self, subject: Hashable, now: float, again_seconds: float) -> bool:
        if subject == self._subject and 0 <= now - self._at < again_seconds:
            return False
        self._subject, self._at = subject, now
        return True

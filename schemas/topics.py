"""The topics: where each lives and how long it keeps records."""

from enum import Enum
from typing import NamedTuple

#: Kafka's default limit is 1,048,588 bytes for a batch; this leaves room for the batch's own header.
MAX_RECORD_BYTES = 1_000_000


class TopicSpec(NamedTuple):
    suffix: str
    #: On the federation's cluster, rather than a carrier's own.
    shared: bool
    #: None keeps only the latest record, for ever.
    retention_days: int | None
    #: Readers depend on one order of records, so the topic has one partition.
    ordered: bool = True


class Topic(Enum):
    ROUNDS = TopicSpec("rounds", shared=True, retention_days=7)
    DELTAS = TopicSpec("deltas", shared=True, retention_days=1)
    MODELS = TopicSpec("models", shared=True, retention_days=None)
    LABELS = TopicSpec("labels", shared=False, retention_days=30)
    APPROVED = TopicSpec("approved", shared=False, retention_days=None)
    SWITCH = TopicSpec("switch", shared=False, retention_days=None)
    MESSAGES = TopicSpec("messages", shared=False, retention_days=3, ordered=False)
    VERDICTS = TopicSpec("verdicts", shared=False, retention_days=3, ordered=False)
    DEAD_LETTERS = TopicSpec("dead-letters", shared=False, retention_days=30, ordered=False)
    REPORTS = TopicSpec("reports", shared=False, retention_days=7)
    CAMPAIGNS = TopicSpec("campaigns", shared=False, retention_days=None)

    @classmethod
    def on(cls, *, shared: bool) -> list[Topic]:
        return [topic for topic in cls if topic.value.shared == shared]

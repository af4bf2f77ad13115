"""Who may do what with each topic, and the Kafka ACLs that allow just that."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from hushfilter.schemas.federation import AGGREGATOR
from hushfilter.schemas.settings import Cluster
from hushfilter.schemas.topics import Topic

Operation = Literal["Read", "Write", "Describe"]


class Access(NamedTuple):
    reads: tuple[Topic, ...] = ()
    writes: tuple[Topic, ...] = ()
    #: Sees its offsets, but no record. Kafka lets a reader or writer do that anyway.
    watches: tuple[Topic, ...] = ()


ROLES = {
    AGGREGATOR: Access(reads=(Topic.ROUNDS, Topic.DELTAS, Topic.MODELS), writes=(Topic.ROUNDS, Topic.MODELS)),
    "party": Access(
        reads=(Topic.ROUNDS, Topic.MODELS, Topic.LABELS, Topic.CAMPAIGNS),
        writes=(Topic.ROUNDS, Topic.DELTAS, Topic.APPROVED, Topic.DEAD_LETTERS),
    ),
    "filter": Access(
        reads=(Topic.APPROVED, Topic.SWITCH, Topic.MESSAGES, Topic.CAMPAIGNS),
        writes=(Topic.VERDICTS, Topic.LABELS, Topic.DEAD_LETTERS),
    ),
    "miner": Access(reads=(Topic.REPORTS,), writes=(Topic.CAMPAIGNS, Topic.DEAD_LETTERS)),
    "producer": Access(writes=(Topic.LABELS, Topic.MESSAGES, Topic.REPORTS)),
    "consumer": Access(reads=(Topic.VERDICTS, Topic.CAMPAIGNS, Topic.DEAD_LETTERS)),
    "operator": Access(
        reads=(Topic.ROUNDS, Topic.MODELS, Topic.APPROVED, Topic.SWITCH),
        writes=(Topic.LABELS, Topic.MESSAGES, Topic.REPORTS, Topic.SWITCH),
        watches=(Topic.VERDICTS, Topic.CAMPAIGNS, Topic.DEAD_LETTERS),
    ),
}


class Grant(Struct, frozen=True):
    """One ACL that allows, from any host."""

    principal: str
    operation: Operation
    resource: Literal["topic", "group"]
    name: str
    pattern: Literal["literal", "prefixed"] = "literal"


def users_of(member: str) -> dict[str, str]:
    """A member's roles, each with the user that it logs in as unless told otherwise."""
    if member == AGGREGATOR:
        return {AGGREGATOR: AGGREGATOR, "operator": f"{AGGREGATOR}-operator"}
    return {role: f"{member}-{role}" for role in ROLES if role != AGGREGATOR}


def grants(role: str, principal: str, cluster: Cluster, *, shared: bool) -> Iterator[Grant]:
    access = ROLES[role]
    needs: dict[Operation, tuple[Topic, ...]] = {
        "Read": access.reads,
        "Write": access.writes,
        "Describe": access.watches,
    }
    for operation, topics in needs.items():
        for topic in topics:
            if topic.value.shared == shared:
                yield Grant(principal, operation, "topic", cluster.name(topic))
    # Every other reader keeps its own position, and so needs no group.
    match role, shared:
        case "filter", False:
            yield Grant(principal, "Read", "group", cluster.group)
        case "operator", False:
            yield Grant(principal, "Describe", "group", cluster.group)
        case "consumer", False:
            yield Grant(principal, "Read", "group", f"{cluster.prefix}consumer", "prefixed")

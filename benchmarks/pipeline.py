"""Kafka in to verdict out, on a backlog of real SMS: `hushfilter filter` with default settings, beside its peers."""

from contextlib import ExitStack
from typing import Any

from confluent_kafka.admin import AdminClient

from benchmarks.live import Site, broker, messages, pace, peer, started
from hushfilter.schemas.topics import Topic
from tests.processes import HUSHFILTER, eventually


def drain(site: Site, command: list[object], size: int, per_record: int, seconds: float, copies: int = 1) -> Any:
    """Every run reads the same backlog from its start."""
    before = site.written(Topic.VERDICTS)
    with ExitStack() as stack:
        processes = [stack.enter_context(started(command)) for _ in range(copies)]
        result = pace(processes, lambda: (site.written(Topic.VERDICTS) - before) * per_record, size, seconds)
    admin, group = AdminClient({"bootstrap.servers": site.address}), site.home.cluster(shared=False).group

    def forgotten() -> bool:
        error = admin.delete_consumer_groups([group])[group].exception()
        return error is None or "NOT_FOUND" in str(error)

    eventually(forgotten)
    return result


def compare(site: Site, size: int, per_record: int, seconds: float, turns: int, peers: list[str]) -> dict[str, Any]:
    """The programs take turns, so that a busy machine slows them alike, and each one's best turn counts."""
    site.write(Topic.MESSAGES, messages(size, per_record))
    topics = site.address, site.name(Topic.MESSAGES), site.name(Topic.VERDICTS), per_record
    commands = {
        "hushfilter": [*HUSHFILTER, "filter", site.home.folder, "--port", 0],
        **{name: peer(name, site.home.folder) if name == "unscored" else peer(name, *topics) for name in peers},
    }
    runs = [
        {name: drain(site, each, size, per_record, seconds) for name, each in commands.items()} for _ in range(turns)
    ]
    speeds = {name: max((run[name] for run in runs), key=lambda speed: speed["per_cpu_second"]) for name in commands}
    rates = {name: speed["per_cpu_second"] for name, speed in speeds.items()}
    ours, unscored = rates.pop("hushfilter"), rates.pop("unscored", None)
    result = {"ratio": round(ours / max(rates.values()), 2), **speeds}
    return result | ({"share_of_unscored": round(ours / unscored, 2)} if unscored else {})


def run(quick: bool) -> dict[str, Any]:
    size, seconds, turns = (400_000, 1.0, 1) if quick else (2_000_000, 4.0, 4)
    everyone = ["confluent", "quix", "plain_faust", "unscored"]
    results = []
    with broker() as new_site:
        for per_record in (1, 100):
            site = new_site()
            site.teach()
            peers = ["confluent"] if quick else everyone
            results.append(compare(site, size * (1 if per_record == 1 else 2), per_record, seconds, turns, peers))
    return {"ratio": results[0]["ratio"], "one_a_record": results[0], "hundred_a_record": results[1]}

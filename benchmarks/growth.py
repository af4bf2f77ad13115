"""What grows with more members, more filters and more input."""

from typing import Any

from benchmarks import corpora
from benchmarks.live import broker, messages
from benchmarks.pipeline import drain
from benchmarks.policy import examples
from benchmarks.rig import Rig
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.topics import Topic
from tests.processes import HUSHFILTER


def one_round(members: int) -> dict[str, float]:
    """The production agents with noise, from 350 labels each to the filters' new model. The second round is timed."""
    rig, pool = Rig(members, Privacy()), examples(corpora.load("super"))
    for start in (0, 175):
        hands = [pool[start + 350 * hand :][:350] for hand in range(members)]
        rig.seconds.clear()
        rig.round(hands)
    assert rig.aggregator.pool.history.recent[-1].members == members
    return {
        "party_cpu_seconds": round(rig.seconds["Party"] / members, 3),
        "aggregator_cpu_seconds": round(rig.seconds["Aggregator"], 3),
    }


def run(quick: bool) -> dict[str, Any]:
    size = 300_000 if quick else 1_000_000
    results: dict[str, Any] = {"members": {n: one_round(n) for n in ((3, 10) if quick else (3, 10, 30, 100))}}
    with broker() as new_site:
        site = new_site()
        site.teach()
        command = [*HUSHFILTER, "filter", site.home.folder, "--port", 0]
        site.write(Topic.MESSAGES, messages(size))
        results[f"{size}_messages"] = drain(site, command, size, 1, 600)
        if not quick:
            site.write(Topic.MESSAGES, messages(9 * size))
            for copies in (1, 2):
                results[f"{10 * size}_messages_{copies}_filters"] = drain(site, command, 10 * size, 1, 600, copies)
    return results

"""A whole federation on Kafka under steady load for 15 minutes: does memory stay flat, and the state bounded?"""

import time
from contextlib import ExitStack
from itertools import islice
from typing import Any

from benchmarks.live import broker, labels, messages, started
from hushfilter.commands.status import look_at_federation
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.topics import Topic
from tests.processes import HUSHFILTER, eventually

MESSAGES_A_SECOND = 20_000
#: At the first carrier, enough to fill its memory of ids, so that the rest of the run shows the plateau.
LABELS_A_SECOND = (2000, 100, 100)
SAMPLES = 5


def run(quick: bool) -> dict[str, Any]:
    seconds = 15 if quick else 900
    with broker() as new_site, ExitStack() as stack:
        site = new_site(Schedule(round_seconds=10))
        aggregator, first, *rest = site.homes
        watched = {
            role: (stack.enter_context(started([*HUSHFILTER, role, home.folder, "--port", 0])), home.state_path(role))
            for role, home in (("aggregator", aggregator), ("party", first), ("filter", first))
        }
        for home in rest:
            stack.enter_context(started([*HUSHFILTER, "party", home.folder, "--port", 0]))
        traffic, sources = messages(MESSAGES_A_SECOND * seconds), [labels(n * seconds) for n in LABELS_A_SECOND]
        results: dict[str, Any] = {role: {"memory_mb": [], "state_mb": []} for role in watched}
        start = time.monotonic()
        for second in range(1, seconds + 1):
            site.write(Topic.MESSAGES, islice(traffic, MESSAGES_A_SECOND))
            for carrier, (source, rate) in enumerate(zip(sources, LABELS_A_SECOND, strict=True), 1):
                site.write(Topic.LABELS, islice(source, rate), carrier)
            time.sleep(max(0, start + second - time.monotonic()))
            for role, (process, state) in watched.items() if second % (seconds // SAMPLES) == 0 else ():
                results[role]["memory_mb"].append(process.memory_info().rss >> 20)
                results[role]["state_mb"].append(sum(f.stat().st_size for f in state.parent.glob(f"{role}.*")) >> 20)
        eventually(lambda: site.written(Topic.VERDICTS) >= MESSAGES_A_SECOND * seconds)
        rounds = look_at_federation(aggregator).history.totals
        return {"seconds": seconds, "verdicts": site.written(Topic.VERDICTS), "rounds": rounds, **results}

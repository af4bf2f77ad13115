"""What metrics cost a filter, in CPU time.

The filter decodes, scores and encodes with no log under it, so the share is larger than it is on Kafka. The peer is
the same filter with prometheus_client's own histograms, which take one value at a time.
"""

import gc
import random
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from prometheus_client import Histogram, generate_latest

from hushfilter.agents.filter import TIMED_RECORDS, Filter
from hushfilter.agents.metrics import Exporter, Watched
from hushfilter.agents.page import SAMPLE_SECONDS, Page
from hushfilter.agents.tally import Tally
from hushfilter.api import count_texts
from hushfilter.commands.serve import filter_runner
from hushfilter.commands.trial import make_trial
from hushfilter.learning import synthetic
from hushfilter.learning.features import WORDS
from hushfilter.learning.policy import Rule
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.model import About, Model
from hushfilter.schemas.privacy import Privacy
from hushfilter.streams.embedded import Row
from hushfilter.streams.log import MAX_BATCH_RECORDS

SCRAPE_SECONDS = 15
#: A filter that is behind takes full batches. The smaller one shows a filter that keeps up.
BATCHES = (MAX_BATCH_RECORDS, 1000)


class NoTally(Tally):
    def observe(self, values: Any, times: int = 1) -> None:
        pass


class ClientTally(Tally):
    def __init__(self, edges: tuple[float, ...]) -> None:
        super().__init__(edges)
        self._observe = Histogram("peer", "", buckets=edges, registry=None).observe

    def observe(self, values: Any, times: int = 1) -> None:
        for value in values.tolist():
            self._observe(value)


def _seconds(work: Callable[[], object], times: int = 1) -> float:
    started = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - started) / times


def _inline_seconds(rows: list[Row]) -> float:
    """The two steps that stay when the tallies are swapped out: counting rules and gathering timestamps."""
    rules, step = np.zeros(len(rows), np.uint8), 1 + len(rows) // TIMED_RECORDS

    def work() -> None:
        np.bincount(rules, minlength=len(Rule))
        (time.time() - np.array([row.timestamp for row in rows[::step]]) / 1000).clip(0)

    return _seconds(work, 200)


def _compare(agent: Filter, rows: list[Row], turns: int) -> dict[str, float]:
    """The three take turns in a shuffled order, and the median of each turn's ratio is taken."""
    absorb: Any = agent.sources[-1].absorb
    edges = tuple(agent.judge.scores.edges), tuple(agent.latency["log"].edges)
    tallies = {kind: list(map(kind, edges)) for kind in (NoTally, ClientTally, Tally)}
    taken: dict[type, list[float]] = {kind: [] for kind in tallies}
    rng = random.Random(0)
    for _ in range(turns):
        for kind in rng.sample(list(tallies), len(tallies)):
            agent.judge.scores, agent.latency["log"] = tallies[kind]
            taken[kind].append(_seconds(lambda: list(absorb(rows))))
    agent.judge.scores, agent.latency["log"] = tallies[Tally]
    ours, bare = np.array(taken[Tally]), np.array(taken[NoTally]) - _inline_seconds(rows)
    return {
        "messages_per_cpu_second": round(len(rows) / np.median(ours)),
        "tally_share": round(1 - float(np.median(bare / ours)), 4),
        "ratio": round(float(np.median(taken[ClientTally] / ours)), 2),
    }


def run(quick: bool) -> dict[str, Any]:
    traffic = synthetic.traffic(random.Random(0), MAX_BATCH_RECORDS, synthetic.CAMPAIGNS)
    counts = count_texts([sms.text for sms in traffic], [sms.spam for sms in traffic])
    now = int(time.time() * 1000)
    rows = [Row(n, msgspec.json.encode({"id": n, "text": sms.text}), now) for n, sms in enumerate(traffic)]
    with ExitStack() as stack:
        home = make_trial(Path(stack.enter_context(tempfile.TemporaryDirectory())), 3, Privacy(), Schedule())[1]
        runner = filter_runner(home)
        runner.agent.judge.adopt(Model(About(WORDS.digest), counts.astype(np.float64)), 10.0)
        gc.disable()
        stack.callback(gc.enable)
        messages = (40 if quick else 200) * MAX_BATCH_RECORDS
        batches = {size: _compare(runner.agent, rows[:size], messages // size) for size in BATCHES}
        watched = [Watched("filter", home, runner)]
        registry, page = Exporter(watched).registry, Page(watched)
        scrape, sample = _seconds(lambda: generate_latest(registry), 100), _seconds(lambda: page.sample(0), 100)
    full = batches[MAX_BATCH_RECORDS]
    return {
        "cost_share": round(full["tally_share"] + scrape / SCRAPE_SECONDS + sample / SAMPLE_SECONDS, 4),
        "ratio": full["ratio"],
        "scrape_milliseconds": round(1000 * scrape, 2),
        "batches": {str(size): figures for size, figures in batches.items()},
    }

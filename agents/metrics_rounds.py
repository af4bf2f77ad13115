"""The metrics of rounds: what the ledger says, and how the aggregator's pool has fared."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from prometheus_client import Metric

from hushfilter.agents.aggregator import Aggregator
from hushfilter.agents.metrics_families import counter, gauge, histogram
from hushfilter.privacy.ledger import benched, last_committed, owes
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.rounds import Joining, Ledger, Masking, Result

PHASES = ("joining", "masking", "committed")


class Standing(NamedTuple):
    present: bool
    benched: bool
    owing: bool
    strikes: int
    last_round: int


STANDING_MEANS = {
    "present": "Whether the member has joined the round in progress.",
    "benched": "Whether the member must sit rounds out, having joined one and sent no vector.",
    "owing": "Whether the member owes a Reveal.",
    "strikes": "Rounds that the member has stalled since its last committed one.",
    "last_round": "The last committed round that the member was in.",
}


def phase(ledger: Ledger) -> str:
    return "committed" if ledger.current is None else "joining" if isinstance(ledger.current, Joining) else "masking"


def standing(ledger: Ledger, name: str) -> Standing:
    current = ledger.current
    present = current.keys if isinstance(current, Masking) else current.joins if current else {}
    strikes = ledger.bench[name].strikes if name in ledger.bench else 0
    return Standing(name in present, benched(ledger, name), owes(ledger, name), strikes, last_committed(ledger, name))


def outcomes(agent: Aggregator) -> dict[str, int]:
    return {result: agent.pool.history.totals.get(result, 0) for result in get_args(Result)}


def of_ledger(ledger: Ledger, federation: Federation, names: Sequence[str]) -> Iterator[Metric]:
    """`names` are the members to give series for."""
    yield gauge("round", "The number of the latest round.", ledger.round)
    yield gauge("round_phase", "1 for the latest round's phase.", {it: it == phase(ledger) for it in PHASES}, "phase")
    yield gauge("round_interval_seconds", "The set time from one round to the next.", federation.schedule.round_seconds)
    yield gauge("pending_rounds", "Committed rounds that still lack a Reveal.", len(ledger.pending))
    standings = {name: standing(ledger, name) for name in names}
    for field, meaning in STANDING_MEANS.items():
        yield gauge(f"member_{field}", meaning, {name: getattr(it, field) for name, it in standings.items()}, "member")
    privacy = (ledger.terms or federation.terms).privacy
    yield gauge("privacy_exact", "Whether sums are published without noise.", privacy.exact)
    yield gauge("privacy_epsilon", "Epsilon for one label.", math.inf if privacy.exact else privacy.epsilon)
    yield gauge("privacy_delta", "Delta for one label.", 0 if privacy.exact else privacy.delta)
    yield gauge("privacy_colluders", "How many members may collude with the aggregator.", privacy.colluders)
    yield gauge("quorum_members", "The smallest roster.", privacy.quorum)


def of_aggregator(agent: Aggregator, federation: Federation) -> Iterator[Metric]:
    yield from of_ledger(agent.follower.ledger, federation, [card.name for card in federation.members])
    model = agent.pool.model
    yield gauge("round_age_seconds", "Since the latest round was opened.", agent.round_age(time.time()))
    yield counter("round_outcomes", "Settled rounds, since the federation began.", outcomes(agent), "result")
    yield counter("abandoned_rounds", "Rounds given up because a vector did not arrive.", agent.abandoned)
    yield histogram("round_duration_seconds", "From a quorum of Joins to the Commit.", agent.round_seconds)
    yield gauge("pool_rounds", "Rounds in the pooled model.", model.about.rounds)
    yield gauge("pool_labels", "Labels in the pooled model, noise included.", model.counts[:, -1].sum())
    yield gauge("pool_noise_deviation", "Of the noise in one pooled count.", math.sqrt(model.about.noise_variance))

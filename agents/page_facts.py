"""What the page shows of each kind of agent, as plain JSON values."""

import math
from collections import Counter
from typing import Any

from hushfilter.agents.aggregator import Aggregator
from hushfilter.agents.judge import Judge
from hushfilter.agents.metrics import Watched
from hushfilter.agents.metrics_carrier import calls, failed_open, signatures, verdicts
from hushfilter.agents.metrics_rounds import outcomes, phase, standing
from hushfilter.agents.party import Party
from hushfilter.agents.screen import Screen
from hushfilter.schemas.reports import Campaigns
from hushfilter.schemas.rounds import Approval

Facts = dict[str, Any]


def actions(judge: Judge) -> Counter[str]:
    totals = Counter[str]()
    for (action, _), count in verdicts(judge).items():
        totals[action] += count
    return totals


def approval_of(agent: object) -> Approval | None:
    if isinstance(agent, Party):
        return agent.approver.published
    return agent.approval if isinstance(agent, Screen) else None


def facts_of(watched: Watched) -> Facts:
    """Each key is a part of the page. A page about several agents shows the parts of all."""
    agent, facts = watched.runner.agent, Facts()
    if approval := approval_of(agent):
        facts["model"] = {"report": approval.report, "rounds": approval.round, "pinned": approval.pinned}
    if isinstance(agent, Screen):
        facts["traffic"] = _traffic(agent, watched)
    if isinstance(agent, Party):
        facts["labels"] = _labels(agent, watched)
    if isinstance(agent, Aggregator):
        facts["rounds"] = _rounds(agent, watched)
    return facts


def campaigns(found: Campaigns) -> Facts:
    return {
        "reports": found.reports,
        "reports_needed": found.reports_needed,
        "epsilon": found.epsilon,
        "signatures": signatures(found),
    }


def _traffic(agent: Screen, watched: Watched) -> Facts:
    judge = agent.judge
    return {
        "actions": actions(judge),
        "failed_open": sum(failed_open(judge).values()),
        "lag": watched.lag.get("messages"),
        "ready": judge.ready,
        "switched_off": not agent.switch.on,
        "shadow": judge.rules.policy.shadow,
    }


def _labels(agent: Party, watched: Watched) -> Facts:
    learner = agent.learner
    spam: dict[str, dict[str, int]] = {}
    for (model, name, outcome), count in calls(learner).items():
        if name == "spam":
            spam.setdefault(model, {})[outcome] = count
    return {
        "read": learner.book.fates.total(),
        "unshared": agent.unshared,
        "needed": watched.home.federation.schedule.min_messages,
        "levels": learner.levels.tolist(),
        "spam_calls": spam,
        "decisions": agent.approver.others.decisions,
        "refusals": agent.refusals,
        "standing": standing(agent.follower.ledger, watched.home.name)._asdict(),
    }


def _rounds(agent: Aggregator, watched: Watched) -> Facts:
    ledger, model, federation = agent.follower.ledger, agent.pool.model, watched.home.federation
    timed = int(agent.round_seconds.counts.sum())
    return {
        "number": ledger.round,
        "phase": phase(ledger),
        "quorum": federation.privacy.quorum,
        "members": [{"name": card.name, **standing(ledger, card.name)._asdict()} for card in federation.members],
        "outcomes": outcomes(agent),
        "abandoned": agent.abandoned,
        "recent": agent.pool.history.recent,
        "mean_seconds": agent.round_seconds.sum / timed if timed else None,
        "labels": max(0, round(float(model.counts[:, -1].sum()))),
        "noise": math.sqrt(model.about.noise_variance),
    }

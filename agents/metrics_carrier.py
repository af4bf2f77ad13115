"""The metrics of a carrier's agents."""

from collections.abc import Iterator, Mapping

import numpy as np
from prometheus_client import Metric

from hushfilter.agents.filter import Filter
from hushfilter.agents.judge import Judge
from hushfilter.agents.learner import Learner
from hushfilter.agents.metrics_families import counter, gauge, histogram
from hushfilter.agents.miner import Miner
from hushfilter.agents.party import Party
from hushfilter.agents.screen import Screen
from hushfilter.learning.policy import ACTIONS, FAIL_OPEN, Rule
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.reports import Campaigns, Signature
from hushfilter.schemas.rounds import Approval

LARGEST_CAMPAIGNS = 10


def verdicts(judge: Judge) -> dict[tuple[str, ...], int]:
    """By the action that was really taken, and the rule."""
    shadow = judge.rules.policy.shadow
    return {("allow" if shadow else ACTIONS[rule], rule.name.lower()): int(judge.applied[rule]) for rule in Rule}


def failed_open(judge: Judge) -> dict[str, int]:
    return {rule.name.lower(): int(judge.applied[rule]) for rule in FAIL_OPEN}


def calls(learner: Learner) -> dict[tuple[str, ...], int]:
    """By model, class and outcome: three series a class, where the confusion matrix would take its square."""
    found: dict[tuple[str, ...], int] = {}
    for model, confusion in learner.confusion.items():
        hits = np.diag(confusion)
        counts = {"hit": hits, "miss": confusion.sum(axis=1) - hits, "false_alarm": confusion.sum(axis=0) - hits}
        for place, name in enumerate(learner.spec.classes):
            found |= {(model, name, outcome): int(each[place]) for outcome, each in counts.items()}
    return found


def signatures(found: Campaigns) -> list[Signature]:
    return [campaign.signatures[0] for campaign in found.campaigns[:LARGEST_CAMPAIGNS]]


def of_screen(agent: Screen) -> Iterator[Metric]:
    judge = agent.judge
    yield counter("verdicts", "Verdicts, by the action taken and the rule.", verdicts(judge), "action", "rule")
    yield counter("fail_open", "Messages that were allowed without being scored.", failed_open(judge), "reason")
    yield histogram("score", "The log-odds of spam of each scored message.", judge.scores)
    yield gauge("model_ready", "Whether there is a model to score with.", judge.ready)
    yield gauge("switched_off", "Whether the kill switch makes the filter allow everything.", not agent.switch.on)
    yield gauge("shadow", "Whether the filter only says what it would do.", judge.rules.policy.shadow)
    yield from _of_approval(agent.approval)


def of_filter(agent: Filter) -> Iterator[Metric]:
    meaning = "From a record's timestamp to its verdict on the log, or from a request to its answer."
    yield histogram("verdict_latency_seconds", meaning, agent.latency, "interface")
    yield _dead_letters({"messages": agent.intake.dead_letters})


def of_party(agent: Party, federation: Federation) -> Iterator[Metric]:
    learner, refused = agent.learner, max((round_ for round_, _ in agent.refusals), default=0)
    levels = {str(level): count for level, count in enumerate(learner.levels.tolist())}
    yield counter("labels", "Labels read, by what became of them.", learner.book.fates, "fate")
    yield counter("label_privacy_levels", "Labels read, by privacy level from 0 to 4.", levels, "level")
    yield histogram("label_age_seconds", "From when a label was given to when it was learned.", learner.ages)
    meaning = "How the latest model and the carrier's own called each label, before it was learned."
    yield counter("label_calls", meaning, calls(learner), "model", "class", "outcome")
    yield gauge("unshared_labels", "Labels that no committed round holds yet.", agent.unshared)
    yield gauge("join_threshold_labels", "Unshared labels needed to join a round.", federation.schedule.min_messages)
    yield counter("gate_decisions", "Pooled models tested here.", agent.approver.others.decisions, "decision")
    yield gauge("refused_round", "The latest refused round that is still in the pool, or 0.", refused)
    yield _dead_letters({"labels": learner.intake.dead_letters})
    yield from _of_approval(agent.approver.published)


def of_miner(agent: Miner) -> Iterator[Metric]:
    yield _dead_letters({"reports": agent.intake.dead_letters})
    if (found := agent.latest) is None:
        return
    supports = {" ".join(signature.words): signature.support for signature in signatures(found)}
    yield gauge("campaigns", "Campaigns in the miner's window.", len(found.campaigns))
    yield gauge("campaign_support_ratio", "The share of reports in each of the ten largest.", supports, "signature")
    yield gauge("window_reports", "Reports in the miner's window.", found.reports)
    yield gauge("needed_reports", "Reports that it takes to find the smallest campaign sought.", found.reports_needed)
    yield gauge("report_epsilon", "Epsilon for one distorted report.", found.epsilon)


def _dead_letters(topics: Mapping[str, int]) -> Metric:
    return counter("dead_letters", "Records that could not be read, in whole or in part.", topics, "topic")


def _of_approval(approval: Approval | None) -> Iterator[Metric]:
    """Never the model's name, which would make new series with every model."""
    if approval is None:
        return
    report = approval.report
    merits = {"joint": report.joint, "alone": report.alone} if report.tested else None
    yield gauge("model_built_timestamp_seconds", "When the approved model was built.", report.built_ms / 1000)
    yield gauge("model_rounds", "Pooled rounds that the approved model has seen.", approval.round)
    yield gauge("model_pinned", "Whether an operator has pinned the model.", approval.pinned)
    yield gauge("gate_quality_ratio", "Cross-validated spam F1 on own labels; for a table, accuracy.", merits, "model")
    yield gauge("gate_weight_ratio", "How much the others' counts weigh beside our own.", report.weight)
    yield gauge("gate_tested_labels", "Labels that the approved model was tested on.", report.tested)
    yield gauge("false_block_budget_ratio", "The share of ham that may be blocked.", report.budget)
    yield gauge("block_threshold", "The score above which a message is blocked.", report.block_above)
    yield gauge("needed_ham_labels", "Ham labels still needed before anything is blocked.", report.more_ham_needed)

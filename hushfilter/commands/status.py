"""`hushfilter status`: reads the topics and the member's state, and changes neither."""

import asyncio
from argparse import Namespace
from collections.abc import Iterable

from hushfilter.agents.agent import Follow, Post
from hushfilter.agents.follower import Follower
from hushfilter.agents.journal import Journal
from hushfilter.agents.others import refusals
from hushfilter.agents.party import stored_bookmark
from hushfilter.agents.runner import Runner
from hushfilter.agents.screen import Screen
from hushfilter.commands.output import report
from hushfilter.learning.policy import ham_needed
from hushfilter.learning.profiles import spec_of
from hushfilter.privacy.ledger import benched, owes
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.model import Model
from hushfilter.schemas.rounds import History, Joining, Masking
from hushfilter.schemas.topics import Topic
from hushfilter.streams.clusters import open_admin
from hushfilter.streams.home import Home
from hushfilter.streams.log import Batch
from hushfilter.streams.store import Store

Facts = dict[str, object]


class Onlooker:
    """An agent that follows the shared topics and does nothing."""

    topics = (Topic.MODELS, Topic.ROUNDS)
    duties = ()

    def __init__(self, home: Home) -> None:
        self.spec = spec = spec_of(home.federation.profile)
        channel = Channel(home.federation.name, spec.digest, (home.federation.aggregator,))
        self.follower = Follower(channel, Store(None), spec.shape)
        self.history = History()
        self.model: Model | None = None
        self.sources = (
            Follow(Topic.MODELS, lambda: self.follower.models_offset, self._read_models),
            Follow(Topic.ROUNDS, self.follower.offset, self._read_rounds),
        )

    def _read_models(self, batch: Batch) -> Iterable[Post]:
        if found := self.follower.read_models(batch):
            self.history, self.model = found[0].history, found[1]
        return ()

    def _read_rounds(self, batch: Batch) -> Iterable[Post]:
        self.follower.read_rounds(batch)
        return ()


def look_at_federation(home: Home) -> Onlooker:
    onlooker = Onlooker(home)
    asyncio.run(Runner(onlooker, shared=home.log(shared=True)).glance())
    return onlooker


def _federation(home: Home) -> Facts:
    seen = look_at_federation(home)
    ledger, names = seen.follower.ledger, [card.name for card in home.federation.members]
    phase, present = "between rounds", list[str]()
    if isinstance(ledger.current, Joining):
        phase, present = "joining", list(ledger.current.joins)
    elif isinstance(ledger.current, Masking):
        phase, present = "masking", list(ledger.current.keys)
    model: Facts | None = None
    if seen.model is not None and seen.model.about.rounds:
        totals = seen.model.counts[:, -1].clip(0).round().astype(int).tolist()
        about = seen.model.about
        model = {"rounds": about.rounds, "guarantee": str(about.guarantee)}
        model["labels"] = dict(zip(seen.spec.classes, totals, strict=True))
    return {
        "round": {
            "number": ledger.round,
            "phase": phase,
            "present": present,
            "owing": [name for name in names if owes(ledger, name)],
            "benched": [name for name in names if benched(ledger, name)],
            "pending": [committed.round for committed in ledger.pending],
        },
        "outcomes": seen.history.totals,
        "recent_losses": [
            f"round {outcome.round} {outcome.result}: {outcome.reason}"
            for outcome in seen.history.recent
            if outcome.reason
        ],
        "pooled_model": model,
    }


def _party(home: Home, written: int) -> Facts:
    store = Store(home.state_path("party"))
    journal = Journal(store, spec_of(home.federation.profile))
    waiting = journal.waiting(stored_bookmark(store)[1])
    return {
        "labels": {
            "written": written,
            "unread": written - journal.position,
            "unshared": waiting,
            "needed_to_join": max(0, home.federation.schedule.min_messages - waiting),
        },
        "refused": [f"round {round_}: {reason}" for round_, reason in refusals(store)],
    }


def _policy(home: Home, screen: Screen) -> Facts:
    policy, tested = home.settings.policy, screen.approval.report if screen.approval else None
    return {
        "switch": "on" if screen.switch.on else "off",
        "shadow": policy.shadow,
        "false_block_budget": tested.budget if tested else policy.false_block_budget,
        "blocks_above_score": tested.block_above if tested else None,
        "more_ham_needed_to_block": tested.more_ham_needed if tested else ham_needed(policy.false_block_budget),
    }


def _carrier(home: Home) -> Facts:
    screen = Screen(home.federation, home.settings, Store(None))
    asyncio.run(Runner(screen, own=home.log(shared=False)).glance())
    with open_admin(home.cluster(shared=False), home.folder) as admin:
        written = admin.written(Topic.LABELS)
        facts: Facts = _party(home, written) if home.state_path("party").exists() else {"labels": {"written": written}}
        facts["filters"] = {
            "model": screen.judge.name,
            "pinned": bool(screen.approval and screen.approval.pinned),
            "ready": screen.judge.ready,
            "messages": admin.written(Topic.MESSAGES),
            "lag": admin.lag(Topic.MESSAGES),
            "dead_letters": admin.written(Topic.DEAD_LETTERS),
        }
    if screen.approval:
        tested = screen.approval.report
        facts["gate"] = {
            "labels_tested": tested.tested,
            "joint": tested.joint,
            "alone": tested.alone,
            "weight_of_others": tested.weight,
        }
    return facts | {"policy": _policy(home, screen)}


def run(arguments: Namespace) -> None:
    home = Home(arguments.folder)
    facts: Facts = {"federation": home.federation.name, "member": home.name, "members": len(home.federation.members)}
    if home.settings.shared:
        facts |= _federation(home)
    if home.settings.own:
        facts |= _carrier(home)
    report(facts, as_json=arguments.json)

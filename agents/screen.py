"""What Kafka, HTTP and SMPP filtering share: the last approved model, the kill switch, and failing open."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec
import numpy as np

from hushfilter.agents.agent import Duty, Follow, Post, Share
from hushfilter.agents.follower import Sieve
from hushfilter.agents.intake import UNREADABLE
from hushfilter.agents.judge import Judge
from hushfilter.learning.policy import Rule
from hushfilter.learning.profiles import spec_of
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.errors import HushfilterError, RejectedError
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.model import About, Model, decode_model
from hushfilter.schemas.profile import Table
from hushfilter.schemas.rounds import Approval
from hushfilter.schemas.settings import Settings
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import Case, Message, Prediction, Switch, Verdict
from hushfilter.streams.log import Batch
from hushfilter.streams.store import Store

logger = logging.getLogger(__name__)

SWITCH_SECONDS = 0.25
SWITCHED_ON = Switch(issued_ms=0, on=True)


def newer(held: Switch, other: Switch) -> Switch:
    return other if other.issued_ms > held.issued_ms else held


def stored_switch(store: Store) -> Switch:
    return store.get("switch", Switch, SWITCHED_ON)


class Screen:
    """An agent in its own right, for whoever brings the messages by another way than the log."""

    topics: Sequence[Topic] = (Topic.APPROVED, Topic.SWITCH)

    def __init__(self, federation: Federation, settings: Settings, store: Store) -> None:
        self._card = federation.terms.card(settings.name)
        if self._card is None:
            raise HushfilterError(f"the federation file has no member named {settings.name}")
        self._channel = Channel(federation.name, spec_of(federation.profile).digest, ())
        store.claim(f"the filters of {settings.name} of {federation.name} with features {self._channel.features}")
        self._store = store
        self._offsets = dict.fromkeys(Screen.topics, 0)
        self.profile = federation.profile
        self.judge = Judge(None, settings.policy)
        self.approval: Approval | None = None
        self.switch = SWITCHED_ON
        self._flip(stored_switch(store))
        if approval := store.get("approval", Approval, None):
            self._adopt(approval)
        self.sources: Sequence[Follow | Share] = (
            Follow(Topic.SWITCH, lambda: self._offsets[Topic.SWITCH], self._read_switch),
            Follow(Topic.APPROVED, lambda: self._offsets[Topic.APPROVED], self._read_approved),
        )
        self.duties: Sequence[Duty] = ()

    @property
    def message_type(self) -> type[Message] | type[Case]:
        return Case if isinstance(self.profile, Table) else Message

    def answers(self, records: Sequence[Any]) -> Sequence[Verdict] | Sequence[Prediction]:
        """For records of `message_type`."""
        return self.judge.predictions(records) if isinstance(self.profile, Table) else self.verdicts(records)

    def verdicts(self, messages: Sequence[Message]) -> list[Verdict]:
        ids = [message.id for message in messages]
        try:
            explained = [place for place, message in enumerate(messages) if message.explain]
            return self.judge.verdicts(ids, [message.text for message in messages], self._trusted(messages), explained)
        except Exception as error:
            # Only the type: the message of an unforeseen error may quote an SMS.
            logger.error("scoring failed with %s; letting %d through", type(error).__name__, len(messages))
            return self.judge.let_through(ids, Rule.ERROR)

    def _trusted(self, messages: Sequence[Message]) -> list[int]:
        pairs = self.judge.rules.trusted
        return [
            place
            for place, message in enumerate(messages if pairs else ())
            if None not in (message.source, message.sender) and (str(message.source), str(message.sender)) in pairs
        ]

    def _read_approved(self, batch: Batch) -> Iterable[Post]:
        self._offsets[Topic.APPROVED], before = batch.end, self.approval
        sieve = Sieve(self._channel, Topic.APPROVED)
        for record in sieve.records(reversed(batch.entries)):
            with sieve:
                if not isinstance(approval := record.body, Approval):
                    raise RejectedError("it does not belong on this topic")
                if self.approval is None or approval.issued_ms > self.approval.issued_ms:
                    record.authenticate(self._card)
                    self._adopt(approval)
        if self.approval is not before:
            self._save("approval", self.approval)
        return ()

    def _read_switch(self, batch: Batch) -> Iterable[Post]:
        self._offsets[Topic.SWITCH], newest = batch.end, self.switch
        for entry in batch.entries:
            try:
                newest = newer(newest, msgspec.json.decode(entry.value or b"", type=Switch))
            except UNREADABLE:
                logger.warning("ignored the record at offset %d of switch: it is not a switch", entry.offset)
        if newest is not self.switch:
            self._flip(newest)
            self._save("switch", newest)
        return ()

    def _save(self, key: str, value: object) -> None:
        try:
            self._store.put(key, value)
        except HushfilterError as error:
            logger.error("filtering goes on, but the %s could not be saved: %s", key, error)

    @asynccontextmanager
    async def on_duty(self) -> AsyncIterator[None]:
        """Load the compiled code before anyone waits for it, and watch this host's copy of the switch.

        `hushfilter switch` writes that copy too, so that it takes effect when the log is down.
        """

        async def watch() -> None:
            while True:
                with suppress(HushfilterError):
                    self._flip(newer(self.switch, stored_switch(self._store)))
                await asyncio.sleep(SWITCH_SECONDS)

        if not isinstance(self.profile, Table):
            spec = spec_of(self.profile)
            trial = Judge(Model(About(spec.digest, profile=self.profile), np.ones(spec.shape)))
            trial.verdicts([0], ["ready"], explained=[0])
        watching = asyncio.create_task(watch())
        try:
            yield
        finally:
            watching.cancel()

    def _flip(self, switch: Switch) -> None:
        if switch.on != self.switch.on:
            logger.warning("filtering is switched %s", "on" if switch.on else "off: every message is allowed")
        self.switch, self.judge.rules.switched_off = switch, not switch.on

    def _adopt(self, approval: Approval) -> None:
        model = decode_model(approval.model)
        if model.about.features != self._channel.features:
            raise RejectedError("its model was made with another feature specification")
        self.judge.adopt(model, approval.report.block_above)
        self.approval = approval
        if self.judge.ready:
            logger.info("filtering with model %s", self.judge.name)
        else:
            logger.warning("not ready: model %s lacks spam or ham, so every message is allowed", self.judge.name)

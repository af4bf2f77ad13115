"""The party: a carrier's only door to the shared cluster. It counts labels and takes part in rounds."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator

from hushfilter.agents.agent import Follow, Pacer, Post
from hushfilter.agents.approver import Approver
from hushfilter.agents.follower import Follower
from hushfilter.agents.learner import Learner
from hushfilter.agents.others import Offer, refusals
from hushfilter.learning.counts import FeatureSpec
from hushfilter.privacy.keys import Keyring
from hushfilter.privacy.ledger import last_committed, owes
from hushfilter.privacy.member import MAX_ROUND_MESSAGES, Member
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.rounds import Joining
from hushfilter.schemas.settings import Settings
from hushfilter.schemas.topics import Topic
from hushfilter.streams.log import Batch
from hushfilter.streams.store import Store

logger = logging.getLogger(__name__)

REPOST_SECONDS = 10
WARN_SECONDS = 600


def stored_bookmark(store: Store) -> tuple[int, int]:
    """A party's last committed round, and the offset on the labels topic that it reached."""
    return store.get("bookmark", tuple[int, int], (0, 0))


class Party:
    topics = (Topic.MODELS, Topic.ROUNDS, Topic.DELTAS, Topic.LABELS, Topic.APPROVED, Topic.DEAD_LETTERS)

    def __init__(
        self,
        federation: Federation,
        settings: Settings,
        keyring: Keyring,
        store: Store,
        spec: FeatureSpec,
        *,
        accept_loss: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        """With `accept_loss`, deleted labels and an unusable bookmark are passed over instead of being errors."""
        identity = keyring.holding(federation.terms.card(keyring.name))
        if identity is None:
            raise HushfilterError(f"the federation file has no card that matches the keys of {keyring.name}")
        store.claim(f"{keyring.name} of {federation.name} with features {spec.digest}")
        self._store = store
        self._min_messages = federation.schedule.min_messages
        self._accept_loss = accept_loss
        self._clock = clock
        self.member = Member(federation, keyring, spec.digest, spec.max_features)
        self.follower = Follower(self.member.channel, store, spec.shape)
        self.learner = Learner(federation.profile, settings.learning, store, spec)
        self.journal = self.learner.journal
        self.approver = Approver(federation, settings, identity, store, self.learner)
        self._mark = stored_bookmark(store)
        self._reveals, self._warnings = Pacer(), Pacer()
        self.sources = (
            Follow(Topic.MODELS, lambda: self.follower.models_offset, self._read_models),
            Follow(Topic.ROUNDS, self.follower.offset, self._read_rounds),
            Follow(Topic.LABELS, lambda: self.journal.position, self._read_labels, self._check_bookmark),
        )
        self.duties = (self.take_part, self.approver.approve)

    @property
    def unshared(self) -> int:
        """How many labels wait for a round."""
        return self.journal.waiting(self._mark[1])

    @property
    def refusals(self) -> list[tuple[int, str]]:
        return refusals(self._store)

    def take_part(self, now: float) -> Iterator[Post]:
        place, member = self.follower.place, self.member
        ledger, bookmark = place.ledger, self.bookmark()
        if owes(ledger, member.name):
            if self._reveals.due(last_committed(ledger, member.name), now, REPOST_SECONDS):
                if reveal := member.reveal(ledger):
                    yield Post(Topic.ROUNDS, [reveal])
                else:
                    self._warn("we owe a Reveal that our keys cannot give: restore them, or have us removed", now)
        elif ledger.terms is None or ledger.round == place.hearsay_round:
            return
        elif member.on_roster(ledger):
            end = self.journal.limit(bookmark, MAX_ROUND_MESSAGES)
            chunks, header = member.mask(ledger, self.journal.between(bookmark, end), end)
            yield Post(Topic.DELTAS, chunks)
            yield Post(Topic.ROUNDS, [header])
        elif isinstance(ledger.current, Joining) and member.name not in ledger.current.joins:
            if objection := member.objection(ledger.terms):
                self._warn(f"not joining: {objection}", now)
            elif self.journal.waiting(bookmark) >= self._min_messages and (join := member.join(ledger)):
                yield Post(Topic.ROUNDS, [join])

    def bookmark(self) -> int:
        """Where our next delta starts. The ledger says, because our own memory may have come from a backup."""
        ledger = self.follower.ledger
        committed = last_committed(ledger, self.member.name)
        if committed < self._mark[0]:
            raise HushfilterError(f"the shared log has forgotten round {self._mark[0]}, which we saw committed")
        if committed > self._mark[0]:
            offset = self.member.bookmark(ledger)
            if offset is None and not self._accept_loss:
                raise HushfilterError(
                    f"our keys cannot open our bookmark of round {committed}: restore the key file, "
                    "or pass --accept-loss to share only the labels that come from now on"
                )
            self._mark = committed, self.journal.position if offset is None else offset
            self._store.put("bookmark", self._mark)
        return self._mark[1]

    def _check_bookmark(self) -> None:
        """Labels below the bookmark are never shared, so one beyond the topic's end would swallow new labels."""
        if (bookmark := self.bookmark()) > self.journal.position:
            if not self._accept_loss:
                raise HushfilterError(
                    f"we have shared labels up to offset {bookmark}, but the labels topic ends at "
                    f"{self.journal.position}: check `[own]`, or if the topic is new pass --accept-loss to share it all"
                )
            self._mark = self._mark[0], self.journal.folded
            self._store.put("bookmark", self._mark)
            self.approver.others.rewind(self._mark[1])

    def _read_labels(self, batch: Batch) -> Iterator[Post]:
        if batch.start > batch.asked and (batch.asked or self.member.name in self.follower.ledger.last):
            loss = f"retention deleted labels {batch.asked} to {batch.start - 1} before this party's state had them"
            if not self._accept_loss:
                raise HushfilterError(f"{loss}: restore a later backup, or pass --accept-loss to go on without them")
            logger.error(loss)
        return self.learner.learn(batch, self._clock())

    def _read_rounds(self, batch: Batch) -> Iterable[Post]:
        with self._store.transaction():
            self.follower.read_rounds(batch)
        return ()

    def _read_models(self, batch: Batch) -> Iterable[Post]:
        with self._store.transaction():
            if found := self.follower.read_models(batch):
                checkpoint, model = found
                ours = last_committed(checkpoint.ledger, self.member.name)
                unpooled = any(committed.round == ours for committed in checkpoint.ledger.pending)
                bookmark = self._mark[1] if ours == self._mark[0] else self.member.bookmark(checkpoint.ledger)
                offer = Offer(model, checkpoint.history, ours, 0 if unpooled else bookmark or 0)
                self.approver.others.offer(offer)
        return ()

    def _warn(self, message: str, now: float) -> None:
        if self._warnings.due(message, now, WARN_SECONDS):
            logger.warning(message)

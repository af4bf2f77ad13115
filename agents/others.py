"""What the other carriers have counted, as one party sees it: each pooled model's news, if the gate lets it in.

The pooled totals are exact and never fade. The party takes the difference between one and the next, subtracts its
own part, and adds the rest to a sum that fades.
"""

import logging
from collections import Counter
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hushfilter.agents.fading import FadeClock, fade
from hushfilter.agents.journal import Journal
from hushfilter.learning.counts import FeatureSpec
from hushfilter.learning.gate import Gate
from hushfilter.privacy.pool import REMOVABLE_ROUNDS
from hushfilter.schemas.model import About, Model, decode_model, encode_model
from hushfilter.schemas.rounds import History, Outcome
from hushfilter.streams.store import Store, pack

logger = logging.getLogger(__name__)

RECENT_REFUSALS = 20


class Offer(NamedTuple):
    pooled: Model
    history: History
    #: Our last round that the pool has settled, and the offset on the labels topic that it reached.
    round: int
    bookmark: int


class Taken(Struct):
    """The part of some rounds' sum that was not let in. If they are removed from the pool, it must not go out."""

    tick: int
    left_out: bytes


def refusals(store: Store) -> list[tuple[int, str]]:
    """The latest rounds that this party refused and that are still in the pool, each with the reason."""
    return store.get("refusals", list[tuple[int, str]], [])


class Others:
    def __init__(self, store: Store, spec: FeatureSpec, journal: Journal, clock: FadeClock) -> None:
        self._store, self._journal, self._clock = store, journal, clock
        self._nothing = Model(About(spec.digest), np.zeros(spec.shape))
        self.pooled, self.history, self._sum, self._tick = self._nothing, History(), self._nothing, 0
        if stored := store.get("others", tuple[bytes, History, bytes, int], None):
            self.pooled, self._sum = decode_model(stored[0]), decode_model(stored[2])
            self.history, self._tick = stored[1], stored[3]
        self.decisions = Counter(accepted=0, refused=0)
        self._offer: Offer | None = None

    @property
    def model(self) -> Model:
        if self._tick != self._clock.tick:
            self._sum = _add(self._nothing, self._sum, float(fade(self._clock.tick - self._tick)))
            self._tick = self._clock.tick
        return self._sum

    def rewind(self, bookmark: int) -> None:
        """The labels topic was replaced, so the pool holds none of it beyond `bookmark`."""
        if self._offer is not None:
            self._offer = self._offer._replace(bookmark=bookmark)

    @property
    def has_news(self) -> bool:
        """A party that was restored must first read its own part of the pool again."""
        return self._offer is not None and self._journal.position >= self._offer.bookmark

    def offer(self, offer: Offer) -> None:
        if offer.history.rank > self.history.rank:
            self._offer = offer

    def take(self, gate: Gate) -> None:
        """Called inside the caller's transaction."""
        offer, self._offer = self._offer, None
        assert offer is not None
        fresh = offer.history.recent[-(offer.history.settled - self.history.settled) :]
        pooled_rounds = [outcome.round for outcome in fresh if outcome.result == "pooled"]
        ours = Model(self._nothing.about, self._journal.fold(offer.bookmark).astype(np.float64))
        if any(_lost(outcome) and outcome.round == offer.round for outcome in fresh):
            ours = self._nothing
        news = _add(_add(offer.pooled, self.pooled, -1), ours, -1)
        removed = [round_ for round_ in offer.history.removed if round_ not in self.history.removed]
        weight = 1.0
        for round_ in removed:
            if taken := self._recall(round_):
                news = _add(news, decode_model(taken.left_out), 1)
                weight = 1.0 if pooled_rounds else float(fade(self._clock.tick - taken.tick))
        after = _add(self.model, news, weight)
        refused = [entry for entry in refusals(self._store) if entry[0] not in removed]
        if pooled_rounds:
            heard = _sound(news)
            objection = None if removed else gate.objection(self.model, heard, _sound(after))
            self.decisions["refused" if objection else "accepted"] += 1
            if objection:
                logger.error("refused round %s: %s", ", ".join(map(str, pooled_rounds)), objection)
                refused += [(round_, objection) for round_ in pooled_rounds]
                after, ours = self.model, _add(ours, heard, 1)
            self._remember(max(pooled_rounds), ours)
        self.pooled, self.history, self._sum = offer.pooled, offer.history, _sound(after)
        self._store.put("others", (encode_model(self.pooled), self.history, encode_model(self._sum), self._tick))
        self._store.put("refusals", refused[-RECENT_REFUSALS:])

    def _remember(self, round_: int, left_out: Model) -> None:
        taken = Taken(self._clock.tick, encode_model(left_out))
        self._store.all("INSERT OR REPLACE INTO sums VALUES (?, ?)", round_, pack(taken))
        self._store.all("DELETE FROM sums WHERE round <= ?", round_ - 2 * REMOVABLE_ROUNDS)

    def _recall(self, round_: int) -> Taken | None:
        """Rounds that were taken together are kept under the last of them, and are given back once."""
        for last, value in self._store.all("SELECT * FROM sums WHERE round >= ? ORDER BY round LIMIT 1", round_):
            taken: Taken = self._store.unpack(value, Taken)
            spent = Taken(taken.tick, encode_model(self._nothing))
            self._store.all("UPDATE sums SET value = ? WHERE round = ?", pack(spent), last)
            return taken
        return None


def _lost(outcome: Outcome) -> bool:
    return outcome.result in ("voided", "stranded")


def _add(base: Model, part: Model, weight: float) -> Model:
    """Subtracting takes out the very noise that was added, so its variance goes too, and may fall below zero."""
    variance = base.about.noise_variance + part.about.noise_variance * weight * abs(weight)
    return Model(About(base.about.features, noise_variance=variance), base.counts + weight * part.counts)


def _sound(model: Model) -> Model:
    if model.about.noise_variance >= 0:
        return model
    return Model(replace(model.about, noise_variance=0.0), model.counts)

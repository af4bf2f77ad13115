"""What the other carriers have counted, as one party sees it: each pooled model's news, if the gate lets it in.

The pooled totals are exact and never fade. The party takes the difference between one and the next, subtracts its
own part, and adds the rest to a sum that fades.
"""

import logging
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from hushfilter.agents.fading import FadeClock, fade
from hushfilter.agents.journal import Journal
from hushfilter.learning.counts import FeatureSpec, Floats
from hushfilter.learning.denoise import Noisy
from hushfilter.learning.gate import Gate
from hushfilter.learning.surge import Surge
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
    def __init__(self, store: Store, spec: FeatureSpec, journal: Journal, clock: FadeClock, *, surges: bool) -> None:
        self._store, self._journal, self._clock, self._surges = store, journal, clock, surges
        self._nothing, self._calm = Noisy(np.zeros(spec.shape)), Surge.none(spec.shape)
        self.pooled, self.history = Model(About(spec.digest), self._nothing.counts), History()
        self._sum, self._tick, self.surge = self._nothing, 0, self._calm
        if stored := store.get("others", tuple[bytes, History, int, bytes, bytes, bytes], None):
            pooled, self.history, self._tick, total, recent, rates = stored
            self.pooled, self._sum = decode_model(pooled), _decode(total)
            self.surge = Surge(_decode(recent), np.frombuffer(zlib.decompress(rates), "<f8"))
        self._counts = self._sum.denoised()
        self.decisions = Counter(accepted=0, refused=0)
        self._offer: Offer | None = None

    @property
    def counts(self) -> Floats:
        """Faded and denoised."""
        self._fade()
        return self._counts

    @property
    def variance(self) -> float:
        """Of the noise that `counts` were estimated through."""
        self._fade()
        return self._sum.variance

    @property
    def has_news(self) -> bool:
        """A party that was restored must first read its own part of the pool again."""
        return self._offer is not None and self._journal.position >= self._offer.bookmark

    def offer(self, offer: Offer) -> None:
        if offer.history.rank > self.history.rank:
            self._offer = offer

    def rewind(self, bookmark: int) -> None:
        """The labels topic was replaced, so the pool holds none of it beyond `bookmark`."""
        if self._offer is not None:
            self._offer = self._offer._replace(bookmark=bookmark)

    def take(self, gate: Gate) -> None:
        """Called inside the caller's transaction."""
        offer, self._offer = self._offer, None
        assert offer is not None
        fresh = offer.history.recent[-(offer.history.settled - self.history.settled) :]
        added = [outcome.round for outcome in fresh if outcome.result == "pooled"]
        removed = set(offer.history.removed) - set(self.history.removed)
        refused = [entry for entry in refusals(self._store) if entry[0] not in removed]
        left_out = self._our_part(offer, fresh)
        round_sum = _noisy(offer.pooled).plus(_noisy(self.pooled), -1)
        news = round_sum.plus(left_out, -1)
        self._fade()
        if removed or not added:
            self._correct(removed, news, alone=not added)
        elif objection := self._admit(news, gate):
            logger.error("refused round %s: %s", ", ".join(map(str, added)), objection)
            refused += [(round_, objection) for round_ in added]
            left_out = round_sum
        elif self._surges:
            self.surge = self.surge.after(round_sum, _noisy(self.pooled))
        if added:
            self._remember(max(added), left_out)
        self.pooled, self.history = offer.pooled, offer.history
        rates = zlib.compress(self.surge.rates.astype("<f8").tobytes(), 1)
        parts = encode_model(self.pooled), self.history, self._tick, _encode(self._sum), _encode(self.surge.recent)
        self._store.put("others", (*parts, rates))
        self._store.put("refusals", refused[-RECENT_REFUSALS:])

    def _fade(self) -> None:
        if self._tick != self._clock.tick:
            self._sum, self._tick = self._sum.times(float(fade(self._clock.tick - self._tick))), self._clock.tick
            self._counts = self._sum.denoised()

    def _our_part(self, offer: Offer, fresh: Sequence[Outcome]) -> Noisy:
        counts = self._journal.fold(offer.bookmark).astype(np.float64)
        lost = any(each.round == offer.round and each.result in ("voided", "stranded") for each in fresh)
        return self._nothing if lost else Noisy(counts)

    def _admit(self, news: Noisy, gate: Gate) -> str | None:
        total = self._sum.plus(news)
        counts = total.denoised()
        objection = gate.objection(self._counts, news, counts)
        self.decisions["refused" if objection else "accepted"] += 1
        if objection is None:
            self._sum, self._counts = total, counts
        return objection

    def _correct(self, removed: Collection[int], change: Noisy, *, alone: bool) -> None:
        """What was never let in does not go out, and what has faded goes out faded, unless news is mixed with it."""
        weight = 1.0
        for taken in filter(None, map(self._recall, sorted(removed))):
            change = change.plus(_decode(taken.left_out))
            weight = float(fade(self._clock.tick - taken.tick)) if alone else 1.0
        self._sum = self._sum.plus(change, weight)
        self._counts = self._sum.denoised()
        if removed:
            # It may have been that round's doing.
            self.surge = self._calm

    def _remember(self, round_: int, left_out: Noisy) -> None:
        taken = Taken(self._clock.tick, _encode(left_out))
        self._store.all("INSERT OR REPLACE INTO sums VALUES (?, ?)", round_, pack(taken))
        self._store.all("DELETE FROM sums WHERE round <= ?", round_ - 2 * REMOVABLE_ROUNDS)

    def _recall(self, round_: int) -> Taken | None:
        """Rounds that were taken together are kept under the last of them, and are given back once."""
        for last, value in self._store.all("SELECT * FROM sums WHERE round >= ? ORDER BY round LIMIT 1", round_):
            taken: Taken = self._store.unpack(value, Taken)
            spent = Taken(taken.tick, _encode(self._nothing))
            self._store.all("UPDATE sums SET value = ? WHERE round = ?", pack(spent), last)
            return taken
        return None


def _noisy(model: Model) -> Noisy:
    return Noisy(model.counts, model.about.noise_variance)


def _encode(noisy: Noisy) -> bytes:
    return encode_model(Model(About("", noise_variance=max(0.0, noisy.variance)), noisy.counts))


def _decode(data: bytes) -> Noisy:
    return _noisy(decode_model(data))

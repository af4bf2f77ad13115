"""Turns the pooled model and a carrier's own labels into the model that its filters use."""

from collections.abc import Iterator

import msgspec
import numpy as np

from hushfilter.agents.agent import Pacer, Post
from hushfilter.agents.labels import LabelBook
from hushfilter.learning.counts import FeatureSpec
from hushfilter.learning.denoise import denoise
from hushfilter.privacy.keys import Keyring
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.model import About, Model, decode_model, encode_model
from hushfilter.schemas.rounds import Approval, Checkpoint, History
from hushfilter.schemas.topics import Topic
from hushfilter.streams.store import Store

#: How soon a carrier's own new labels reach its filters, unless rounds come faster.
OWN_LABELS_SECONDS = 10
REPUBLISH_SECONDS = 600


class Approver:
    def __init__(
        self,
        federation: Federation,
        keyring: Keyring,
        channel: Channel,
        store: Store,
        book: LabelBook,
        spec: FeatureSpec,
    ) -> None:
        identity = keyring.holding(federation.terms.card(keyring.name))
        if identity is None:
            raise HushfilterError(f"the federation file has no card that matches the keys of {keyring.name}")
        self._identity, self._channel, self._store, self._book = identity, channel, store, book
        self._pause_seconds = min(OWN_LABELS_SECONDS, federation.schedule.round_seconds)
        empty = encode_model(Model(About(spec.digest), np.zeros(spec.shape)))
        pooled, self.history, self._bookmark = store.get("pooled", tuple[bytes, History, int], (empty, History(), 0))
        self.pooled = decode_model(pooled)
        self._shared = decode_model(store.get("shared", bytes, empty)).counts
        self._pace, self._news = Pacer(), Pacer()
        self._issued_ms = 0

    def take(self, checkpoint: Checkpoint, pooled: Model, bookmark: int) -> None:
        """Keep a pooled model, which holds our labels up to `bookmark`."""
        if checkpoint.history.rank > self.history.rank:
            self.pooled, self.history, self._bookmark = pooled, checkpoint.history, max(self._bookmark, bookmark)
            self._store.put("pooled", (checkpoint.model, self.history, self._bookmark))

    def approve(self, now: float) -> Iterator[Post]:
        book = self._book
        if not (book.position or self.pooled.about.rounds) or not self._pace.due(
            self.history.rank, now, self._pause_seconds
        ):
            return
        if not self._news.due((self.history.rank, book.position), now, REPUBLISH_SECONDS):
            return
        if min(self._bookmark, book.position) > book.folded:
            with self._store.transaction():
                self._shared = self._shared + book.fold(self._bookmark)
                self._store.put("shared", encode_model(Model(About(self._channel.features), self._shared)))
        about = self.pooled.about
        counts = denoise(self.pooled.counts - self._shared, about.noise_variance, self._shared + book.unfolded)
        # At single precision the model always fits in one record.
        model = Model(msgspec.structs.replace(about, noise_variance=0.0), counts.astype(np.float32).astype(np.float64))
        self._issued_ms = max(self._issued_ms + 1, int(now * 1000))
        approval = Approval(about.rounds, self._issued_ms, encode_model(model))
        yield Post(Topic.APPROVED, [self._channel.write(self._identity, approval)])

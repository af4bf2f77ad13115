"""From texts to verdicts, under one model. Every interface that gives verdicts goes through here."""

import hashlib
from collections.abc import Sequence

from hushfilter.learning.classifier import Classifier
from hushfilter.schemas.model import Model
from hushfilter.schemas.traffic import Id, Verdict


def let_through(id_: Id) -> Verdict:
    return Verdict(id_, False, 0.0, "allow", None)


class Judge:
    def __init__(self, model: Model | None) -> None:
        self._classifier = Classifier(model) if model else None
        self.ready = self._classifier is not None and self._classifier.ready
        #: The number of rounds in the model, and a fingerprint of its counts.
        self.name = f"{model.about.rounds}-{hashlib.sha256(model.counts.data).hexdigest()[:8]}" if model else None

    def verdicts(self, ids: Sequence[Id], texts: Sequence[str]) -> list[Verdict]:
        if self._classifier is None or not self.ready:
            return list(map(let_through, ids))
        scores, name = self._classifier.score(texts).round(3).tolist(), self.name
        return [
            Verdict(id_, score > 0, score, "review" if score > 0 else "allow", name)
            for id_, score in zip(ids, scores, strict=True)
        ]

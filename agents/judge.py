"""From texts to verdicts, under one model and one policy. Every interface that gives verdicts goes through here."""

import hashlib
from collections.abc import Collection, Sequence
from itertools import repeat

import msgspec
import numpy as np

from hushfilter.agents.tally import Tally
from hushfilter.learning.classifier import Classifier
from hushfilter.learning.policy import ACTIONS, Rule, Rules
from hushfilter.schemas.model import Model
from hushfilter.schemas.settings import Policy
from hushfilter.schemas.traffic import Case, Id, Prediction, Verdict

SCORE_EDGES = (-80, -40, -20, -10, -5, -2, 0, 2, 5, 10, 20, 40, 80)
EXPLAINED_TOKENS = 10


def name_of(model: Model) -> str:
    """The number of rounds in the model, and a fingerprint."""
    hasher = hashlib.sha256(msgspec.json.encode(model.about))
    hasher.update(np.ascontiguousarray(model.counts).data)
    return f"{model.about.rounds}-{hasher.hexdigest()[:8]}"


class Judge:
    def __init__(self, model: Model | None, policy: Policy | None = None) -> None:
        self.rules = Rules(policy or Policy())
        #: How often each rule has applied, and what the scores were.
        self.applied, self.scores = np.zeros(len(Rule), np.int64), Tally(SCORE_EDGES)
        self.name: str | None = None
        self.block_above: float | None = None
        self._classifier: Classifier | None = None
        if model is not None:
            self.adopt(model, None)

    @property
    def ready(self) -> bool:
        return self._classifier is not None

    def adopt(self, model: Model, block_above: float | None) -> None:
        classifier = Classifier(model)
        self._classifier = classifier if classifier.ready else None
        self.name, self.block_above = name_of(model), block_above

    def verdicts(
        self, ids: Sequence[Id], texts: Sequence[str], trusted: Sequence[int] = (), explained: Collection[int] = ()
    ) -> list[Verdict]:
        """`trusted` and `explained` are places in the batch."""
        if (classifier := self._classifier) is None:
            return self.let_through(ids, Rule.NOT_READY)
        scores, suspect = classifier.assess(texts)
        rules = self.rules.apply(scores, suspect, self.block_above, trusted)
        actions = map(ACTIONS.__getitem__, rules.tolist())
        columns = ids, (scores > 0).tolist(), scores.round(3).tolist(), actions, repeat(self.name)
        verdicts = list(map(Verdict, *columns, strict=False))
        if self.rules.policy.shadow:
            for verdict in verdicts:
                verdict.action, verdict.shadow = "allow", verdict.action
        for place in explained:
            tokens = classifier.explain(texts[place])[:EXPLAINED_TOKENS]
            verdicts[place].tokens = [(token, round(weight, 3)) for token, weight in tokens]
            verdicts[place].rule = Rule(rules[place]).name.lower()
        self.applied += np.bincount(rules, minlength=len(Rule))
        self.scores.observe(scores)
        return verdicts

    def let_through(self, ids: Sequence[Id], rule: Rule) -> list[Verdict]:
        self.applied[rule] += len(ids)
        return [Verdict(id_, False, 0.0, "allow", None, rule=rule.name.lower()) for id_ in ids]

    def predictions(self, cases: Sequence[Case]) -> list[Prediction]:
        """For the rows of a table, to which no policy applies."""
        if (classifier := self._classifier) is None:
            self.applied[Rule.NOT_READY] += len(cases)
            return [Prediction(case.id, None, 0.0, None) for case in cases]
        scores = classifier.class_scores(classifier.spec.extract([case.values for case in cases]))
        probabilities = 1 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1)
        self.applied[Rule.CLEAN] += len(cases)
        return [
            Prediction(case.id, classifier.spec.classes[call], round(probability, 4), self.name)
            for case, call, probability in zip(cases, scores.argmax(axis=1), probabilities.tolist(), strict=True)
        ]

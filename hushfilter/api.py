"""The Python API. A model of SMS takes texts; a model of a table takes rows, each a mapping from name to value."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushfilter.learning import classifier
from hushfilter.learning.counts import Counts, Floats, count
from hushfilter.learning.evaluation import Quality, quality
from hushfilter.learning.profiles import spec_of
from hushfilter.learning.table import OUTSIDE, Categories, places_of, problem
from hushfilter.learning.table_quality import TableQuality, table_quality
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.model import Model, encode_model
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.profile import Column, Dictionary, Profile, Table, Words
from hushfilter.streams.disk import read_model, write_file
from hushfilter.streams.file_profiles import paper_dictionary, read_schema

__all__ = ["Classifier", "Column", "Dictionary", "Privacy", "Table", "paper_dictionary", "read_schema", "train"]

DEFAULT_PRIVACY = Privacy()
DEFAULT_PROFILE = Words()


class Classifier(classifier.Classifier):
    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls(read_model(Path(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), encode_model(self.model))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.spec.classes

    def probabilities(self, items: Sequence[Any]) -> Floats:
        """A row for each text or row, and a column for each of `classes`."""
        scores = self.class_scores(self.spec.extract(items))
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def predict(self, items: Sequence[Any]) -> list[str]:
        """The likeliest class of each text or row."""
        return [self.classes[place] for place in self.calls(items).tolist()]

    def calls(self, items: Sequence[Any]) -> NDArray[np.int64]:
        """As `predict`, but places in `classes`."""
        if isinstance(self.model.about.profile, Table):
            return np.asarray(self.class_scores(self.spec.extract(items)).argmax(axis=1))
        return (self.score(items) > 0).astype(np.int64)

    def explain(self, text: Any) -> list[tuple[str, float]]:
        """What each feature adds, strongest first: for a text to spam, for a row to its class against the next."""
        if not isinstance(self.model.about.profile, Table) or self.spec.names is None:
            return super().explain(text)
        features = self.spec.extract([text])
        first, second = np.argsort(-self.class_scores(features)[0], kind="stable")[:2]
        odds = (self._weights[first] - self._weights[second])[features.buckets]
        return sorted(zip(self.spec.names(text), odds.tolist(), strict=True), key=lambda part: -abs(part[1]))

    def evaluate(self, items: Sequence[Any], labels: Sequence[Any]) -> Quality | TableQuality:
        profile = self.model.about.profile
        return measure(profile, classes_of(profile, items, labels), self.calls(items))


def train(
    carriers: Iterable[tuple[Sequence[Any], Sequence[Any]]],
    privacy: Privacy = DEFAULT_PRIVACY,
    t: int | None = None,
    *,
    profile: Profile = DEFAULT_PROFILE,
    spam_prior: float | None = None,
) -> Classifier:
    """Pool each carrier's `(texts, spam)`, or `(rows, classes)`, in one real secure round, all in this process."""
    counts = []
    for carrier, (items, labels) in enumerate(carriers, 1):
        if isinstance(profile, Table):
            _check_rows(profile, items, carrier)
        counts.append(count_items(profile, items, labels))
    return pool(counts, privacy, t, profile, spam_prior)


def _check_rows(table: Table, rows: Sequence[Any], carrier: int) -> None:
    for index in np.flatnonzero((places_of(table, rows) == OUTSIDE).any(axis=1))[:1]:
        raise HushfilterError(f"carrier {carrier}, row {index}: {problem(table, rows[index])}")


def count_texts(texts: Sequence[str], spam: Sequence[bool]) -> Counts:
    return count_items(DEFAULT_PROFILE, texts, spam)


def count_items(profile: Profile, items: Sequence[Any], labels: Sequence[Any]) -> Counts:
    spec = spec_of(profile)
    return count(spec, spec.extract(items), classes_of(profile, items, labels))


def pool(
    counts: Sequence[Counts],
    privacy: Privacy,
    t: int | None,
    profile: Profile = DEFAULT_PROFILE,
    spam_prior: float | None = None,
) -> Classifier:
    # Scoring needs no cryptography, and starts sooner without it.
    from hushfilter.privacy.local import LocalFederation

    check_prior(profile, spam_prior)
    spec = spec_of(profile)
    federation = LocalFederation(len(counts), privacy, t, spec.digest, spec.max_features)
    sizes = np.sum([each[:, -1] for each in counts], axis=0)
    if np.count_nonzero(sizes) < 2:
        found = ", ".join(f"{size:,} {name}" for name, size in zip(spec.classes, sizes, strict=True))
        needs = "two classes" if isinstance(profile, Table) else "both spam and ham"
        raise HushfilterError(f"training needs {needs}, and there are {found}")
    return Classifier(described(federation.pool(counts), profile, spam_prior))


def described(model: Model, profile: Profile, spam_prior: float | None = None) -> Model:
    return replace(model, about=msgspec.structs.replace(model.about, profile=profile, spam_prior=spam_prior))


def check_prior(profile: Profile, spam_prior: float | None) -> None:
    if spam_prior is not None and isinstance(profile, Table):
        raise HushfilterError("a spam prior is for SMS, not for a table")
    if spam_prior is not None and not 0 < spam_prior < 1:
        raise HushfilterError("the spam prior is a share above 0 and below 1, such as 0.02")


def measure(profile: Profile, truth: NDArray[np.integer], called: NDArray[np.integer]) -> Quality | TableQuality:
    return table_quality(profile.classes, truth, called) if isinstance(profile, Table) else quality(truth, called)


def classes_of(profile: Profile, items: Sequence[Any], labels: Sequence[Any]) -> NDArray[np.int64]:
    """Each label's place among the profile's classes."""
    if isinstance(profile, Table):
        places = np.fromiter(map(Categories(profile.target).place, labels), np.int64)
        if len(places) != len(items) or (places == OUTSIDE).any():
            raise HushfilterError(
                f"each of the {len(items)} rows needs one of the classes {', '.join(profile.classes)}"
            )
        return places
    flags = np.asarray(labels)
    if flags.shape != (len(items),) or not np.isin(flags, (0, 1)).all():
        raise HushfilterError(f"`spam` must be one True or False for each of the {len(items)} texts")
    return flags.astype(np.int64)

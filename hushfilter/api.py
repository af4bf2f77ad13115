"""The Python API."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from hushfilter.learning import classifier
from hushfilter.learning.counts import Counts, count
from hushfilter.learning.evaluation import Quality, quality
from hushfilter.learning.features import WORDS
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.model import encode_model
from hushfilter.schemas.privacy import Privacy
from hushfilter.streams.disk import read_model, write_file

__all__ = ["Classifier", "Privacy", "train"]

DEFAULT_PRIVACY = Privacy()


class Classifier(classifier.Classifier):
    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls(read_model(Path(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), encode_model(self.model))

    def evaluate(self, texts: Sequence[str], spam: Sequence[bool]) -> Quality:
        return quality(_flags(texts, spam), self.score(texts) > 0)


def train(
    carriers: Iterable[tuple[Sequence[str], Sequence[bool]]], privacy: Privacy = DEFAULT_PRIVACY, t: int | None = None
) -> Classifier:
    """Pool each carrier's `(texts, spam)` in one real secure round, all in this process."""
    return pool([count_texts(texts, spam) for texts, spam in carriers], privacy, t)


def count_texts(texts: Sequence[str], spam: Sequence[bool]) -> Counts:
    return count(WORDS, WORDS.extract(texts), _flags(texts, spam))


def pool(counts: Sequence[Counts], privacy: Privacy, t: int | None) -> Classifier:
    from hushfilter.privacy.local import LocalFederation

    federation = LocalFederation(len(counts), privacy, t, WORDS.digest, WORDS.max_features)
    ham, spam = sum(each[:, -1] for each in counts)  # type: ignore[misc]
    if not (ham and spam):
        raise HushfilterError(f"training needs both spam and ham, and there are {spam} spam and {ham} ham messages")
    return Classifier(federation.pool(counts))


def _flags(texts: Sequence[str], spam: Sequence[bool]) -> np.typing.NDArray[np.bool_]:
    flags = np.asarray(spam)
    if flags.shape != (len(texts),) or not np.isin(flags, (0, 1)).all():
        raise HushfilterError(f"`spam` must be one True or False for each of the {len(texts)} texts")
    return flags.astype(bool)

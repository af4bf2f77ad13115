"""The public words that a report can speak of. A vocabulary is never built from private reports."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.reports import MAX_VOCABULARY_WORDS


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        """`words` go from the commonest in public use to the rarest."""
        self.words = tuple(words)
        self._places = {word: place for place, word in enumerate(self.words)}
        if not 3 <= len(self._places) == len(self.words) <= MAX_VOCABULARY_WORDS:
            raise HushfilterError(f"a vocabulary for reports needs 3 to {MAX_VOCABULARY_WORDS:,} words, each once")
        if any(character.isdigit() for word in self.words for character in word):
            raise HushfilterError("a vocabulary for reports may hold no digits, since codes and numbers are private")
        #: Its version: any change of words or order gives another.
        self.digest = hashlib.sha256("\n".join(self.words).encode()).hexdigest()[:16]

    def encode(self, messages: Sequence[Iterable[str]], most: int) -> NDArray[np.bool_]:
        """A row for each message, given as its words, in which the `most` rarest that are known are set."""
        rows, places = np.zeros((len(messages), len(self.words)), bool), self._places
        for row, words in zip(rows, messages, strict=True):
            row[sorted({places[word] for word in words if word in places})[-most:]] = True
        return rows


@cache
def english() -> Vocabulary:
    """512 words of scams and promotions, chosen by a model and ranked by the wordfreq package."""
    return Vocabulary(files("hushfilter.privacy").joinpath("vocabulary_en.txt").read_text("utf-8").split())

"""The reporter's side of campaign mining: a spam text goes in, and only a distorted report comes out.

>>> reporter = hushfilter.Reporter()
>>> round(reporter.epsilon, 2)
5.98
>>> record = reporter.report("Your parcel is held. Pay the customs fee")
"""

import os
import secrets
from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushfilter.learning.dictionary import words_of
from hushfilter.privacy.degree import withheld
from hushfilter.privacy.distortion import Entropy, distort
from hushfilter.privacy.vocabulary import Vocabulary, english
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.reports import PRESETS, UNDISTORTED, Preset, PresetName, Report

__all__ = ["Reporter"]


class Reporter:
    def __init__(self, preset: PresetName = "strong", vocabulary: Sequence[str] | None = None) -> None:
        """`vocabulary` is public, with the commonest word first, and the same as the miner's."""
        if preset not in PRESETS:
            raise HushfilterError(f"there is no preset {preset!r}: choose from {', '.join(PRESETS)}")
        if vocabulary is not None and any(words_of(word) != [word] for word in vocabulary):
            raise HushfilterError("each entry of a vocabulary must be one word in lower case")
        self.preset = preset
        self.vocabulary = english() if vocabulary is None else Vocabulary(vocabulary)
        #: What each report spends. Distorting a text again spends it again, so keep a report in order to retry.
        self.epsilon = PRESETS[preset].epsilon

    def report(self, text: str) -> bytes | None:
        """The JSON record for a carrier's reports topic, or None if the text is at privacy level 4."""
        reports = self.reports([text])
        return msgspec.json.encode(reports[0]) if reports else None

    def reports(self, texts: Sequence[str]) -> list[Report]:
        """One for each text below privacy level 4."""
        fixed = {"vocabulary": self.vocabulary.digest, "preset": self.preset, "epsilon": round(self.epsilon, 2)}
        rows = bits_of(texts, self.vocabulary, PRESETS[self.preset])
        return [Report(id=secrets.token_hex(12), bits=row.tobytes(), **fixed) for row in rows]  # type: ignore[arg-type]


def bits_of(
    texts: Sequence[str], vocabulary: Vocabulary, preset: Preset, entropy: Entropy = os.urandom
) -> NDArray[np.uint8]:
    """The packed, distorted words of each text below privacy level 4."""
    shared = [words_of(text) for text, private in zip(texts, withheld(texts), strict=True) if not private]
    rows = vocabulary.encode(shared, preset.m)
    return np.packbits(rows if preset == UNDISTORTED else distort(rows, preset, entropy), axis=1, bitorder="little")

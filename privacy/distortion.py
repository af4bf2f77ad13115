"""MASK's distortion: each bit is kept or flipped by chance, so that no row can be trusted and totals still can."""

import math
import os
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hushfilter.privacy.vocabulary import Vocabulary
from hushfilter.schemas.reports import PRESETS, Distortion, PresetName, Report

#: Gives so many random bytes. Anything but the operating system's is for tests: whoever knows it can undo the flips.
Entropy = Callable[[int], bytes]

#: Fewer than one honest report in a hundred million lies this many standard deviations from the expected ones.
PLAUSIBLE_DEVIATIONS = 7


def distort(bits: NDArray[np.bool_], distortion: Distortion, entropy: Entropy = os.urandom) -> NDArray[np.bool_]:
    draws = np.frombuffer(entropy(4 * bits.size), "<u4").reshape(bits.shape)
    return np.where(bits, draws < round(distortion.p * 2**32), draws >= round(distortion.q * 2**32))


def fault(report: Report, vocabulary: Vocabulary, name: PresetName) -> str | None:
    """Why a report cannot be mined with others of this vocabulary and preset."""
    size, preset = len(vocabulary.words), PRESETS[name]
    if report.vocabulary != vocabulary.digest:
        return f"the report's vocabulary is not {vocabulary.digest}"
    if report.preset != name:
        return f"the report's preset is {report.preset}, not {name}"
    value = int.from_bytes(report.bits, "little")
    if len(report.bits) != (size + 7) // 8 or value >> size:
        return f"`bits` must hold {size} bits"
    # One report full of ones would vote for every signature at once, with the weight of a dozen.
    expected = size * (1 - preset.q)
    if value.bit_count() > preset.m + expected + PLAUSIBLE_DEVIATIONS * math.sqrt(expected * preset.q):
        return "the report has more ones than distortion can explain"
    return None

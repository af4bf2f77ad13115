"""Campaigns in distorted reports: the largest sets of words that surely occur together, and often."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hushfilter.privacy.itemsets import Columns, Level, TooManyError, pack, search
from hushfilter.privacy.vocabulary import Vocabulary
from hushfilter.schemas.reports import PRESETS, UNDISTORTED, Campaign, Campaigns, Preset, PresetName, Signature

MIN_WORDS = 3
#: A set needs the support of so many reports, and so many standard errors of it.
MIN_REPORTS = 5
MIN_ERRORS = 3
#: With these, a result fits in one record.
MAX_CAMPAIGNS = 50
MAX_SIGNATURES = 10
MAX_ITEMSETS = 50_000
_Z_INTERVAL, _Z_POWER = 1.96, 1.645


def columns_of(reports: Sequence[bytes], vocabulary: Vocabulary) -> Columns:
    """From the `bits` of each report."""
    size = len(vocabulary.words)
    rows = np.frombuffer(b"".join(reports), np.uint8).reshape(len(reports), (size + 7) // 8)
    # A slice at a time, as a bit takes a byte while it is turned.
    slices = (rows[start : start + 8192] for start in range(0, len(rows) or 1, 8192))
    parts = [pack(np.unpackbits(some, axis=1, count=size, bitorder="little").view(bool)).bits for some in slices]
    return Columns(np.concatenate(parts, axis=1), len(rows))


def mine(columns: Columns, vocabulary: Vocabulary, name: PresetName | None, share: float) -> Campaigns:
    """The campaigns that make up at least `share` of the reports. If they are too many, the larger ones."""
    preset = PRESETS[name] if name else UNDISTORTED
    try:
        levels = sure_sets(columns, preset, share)
    except TooManyError:
        return mine(columns, vocabulary, name, 2 * share)
    return Campaigns(
        vocabulary=vocabulary.digest,
        preset=name,
        epsilon=round(preset.epsilon, 2) if name else None,
        reports=columns.rows,
        share=share,
        reports_needed=reports_needed(preset, min(share, 1.0)),
        campaigns=_merge(list(_signatures(levels, vocabulary))),
    )


def sure_sets(columns: Columns, preset: Preset, share: float) -> list[Level]:
    threshold = max(share / 2, MIN_REPORTS / max(columns.rows, 1))
    return list(search(columns, preset, partial(_is_sure, threshold), preset.m, MAX_ITEMSETS))


def reports_needed(preset: Preset, share: float) -> int:
    """With so many, each pair and triple of a campaign of this share is sure 19 times in 20."""
    b = 1 - preset.q
    one, zero = ((shown * (1 - b) ** 2 + (1 - shown) * b**2) / (preset.p - b) ** 2 for shown in (preset.p, b))
    variance = max(share * (one**size - 1) + (1 - share) * zero**size for size in (2, MIN_WORDS))
    return math.ceil(max(variance * ((MIN_ERRORS + _Z_POWER) / share) ** 2, MIN_REPORTS / share))


def _is_sure(threshold: float, level: Level) -> NDArray[np.bool_]:
    if level.sets.shape[1] == 1:
        # One word is noisier than its pairs, since a false pair takes two flips. It goes only if it is surely rare.
        return level.support + MIN_ERRORS * level.error >= threshold
    return level.support >= np.maximum(threshold, MIN_ERRORS * level.error)


def _signatures(levels: Sequence[Level], vocabulary: Vocabulary) -> Iterator[Signature]:
    for size, level in enumerate(levels[MIN_WORDS - 1 :], MIN_WORDS):
        maximal = np.ones(len(level.sets), bool)
        if size < len(levels):
            maximal[levels[size].parents] = False
        level = level.where(maximal)
        for items, support, error in zip(level.sets, level.support.tolist(), level.error.tolist(), strict=True):
            figures = (support, error, support - _Z_INTERVAL * error, support + _Z_INTERVAL * error)
            words = tuple(sorted(vocabulary.words[item] for item in items))
            yield Signature(words, *(round(min(max(figure, 0.0), 1.0), 6) for figure in figures))


def _merge(signatures: list[Signature]) -> tuple[Campaign, ...]:
    """A signature joins the first campaign whose leading signature holds more than half of its words."""
    groups: list[list[Signature]] = []
    for signature in sorted(signatures, key=lambda each: (-each.support, each.words)):
        words = set(signature.words)
        group = next((group for group in groups if 2 * len(words.intersection(group[0].words)) > len(words)), None)
        if group is None and len(groups) < MAX_CAMPAIGNS:
            groups.append([signature])
        elif group is not None and len(group) < MAX_SIGNATURES:
            group.append(signature)
    return tuple(
        Campaign(tuple(sorted({word for each in group for word in each.words})), tuple(group)) for group in groups
    )

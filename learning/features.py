"""Texts to features."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hushfilter.learning.counts import Features, FeatureSpec, Floats, Likelihood

MAX_FEATURES = 32
_KINDS = np.load(Path(__file__).with_name("unicode.npz"))["kinds"]


@njit(cache=True)
def _extract(
    codes: NDArray[np.uint32],
    ends: NDArray[np.int64],
    kinds: NDArray[np.uint8],
    starts: NDArray[np.int64],
    out: NDArray[np.uint16],
) -> None:
    i = n = 0
    for message, end in enumerate(ends):
        while i < end:
            kind, value = kinds[codes[i]], 0
            while i < end and kinds[codes[i]] == kind:
                value = (value * 1000003 + (1 if kind == 2 else codes[i] | 32)) & 0xFFFFFFFF
                i += 1
                if kind == 3:
                    break
            bucket = (value * 0x61C88647 >> 16) & 0xFFFF
            fresh = kind != 0 and n - starts[message] < MAX_FEATURES
            for j in range(starts[message], n):
                fresh &= out[j] != bucket
            if fresh:
                out[n] = bucket
                n += 1
        starts[message + 1] = n


def extract(texts: Sequence[str]) -> Features:
    if isinstance(texts, str):
        raise TypeError("expected a sequence of texts, not one text: write [text]")
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    ends = np.fromiter(map(len, texts), np.int64, len(texts)).cumsum()
    starts, out = np.zeros(len(texts) + 1, np.int64), np.empty(len(texts) * MAX_FEATURES, np.uint16)
    _extract(codes, ends, _KINDS, starts, out)
    return Features(starts, out[: starts[-1]])


def likelihood(counts: Floats) -> Likelihood:
    smoothed = counts[:, :-1] + 0.2
    return Likelihood(np.log(smoothed / smoothed.sum(1, keepdims=True)), np.zeros(len(counts)))


WORDS = FeatureSpec(
    hashlib.sha256(b"words 0" + _KINDS.tobytes()).hexdigest(), 1 << 16, MAX_FEATURES, extract, likelihood
)

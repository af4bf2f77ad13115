"""Texts to features."""

import hashlib
from collections.abc import Sequence

import numpy as np

from hushfilter.learning import tokens
from hushfilter.learning.counts import Features, FeatureSpec, Floats, Likelihood
from hushfilter.learning.glyphs import load_table

MAX_FEATURES = 32
_KINDS = load_table()


def extract(texts: Sequence[str]) -> Features:
    if isinstance(texts, str):
        raise TypeError("expected a sequence of texts, not one text: write [text]")
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    starts, out = np.empty(len(texts) + 1, np.int64), np.empty(3 * len(codes) + 16 * len(texts), np.uint16)
    tokens.tokenise(codes, lengths, _KINDS, starts, out, np.empty(0, np.int64))
    tokens.limit(starts, out)
    return Features(starts, out[: starts[-1]])


def likelihood(counts: Floats) -> Likelihood:
    smoothed = counts[:, :-1] + 0.2
    return Likelihood(np.log(smoothed / smoothed.sum(1, keepdims=True)), np.zeros(len(counts)))


WORDS = FeatureSpec(
    hashlib.sha256(b"words 0" + _KINDS.tobytes()).hexdigest(), 1 << 16, MAX_FEATURES, extract, likelihood
)

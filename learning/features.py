"""The default feature specification: the hashed words of a text, its form, and the signs of links and disguises."""

import hashlib
from collections.abc import Sequence

import numpy as np

from hushfilter.learning import tokens
from hushfilter.learning.counts import Features, FeatureSpec, Floats, Likelihood
from hushfilter.learning.glyphs import load_table
from hushfilter.learning.names import feature_names
from hushfilter.learning.suspicion import suspicion
from hushfilter.learning.tokens import Buckets, Ints
from hushfilter.schemas.model import HAM, SPAM

MAX_FEATURES = 32
#: The mean pseudo-count of a bucket in a class.
SMOOTHING = 0.3
#: The log-odds that a sign of evasion adds to whatever has been learned against it.
EVASION_WEIGHT = 2.0

_TABLE = load_table()
_CUES = tokens.cue_table(_TABLE)


def extract(texts: Sequence[str]) -> Features:
    starts, buckets, _ = _tokenise(texts)
    return Features(starts, buckets[: starts[-1]])


def names(text: str) -> list[str]:
    starts, buckets, notes = _tokenise([text])
    return feature_names(buckets[: starts[-1]], notes)


def _tokenise(texts: Sequence[str]) -> tuple[Ints, Buckets, Ints]:
    if isinstance(texts, str):
        raise TypeError("expected a sequence of texts, not one text: write [text]")
    codes = np.array(["".join(texts)]).view(np.uint32)
    return tokens.tokenise(codes, np.fromiter(map(len, texts), np.int64, len(texts)), _TABLE, _CUES)


def likelihood(counts: Floats) -> Likelihood:
    """Multinomial Naive Bayes, with each class measured against ham.

    Pseudo-counts go by the size of the class, so an unseen word is no evidence.
    """
    ham, spam = counts[HAM, :-1], counts[SPAM, :-1]
    ratio = (spam.sum() + 1) / (ham.sum() + 1)
    pseudo = 2 * SMOOTHING / (1 + ratio)
    weights = np.zeros((2, len(ham)))
    weights[SPAM] = np.log((spam / ratio + pseudo) / (ham + pseudo))
    # Labels rarely hold a disguise, so its weight cannot wait to be learned.
    weights[SPAM, : tokens.LINK] = np.maximum(weights[SPAM, : tokens.LINK], 0) + EVASION_WEIGHT
    return Likelihood(weights, np.zeros(2))


_DIGEST = hashlib.sha256(b"words %d %d " % (tokens.VERSION, MAX_FEATURES) + _TABLE.astype("<i8").tobytes()).hexdigest()
WORDS = FeatureSpec(_DIGEST, tokens.BUCKETS, MAX_FEATURES, extract, likelihood, names=names, suspicion=suspicion)

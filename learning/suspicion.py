"""Finds messages that deserve a look whatever their score: the disguised, and spam that is padded with chat."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hushfilter.learning.counts import Features, Floats
from hushfilter.learning.tokens import FORM_FEATURES, LINK, Buckets, Ints

PASSAGE_LOG_ODDS = 12.0


def suspect(features: Features, weights: Floats) -> NDArray[np.bool_]:
    return _suspect(features.starts, features.buckets, weights, FORM_FEATURES, LINK)


@njit(cache=True, nogil=True)
def _suspect(starts: Ints, buckets: Buckets, weights: Floats, form: int, evasions: int) -> NDArray[np.bool_]:
    flags = np.empty(len(starts) - 1, np.bool_)
    for message in range(len(flags)):
        passage = best = 0.0
        evasive = False
        for bucket in buckets[starts[message] + form : starts[message + 1]]:
            passage = max(passage + weights[bucket], 0.0)
            best, evasive = max(best, passage), evasive | (bucket < evasions)
        flags[message] = evasive or best > PASSAGE_LOG_ODDS
    return flags

"""Finds messages that deserve a look whatever their score: the disguised, and spam that is padded with chat."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hushfilter.learning.counts import Features, Floats
from hushfilter.learning.tokens import FORM_FEATURES, LINK, Buckets, Ints

#: A message is suspect if some passage of it weighs more than this.
PASSAGE_LOG_ODDS = 10.0
#: Innocent words inside a passage count for this much of their weight, since a spammer can scatter them at will.
INNOCENT_SHARE = 0.5


def suspect(features: Features, weights: Floats) -> NDArray[np.bool_]:
    return _suspect(features.starts, features.buckets, weights, FORM_FEATURES, LINK)


@njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})
def _suspect(starts: Ints, buckets: Buckets, weights: Floats, form: int, evasions: int) -> NDArray[np.bool_]:
    """Kadane's maximum-sum run. It skips the features of form, which padding sets at will."""
    flags = np.empty(len(starts) - 1, np.bool_)
    for message in range(len(flags)):
        passage, best, evasive = 0.0, 0.0, False
        for i in range(starts[message] + form, starts[message + 1]):
            bucket = buckets[np.uint64(i)]
            passage = max(passage + max(weights[bucket], INNOCENT_SHARE * weights[bucket]), 0.0)
            best, evasive = max(best, passage), evasive | (bucket < evasions)
        flags[message] = evasive | (best > PASSAGE_LOG_ODDS)
    return flags

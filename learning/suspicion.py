"""Finds messages that deserve a look whatever their score: the disguised, and spam that is padded with chat."""

from collections.abc import Callable

import numpy as np
from numba import njit

from hushfilter.learning.counts import Features, Flags, Floats
from hushfilter.learning.tokens import FORM_FEATURES, LINK, Buckets, Ints

#: A message is suspect if some passage of it weighs more than this.
PASSAGE_LOG_ODDS = 10.0
#: Innocent words inside a passage count for this much of their weight, since a spammer can scatter them at will.
INNOCENT_SHARE = 0.5


def suspicion(odds: Floats) -> Callable[[Features], Flags]:
    """The test for a model, given each bucket's log-odds of spam."""
    weights = np.maximum(odds, INNOCENT_SHARE * odds)
    # A sign of evasion is enough by itself.
    weights[:LINK] = 2 * PASSAGE_LOG_ODDS
    return lambda features: _suspect(features.starts, features.buckets, weights, FORM_FEATURES)


@njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})
def _suspect(starts: Ints, buckets: Buckets, weights: Floats, form: int) -> Flags:
    """Kadane's maximum-sum run. It skips the features of form, which padding sets at will."""
    flags = np.empty(len(starts) - 1, np.bool_)
    for message in range(len(flags)):
        passage = best = 0.0
        for i in range(starts[message] + form, starts[message + 1]):
            passage = max(passage + weights[buckets[np.uint64(i)]], 0.0)
            best = max(best, passage)
        flags[message] = best > PASSAGE_LOG_ODDS
    return flags

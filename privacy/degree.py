"""How private a message is: a level from 0 to 4, set by the most severe element in it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hushfilter.privacy.elements import highest
from hushfilter.schemas.sensitivity import CUTS, ELEMENTS, TOP_LEVEL


def level_of(degrees: ArrayLike) -> NDArray[np.int8]:
    return np.digitize(np.asarray(degrees, np.float64), CUTS).astype(np.int8)


_LEVELS = level_of([element.severity for element in ELEMENTS]).tolist()


def levels(texts: Sequence[str]) -> NDArray[np.int8]:
    """Each text's level under the default policy."""
    return highest(texts, _LEVELS)


def withheld(texts: Sequence[str]) -> NDArray[np.bool_]:
    """Which texts are at level 4, and so stay out of shared counts and reports."""
    return highest(texts, [level == TOP_LEVEL for level in _LEVELS]).astype(bool)

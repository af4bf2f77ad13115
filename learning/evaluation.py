"""How well a filter's calls match the labels."""

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike


class Quality(Struct, frozen=True):
    """A rate with nothing to measure is 0. The two means leave out a class that has nothing to measure."""

    messages: int
    accuracy: float
    balanced_accuracy: float
    #: Of the spam class.
    f1: float
    macro_f1: float
    false_positive_rate: float


def quality(spam_truth: ArrayLike, spam_called: ArrayLike) -> Quality:
    truth, called = np.asarray(spam_truth, bool), np.asarray(spam_called, bool)
    if truth.ndim != 1 or truth.shape != called.shape:
        raise ValueError("there must be one call for each label")
    allowed, false_alarms, missed, caught = np.bincount(2 * truth + called, minlength=4).tolist()
    errors = false_alarms + missed
    spam_f1, ham_f1 = (2 * caught, 2 * caught + errors), (2 * allowed, 2 * allowed + errors)
    return Quality(
        messages=len(truth),
        accuracy=_mean((allowed + caught, len(truth))),
        balanced_accuracy=_mean((caught, caught + missed), (allowed, allowed + false_alarms)),
        f1=_mean(spam_f1),
        macro_f1=_mean(spam_f1, ham_f1),
        false_positive_rate=_mean((false_alarms, allowed + false_alarms)),
    )


def _mean(*fractions: tuple[int, int]) -> float:
    rates = [part / whole for part, whole in fractions if whole]
    return sum(rates) / len(rates) if rates else 0.0

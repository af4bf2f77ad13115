"""How well calls among any number of classes match the labels."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike


class TableQuality(Struct, frozen=True):
    """As in `Quality`, a mean leaves out a class that has nothing to measure."""

    messages: int
    accuracy: float
    balanced_accuracy: float
    macro_f1: float
    class_f1: dict[str, float]


def table_quality(classes: Sequence[str], truth: ArrayLike, called: ArrayLike) -> TableQuality:
    """`truth` and `called` are places in `classes`."""
    truth, called = np.asarray(truth, np.int64), np.asarray(called, np.int64)
    right, labels, calls = (np.bincount(each, None, len(classes)) for each in (truth[truth == called], truth, called))
    recalls = right[labels > 0] / labels[labels > 0]
    f1 = {name: float(2 * hits / both) for name, hits, both in zip(classes, right, labels + calls, strict=True) if both}
    return TableQuality(
        messages=len(truth),
        accuracy=float(right.sum() / max(len(truth), 1)),
        balanced_accuracy=float(recalls.sum() / max(len(recalls), 1)),
        macro_f1=sum(f1.values()) / max(len(f1), 1),
        class_f1=f1,
    )

"""A live SMS spam filter that carriers train together without showing each other a message.

>>> classifier = hushfilter.Classifier.load("joint.model")
>>> classifier.score(["See you at six"])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hushfilter.schemas.errors import HushfilterError

if TYPE_CHECKING:
    from hushfilter.api import Classifier, Column, Dictionary, Privacy, Table, paper_dictionary, read_schema, train
    from hushfilter.reports import Reporter

__all__ = [
    "Classifier",
    "Column",
    "Dictionary",
    "HushfilterError",
    "Privacy",
    "Reporter",
    "Table",
    "paper_dictionary",
    "read_schema",
    "train",
]


def __getattr__(name: str) -> Any:
    # The API brings in numba, which takes a second that `hushfilter --help` should not.
    if name in __all__:
        return getattr(import_module("hushfilter.reports" if name == "Reporter" else "hushfilter.api"), name)
    raise AttributeError(f"module 'hushfilter' has no attribute {name!r}")

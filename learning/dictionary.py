"""The founding paper's features: a binary vector over an agreed dictionary, under Bernoulli Naive Bayes."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from hushfilter.learning.counts import Features, FeatureSpec, Floats, Likelihood
from hushfilter.schemas.profile import Dictionary

#: Anything but controls, spaces, punctuation, symbols and emoji. `\w` would differ between versions of Python.
_WORD = re.compile(r"[^\x00-/:-@\[-`{-\xbf\u2000-\u2bff\u3000-\u303f\ufe00-\ufe0f\ufffd\U0001f000-\U0001faff]+")
#: The paper drops "common words" without listing them. These are English function words, and the pieces of "don't".
STOP_WORDS = frozenset(
    """a an the this that these those all any both each every few more most no other own same some such
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers
    herself it its itself they them their theirs themselves what which who whom whose when where why how here there
    am is are was were be been being have has had having do does did doing can could may might must shall should will
    would about above after against at before below between by down during for from in into of off on out over
    through to under until up with and as because but if nor or so than then while again also just not now once only
    too very d ll m re s t ve aren couldn didn doesn don hadn hasn haven isn shouldn wasn weren wouldn""".split()  # noqa: SIM905
)


def words_of(text: str) -> list[str]:
    """
    >>> words_of("WIN a £900 prize!")
    ['win', 'a', '900', 'prize']
    """
    return _WORD.findall(text.lower())


def dictionary_spec(dictionary: Dictionary, digest: str) -> FeatureSpec:
    places = {word: place for place, word in enumerate(dictionary.words)}

    def names(text: str) -> list[str]:
        return [word for word in dict.fromkeys(words_of(text)) if word in places]

    def extract(texts: Sequence[str]) -> Features:
        if isinstance(texts, str):
            raise TypeError("expected a sequence of texts, not one text: write [text]")
        found = list(map(names, texts))
        buckets = np.fromiter(map(places.__getitem__, chain.from_iterable(found)), np.uint16)
        return Features(np.cumsum([0, *map(len, found)]), buckets)

    return FeatureSpec(digest, len(places), len(places), extract, _likelihood, names=names)


def _likelihood(counts: Floats) -> Likelihood:
    """A word's absence is evidence too: the base takes every word as absent, and a weight undoes that for one."""
    messages = counts[:, -1:]
    # Noise can leave a word with more messages than its class has.
    present = (np.minimum(counts[:, :-1], messages) + 1) / (messages + 2)
    absent = np.log1p(-present)
    return Likelihood(np.log(present) - absent, absent.sum(axis=1))

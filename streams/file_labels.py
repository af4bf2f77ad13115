"""What a file's labels mean."""

import re
from collections.abc import Sequence

from hushfilter.streams.file_table import fold

#: Spellings that are labels wherever they stand.
WORDS = dict.fromkeys(("spam", "smishing", "smish", "phishing", "fraud", "scam", "junk"), True) | dict.fromkeys(
    ("ham", "normal", "legit", "legitimate", "notspam", "nonspam", "nospam"), False
)
USUAL = WORDS | {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
#: More than this many, and the column holds something else.
MAX_LABELS = 100
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?(e\+?\d+)?")

Label = str | bool | int | float | None


def spelling(label: Label) -> str:
    """One form for `1`, `1.0` and `"1,00"`, and for `Not spam` and `not_spam`."""
    text = "" if label is None else fold(str(label))
    return f"{float(text.replace(',', '.')):.15g}" if _NUMBER.fullmatch(text) else text


class Labels:
    """Turns one file's labels into truth values. Each distinct label is worked out once."""

    def __init__(self, spam_labels: Sequence[str]) -> None:
        self._spam = {spelling(label) for label in spam_labels}
        self._known: dict[Label, bool] = {}

    def read(self, labels: Sequence[Label]) -> tuple[list[bool], str | None]:
        """The values up to the first bad label, and what is wrong with that."""
        for label in dict.fromkeys(labels):
            if label not in self._known and (problem := self._learn(label)):
                return [self._known[good] for good in labels[: labels.index(label)]], problem
        return list(map(self._known.__getitem__, labels)), None

    def unmatched(self) -> bool:
        """Whether --spam-label matched no row though some label may mean spam, as when it is misspelled."""
        unsure = any(USUAL.get(spelling(label), True) for label in self._known)
        return bool(self._spam) and unsure and not any(self._known.values())

    def _learn(self, label: Label) -> str | None:
        # The label is never quoted: in a broken row it is a piece of the text.
        word = spelling(label)
        if not word:
            return "the label is missing"
        if not self._spam and word not in USUAL:
            return (
                "the label is not a usual spelling of spam or ham; "
                "name each label that means spam with --spam-label, or another column with --label-column"
            )
        if self._spam and (len(word) > 40 or len(self._known) >= MAX_LABELS):
            return f"a label over 40 characters, or over {MAX_LABELS} different labels; check --label-column"
        self._known[label] = word in self._spam if self._spam else USUAL[word]
        return None

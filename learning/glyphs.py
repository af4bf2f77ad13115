"""A glyph is one character as the tokeniser sees it: its plain form and its properties, in one integer.

Python versions ship different Unicode tables, and all members must read a text alike. So the glyph of every code
point comes from `unicode.npz`, which `make_unicode.py` generates.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TABLE_FILE = Path(__file__).with_name("unicode.npz")
#: Higher code points are tags, selectors, private or unassigned. They all read as the last entry, which is hidden.
TABLE_SIZE = 1 << 18

#: The code point without case, style or Latin accent. Every digit has the code of 0, and l has that of i, since 1
#: and I stand in for both. A ligature has up to three letter numbers here, five bits each.
CODE = TABLE_SIZE - 1
#: With LOOKALIKE or LEET, the number (a is 1) of the Latin letter that the glyph may stand for. On a Latin letter
#: it is ALTERED if the code hides a difference, so that a domain never passes for the one that it imitates.
TWIN_SHIFT = 18
TWIN = ALTERED = 31 << TWIN_SHIFT

# White space has none of the four kinds.
LETTER = 1 << 23
DIGIT = 1 << 24
#: A token by itself: punctuation, an emoji, a Han character or a Hangul syllable.
SINGLE = 1 << 25
#: From an alphabet that is written without spaces, such as Thai or kana. It is a token with its predecessor.
PAIRED = 1 << 26
KIND = LETTER | DIGIT | SINGLE | PAIRED

#: A letter or a digit.
WORD = 1 << 27
UPPER = 1 << 28
LOWER = 1 << 29
LATIN = 1 << 30
#: From a script that has no use for invisible characters inside a word.
SOLID = 1 << 31
LOOKALIKE = 1 << 32
LEET = 1 << 33
DOT = 1 << 34
STYLED = 1 << 35
LIGATURE = 1 << 36
#: A vowel sign or the like: part of a word in its own script, and noise on a Latin letter.
MARK = 1 << 37
#: Dropped without remark: combining accents and emoji selectors.
IGNORED = 1 << 38
#: Dropped, and evidence when it splits a word.
HIDDEN = 1 << 39
#: Set by the tokeniser on letters that were spelled out one by one.
SPELLED = 1 << 40

#: The tokeniser keeps a glyph's position in the original text above this bit.
ORIGIN_SHIFT = 41
ORIGIN = (1 << 22) - 1


def load_table() -> NDArray[np.int64]:
    """The file holds the table as runs of equal differences between neighbours."""
    with np.load(TABLE_FILE) as stored:
        return np.repeat(stored["steps"], stored["lengths"]).cumsum(dtype=np.int64)

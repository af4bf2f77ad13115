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

#: What is hashed: the code point without case, style or Latin accent. Every digit has the code of 0.
#: A ligature has up to three letter numbers here (a is 1), five bits each.
CODE = TABLE_SIZE - 1
#: With LOOKALIKE or LEET, the number of the Latin letter that the glyph may stand for.
TWIN_SHIFT = 18
TWIN = 31 << TWIN_SHIFT

# A glyph has one of four kinds, or none if it is white space.
LETTER = 1 << 23
DIGIT = 1 << 24
#: A token by itself: punctuation, an emoji, a Han character or a Hangul syllable.
SINGLE = 1 << 25
#: From an alphabet that is written without spaces, such as Thai or kana. It is a token with its predecessor.
PAIRED = 1 << 26
WORD = LETTER | DIGIT
KIND = WORD | SINGLE | PAIRED

UPPER = 1 << 27
LATIN = 1 << 28
#: From a script that has no use for invisible characters inside a word.
SOLID = 1 << 29
#: A letter of another script that can pass for a Latin one.
LOOKALIKE = 1 << 30
#: A look-alike that passes only among Latin letters, such as т for t.
FAINT = 1 << 31
#: A digit or sign that can pass for a letter.
LEET = 1 << 32
STYLED = 1 << 33
LIGATURE = 1 << 34
#: A vowel sign or the like: part of a word in its own script, and noise on a Latin letter.
MARK = 1 << 35
#: Dropped without remark: combining accents and emoji selectors.
IGNORED = 1 << 36
#: Dropped, and evidence when it splits a word. With STYLED it is evidence anywhere.
HIDDEN = 1 << 37

#: Above this bit is the face: the code point without case or style. It is for explanations, and for the letters of
#: a domain, which must never pass for the one that it imitates.
FACE_SHIFT = 38


def load_table() -> NDArray[np.int64]:
    """The file holds the table as runs of equal differences between neighbours."""
    with np.load(TABLE_FILE) as stored:
        return np.repeat(stored["steps"], stored["lengths"]).cumsum(dtype=np.int64)

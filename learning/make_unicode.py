"""Regenerates `unicode.npz`: `python -m hushfilter.learning.make_unicode`.

The table is part of the feature specification: any change to it changes the digest and orphans stored counts.
Nothing here may ask Python's own Unicode tables, so no `str.lower` or `str.isalpha`.
"""

import re

import numpy as np
import unicodedata2 as ucd  # type: ignore[import-not-found]
from numpy.typing import NDArray

from hushfilter.learning import glyphs as g

UNICODE_VERSION = "16.0.0"

#: Cyrillic, Greek, Armenian and Cherokee letters by the Latin letter that they look like.
_LOOKALIKES = {
    "a": "аАαΑᎪ", "b": "вВьЬΒβᏴ", "c": "сСϲϹᏟ", "d": "ԁԀᎠ", "e": "еЕёЁєΕεᎬ", "g": "ԌցᏀ", "h": "һҺнНΗհᎻ",
    "i": "іІїЇӏӀιΙᏞ", "j": "јЈϳͿᎫ", "k": "кКκΚᏦ", "m": "мМΜᎷ", "n": "пηΝո", "o": "оОοΟօՕ", "p": "рРρΡᏢ", "q": "ԛԚզ",
    "r": "гᎡ", "s": "ѕЅՏᏚ", "t": "тТτΤᎢ", "u": "иυսՍ", "v": "ѵѴνᏙ", "w": "ԝԜѡωᎳ", "x": "хХχΧ", "y": "уУүҮγΥᎩ",
    "z": "ΖᏃ",
}  # fmt: skip
_TWINS = {char: letter for letter, chars in _LOOKALIKES.items() for char in chars}
_LEET = dict(zip("013457@$", "oieastas", strict=True))
#: Spellings that Unicode's compatibility forms leave apart.
_SAME = {
    "ß": "ss", "ẞ": "SS", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ɑ": "a", "ɩ": "i", "ς": "σ", "ي": "ی", "ك": "ک",
    "。": ".", "｡": ".", "…": ".", "‘": "'", "’": "'", "“": '"', "”": '"',
}  # fmt: skip
#: Blank, though Unicode calls them letters or marks.
_BLANKS = "\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0"
_SPACES = "\t\n\v\f\r\x85\u2800"

_LATIN_NAME = re.compile(
    r"(?P<style>(?:NEGATIVE )?(?:CIRCLED|SQUARED|PARENTHESIZED) )?LATIN "
    r"(?P<case>SMALL LETTER|CAPITAL LETTER|LETTER SMALL CAPITAL) (?:DOTLESS |SCRIPT )?(?P<letter>[A-Z])(?: WITH .*)?"
)
_SINGLE_NAME = re.compile(r"CJK |HANGUL SYLLABLE|YI SYLLABLE|IDEOGRAPHIC")
_PAIRED_NAME = re.compile(r"HIRAGANA|KATAKANA|THAI|LAO|KHMER|MYANMAR|TAI ")
_DECORATION_NAME = re.compile(r"COMBINING (.*OVERLAY|.*LOW LINE|.*OVERLINE|ENCLOSING (?!KEYCAP)|CYRILLIC)")


def build_table() -> NDArray[np.int64]:
    if ucd.unidata_version != UNICODE_VERSION:
        raise RuntimeError(f"this needs unicodedata2 {UNICODE_VERSION}")
    return np.array([*(_glyph(chr(code)) for code in range(g.TABLE_SIZE - 1)), g.HIDDEN], np.int64)


def _glyph(char: str) -> int:
    category, name = ucd.category(char), ucd.name(char, "")
    if char in _SPACES or category[0] == "Z":
        return 0
    if char in "\ufe0e\ufe0f\u0640":
        return g.IGNORED
    if char in _BLANKS or category in ("Cc", "Cf") or "VARIATION SELECTOR" in name or _DECORATION_NAME.match(name):
        return g.HIDDEN
    if category[0] == "M" and name.startswith(("COMBINING", "ARABIC", "HEBREW")):
        return g.IGNORED
    if category in ("Cs", "Co"):
        return g.SINGLE | 0xFFFD
    if category == "Nd" or ucd.digit(char, None) is not None:
        return g.DIGIT | g.WORD | ord("0") | _twin(g.LEET, _LEET.get(char))
    if match := _LATIN_NAME.fullmatch(name):
        styled = match["style"] or match["case"] == "LETTER SMALL CAPITAL"
        marks = g.STYLED if styled else 0 if char.isascii() else g.ALTERED
        return _latin(match["letter"], match["case"] == "CAPITAL LETTER") | marks
    plain = char if char in _TWINS else _SAME.get(char, ucd.normalize("NFKC", char))
    if category[0] == "L" and re.fullmatch("[A-Za-z]{2,3}", plain):
        letters = sum(_number(letter) << 5 * i for i, letter in enumerate(plain.replace("l", "i").replace("L", "I")))
        return _latin("A", plain < "a") & ~g.CODE | g.LIGATURE | letters
    if plain != char and len(plain) == 1:
        # Full-width letters and ordinal signs are everyday writing.
        styled = _glyph(plain) & g.LATIN and "FULLWIDTH" not in name and char not in "ªº"
        return _glyph(plain) | (g.STYLED if styled else 0)
    if category[0] in "LM":
        return _letter(char, category, name)
    return g.SINGLE | ord(char) | (g.DOT if char == "." else 0) | _twin(g.LEET, _LEET.get(char))


def _latin(capital: str, upper: bool) -> int:
    code = g.ALTERED | ord("i") if capital == "L" else ord(capital) | 32
    return g.LETTER | g.WORD | g.LATIN | g.SOLID | (g.UPPER if upper else g.LOWER) | code


def _letter(char: str, category: str, name: str) -> int:
    mark = g.MARK if category[0] == "M" else 0
    if _SINGLE_NAME.match(name):
        return g.SINGLE | g.SOLID | ord(char)
    if _PAIRED_NAME.match(name):
        return g.PAIRED | mark | ord(char)
    case = {"Lu": g.UPPER | g.SOLID, "Ll": g.LOWER | g.SOLID}.get(category, 0)
    try:
        small = ucd.lookup(name.replace("CAPITAL", "SMALL")) if case else char
    except KeyError:
        small = char
    latin = g.LATIN if name.startswith("LATIN") else 0
    return g.LETTER | g.WORD | mark | case | latin | ord(small) | _twin(g.LOOKALIKE, _TWINS.get(char))


def _twin(flag: int, letter: str | None) -> int:
    return flag | _number(letter) << g.TWIN_SHIFT if letter else 0


def _number(letter: str) -> int:
    return ord(letter) & 31


if __name__ == "__main__":
    steps = np.diff(build_table(), prepend=0)
    starts = np.flatnonzero(np.diff(steps, prepend=steps[0] - 1))
    np.savez_compressed(g.TABLE_FILE, steps=steps[starts], lengths=np.diff(starts, append=len(steps)))

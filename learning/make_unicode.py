"""Regenerates `unicode.npz`: `python -m hushfilter.learning.make_unicode`.

The table is part of the feature specification: any change to it changes the digest and orphans stored counts.
Nothing here may ask Python's own Unicode tables, so no `str.lower` or `str.isalpha`.
"""

import re

import numpy as np
import unicodedata2 as ucd  # type: ignore[import-not-found]
from numpy.typing import NDArray

from hushfilter.learning import glyphs as g

UNICODE_VERSION = "18.0.0"

#: Cyrillic, Greek, Armenian and Cherokee letters by the Latin letter that they look like.
_LOOKALIKES = {
    "a": "аАαΑᎪ", "b": "вВьЬΒβᏴ", "c": "сСϲϹᏟ", "d": "ԁԀᎠ", "e": "еЕёЁєΕεᎬ", "g": "ԌցᏀ", "h": "һҺнНΗհᎻ",
    "i": "іІїЇӏӀιΙᏞ", "j": "јЈϳͿᎫ", "k": "кКκΚᏦ", "m": "мМΜᎷ", "n": "пηΝո", "o": "оОοΟօՕ", "p": "рРρΡᏢ", "q": "ԛԚզ",
    "r": "гᎡ", "s": "ѕЅՏᏚ", "t": "тТτΤᎢ", "u": "иυսՍ", "v": "ѵѴνᏙ", "w": "ԝԜѡωᎳ", "x": "хХχΧ", "y": "уУүҮγΥᎩ",
    "z": "ΖᏃ",
}  # fmt: skip
_TWINS = {char: letter for letter, chars in _LOOKALIKES.items() for char in chars}
_FAINT = "вьЬβёЁєεнκкмпηгтτиυωγι"
_LEET = dict(zip("013457@$", "oieastas", strict=True))
#: Spellings that Unicode's compatibility forms leave apart, and Windows punctuation that was misread as Latin-1.
_SAME = {
    "ß": "ss", "ẞ": "SS", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ɑ": "a", "ɩ": "i", "ς": "σ", "ي": "ی", "ك": "ک",
    "。": ".", "｡": ".", "…": ".", "‘": "'", "’": "'", "“": '"', "”": '"',
    "\x80": "€", "\x91": "'", "\x92": "'", "\x93": '"', "\x94": '"', "\x95": "•", "\x96": "–", "\x97": "—",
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
    if char in _SAME:
        return _ligature(_SAME[char]) if len(_SAME[char]) > 1 else _glyph(_SAME[char])
    # Controls from 0x80 on are what UTF-8 looks like when it is misread as Latin-1.
    if char in "\ufe0e\ufe0f\u0640" or "\x80" <= char <= "\x9f":
        return g.IGNORED
    if name == "RIGHT-TO-LEFT OVERRIDE":
        return g.HIDDEN | g.STYLED
    if char in _BLANKS or category in ("Cc", "Cf") or "VARIATION SELECTOR" in name or _DECORATION_NAME.match(name):
        return g.HIDDEN
    if category[0] == "M" and name.startswith(("COMBINING", "ARABIC", "HEBREW")):
        return g.IGNORED
    if category in ("Cs", "Co"):
        return g.SINGLE | _plain("\ufffd")
    if (value := ucd.digit(char, None)) is not None:
        return g.DIGIT | ord("0") | _face(str(value)) | _twin(g.LEET, _LEET.get(char))
    if match := _LATIN_NAME.fullmatch(name):
        letter = chr(ord(match["letter"]) | 32)
        if match["style"] or match["case"] == "LETTER SMALL CAPITAL":
            return _latin(letter, upper=False) | _face(letter) | g.STYLED
        return _latin(letter, match["case"] == "CAPITAL LETTER") | _face(_small(char, name))
    plain = char if char in _TWINS else ucd.normalize("NFKC", char)
    if category[0] == "L" and re.fullmatch("[A-Za-z]{2,3}", plain):
        return _ligature(plain)
    if plain != char and len(plain) == 1:
        # Full-width letters and ordinal signs are everyday writing.
        styled = _glyph(plain) & g.LATIN and "FULLWIDTH" not in name and char not in "ªº"
        return _glyph(plain) | (g.STYLED if styled else 0)
    if category[0] in "LM":
        return _letter(char, category, name)
    return g.SINGLE | _plain(char) | _twin(g.LEET, _LEET.get(char))


def _latin(letter: str, upper: bool) -> int:
    return g.LETTER | g.LATIN | g.SOLID | (g.UPPER if upper else 0) | ord(letter)


def _ligature(letters: str) -> int:
    numbers = sum(_number(letter) << 5 * i for i, letter in enumerate(letters))
    return _latin("\0", letters < "a") | g.LIGATURE | numbers


def _letter(char: str, category: str, name: str) -> int:
    mark = g.MARK if category[0] == "M" else 0
    if _SINGLE_NAME.match(name):
        return g.SINGLE | g.SOLID | _plain(char)
    if _PAIRED_NAME.match(name):
        return g.PAIRED | mark | _plain(char)
    case = {"Lu": g.UPPER | g.SOLID, "Ll": g.SOLID}.get(category, 0)
    latin = g.LATIN if name.startswith("LATIN") else 0
    likeness = _twin(g.LOOKALIKE | (g.FAINT if char in _FAINT else 0), _TWINS.get(char))
    return g.LETTER | mark | case | latin | likeness | _plain(_small(char, name) if case else char)


def _small(char: str, name: str) -> str:
    try:
        return str(ucd.lookup(name.replace("CAPITAL", "SMALL")))
    except KeyError:
        return char


def _plain(char: str) -> int:
    return ord(char) | _face(char)


def _face(char: str) -> int:
    return ord(char) << g.FACE_SHIFT


def _twin(flag: int, letter: str | None) -> int:
    return flag | _number(letter) << g.TWIN_SHIFT if letter else 0


def _number(letter: str) -> int:
    return ord(letter) & 31


if __name__ == "__main__":
    steps = np.diff(build_table(), prepend=0)
    starts = np.flatnonzero(np.diff(steps, prepend=steps[0] - 1))
    np.savez_compressed(g.TABLE_FILE, steps=steps[starts], lengths=np.diff(starts, append=len(steps)))

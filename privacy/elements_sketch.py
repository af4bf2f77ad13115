"""Reduces texts to sketches, so that the rules have little to read and most texts need no rule at all.

A sketch keeps digits and some punctuation, and has one symbol for each word:

    Your OTP is 482 913. Call 0800-123456     wOi482 913!P0800-123456

`elements_words.txt` gives the symbols of known words. Any other is `w`, or `m` if it mixes letters and digits.
A dot or comma stays only between digits; elsewhere they become `!` and `;`. A space stays only between digits.
"""

import string
import unicodedata
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Codes = NDArray[np.uint16]
Trie = NDArray[np.int16]

#: What a text can be marked with: its symbols, and these facts. `1`, `4`, `7` and `9` say that a number has at least
#: so many digits, `#` twelve and `>` fifteen; `&` is a word shaped like an identifier, and `=` one that starts
#: like an IBAN. Each is a bit of a signed 64-bit word, which leaves no room for `Z`.
MARKS = string.ascii_letters.replace("Z", "") + "$@:-1479#>&="
_BITS = np.zeros(128, np.int64)
_BITS[list(MARKS.encode())] = 1 << np.arange(len(MARKS))
_ONE, _FOUR, _SEVEN, _NINE, _TWELVE, _FIFTEEN, _IDENTIFIER, _IBAN = (int(_BITS[ord(mark)]) for mark in "1479#>&=")

# Characters are folded to ASCII where they can be. From _FOREIGN up are the other letters that the word list uses.
_HIDDEN, _SPACE, _LETTER, _IDEOGRAPH, _FOREIGN = 0, 32, 128, 129, 130
_OTHER, _DIGIT, _ALPHA, _SINGLE = range(4)
_DOT, _COMMA, _AT, _SLASH, _STOP, _PAUSE, _MONEY, _NUMBER, _WORD, _MIXED, _HOST, _URL = b".,@/!;$nwmlU"

# Fixed ranges, all assigned long ago, so that a sketch does not depend on Python's version of Unicode.
_ALPHABETS = ((0xC0, 0x24F), (0x386, 0x3CE), (0x400, 0x45F), (0x621, 0x64A), (0x900, 0x963), (0x1E00, 0x1EF9))
_IDEOGRAPHS = ((0x3041, 0x30FF), (0x4E00, 0x9FA5), (0xAC00, 0xD7A3))
_INVISIBLE = ((0xAD, 0xAD), (0x300, 0x36F), (0x200B, 0x200F), (0x202A, 0x202E), (0x2060, 0x2069), (0xFEFF, 0xFEFF))
_ZEROS = (0x660, 0x6F0, 0x966, 0x9E6, 0xE50)
_ALIKE = {"$": "£€¥₹₫₦₱￥￡", "-": "‐‑‒–—−", "'": "’‘`", "!": "?？。।", ";": "\n\r、，|", ":": "=", "d": "đĐ", "*": "•"}
_ALIKE[" "] = "×÷"
_KEPT, _GAPS, _JOINERS = b"$:-/+()*%!;", b" -/._'", b" -.()"


class Sketches(NamedTuple):
    #: All of them, with a line end after each.
    joined: str
    #: Where each starts in `joined`, and where the last ends.
    starts: NDArray[np.int64]
    marks: NDArray[np.int64]


def bits(marks: str) -> int:
    return sum(1 << MARKS.index(mark) for mark in marks)


def _plain(character: str) -> str:
    return unicodedata.normalize("NFD", character)[0].lower()


def _read_words() -> dict[str, str]:
    lines = files("hushfilter.privacy").joinpath("elements_words.txt").read_text("utf-8").splitlines()
    return {phrase: line[0] for line in lines if line and line[0] != "#" for phrase in line[2:].split(", ")}


def _alphabet(phrases: Sequence[str]) -> tuple[Codes, Bytes]:
    """Each character's folded code, and each code's kind."""
    fold = np.full(0x10000, _SPACE, np.uint16)
    fold[33:127] = fold[0xFF01:0xFF5F] = list(bytes(range(33, 127)).lower())
    kinds = [_DIGIT if chr(code).isdigit() else _ALPHA if chr(code).isalpha() else _OTHER for code in range(128)]
    kinds += [_ALPHA, _SINGLE]
    for code, ranges in ((_IDEOGRAPH, _IDEOGRAPHS), (_LETTER, _ALPHABETS), (_HIDDEN, _INVISIBLE)):
        for first, last in ranges:
            fold[first : last + 1] = code
    for letter in sorted({letter for phrase in phrases for letter in phrase if not letter.isascii()}):
        kinds.append(kinds[fold[ord(letter)]])
        fold[ord(letter)] = len(kinds) - 1
    for first, last in _ALPHABETS:
        fold[first : last + 1] = fold[[ord(_plain(chr(code))) for code in range(first, last + 1)]]
    for zero in _ZEROS:
        fold[zero : zero + 10] = list(string.digits.encode())
    for plain, others in _ALIKE.items():
        fold[list(map(ord, others))] = ord(plain)
    return fold, np.array(kinds, np.uint8)


def _trie(words: dict[str, str], fold: Codes, width: int) -> Trie:
    """A row for each state. Column 0 holds the symbol of the phrase that ends there."""
    trie, states = np.zeros((sum(map(len, words)) + 1, width), np.int16), 1
    for phrase, symbol in words.items():
        state = 0
        for code in fold[list(map(ord, phrase))].tolist():
            if not trie[state, code]:
                trie[state, code], states = states, states + 1
            state = trie[state, code]
        trie[state, 0] = ord(symbol)
    trie[:, list(_GAPS)] = trie[:, [_SPACE]]
    return trie[:states].copy()


_WORDS = _read_words()
_FOLD, _KINDS = _alphabet(list(_WORDS))
_TRIE = _trie(_WORDS, _FOLD, len(_KINDS))
_IS_KEPT, _IS_JOINER = (np.isin(np.arange(len(_KINDS)), list(some)) for some in (_KEPT, _JOINERS))


@njit(cache=True, forceinline=True)
def _phrase(text: Codes, at: int, kinds: Bytes, trie: Trie) -> tuple[int, int]:
    """The symbol and end of the longest known phrase that starts here and ends with a word, as `Rs` in `Rs500`."""
    state, symbol, end = trie[0, text[at]], 0, at
    while state:
        at += 1
        if trie[state, 0]:
            after = at
            while kinds[text[after]] == _DIGIT:
                after += 1
            if kinds[text[after]] != _ALPHA or kinds[text[at - 1]] == _SINGLE or trie[state, 0] == _MONEY:
                symbol, end = trie[state, 0], at
        state = trie[state, text[at]]
    return symbol, end


@njit(cache=True, forceinline=True)
def _unknown(text: Codes, start: int, kinds: Bytes) -> tuple[int, int, int]:
    """The symbol, end and marks of a word that is not on the list."""
    end, digits = start, 0
    while _DIGIT <= kinds[text[end]] <= _ALPHA:
        digits += kinds[text[end]] == _DIGIT
        end += 1
    size = end - start
    # One digit in front is chat's spelling, as in "2moro".
    if not digits or size < 4 or (digits == 1 and kinds[text[start]] == _DIGIT):
        return _WORD, max(end, start + 1), 0
    return _MIXED, end, _IDENTIFIER if 9 <= size <= 10 and digits >= 4 and kinds[text[end - 1]] == _ALPHA else 0


@njit(cache=True, forceinline=True)
def _starts_iban(text: Codes, at: int, end: int, kinds: Bytes) -> bool:
    if at + 15 > end or not kinds[text[at + 2]] == kinds[text[at + 3]] == _DIGIT:
        return False
    return bool(kinds[text[at + 1]] == _ALPHA and (text[at + 4] == _SPACE or kinds[text[at + 13]] != _OTHER))


@njit(cache=True, forceinline=True)
def _number_end(text: Codes, start: int, kinds: Bytes, trie: Trie) -> int:
    """Where the digits end, or `start` if they only begin a word such as `8JF21`."""
    end = start
    while kinds[text[end]] == _DIGIT:
        end += 1
    if kinds[text[end]] == _ALPHA and end - start < 6 and not _phrase(text, end, kinds, trie)[0]:
        return start
    return end


@njit(cache=True)
def _sketch(text: Codes, end: int, kinds: Bytes, trie: Trie, out: Bytes, size: int) -> tuple[int, int]:
    """Append the sketch of `text[1:end]`, which has spaces around it. Returns the new size of `out`, and the marks."""
    at, marks, digits, longest, in_email = 1, 0, 0, 0, False
    while at < end:
        code, last = text[at], out[size - 1]
        kind, symbol, after = kinds[code], 0, at + 1
        stop = _number_end(text, at, kinds, trie) if kind == _DIGIT else at
        if stop > at:
            if kinds[last] == _DIGIT:
                out[size] = _SPACE
                size += 1
            digits += stop - at
            longest = max(longest, digits)
            while at < stop:
                out[size] = text[at]
                size, at = size + 1, at + 1
            continue
        if kind != _OTHER:
            symbol, after = _phrase(text, at, kinds, trie)
            if not symbol:
                symbol, after, shape = _unknown(text, at, kinds)
                marks |= shape
            marks |= _IBAN * _starts_iban(text, at, end, kinds)
            dotted = text[at - 1] == _DOT and kinds[text[at - 2]] != _OTHER and not in_email
            if dotted and (symbol == _HOST or (text[after] == _SLASH and kind == _ALPHA and after - at < 4)):
                symbol = _URL
        elif code == _SPACE:
            in_email = False
        elif code in (_DOT, _COMMA):
            if kinds[text[at - 1]] == kinds[text[after]] == kinds[last] == _DIGIT:
                symbol = code
            elif last != _MONEY and last != _NUMBER:
                symbol = _STOP if code == _DOT else _PAUSE
        elif code == _AT and kinds[text[at - 1]] != _OTHER and kinds[text[after]] != _OTHER:
            symbol, in_email = _AT, True
        elif _IS_KEPT[code]:
            symbol = code
        if symbol:
            out[size] = symbol
            size += 1
            marks |= _BITS[symbol]
            digits *= _IS_JOINER[symbol]
        at = after
    marks |= _ONE * (longest >= 1) | _FOUR * (longest >= 4) | _SEVEN * (longest >= 7)
    return size, marks | _NINE * (longest >= 9) | _TWELVE * (longest >= 12) | _FIFTEEN * (longest >= 15)


@njit(cache=True)
def _sketch_all(
    characters: NDArray[np.uint32], sizes: NDArray[np.int64], fold: Codes, kinds: Bytes, trie: Trie
) -> tuple[Bytes, NDArray[np.int64], NDArray[np.int64]]:
    out = np.empty(len(characters) + len(sizes) + 1, np.uint8)
    starts, marks = np.ones(len(sizes) + 1, np.int64), np.zeros(len(sizes), np.int64)
    text = np.full(sizes.max() + 3, _SPACE, np.uint16)
    out[0], first = 10, 0
    for row, size in enumerate(sizes):
        end = 1
        for character in characters[first : first + size]:
            text[end] = fold[min(character, 0xFFFF)]
            end += text[end] != _HIDDEN
        # No phrase has two gaps in a row, so two spaces stop every search.
        text[end] = text[end + 1] = _SPACE
        stop, marks[row] = _sketch(text, end, kinds, trie, out, starts[row])
        out[stop], starts[row + 1], first = 10, stop + 1, first + size
    return out[: starts[-1]], starts, marks


def sketch(texts: Sequence[str]) -> Sketches:
    if isinstance(texts, str):
        raise TypeError("expected a sequence of texts, not one text: write [text]")
    if not len(texts):
        return Sketches("", np.zeros(1, np.int64), np.zeros(0, np.int64))
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    sizes = np.fromiter(map(len, texts), np.int64, len(texts))
    out, starts, marks = _sketch_all(characters, sizes, _FOLD, _KINDS, _TRIE)
    return Sketches(out.tobytes().decode("ascii"), starts, marks)

"""What the tokeniser's features are called in an explanation. A signal's name is in brackets; no digit is shown."""

from itertools import pairwise

from hushfilter.learning import tokens
from hushfilter.learning.glyphs import DIGIT, FACE_SHIFT, LETTER, PAIRED
from hushfilter.learning.tokens import Buckets, Ints


def feature_names(buckets: Buckets, notes: Ints) -> list[str]:
    """Takes what `tokenise` returned for one message."""
    glyphs = notes[tokens.NOTES :]
    return [_name(bucket, glyphs, int(note)) for bucket, note in zip(buckets.tolist(), notes, strict=False)]


def _name(bucket: int, glyphs: Ints, note: int) -> str:
    if bucket < tokens.OPENING:
        return f"[{_SIGNALS[bucket]}]"
    token = _token(glyphs, *divmod(note, 1 << 32))
    return f"[starts with {token}]" if bucket < tokens.FIRST_TOKEN else token


def _token(glyphs: Ints, first: int, last: int) -> str:
    if not first:
        first = last - bool(glyphs[last] & glyphs[last - 1] & PAIRED)
        while glyphs[first] & glyphs[first - 1] & LETTER:
            first -= 1
    return "".join("#" if glyph & DIGIT else chr(glyph >> FACE_SHIFT) for glyph in glyphs[first : last + 1].tolist())


def _ranges(first: int, edges: list[int], name: str) -> dict[int, str]:
    """Names the classes that start at each edge."""
    spans = [str(low) if high == low + 1 else f"{low}-{high - 1}" for low, high in pairwise(edges)]
    return {first + i: name.format(span) for i, span in enumerate([*spans, f"{edges[-1]}+"])}


_POWERS = [0, *(1 << bit for bit in range(tokens.MAX_BITS))]
_SIZES = list(range(1, tokens.MAX_DIGITS + 1))
_SIGNALS = {
    tokens.INVISIBLE: "invisible characters",
    tokens.MIXED_SCRIPT: "look-alike letters",
    tokens.STYLED_LETTERS: "styled letters",
    tokens.SPELLED_OUT: "spelled-out word",
    tokens.LEETSPEAK: "digits for letters",
    tokens.MASKED_LINK: "masked link",
    tokens.TOO_LONG: "too long to read",
    tokens.LINK: "link",
    tokens.EMAIL: "e-mail address",
    tokens.LONG_NUMBER: "long number",
    tokens.ELLIPSIS: "ellipsis",
    **_ranges(tokens.LENGTH, [tokens.LENGTH_STEP * i for i in range(tokens.MAX_LENGTH_STEPS + 1)], "length {}"),
    **_ranges(tokens.DIGITS, _POWERS, "digits: {}"),
    **_ranges(tokens.NUMBER + 1, _SIZES, "{}-digit number"),
    tokens.CAPITALS: "no capitals",
    **_ranges(tokens.CAPITALS + 1, [0, 1, 2, 4], "words in capitals: {}"),
    tokens.CAPITALS + 5: "all in capitals",
    tokens.ENDING: "ends with a word",
    **_ranges(tokens.ENDING + 1, _SIZES, "ends with a {}-digit number"),
    **{tokens.ENDING + code: f"ends with {chr(code)}" for code in range(33, 127)},
    tokens.ENDING + 127: "ends with a symbol",
}

"""Finds the private elements of texts. Best effort: a rule sees shapes and nearby words, never meaning.

Rules read the sketches of `elements_sketch`, and only those that carry the marks they need. Every repeat in a
pattern is bounded or cannot be entered twice, so time is linear in the length of a text.
"""

import re
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushfilter.privacy.elements_numbers import is_aadhaar, is_card, is_chinese_identifier, is_iban, is_phone
from hushfilter.privacy.elements_sketch import Sketches, bits, sketch
from hushfilter.schemas.sensitivity import NAMES

Rows = NDArray[np.intp]


class Rule(NamedTuple):
    element: str
    #: Groups of marks, with spaces between them. A text needs one mark of each group.
    needs: str
    #: None if the marks are enough.
    pattern: str | None = None
    #: A test of the matched text.
    check: Callable[[str], bool] | None = None
    #: Marks that rule a text out.
    unless: str = ""
    #: The pattern reads the text itself, for the letters that a sketch has lost.
    raw: bool = False


_START = r"(?=[\d+(])(?<![\d+])(?<!\d[-.,:/ ])"
_END = r"(?!\d|[-.:/]\d|,\d{3})"
# Not money, a quantity, a year, a number to ring or text, a reference or the tail of an account.
_SECRET = (
    rf"{_START}(?<![$PXexM*])(?<![PXAQ][no:])(?<![PXAQ]n:)"
    rf"(?:\d{{4,8}}|\d{{3,4}}[- ]\d{{3,4}}|\d\d(?:[- ]\d\d){{1,3}}|\d(?:[- ]\d){{3,7}}){_END}(?! \d{{3}}|[cut%])"
)
# Six digits are so seldom anything else that the words beside them matter less.
_SIX = rf"{_START}(?<![$ex*])\d{{6}}{_END}(?![cu%])"
_NEAR = r"[^\d!]"
_IS = r"[-:;(i]"
_DATE = r"\d{4}-\d\d-\d\d|\d\d[-.]\d\d[-.]\d{4}(?!\d)"
_PHONE = rf"{_START}(?<!\$)(?!{_DATE})\+?\(?\d(?:[-. ()]{{0,2}}\d){{6,14}}(?!\d)"
_CARD = r"\d{12,19}(?!\d)|\d{4}(?:[-. ]\d{4,6}){2,3}(?:[-. ]\d{1,3})?(?!\d)"

RULES = (
    Rule("code", "O 4", rf"O.{{0,60}}?{_SECRET}|{_SECRET}{_NEAR}{{0,12}}O"),
    Rule("code", "O 4", rf"O.{{0,60}}?{_SIX}"),
    Rule("code", "O :i", r"O:w-w|O[:i]{0,2}w-\d{3}"),
    Rule("code", "C 4", rf"C[:i]{_SIX}|Ci{_SECRET}"),
    Rule("code", "C V 4", rf"(?<![PXAQ]){_SIX}", unless="D"),
    Rule("code", "C m", r"Ci:?m", unless="D"),
    Rule("code", "O m", rf"O(?:{_NEAR}{{0,6}}[:i])?{_IS}{{0,3}}m|mi{_NEAR}{{0,4}}O"),
    Rule("code", "C 4", rf"C(?:{_NEAR}{{0,6}}[:i]|{_NEAR}{{0,2}}){_IS}{{0,3}}(?:w-)?{_SECRET}", unless="D"),
    Rule("code", "C 4", rf"{_SECRET}(?:[is]{_NEAR}{{0,5}}|{_NEAR}{{0,2}})C", unless="D"),
    Rule("code", "C V 4m", rf"C{_NEAR}{{0,8}}{_SECRET}|C{_IS}{{1,3}}m|CmoV", unless="D"),
    Rule("code", "V 4", rf"(?<!o){_SECRET}[os]w?V|V{_NEAR}{{0,4}}[:i]{_SECRET}", unless="D"),
    Rule("password", "K 4", rf"K{_NEAR}{{0,7}}{_SECRET}|{_SECRET}i{_NEAR}{{0,4}}K"),
    Rule("password", "k 1", rf"k{_NEAR}{{0,3}}\d{{3,4}}{_END}"),
    Rule("password", "W", rf"W(?<!/W(?=\d))(?:{_NEAR}{{0,6}}[:io])?{_IS}{{0,3}}(?:m|w?[@$*]?\d{{3}}|w@)"),
    Rule("password", "W 4m", rf"(?:m|\d{{4}})i{_NEAR}{{0,4}}W"),
    Rule("password", "W", rf"W(?:{_NEAR}{{0,4}}i)?:-?w|W(?:s{_NEAR}{{1,3}})?iw(?:[!;\n]|$)"),
    Rule("password", "p 4m", rf"p[:i]{{1,2}}(?:m|{_SECRET})"),
    # A number that starts with 0 or +, or follows "call", is a phone number, and one in ten of those passes Luhn.
    Rule("card", "#", rf"(?=[1-9])(?<![\d+P])(?<!P[:o])(?:{_CARD})", is_card),
    # No phone number is this long. The lookahead lets a card start at any group of a longer row of numbers.
    Rule("card", ">", r"(?<!\d)(?=([1-9]\d{14,18}|[1-9]\d{3}(?:[-. ]\d{4}){3})(?!\d))", is_card),
    Rule("card", "Q #", r"Q[^\d!P]{0,6}(\d(?:[-. ]?\d){11,18})(?!\d)", is_card),
    Rule("identifier", "G 4m", r"G[^\d!PX$]{0,4}(?:m|\d(?:[-. ]?\d){5})"),
    Rule("identifier", "9 -", rf"{_START}(?!000|666|9)\d{{3}}-(?!00)\d\d-(?!0000)\d{{4}}{_END}"),
    Rule("identifier", "#", rf"{_START}[2-9]\d{{3}} \d{{4}} \d{{4}}(?! ?\d)", is_aadhaar),
    Rule("identifier", ">", r"(?<!\d)[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dx]", is_chinese_identifier),
    # India's PAN, the UK's national insurance number, Singapore's NRIC.
    Rule("identifier", "&", r"\b(?:[A-Z]{3}[PCHF][A-Z]\d{4}[A-Z]|[A-Z]{2}\d{6}[A-D]|[STFG]\d{7}[A-Z])\b", raw=True),
    Rule("account", "= 4m", r"\b[A-Za-z]{2}\d\d(?: ?[A-Za-z\d]{4}){2,7}(?: ?[A-Za-z\d]{1,3})?\b", is_iban, raw=True),
    Rule("account", "A 4", r"A[^\d!$PX]{0,3}\d(?:[- ]?\d){5}"),
    Rule("account", "AQe 1", r"[AQ][^\d!]{0,2}[ex*][:x*]{0,12}\d{3}|e\d{4}(?!\d)"),
    Rule("health", "H"),
    Rule("balance", "B 1", r"B[^\d!]{0,6}\$-?\d|B[-:i]{0,3}\d"),
    Rule("address", "Sh 1", rf"\dh?;?[wsm]{{1,3}}(?:S|h(?:[!;\n]|$))|S[!;]?\d{{1,4}}{_END}(?![tuc%])"),
    Rule("address", "Rrj 1m", r"R[^\d!@]{0,5}\d|r[!:n]?\d|j!?[wsm]{1,4}[;!]?n?\d"),
    Rule("phone", "P 7", rf"P[^\d!]{{0,4}}!?{_PHONE}|{_PHONE}-?P"),
    Rule("phone", "7", rf"{_START}(?:\(\d{{2,4}}\)\d{{3,4}}[- ]\d{{3,4}}|\d{{3}}[-.]\d{{3}}[-.]\d{{4}}){_END}"),
    Rule("phone", "9", _PHONE, is_phone),
    Rule("email", "@", r"(?<=[^\s@])@[^\s@.,]{1,63}(?:\.[^\s@.,]{1,63}){0,4}\.[A-Za-z]{2}", raw=True),
    Rule("amount", "$c 1", r"\$:?\d|\d[$c]"),
    Rule("time", "T"),
    Rule("time", "1", r"\dt|\d[h-]?M|M-?\d|(?<!\d)(?:[012]?\d:[0-5]\d|\d\d?/\d\d?|\d{1,4}-\d\d?-\d{2,4})(?![\d-])"),
    Rule("url", "U"),
)
_PATTERNS = {rule: re.compile(rule.pattern, re.ASCII) for rule in RULES if rule.pattern}
_NEEDS = {rule: [bits(group) for group in rule.needs.split()] for rule in RULES}


def detect(texts: Sequence[str]) -> NDArray[np.bool_]:
    """A row for each text and a column for each of `ELEMENTS`."""
    sketches, found = sketch(texts), np.zeros((len(texts), len(NAMES)), bool)
    for rule in RULES:
        column = found[:, NAMES.index(rule.element)]
        column[_matches(rule, texts, sketches, ~column)] = True
    return found


def highest(texts: Sequence[str], ranks: Sequence[int]) -> NDArray[np.int8]:
    """The highest rank among each text's elements, or 0. A rule runs only where it could raise that."""
    sketches, best = sketch(texts), np.zeros(len(texts), np.int8)
    rank_of = dict(zip(NAMES, ranks, strict=True))
    for rule in sorted(RULES, key=lambda rule: -rank_of[rule.element]):
        if rank := rank_of[rule.element]:
            best[_matches(rule, texts, sketches, best < rank)] = rank
    return best


def _matches(rule: Rule, texts: Sequence[str], sketches: Sketches, wanted: NDArray[np.bool_]) -> Rows:
    for group in _NEEDS[rule]:
        wanted = wanted & (sketches.marks & group != 0)
    if rule.unless:
        wanted &= sketches.marks & bits(rule.unless) == 0
    rows = np.flatnonzero(wanted)
    if rule.pattern is None or not len(rows):
        return rows
    subjects = [texts[row] for row in rows.tolist()] if rule.raw else repeat(sketches.joined)
    spans = () if rule.raw else (sketches.starts[rows].tolist(), sketches.starts[rows + 1].tolist())
    pattern, check = _PATTERNS[rule], rule.check
    if check is None:
        hits = list(map(bool, map(pattern.search, subjects, *spans, strict=False)))
    else:
        hits = [any(map(check, found)) for found in map(pattern.findall, subjects, *spans, strict=False)]
    return rows.compress(hits)

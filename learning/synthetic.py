"""Synthetic SMS traffic: chat, notices and scam campaigns, made up from templates.

No text here was ever sent by anyone. The traffic shows how a federation behaves; accuracy measured on it says
nothing about real SMS. All randomness comes from the caller's generator, so a seed replays the same texts.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hushfilter.learning.synthetic_texts import SCAMS, SHORTHAND, SLOTS, WANTED, Kind


class Sms(NamedTuple):
    """One synthetic message and its true label."""

    text: str
    spam: bool
    #: "chat", "code", "bank", "parcel", "appointment", or a campaign's name.
    kind: str


#: Roughly hardest first, for a filter that has learnt every other campaign.
CAMPAIGNS: tuple[str, ...] = tuple(SCAMS)

_WANTED_MIX = tuple(name for name, (percent, _) in WANTED.items() for _ in range(percent))


def wanted(rng: random.Random) -> Sms:
    """A synthetic message that its recipient wants: mostly chat, otherwise a code, notice or reminder."""
    name = rng.choice(_WANTED_MIX)
    _, kind = WANTED[name]
    return Sms(_write(rng, kind), False, name)


def scam(rng: random.Random, campaign: str) -> Sms:
    """A synthetic message from one of `CAMPAIGNS`."""
    _check_campaign(campaign)
    return Sms(_write(rng, SCAMS[campaign]), True, campaign)


def traffic(rng: random.Random, size: int, campaigns: Sequence[str], spam_share: float = 0.2) -> list[Sms]:
    """`size` synthetic messages, each with chance `spam_share` a scam from one of `campaigns`.

    A campaign listed twice sends twice as much. With no campaigns, every message is wanted.
    """
    if size < 0:
        raise ValueError(f"size must not be negative, not {size}")
    if not 0 <= spam_share <= 1:
        raise ValueError(f"spam_share must be from 0 to 1, not {spam_share}")
    if isinstance(campaigns, str):
        raise TypeError(f"campaigns must be a sequence of names, such as [{campaigns!r}]")
    for campaign in campaigns:
        _check_campaign(campaign)
    return [
        scam(rng, rng.choice(campaigns)) if campaigns and rng.random() < spam_share else wanted(rng)
        for _ in range(size)
    ]


def _check_campaign(campaign: str) -> None:
    if campaign not in SCAMS:
        raise ValueError(f"unknown campaign {campaign!r}; choose from: {', '.join(CAMPAIGNS)}")


def _write(rng: random.Random, kind: Kind) -> str:
    pieces: list[str] = []
    _expand(rng.random, _parse(rng.choice(kind.templates)), pieces)
    words = "".join(pieces).split()
    return _type_by_hand(rng, words) if kind.by_hand else _capitalise(words)


def _type_by_hand(rng: random.Random, words: list[str]) -> str:
    """Add one sender's habits. Only plain words are misspelt, so links and numbers stay in their reserved ranges."""
    if rng.random() < 0.2:
        words = [SHORTHAND.get(word, word) for word in words]
    if rng.random() < 0.2:
        at = rng.randrange(len(words))
        words[at] = _misspell(rng, words[at])
    text = _capitalise(words)
    if rng.random() < 0.5:
        text = text.removesuffix(".")
    if rng.random() < 0.25:
        text = text.replace("'", "")
    return text.lower() if rng.random() < 0.3 else text


def _misspell(rng: random.Random, word: str) -> str:
    """Drop a letter, double it, or swap it with the next."""
    if len(word) < 4 or not word.isalpha():
        return word
    at = rng.randrange(1, len(word) - 1)
    first, second = word[at], word[at + 1]
    return word[:at] + rng.choice((second, first + first + second, second + first)) + word[at + 2 :]


def _capitalise(words: list[str]) -> str:
    return _SENTENCE_START.sub(lambda start: start[0].upper(), " " + " ".join(words))[1:]


# A link that opens a sentence keeps its case.
_SENTENCE_START = re.compile(r"(?:^|[.?!]) [a-z](?!\S*\.example)")

# A template is parsed once into a phrase: a run of literal texts and choices, each choice being among phrases.
type _Phrase = tuple[str | tuple[_Phrase, ...], ...]

_TOKEN = re.compile(r"\{\w+\}|[\[|\]#]|[^\[|\]#{]+")
_DIGIT: tuple[_Phrase, ...] = tuple((digit,) for digit in "0123456789")


def _expand(draw: Callable[[], float], phrase: _Phrase, pieces: list[str]) -> None:
    for part in phrase:
        if isinstance(part, str):
            pieces.append(part)
        else:
            # Several times faster than `Random.choice`, and this is the inner loop.
            _expand(draw, part[int(draw() * len(part))], pieces)


@cache
def _parse(template: str) -> _Phrase:
    return (_parse_choice(iter(_TOKEN.findall(template))),)


def _parse_choice(tokens: Iterator[str]) -> tuple[_Phrase, ...]:
    """Read alternatives up to the closing bracket or the template's end."""
    options: list[list[str | tuple[_Phrase, ...]]] = [[]]
    for token in tokens:
        if token == "]":
            break
        if token == "|":
            options.append([])
        elif token == "[":
            options[-1].append(_parse_choice(tokens))
        elif token == "#":
            options[-1].append(_DIGIT)
        elif token.startswith("{"):
            options[-1].extend(_parse(SLOTS[token[1:-1]]))
        else:
            options[-1].append(token)
    return tuple(tuple(option) for option in options)

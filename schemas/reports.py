"""Distorted spam reports, and the campaigns that are mined from them."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct

from hushfilter.schemas.traffic import Id

MAX_VOCABULARY_WORDS = 2048
MAX_WINDOW_REPORTS = 1_000_000

Probability = Annotated[float, Meta(gt=0, le=1)]
PresetName = Literal["strong", "middle", "paper"]


class Distortion(Struct, frozen=True):
    """What is done to each bit, apart from every other."""

    #: The chance that a one stays a one.
    p: Probability
    #: The chance that a zero stays a zero.
    q: Probability

    def __post_init__(self) -> None:
        if self.p + self.q <= 1:
            raise ValueError("the chances of keeping a one and of keeping a zero must add up to more than 1")

    @property
    def epsilon_per_bit(self) -> float:
        return math.inf if 1 in (self.p, self.q) else math.log(max(self.p / (1 - self.q), self.q / (1 - self.p)))

    def mask_privacy(self, support: float, weight: float = 0.9) -> float:
        """MASK's measure, from 0 to 100, for a mean item support. It averages over bits and protects no message."""

        def guessed(share: float, kept: float, other_kept: float) -> float:
            outcomes = ((kept, 1 - other_kept), (1 - kept, other_kept))
            return sum(share * own**2 / (share * own + (1 - share) * other) for own, other in outcomes if share * own)

        ones, zeros = guessed(support, self.p, self.q), guessed(1 - support, self.q, self.p)
        return 100 * (1 - weight * ones - (1 - weight) * zeros)


class Preset(Distortion, frozen=True):
    #: The most words that a report holds before it is distorted.
    m: int

    @property
    def epsilon(self) -> float:
        """For one report, between any two texts. Reports of the same text add up."""
        if 1 in (self.p, self.q):
            return math.inf
        return self.m * math.log(self.p * self.q / ((1 - self.p) * (1 - self.q)))


class BasketSearch(Struct, frozen=True):
    """What to look for in a file of baskets."""

    support: Probability = 0.01
    confidence: Annotated[float, Meta(ge=0, le=1)] = 0.5
    max_size: Annotated[int, Meta(ge=1)] | None = None
    #: The chance that a bit is kept. Below 1, the baskets are distorted before they are mined.
    keep: Annotated[float, Meta(gt=0.5, le=1)] = 1.0


PRESETS: dict[PresetName, Preset] = {
    "strong": Preset(0.5, 0.88, 3),
    "middle": Preset(0.5, 0.9, 8),
    "paper": Preset(0.9, 0.9, 8),
}
UNDISTORTED = Preset(1, 1, 8)


class Report(Struct, kw_only=True, forbid_unknown_fields=True):
    """One spam report, as it leaves the reporter. To retry, send the same one again."""

    version: Literal[1] = 1
    #: Random, so that it leads to no message.
    id: Id
    #: The vocabulary's digest.
    vocabulary: Annotated[str, Meta(max_length=64)]
    preset: PresetName
    #: What the preset spends, for the reporter to see. The miner does not read it.
    epsilon: float | None = None
    #: In base64. Word i of the vocabulary is bit i % 8 of byte i // 8, counted from the least significant.
    bits: Annotated[bytes, Meta(max_length=MAX_VOCABULARY_WORDS // 8)]


class Mining(Struct, frozen=True):
    """What a miner looks for, and in which reports."""

    preset: PresetName = "strong"
    #: The smallest campaign that is sought, as a share of the reports.
    share: Annotated[float, Meta(ge=0.0001, le=1)] = 0.05
    window_reports: Annotated[int, Meta(ge=1, le=MAX_WINDOW_REPORTS)] = 20_000
    window_hours: Annotated[float, Meta(gt=0, le=24 * 366)] = 168


class Signature(Struct, frozen=True):
    words: tuple[str, ...]
    #: The estimated share of reports that held all the words.
    support: float
    standard_error: float
    #: The 95% interval of `support`.
    low: float
    high: float


class Campaign(Struct, frozen=True):
    """Signatures that overlap, the best supported first."""

    words: tuple[str, ...]
    signatures: tuple[Signature, ...]


class Campaigns(Struct, frozen=True, kw_only=True):
    """Advice for an analyst. Nothing is blocked because of it."""

    version: Literal[1] = 1
    #: When it was mined, in seconds since 1970. None for a file.
    time: float | None = None
    vocabulary: str
    #: None if the reports were not distorted.
    preset: PresetName | None
    epsilon: float | None
    reports: int
    #: The smallest campaign that was sought, as a share of the reports.
    share: float
    #: About how many reports it takes to find one of that size.
    reports_needed: int
    campaigns: tuple[Campaign, ...]

"""`hushfilter audit`"""

import math
import textwrap
from argparse import Namespace

import numpy as np
from msgspec import Struct

from hushfilter.commands.options import examples_of, privacy_of
from hushfilter.commands.output import print_json
from hushfilter.learning.counts import counted_cells
from hushfilter.learning.profiles import spec_of
from hushfilter.privacy.local import check_size
from hushfilter.privacy.member import noise_share
from hushfilter.privacy.membership import FALSE_ALARMS, Messages, exposure
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.profile import Profile, Words
from hushfilter.streams.disk import read_toml

DEFAULT_CARRIERS = 10
ROUNDS = 60
MIN_ROUND_SIZE, MAX_ROUND_SIZE = 50, 20_000
#: Of a larger file, a random sample of this many messages is used.
MAX_MESSAGES = 100_000


class Audit(Struct, frozen=True):
    guarantee: Privacy
    #: How many distinct messages the rounds were drawn from.
    messages: int
    round_size: int
    carriers: int
    rounds: int
    noise_sigma: float
    false_alarms: float
    #: The share of a round's messages that a reader of its sum finds.
    hits: float
    standard_error: float
    #: The same for colluding members, who take their own messages and noise out of the sum.
    colluder_hits: float


def run(arguments: Namespace) -> None:
    privacy, profile, carriers = _settings(arguments)
    check_size(carriers, privacy)
    size, rng = arguments.round_size, np.random.default_rng(0)
    if not MIN_ROUND_SIZE <= size <= MAX_ROUND_SIZE:
        raise HushfilterError(f"--round-size must be {MIN_ROUND_SIZE} to {MAX_ROUND_SIZE:,}, not {size:,}")
    messages = _read(arguments, profile, rng).distinct(rng)
    total = len(messages.classes)
    if total < 2 * size:
        raise HushfilterError(
            f"the test needs twice a round's {size:,} messages, and the file has {total:,} distinct ones: "
            "give a larger file or a smaller --round-size"
        )
    share, honest = noise_share(privacy, spec_of(profile).max_features, carriers), carriers - privacy.colluders
    reader = exposure(messages, size, share * carriers, ROUNDS, rng)
    colluder = exposure(messages, size * honest // carriers + 1, share * honest, ROUNDS, rng)
    sigma, hits, error, colluder_hits = (round(x, 4) for x in (math.sqrt(share * carriers), *reader, colluder.hits))
    audit = Audit(privacy, total, size, carriers, ROUNDS, sigma, FALSE_ALARMS, hits, error, colluder_hits)
    if arguments.json:
        print_json(audit)
    else:
        print("\n\n".join(textwrap.fill(paragraph, 100) for paragraph in _in_words(audit)))


def _settings(arguments: Namespace) -> tuple[Privacy, Profile, int]:
    privacy, carriers = privacy_of(arguments), arguments.carriers
    if arguments.federation is None:
        return privacy, Words(), DEFAULT_CARRIERS if carriers is None else carriers
    if arguments.exact or {arguments.epsilon, arguments.delta, arguments.colluders} != {None}:
        raise HushfilterError("--federation gives the privacy settings, so it cannot go with options that set them")
    federation = read_toml(arguments.federation, Federation)
    return federation.privacy, federation.profile, len(federation.members) if carriers is None else carriers


def _read(arguments: Namespace, profile: Profile, rng: np.random.Generator) -> Messages:
    """Each message draws a lot, and those with the lowest are kept, so memory is bounded."""
    spec, nothing = spec_of(profile), np.zeros(0, np.int64)
    messages, lots = Messages(nothing, nothing, nothing), np.zeros(0)
    for examples, labels in examples_of(arguments.file, profile, arguments, strict=True):
        owners, cells = counted_cells(spec, spec.extract(examples), labels)
        more = np.asarray(labels, np.int64), owners + len(lots), cells
        messages = Messages(*map(np.concatenate, zip(messages, more, strict=True)))
        lots = np.append(lots, rng.random(len(labels)))
        if len(lots) > MAX_MESSAGES:
            lowest = np.sort(np.argpartition(lots, MAX_MESSAGES)[:MAX_MESSAGES])
            messages, lots = messages.take(lowest), lots[lowest]
    return messages


def _in_words(audit: Audit) -> list[str]:
    paragraphs = [
        f"Settings: {audit.guarantee}. {audit.carriers} carriers, {audit.round_size:,} messages a round, noise of "
        f"{audit.noise_sigma:.1f} (standard deviation) in each count.",
        f"The test played {audit.rounds} rounds, drawn from {audit.messages:,} distinct messages of this file. "
        "In each, an attacker who already holds a message, and knows what such traffic looks like, asks whether it "
        "was there.",
        f"Wrongly accusing {audit.false_alarms:.0%} of other messages, a reader of the sum finds {audit.hits:.1%} "
        f"(± {2 * audit.standard_error:.1%}) of those that were there. Guessing finds {audit.false_alarms:.0%}.",
    ]
    if audit.guarantee.colluders:
        paragraphs[-1] += f" Colluding members, who take out their own share, find {audit.colluder_hits:.1%}."
    remedy = "Noise, which is the default," if audit.guarantee.exact else "A smaller epsilon"
    return [
        *paragraphs,
        f"{remedy} lowers this, and so do larger rounds. A sum holds no sender and no word order. A text that is "
        "labelled many times, as a campaign is, shows whatever the settings. A better attack may find more.",
    ]

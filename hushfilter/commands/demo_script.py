"""What the demo feeds its carriers, round by round."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from hushfilter.learning import synthetic
from hushfilter.schemas.errors import HushfilterError

ROUNDS = 3
HELD_BACK_SHARE = 0.3
MAX_HELD_BACK = 20_000
LABELS_A_ROUND = 400
CAMPAIGN_REPORTS = 120

#: A text, and whether it is spam.
Example = tuple[str, bool]


@dataclass(frozen=True)
class Campaign:
    """A scam that begins before the last round, and is reported only at the first carrier."""

    name: str
    reports: int
    texts: list[str]


@dataclass(frozen=True)
class Script:
    source: str
    #: For each round, for each carrier, its new labels.
    rounds: list[list[list[Example]]]
    held_back: list[Example]
    campaign: Campaign | None = None


def from_file(name: str, examples: list[Example], carriers: int) -> Script:
    random.Random(0).shuffle(examples)
    held = min(MAX_HELD_BACK, int(len(examples) * HELD_BACK_SHARE))
    labels, hands = examples[held:], carriers * ROUNDS
    if len(labels) < hands:
        raise HushfilterError(
            f"{name} has {len(examples)} messages: too few for {ROUNDS} rounds of {carriers} carriers"
        )
    if len({spam for _, spam in labels}) < 2:
        raise HushfilterError(f"{name} needs both spam and ham")
    rounds = [[labels[start + hand :: hands] for hand in range(carriers)] for start in range(0, hands, carriers)]
    return Script(name, rounds, examples[:held])


def from_generator(carriers: int) -> Script:
    """Each carrier meets only a few of the running campaigns, as real ones do."""
    rng = random.Random(0)
    new, *running = synthetic.CAMPAIGNS
    met = [[running[(3 * carrier + step) % len(running)] for step in range(4)] for carrier in range(carriers)]

    def traffic(size: int, campaigns: Sequence[str]) -> list[Example]:
        return [(sms.text, sms.spam) for sms in synthetic.traffic(rng, size, campaigns)]

    def scams(size: int) -> list[str]:
        return [synthetic.scam(rng, new).text for _ in range(size)]

    rounds = [[traffic(LABELS_A_ROUND, campaigns) for campaigns in met] for _ in range(ROUNDS)]
    rounds[-1][0] += [(text, True) for text in scams(CAMPAIGN_REPORTS)]
    everywhere = sorted({new}.union(*met))
    return Script("synthetic traffic", rounds, traffic(2000, everywhere), Campaign(new, CAMPAIGN_REPORTS, scams(200)))

"""What the default noise costs in spam F1: in one round, over a stream of 40, and over 2,000."""

import numpy as np

from benchmarks.accuracy import classifier_of, counts_of
from benchmarks.corpora import FILES, Corpus, split
from hushfilter.learning.counts import Floats, weighted_count
from hushfilter.learning.denoise import denoise, discounted
from hushfilter.learning.evaluation import quality
from hushfilter.learning.features import WORDS
from hushfilter.privacy.member import noise_share
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.privacy import Privacy

CARRIERS = 10


def with_noise(counts: Floats, rounds: int, carriers: int, rng: np.random.Generator) -> tuple[Floats, float]:
    """A sum of Skellam noises is Skellam, so one seeded draw stands for those of every member in every round."""
    variance = rounds * carriers * noise_share(Privacy(), WORDS.max_features, carriers)
    return counts + rng.poisson(variance / 2, counts.shape) - rng.poisson(variance / 2, counts.shape), variance


def f1(test: Corpus, counts: Floats, variance: float = 0.0) -> float:
    return quality(test.spam, classifier_of(counts, variance).score(test.texts) > 0).f1


def pooled_f1(corpus: str, rounds: int, seeds: range) -> dict[str, float]:
    """The training split arrives in `rounds` rounds. One carrier, with a tenth of it, blends in its exact counts."""
    rows = []
    for seed in seeds:
        train, test = split(corpus, seed)
        exact, own = counts_of(train), counts_of(train.take(np.arange(0, len(train.spam), CARRIERS)))
        noisy, variance = with_noise(exact, rounds, CARRIERS, np.random.default_rng(seed))
        blended = own + discounted(denoise(noisy - own, variance), variance)
        rows.append([f1(test, exact), f1(test, noisy, variance), f1(test, blended), f1(test, own)])
    return dict(zip(("exact", "pooled", "blended", "alone"), np.mean(rows, axis=0).round(4).tolist(), strict=True))


def long_run(seed: int) -> dict[int, dict[str, float]]:
    """The smallest rounds that the defaults allow, which have the most noise for their size.

    No corpus fills 2,000 rounds, so they draw from super's training split with replacement.
    """
    train, test = split("super", seed)
    features, rng, carriers = WORDS.extract(train.texts), np.random.default_rng(seed), Privacy().quorum
    results = {}
    for rounds in (10, 100, 500, 2000):
        drawn = rng.integers(len(train.spam), size=rounds * carriers * Schedule().min_messages)
        exact = weighted_count(WORDS, features, train.spam, np.bincount(drawn, minlength=len(train.spam)))
        pooled = f1(test, *with_noise(exact, rounds, carriers, rng))
        results[rounds] = {"exact": round(f1(test, exact), 4), "pooled": round(pooled, 4)}
    return results


def run(quick: bool) -> dict[str, object]:
    seeds = {name: range({"uci": 20, "super": 3}.get(name, 10)) for name in FILES}
    return {
        "one_round": {name: pooled_f1(name, 1, seeds[name]) for name in (["uci"] if quick else FILES)},
        "super_in_40_rounds": pooled_f1("super", 40, seeds["super"]),
        "long_run": long_run(0),
    }

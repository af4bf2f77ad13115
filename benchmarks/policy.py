"""The false-block budget, fading and the gate, each through the production agents."""

import logging
import random
from typing import Any

import numpy as np

from benchmarks import corpora
from benchmarks.rig import Example, Rig
from hushfilter.agents.others import refusals
from hushfilter.learning.evaluation import quality
from hushfilter.schemas.privacy import Privacy

BUDGET = 1e-3
DAY = 86_400
WEEKS, KINDS = 104, 4


def examples(corpus: corpora.Corpus) -> list[Example]:
    return list(zip(corpus.texts, corpus.spam.tolist(), strict=True))


def budget(seed: int) -> tuple[int, int, float]:
    """Three carriers share 70% of super.jsonl, with noise. False blocks, ham and recall on the rest."""
    train, test = corpora.split("super", seed)
    rig = Rig(3, Privacy(), policy={"false_block_budget": BUDGET})
    rig.round([examples(train)[hand::3] for hand in range(3)])
    blocked = np.array([verdict.action == "block" for verdict in rig.carriers[0].verdicts(test.texts)])
    return int(blocked[~test.spam].sum()), int((~test.spam).sum()), float(blocked[test.spam].mean())


def traffic_by_kind(seed: int) -> list[tuple[str, int | None]]:
    """The texts of super.jsonl, shuffled. Each spam has the number of its cluster."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer

    steps = TfidfVectorizer(min_df=5), TruncatedSVD(50, random_state=seed), Normalizer()
    corpus = examples(corpora.load("super"))
    clusters = make_pipeline(*steps, KMeans(KINDS, random_state=seed))
    kinds = iter(clusters.fit_predict([text for text, spam in corpus if spam]).tolist())
    traffic = [(text, next(kinds) if spam else None) for text, spam in corpus]
    random.Random(seed).shuffle(traffic)
    return traffic


def drift(traffic: list[tuple[str, int | None]], half_life_days: float, *, drifting: bool) -> float:
    """Real SMS, with a made drift: each half-year, another kind of spam is wanted, as after an opt-in.

    Each week's messages are scored before they are learned. The result is spam F1 over all weeks but the first.
    """
    rig, truth, calls = Rig(3, Privacy(), learning={"half_life_days": half_life_days}), [], []
    for week in range(WEEKS):
        wanted = week // 26 % KINDS if drifting else 0
        sample = [(text, kind not in (None, wanted)) for text, kind in traffic[week::WEEKS]]
        if week:
            truth += [spam for _, spam in sample]
            calls += [verdict.spam for verdict in rig.carriers[0].verdicts([text for text, _ in sample])]
        rig.round([sample[hand::3] for hand in range(3)], seconds=7 * DAY)
    return quality(truth, calls).f1


def fading() -> dict[str, dict[str, float]]:
    traffic, half_lives = traffic_by_kind(0), (float("inf"), 90, 30)
    return {
        name: {f"half_life_{days}": round(drift(traffic, days, drifting=drifting), 4) for days in half_lives}
        for name, drifting in (("drift_f1", True), ("steady_f1", False))
    }


def poison(liars: int, seed: int) -> dict[str, float]:
    """Five carriers on UCI, with noise: two honest rounds, then one in which some flip every label."""
    train, test = corpora.split("uci", seed)
    hands = [examples(train)[hand::15] for hand in range(15)]
    rig = Rig(5, Privacy())
    rig.round(hands[:5])
    rig.round(hands[5:10])
    rig.round([[(text, spam != (place >= 5 - liars)) for text, spam in hand] for place, hand in enumerate(hands[10:])])
    victim = rig.carriers[0]
    alone = victim.party.learner._examined["alone"].score(test.texts) > 0
    return {
        "refused": float(bool(refusals(victim.store))),
        "f1": quality(test.spam, [verdict.spam for verdict in victim.verdicts(test.texts)]).f1,
        "f1_alone": quality(test.spam, alone).f1,
    }


def run(quick: bool) -> dict[str, Any]:
    logging.disable(logging.ERROR)
    seeds = range(2 if quick else 20)
    blocks, ham, recall = np.array([budget(seed) for seed in seeds]).T
    gate = {}
    for liars in (0, 1, 2, 4):
        trials = [poison(liars, seed) for seed in seeds]
        gate[f"{liars}_of_5_flip"] = {key: round(np.mean([each[key] for each in trials]), 3) for key in trials[0]}
    logging.disable(logging.NOTSET)
    return {
        "budget": {
            "allowed": BUDGET,
            "false_block_rate": round(blocks.sum() / ham.sum(), 5),
            "splits_over_budget": f"{(blocks / ham > BUDGET).sum()} of {len(seeds)}",
            "block_recall": round(recall.mean(), 3),
        },
        **({} if quick else fading()),
        "gate": gate,
    }

"""How soon, and after how many reports at one carrier, another catches a new scam. Noise is on.

The scams are synthetic, and written to slip past a filter that has not seen them. The rest is real SMS.
"""

import random
import time
from contextlib import ExitStack
from statistics import median
from typing import Any

import numpy as np

from benchmarks import corpora
from benchmarks.live import Site, broker, encode, labels, started
from hushfilter.api import count_texts
from hushfilter.learning import synthetic
from hushfilter.learning.classifier import Classifier
from hushfilter.learning.counts import Floats
from hushfilter.learning.estimate import Estimate, Noisy
from hushfilter.learning.evaluation import quality
from hushfilter.learning.features import WORDS
from hushfilter.privacy.member import noise_share
from hushfilter.privacy.noise import skellam
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.model import About, Model
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.topics import Topic
from tests.broker import free_port, listening
from tests.processes import HUSHFILTER, eventually, http

CARRIERS, LABELS_A_ROUND = 10, 3500
CAUGHT = 0.9
REPORTS = (5, 10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000, 2000, 5000)
HARD = synthetic.CAMPAIGNS[:7]
ROUND_SECONDS = 3.0


def scams(campaign: str, size: int, seed: int) -> list[str]:
    rng = random.Random(seed)
    return [synthetic.scam(rng, campaign).text for _ in range(size)]


def classifier(counts: Floats) -> Classifier:
    return Classifier(Model(About(WORDS.digest), counts))


def reports_needed(ages: tuple[int, ...]) -> dict[str, Any]:
    """For a carrier with no labels of its own, in a federation that has pooled so many rounds before."""
    (train, test), rng = corpora.split("super", 0), np.random.default_rng(0)
    variance = CARRIERS * noise_share(Privacy(), WORDS.max_features, CARRIERS)
    hands = [count_texts(*train.take(rows)) for rows in rng.integers(len(train.texts), size=(100, LABELS_A_ROUND))]

    def news() -> Noisy:
        noise = skellam(variance, hands[0].size).reshape(WORDS.shape)
        return Noisy((hands[rng.integers(len(hands))] + noise).astype(np.float64), variance)

    def needed(campaign: str, estimate: Estimate, with_peaks: bool) -> float:
        round_ = news()
        for size in REPORTS:
            after = estimate.after(round_.plus(Noisy(count_texts(scams(campaign, size, 1), [True] * size) * 1.0)))
            scores = classifier((after if with_peaks else Estimate.of(after.total)).counts).score(
                scams(campaign, 200, 2)
            )
            if (scores > 0).mean() >= CAUGHT:
                return size
        return REPORTS[-1] * 2

    estimate, results = Estimate.of(Noisy(np.zeros(WORDS.shape))), {}
    for age in range(1, max(ages) + 1):
        estimate = estimate.after(news())
        if age in ages:
            sizes = [needed(campaign, estimate, True) for campaign in HARD]
            results[f"after_{age}_rounds"] = {
                "median": median(sizes),
                "range": [min(sizes), max(sizes)],
                "median_from_the_total_alone": median(needed(campaign, estimate, False) for campaign in HARD),
                "f1": corpora_f1(estimate, test),
                "f1_from_the_total_alone": corpora_f1(Estimate.of(estimate.total), test),
            }
    return results


def corpora_f1(estimate: Estimate, test: corpora.Corpus) -> float:
    return round(quality(test.spam, classifier(estimate.counts).score(test.texts) > 0).f1, 4)


def intervals_to_capture(site: Site, campaigns: tuple[str, ...], reports: int) -> list[float]:
    """Separate processes on Kafka. Every carrier has enough other labels to join each round."""
    port, sent, results = free_port(), 0, []

    def background() -> None:
        nonlocal sent
        for carrier in (1, 2, 3):
            site.write(Topic.LABELS, labels(400, sent), carrier)
            sent += 400

    def caught(texts: list[str]) -> bool:
        verdicts = http(port, "/v1/classify", [{"id": 0, "text": text} for text in texts])
        return bool(np.mean([verdict["spam"] for verdict in verdicts]) >= CAUGHT)

    with ExitStack() as stack:
        for role, home in zip(("aggregator", "party", "party", "party"), site.homes, strict=True):
            stack.enter_context(started([*HUSHFILTER, role, home.folder, "--port", 0]))
        stack.enter_context(started([*HUSHFILTER, "filter", site.home.folder, "--port", port]))
        background()
        eventually(lambda: site.written(Topic.APPROVED) >= 2 and listening(port))
        for campaign in campaigns:
            texts = scams(campaign, 200, 2)
            time.sleep(random.uniform(0, ROUND_SECONDS))
            if caught(texts):
                continue
            start, reported = time.monotonic(), scams(campaign, reports, 1)
            site.write(
                Topic.LABELS,
                (encode({"id": f"{campaign} {n}", "text": text, "label": "spam"}) for n, text in enumerate(reported)),
                2,
            )
            background()
            eventually(lambda texts=texts: caught(texts), pause=0.05)
            results.append(round((time.monotonic() - start) / ROUND_SECONDS, 2))
    return results


def run(quick: bool) -> dict[str, Any]:
    with broker() as new_site:
        site = new_site(Schedule(round_seconds=ROUND_SECONDS, join_seconds=1))
        intervals = intervals_to_capture(site, HARD[:2] if quick else HARD, 150)
    return {"round_intervals_to_capture": intervals, "reports": reports_needed((1, 40) if quick else (1, 40, 2000))}

"""How soon, and after how many reports at one carrier, another catches a new scam. Noise is on.

The scams are synthetic, and written to slip past a filter that has not seen them. The rest is real SMS.
"""

import random
import time
from contextlib import ExitStack
from typing import Any

import numpy as np

from benchmarks import corpora
from benchmarks.live import Site, broker, encode, labels, started
from hushfilter.api import count_texts
from hushfilter.learning import synthetic
from hushfilter.learning.classifier import Classifier
from hushfilter.learning.denoise import Noisy, discounted
from hushfilter.learning.evaluation import quality
from hushfilter.learning.features import WORDS
from hushfilter.learning.surge import Surge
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
#: The last stands for that many or more.
REPORTS = (0, 25, 50, 75, 100, 150, 200, 300, 500, 1000, 2000, 5000, 10_000)
HARD = synthetic.CAMPAIGNS[:7]
ROUND_SECONDS = 3.0


def scams(campaign: str, size: int, seed: int) -> list[str]:
    rng = random.Random(seed)
    return [synthetic.scam(rng, campaign).text for _ in range(size)]


def reports_needed(ages: tuple[int, ...]) -> dict[str, Any]:
    """For a carrier with no labels of its own, in a federation that has pooled so many rounds before."""
    (train, test), rng = corpora.split("super", 0), np.random.default_rng(0)
    variance = CARRIERS * noise_share(Privacy(), WORDS.max_features, CARRIERS)
    hands = [
        count_texts(*train.take(rows)).astype(np.int16)
        for rows in rng.integers(len(train.texts), size=(500, LABELS_A_ROUND))
    ]

    def news() -> Noisy:
        noise = skellam(variance, hands[0].size).reshape(WORDS.shape)
        return Noisy((hands[rng.integers(len(hands))] + noise).astype(np.float64), variance)

    def model(pool: Noisy, surge: Surge | None) -> Classifier:
        counts = pool.denoised()
        counts = counts + surge.applied(counts) if surge else counts
        return Classifier(Model(About(WORDS.digest), discounted(counts, pool.variance)))

    def needed(campaign: str, pool: Noisy, surge: Surge | None) -> tuple[int, float]:
        """The reports, and then the false alarms on real ham."""
        background, size = news(), 0
        for size in REPORTS:
            round_ = background.plus(Noisy(count_texts(scams(campaign, size, 1), [True] * size) * 1.0))
            classifier = model(pool.plus(round_), surge.after(round_, pool) if surge else None)
            if (classifier.score(scams(campaign, 200, 2)) > 0).mean() >= CAUGHT:
                break
        return size, quality(test.spam, classifier.score(test.texts) > 0).false_positive_rate

    pool, surge, results = Noisy(np.zeros(WORDS.shape)), Surge.none(WORDS.shape), {}
    for age in range(1, max(ages) + 1):
        round_ = news()
        pool, surge = pool.plus(round_), surge.after(round_, pool)
        if age in ages:
            sizes, alarms = zip(*(needed(campaign, pool, surge) for campaign in HARD), strict=True)
            results[f"after_{age}_rounds"] = {
                "reports": sorted(sizes),
                "reports_without_surges": sorted(needed(campaign, pool, None)[0] for campaign in HARD),
                "false_alarms_before": round(
                    quality(test.spam, model(pool, surge).score(test.texts) > 0).false_positive_rate, 4
                ),
                "false_alarms_after_at_worst": round(max(alarms), 4),
            }
    return results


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
        intervals = intervals_to_capture(site, HARD[:2] if quick else HARD, 300)
    return {"round_intervals_to_capture": intervals, "reports": reports_needed((1, 40) if quick else (1, 40, 2000))}

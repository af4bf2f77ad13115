"""Privacy degree: detection, its speed, the network, the private tree, and what withholding costs a filter."""

import json
import random
from typing import Any

import numpy as np

from benchmarks.corpora import FILES, Corpus, load, split
from benchmarks.mining import read, timed
from hushfilter.api import Privacy, count_texts, pool
from hushfilter.privacy.degree import levels, withheld
from hushfilter.privacy.degree_rating import SEVERITIES, Rater
from hushfilter.privacy.elements import detect
from hushfilter.privacy.network import policy_degrees
from hushfilter.privacy.tree import grow, predict
from hushfilter.schemas.sensitivity import NAMES, Growth, Score
from hushfilter.schemas.traffic import MAX_TEXT_CHARACTERS

#: Presidio's entity types for each of our elements that it has.
ENTITIES = {
    "card": {"CREDIT_CARD"},
    "account": {"IBAN_CODE"},
    "email": {"EMAIL_ADDRESS"},
    "phone": {"PHONE_NUMBER"},
    "identifier": {"US_SSN", "US_DRIVER_LICENSE"},
    "address": {"STREET_ADDRESS", "ZIP_CODE"},
    "time": {"DATE_TIME"},
    "url": {"DOMAIN_NAME"},
}
#: Repeated to the longest text, each makes some rule work hard.
AWKWARD = ("1", "1 ", "otp ", "otp 1,000 ", "a@", "a.", "1-", "pin 1 ", "4111 ", "GB82 ", "+1234567890 x ", "call 1 ")
BATCH = 4096


def run(quick: bool) -> dict[str, Any]:
    seeds = 3 if quick else 10
    return {
        "detection": {"development_half": detection(0), "held_out_half": detection(1)},
        "corpora": {name: on_corpus(name) for name in FILES},
        "slowest_longest_text_ms": round(1000 * max(map(_longest_text_seconds, AWKWARD)), 1),
        "tree_accuracy": {
            score: {str(epsilon): tree_accuracy(epsilon, score) for epsilon in (0.1, 1.0)} for score in ("gini", "max")
        },
        "withholding": {name: withholding(name, seeds) for name in ("uci", "india", "indonesian")},
    }


def detection(half: int) -> dict[str, dict[str, float]]:
    """By text, not by span. The rules were written with the even rows in view, and the odd rows never."""
    rows = json.loads(read("presidio-synthetic.json"))[half::2]
    found, results = detect([row["full_text"] for row in rows]), {}
    for name, kinds in ENTITIES.items():
        true = np.array([any(span["entity_type"] in kinds for span in row["spans"]) for row in rows])
        called = found[:, NAMES.index(name)]
        right = int((true & called).sum())
        results[name] = {
            "texts": int(true.sum()),
            "recall": round(right / int(true.sum()), 3),
            "precision": round(right / max(int(called.sum()), 1), 3),
        }
    return results


def on_corpus(name: str) -> dict[str, Any]:
    texts = load(name).texts
    seconds, _ = timed(lambda: [levels(texts[start : start + BATCH]) for start in range(0, len(texts), BATCH)], 5)
    found, degrees, rated = Rater().rate(texts)
    errors = np.abs(degrees - policy_degrees(found, SEVERITIES))[found.any(axis=1)]
    return {
        "levels": np.bincount(rated, minlength=5).tolist(),
        "levels_a_cpu_second": round(len(texts) / seconds),
        "network_error": round(float(errors.mean()), 4),
    }


def _longest_text_seconds(piece: str) -> float:
    return timed(lambda: detect([piece * (MAX_TEXT_CHARACTERS // len(piece))]), 2)[0]


def tree_accuracy(epsilon: float, score: Score, splits: int = 20) -> float:
    """Nursery at depth 3, over seeded 70/30 splits."""
    table = np.array([line.split(",") for line in read("nursery.data").split()[1:]])
    codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in table.T])
    *sizes, classes = (codes.max(axis=0) + 1).tolist()
    results = []
    for seed in range(splits):
        train, test = np.split(np.random.default_rng(seed).permutation(codes), [len(codes) * 7 // 10])
        root = grow(train[:, :-1], train[:, -1], sizes, classes, Growth(epsilon, 3, score), random.Random(seed))
        results.append(np.mean(predict(root, test[:, :-1]) == test[:, -1]))
    return round(float(np.mean(results)), 4)


def withholding(name: str, seeds: int) -> dict[str, float]:
    """Spam F1 on all test messages, of exact models pooled with and without the level-4 training messages."""
    scores = []
    for seed in range(seeds):
        train, test = split(name, seed)
        shared = train.take(np.flatnonzero(~withheld(train.texts)))
        scores.append([_f1(train, test), _f1(shared, test)])
    everything, without = np.mean(scores, axis=0).tolist()
    return {
        "f1": round(everything, 4),
        "f1_without": round(without, 4),
        "points": round(100 * (everything - without), 2),
    }


def _f1(train: Corpus, test: Corpus) -> float:
    counts = [count_texts(train.texts[carrier::3], train.spam[carrier::3].tolist()) for carrier in range(3)]
    return pool(counts, Privacy(exact=True), None).evaluate(test.texts, test.spam.tolist()).f1

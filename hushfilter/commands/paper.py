"""`hushfilter paper`: the experiment of Nguyen Van Chung and Nguyen Van Tao (2023), section 3.3."""

import time
from argparse import Namespace
from collections.abc import Sequence
from itertools import chain, islice
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from hushfilter.api import Classifier, count_items, described
from hushfilter.commands.options import rows_of, texts_and_labels
from hushfilter.commands.output import print_json
from hushfilter.learning.counts import Counts
from hushfilter.learning.evaluation import Quality, quality
from hushfilter.learning.profiles import spec_of
from hushfilter.privacy.local import LocalFederation
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.model import Model
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.profile import Dictionary
from hushfilter.schemas.rounds import Closing
from hushfilter.streams.file_profiles import paper_dictionary, read_vocabulary
from hushfilter.streams.files import Row

CARRIERS = 10
TRAINING, TESTING = 350 * CARRIERS, 150 * CARRIERS
MAX_MESSAGES, MAX_SPLITS = 500_000, 100
#: The paper does not say whether its F1 is of the spam class or the mean of both classes.
PAPER_QUALITY = {"accuracy": 0.97, "balanced_accuracy": 0.92, "f1": 0.93}
#: Its table 3: for each t, the least and most seconds that a carrier took on a 2017 laptop.
PAPER_SECONDS = {2: (0.491, 1.757), 4: (0.932, 2.054), 6: (1.118, 2.296), 8: (1.433, 2.748)}
MEASURES = {"accuracy": "accuracy", "balanced_accuracy": "balanced", "f1": "spam F1", "macro_f1": "macro F1"}


class Outcome(NamedTuple):
    quality: Quality
    #: Whether the secure sum equals the plain one.
    exact: bool
    seconds: float


class _TimedFederation(LocalFederation):
    ledger_seconds = 0.0

    def post(self, value: bytes | None) -> list[Closing]:
        start = time.process_time()
        closings = super().post(value)
        self.ledger_seconds += time.process_time() - start
        return closings


def timed_round(counts: Sequence[Counts], dictionary: Dictionary, t: int) -> tuple[Model, float]:
    """The pooled model, and the CPU-seconds of one carrier.

    Each carrier would check every signed record itself, so that counts in full. The rest, the aggregator's work
    included, is divided among the carriers.
    """
    spec = spec_of(dictionary)
    federation = _TimedFederation(len(counts), Privacy(exact=True), t, spec.digest, spec.max_features)
    start = time.process_time()
    model = federation.pool(counts)
    shared = time.process_time() - start - federation.ledger_seconds
    return described(model, dictionary), federation.ledger_seconds + shared / len(counts)


def run(arguments: Namespace) -> None:
    if arguments.seed < 0 or not 1 <= arguments.splits <= MAX_SPLITS:
        raise HushfilterError(f"--seed cannot be negative, and --splits is from 1 to {MAX_SPLITS}")
    dictionary = read_vocabulary(arguments.vocabulary) if arguments.vocabulary else paper_dictionary()
    rows = _read(arguments)
    splits = [_experiment(rows, dictionary, arguments.seed + split) for split in range(arguments.splits)]
    runs = [_summary(t, [split[t] for split in splits]) for t in PAPER_SECONDS]
    facts = {"carriers": CARRIERS, "training": TRAINING, "testing": TESTING, "words": len(dictionary.words)}
    facts |= {"splits": arguments.splits, "seed": arguments.seed}
    if arguments.json:
        print_json({**facts, "runs": runs, "paper": PAPER_QUALITY})
    else:
        _print(facts, runs)


def _read(arguments: Namespace) -> list[Row]:
    rows = list(islice(chain.from_iterable(rows_of(arguments.file, arguments, labelled=True)), MAX_MESSAGES + 1))
    if not TRAINING + TESTING <= len(rows) <= MAX_MESSAGES:
        found = f"{len(rows):,}" if len(rows) <= MAX_MESSAGES else "more"
        raise HushfilterError(f"the experiment takes {TRAINING + TESTING:,} to {MAX_MESSAGES:,} messages, not {found}")
    return rows


def _experiment(rows: list[Row], dictionary: Dictionary, seed: int) -> dict[int, Outcome]:
    drawn = [rows[index] for index in np.random.default_rng(seed).permutation(len(rows))[: TRAINING + TESTING]]
    counts = [count_items(dictionary, *texts_and_labels(drawn[hand:TRAINING:CARRIERS])) for hand in range(CARRIERS)]
    texts, spam = texts_and_labels(drawn[TRAINING:])
    outcomes = {}
    for t in PAPER_SECONDS:
        model, seconds = timed_round(counts, dictionary, t)
        exact = np.array_equal(model.counts, np.sum(counts, axis=0))
        outcomes[t] = Outcome(quality(spam, Classifier(model).calls(texts)), exact, seconds)
    return outcomes


def _summary(t: int, outcomes: list[Outcome]) -> dict[str, Any]:
    figures = {name: [getattr(outcome.quality, name) for outcome in outcomes] for name in MEASURES}
    return {
        "t": t,
        **{name: fmean(each) for name, each in figures.items()},
        "least": {name: min(each) for name, each in figures.items()},
        "most": {name: max(each) for name, each in figures.items()},
        "exact": all(outcome.exact for outcome in outcomes),
        "seconds": fmean(outcome.seconds for outcome in outcomes),
        "paper_seconds": PAPER_SECONDS[t],
    }


def _print(facts: dict[str, int], runs: list[dict[str, Any]]) -> None:
    print("{carriers} carriers, {training:,} training and {testing:,} test messages, {words:,} words".format(**facts))
    print(f"Means over random splits: {facts['splits']}\n")
    print(f"{'':5}", *(f"{title:>9}" for title in MEASURES.values()), " exact sum  seconds a carrier  in the paper")
    for each in runs:
        times = "{:18.3f}  {:.2f} to {:.2f}".format(each["seconds"], *each["paper_seconds"])
        print(f"t = {each['t']}", _figures(each), f"{'yes' if each['exact'] else 'no':>10}", times)
    print("least", _figures(runs[0]["least"]))
    print("most ", _figures(runs[0]["most"]))
    print("paper {accuracy:9.2f} {balanced_accuracy:9.2f} {f1:14.2f}".format(**PAPER_QUALITY))
    print("\nThe paper does not say which F1 it gives. Its times are from a 2017 laptop; ours are CPU time here.")


def _figures(figures: dict[str, float]) -> str:
    return " ".join(f"{figures[name]:9.3f}" for name in MEASURES)

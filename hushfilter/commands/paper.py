"""`hushfilter paper`: the experiment of Nguyen Van Chung and Nguyen Van Tao (2023), section 3.3."""

import time
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np

from hushfilter.api import Classifier, count_items, described
from hushfilter.commands.options import rows_of, texts_and_labels
from hushfilter.commands.output import print_json
from hushfilter.learning.counts import Counts
from hushfilter.learning.evaluation import quality
from hushfilter.learning.profiles import spec_of
from hushfilter.privacy.local import LocalFederation
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.model import Model
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.profile import Dictionary
from hushfilter.schemas.rounds import Closing
from hushfilter.streams.file_profiles import paper_dictionary, read_vocabulary
from hushfilter.streams.files import Row

CARRIERS, TRAINING, TESTING = 10, 350, 150
#: The paper does not say whether its F1 is of the spam class or the mean of both classes.
PAPER_QUALITY = {"accuracy": 0.97, "balanced_accuracy": 0.92, "f1": 0.93}
#: Its table 3: for each t, the least and most seconds that a carrier took on a 2017 laptop.
PAPER_SECONDS = {2: (0.491, 1.757), 4: (0.932, 2.054), 6: (1.118, 2.296), 8: (1.433, 2.748)}
MEASURES = {"accuracy": "accuracy", "balanced_accuracy": "balanced", "f1": "spam F1", "macro_f1": "macro F1"}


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
    if arguments.seed < 0:
        raise HushfilterError("--seed cannot be negative")
    dictionary = read_vocabulary(arguments.vocabulary) if arguments.vocabulary else paper_dictionary()
    rows = _draw(arguments, CARRIERS * (TRAINING + TESTING))
    training, (texts, spam) = rows[: CARRIERS * TRAINING], texts_and_labels(rows[CARRIERS * TRAINING :])
    counts = [count_items(dictionary, *texts_and_labels(training[hand::CARRIERS])) for hand in range(CARRIERS)]
    runs = []
    for t, seconds_in_paper in PAPER_SECONDS.items():
        model, seconds = timed_round(counts, dictionary, t)
        found = quality(spam, Classifier(model).calls(texts))
        exact = bool(np.array_equal(model.counts, np.sum(counts, axis=0)))
        measured = {name: getattr(found, name) for name in MEASURES}
        runs.append({"t": t, **measured, "exact": exact, "seconds": seconds, "paper_seconds": seconds_in_paper})
    facts = {"carriers": CARRIERS, "training": len(training), "testing": len(texts), "words": len(dictionary.words)}
    if arguments.json:
        print_json({**facts, "seed": arguments.seed, "runs": runs, "paper": PAPER_QUALITY})
    else:
        _print(facts, runs)


def _draw(arguments: Namespace, size: int) -> list[Row]:
    """A seeded sample in random order: the rows with the smallest random keys, so that memory stays bounded."""
    random, keys = np.random.default_rng(arguments.seed), np.empty(0)
    kept: list[Row] = []
    for rows in rows_of(arguments.file, arguments, labelled=True):
        kept, keys = kept + rows, np.append(keys, random.random(len(rows)))
        order = keys.argsort()[:size]
        kept, keys = [kept[index] for index in order], keys[order]
    if len(kept) < size:
        raise HushfilterError(f"the experiment needs {size:,} messages, and {arguments.file} has {len(kept):,}")
    return kept


def _print(facts: dict[str, int], runs: list[dict[str, Any]]) -> None:
    print("{carriers} carriers, {training:,} training and {testing:,} test messages, {words:,} words\n".format(**facts))
    print(f"{'':5}", *(f"{title:>9}" for title in MEASURES.values()), " exact sum  seconds a carrier  in the paper")
    for each in runs:
        figures = (f"{each[name]:9.3f}" for name in MEASURES)
        times = "{:18.3f}  {:.2f} to {:.2f}".format(each["seconds"], *each["paper_seconds"])
        print(f"t = {each['t']}", *figures, f"{'yes' if each['exact'] else 'no':>10}", times)
    print("paper {accuracy:9.2f} {balanced_accuracy:9.2f} {f1:14.2f}".format(**PAPER_QUALITY))
    print("\nThe paper does not say which F1 it gives. Its times are from a 2017 laptop; ours are CPU time here.")

"""Campaign mining: its counting beside MASK's and XMASK's, the whole miner beside mlxtend, and what it finds."""

import time
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.corpora import DATA, load
from hushfilter.learning.dictionary import words_of
from hushfilter.privacy import campaigns
from hushfilter.privacy.distortion import distort
from hushfilter.privacy.itemsets import Floats, frequent, pack, search
from hushfilter.privacy.itemsets_rules import supports_of
from hushfilter.privacy.vocabulary import english
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.reports import PRESETS, UNDISTORTED, Distortion, PresetName

Bits = NDArray[np.bool_]

MASK = Distortion(0.9, 0.9)
SUPPORT = 0.005
#: Preset, the campaign's share, and the number of reports.
PLANTINGS: tuple[tuple[PresetName, float, int], ...] = (
    ("paper", 0.05, 1000),
    ("paper", 0.02, 2000),
    ("paper", 0.01, 5000),
    ("strong", 0.05, 20_000),
)


def run(quick: bool) -> dict[str, Any]:
    rows = baskets()
    counting = {size: count_speed(rows, size) for size in (2, 3, 4)}
    return {
        "ratio": min(min(each["over_mask"], each["over_xmask"]) for each in counting.values()),
        "counting": counting,
        "whole_miner": miner_speed(rows[:20_000] if quick else rows),
        "reconstruction": reconstruction(rows, 1 if quick else 5),
        "campaigns": [planted(*planting, 20 if quick else 200) for planting in PLANTINGS],
        "presets": {
            name: {"epsilon": round(preset.epsilon, 2), "recognition": recognition(name, 2 if quick else 10)}
            for name, preset in PRESETS.items()
        },
    }


def timed[T](work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The least CPU time of the runs."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def read(name: str) -> str:
    if not (DATA / name).exists():
        raise HushfilterError(f"{DATA / name} is missing: set HUSHFILTER_DATA to the folder of the corpora")
    return (DATA / name).read_text("utf-8")


def baskets() -> Bits:
    lines = [list(map(int, line.split())) for line in read("T10I4D100K.dat").splitlines()]
    rows = np.zeros((len(lines), 1000), bool)
    rows[np.repeat(np.arange(len(lines)), list(map(len, lines))), np.concatenate(lines)] = True
    return rows


def _patterns(columns: NDArray[np.uint8], items: Sequence[int]) -> NDArray[np.int64]:
    """How many rows show each of the 2^k patterns, all zeros first. `columns` has a contiguous row for each item."""
    pattern = columns[items[0]].copy()
    for item in items[1:]:
        pattern += pattern
        pattern += columns[item]
    return np.bincount(pattern, minlength=1 << len(items))


def _one_bit(distortion: Distortion) -> Floats:
    return np.array([[distortion.q, 1 - distortion.p], [1 - distortion.q, distortion.p]])


def mask(columns: NDArray[np.uint8], sets: Sequence[Sequence[int]], distortion: Distortion) -> Floats:
    """Count every pattern, and solve the whole transition matrix, once for all sets."""
    matrix = reduce(np.kron, [_one_bit(distortion)] * len(sets[0]))
    counts = np.array([_patterns(columns, items) for items in sets])
    return np.linalg.solve(matrix, counts.T)[-1] / columns.shape[1]


def xmask(columns: NDArray[np.uint8], sets: Sequence[Sequence[int]], distortion: Distortion) -> Floats:
    """Count every pattern, and build the inverse from that of one bit."""
    weights = reduce(np.kron, [np.linalg.inv(_one_bit(distortion))[-1]] * len(sets[0]))
    return np.array([_patterns(columns, items) for items in sets]) @ weights / columns.shape[1]


def ours(rows: Bits, size: int, distortion: Distortion) -> Floats:
    """The support of every set of `size` items, which takes packing the rows and counting all smaller sets too."""
    return list(search(pack(rows), distortion, lambda level: np.ones(len(level.sets), bool), size))[-1].support


def count_speed(rows: Bits, size: int) -> dict[str, float]:
    items = {2: 64, 3: 24, 4: 16}[size]
    seen = np.asfortranarray(distort(rows[:, :items], MASK, np.random.default_rng(0).bytes))
    columns, sets = np.ascontiguousarray(seen.T).view(np.uint8), list(combinations(range(items), size))
    own, estimate = timed(lambda: ours(seen, size, MASK), 5)
    literal, expected = timed(lambda: mask(columns, sets, MASK), 2)
    kronecker, _ = timed(lambda: xmask(columns, sets, MASK), 2)
    return {
        "microseconds_a_set": round(1e6 * own / len(sets), 2),
        "over_mask": round(literal / own, 1),
        "over_xmask": round(kronecker / own, 1),
        "largest_difference": float(np.abs(estimate - expected).max()),
    }


def miner_speed(rows: Bits) -> dict[str, Any]:
    import pandas
    from mlxtend.frequent_patterns import apriori, fpgrowth

    table = pandas.DataFrame(rows)
    own, found = timed(lambda: supports_of(frequent(pack(rows), UNDISTORTED, SUPPORT)), 2)
    # Without low_memory, apriori would ask for tens of gigabytes here.
    peers = {
        "fpgrowth": timed(lambda: fpgrowth(table, SUPPORT)),
        "apriori": timed(lambda: apriori(table, SUPPORT, low_memory=True)),
    }
    return {
        "baskets": len(rows),
        "itemsets": len(found),
        "equal": all(set(map(frozenset, found)) == set(theirs.itemsets) for _, theirs in peers.values()),
        "seconds": {"ours": round(own, 3)} | {name: round(seconds, 3) for name, (seconds, _) in peers.items()},
        "over_mlxtend": round(min(seconds for seconds, _ in peers.values()) / own, 1),
    }


def reconstruction(rows: Bits, seeds: int) -> dict[str, float]:
    """Errors as MASK's paper defines them. Coverage is over the truly frequent sets that were estimated."""
    true = supports_of(frequent(pack(rows), UNDISTORTED, SUPPORT))
    results = []
    for seed in range(seeds):
        entropy = np.random.default_rng(seed).bytes
        seen = np.concatenate([distort(some, MASK, entropy) for some in np.array_split(rows, 20)])
        levels = frequent(pack(seen), MASK, SUPPORT, 0.7)
        estimates = supports_of(levels)
        errors = dict(zip(estimates, np.concatenate([level.error for level in levels]), strict=True))
        found = {items for items, support in estimates.items() if support >= SUPPORT}
        misses = {items: abs(estimates[items] - true[items]) for items in true.keys() & estimates}
        results.append(
            (
                np.mean([misses[items] / true[items] for items in found & true.keys()]),
                len(found - true.keys()) / len(true),
                len(true.keys() - found) / len(true),
                np.mean([miss <= 1.96 * errors[items] for items, miss in misses.items()]),
            )
        )
    names = ("support_error", "false_positives", "false_negatives", "coverage")
    return dict(zip(names, np.mean(results, axis=0).round(4).tolist(), strict=True))


def _encoded(most: int, *, spam: bool) -> Bits:
    """UCI's distinct texts of one class."""
    corpus = load("uci")
    texts = dict.fromkeys(text for text, is_spam in zip(corpus.texts, corpus.spam, strict=True) if is_spam == spam)
    return english().encode([words_of(text) for text in texts], most)


def planted(name: PresetName, share: float, reports: int, trials: int) -> dict[str, Any]:
    """One UCI spam text with six or more known words, among reports drawn from all of them."""
    preset, words = PRESETS[name], english().words
    spam, ham = _encoded(preset.m, spam=True), _encoded(len(words), spam=False)
    wordy = np.flatnonzero(_encoded(len(words), spam=True).sum(axis=1) >= 6)
    found = triples = false = matched = 0
    for trial in range(trials):
        random = np.random.default_rng(trial)
        drawn = random.integers(len(spam), size=reports)
        drawn[: round(share * reports)] = campaign = random.choice(wordy)
        rows = spam[drawn]
        columns = pack(distort(rows, preset, random.bytes))
        result = campaigns.mine(columns, english(), name, share)
        signatures = {
            tuple(map(words.index, each.words)): each.support for group in result.campaigns for each in group.signatures
        }
        # The other reports may hold the same words, so a signature counts only if it stands well above them.
        others = rows[round(share * reports) :]
        found += any(
            spam[campaign, signature].all() and support - others[:, signature].all(axis=1).sum() / reports >= share / 2
            for signature, support in signatures.items()
        )
        matched += sum((ham[:, signature].all(axis=1) for signature in signatures), np.zeros(len(ham), bool)).sum()
        for triple in {triple for signature in signatures for triple in combinations(signature, 3)}:
            triples += 1
            false += rows[:, triple].all(axis=1).mean() < share / 4
    return {
        "preset": name,
        "share": share,
        "reports": reports,
        "found": found / trials,
        "false_triples": round(float(false / max(triples, 1)), 4),
        "ham_matched": round(float(matched / trials / len(ham)), 6),
    }


def recognition(name: PresetName, seeds: int) -> float:
    """How often the likeliest of UCI's distinct spam texts is the one that was reported. Ties are drawn."""
    preset = PRESETS[name]
    spam = _encoded(preset.m, spam=True)
    one, zero = np.log(preset.p / (1 - preset.q)), np.log((1 - preset.p) / preset.q)
    hits = []
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        likelihood = np.where(distort(spam, preset, random.bytes), one, zero) @ spam.T
        hits.append((likelihood + 1e-6 * random.random(likelihood.shape)).argmax(axis=1) == np.arange(len(spam)))
    return round(float(np.mean(hits)), 4)

from itertools import combinations

import numpy as np
import pandas
import pytest
from mlxtend.frequent_patterns import association_rules, fpgrowth

from benchmarks import mining
from hushfilter.privacy import itemsets
from hushfilter.privacy.distortion import distort
from hushfilter.privacy.itemsets import TooManyError, frequent, pack, pack_pairs
from hushfilter.privacy.itemsets_rules import rules, supports_of
from hushfilter.schemas.reports import UNDISTORTED, Distortion
from tests.needs import corpus


def baskets(seed, rows=300, items=12):
    random = np.random.default_rng(seed)
    return random.random((rows, items)) < random.uniform(0.05, 0.8, items)


@pytest.mark.parametrize("size", range(1, 9))
@pytest.mark.parametrize("distortion", [Distortion(0.9, 0.9), Distortion(0.5, 0.88)])
def test_packed_counting_agrees_with_mask_and_xmask(size, distortion):
    rows = baskets(size, 1001, 9)
    columns, sets = np.ascontiguousarray(rows.T).view(np.uint8), list(combinations(range(9), size))
    for peer in (mining.mask, mining.xmask):
        assert np.abs(mining.ours(rows, size, distortion) - peer(columns, sets, distortion)).max() < 1e-9


@pytest.mark.parametrize(("seed", "rows", "support"), [(0, 300, 0.05), (1, 64, 0.125), (2, 65, 0.2), (3, 10, 0.3)])
def test_without_distortion_itemsets_and_rules_equal_mlxtends(seed, rows, support):
    table = baskets(seed, rows)
    theirs = fpgrowth(pandas.DataFrame(table), support)
    levels = frequent(pack(table), UNDISTORTED, support)
    assert {frozenset(items): found for items, found in supports_of(levels).items()} == pytest.approx(
        dict(zip(theirs.itemsets, theirs.support, strict=True))
    )
    assert not any(level.error.any() for level in levels)
    expected = association_rules(theirs, min_threshold=0.6123).itertuples()
    assert {(frozenset(a), frozenset(b)): lift for a, b, _, _, lift in rules(levels, support, 0.6123)} == pytest.approx(
        {(rule.antecedents, rule.consequents): rule.lift for rule in expected}
    )


def test_both_ways_of_packing_agree():
    rows = baskets(0, 131)
    assert (pack_pairs(*np.nonzero(rows), rows.shape).bits == pack(rows).bits).all()


def test_the_standard_error_is_the_spread_of_the_estimates():
    rows, distortion, entropy = baskets(0, 2000, 3), Distortion(0.5, 0.88), np.random.default_rng(1).bytes
    triples = [frequent(pack(distort(rows, distortion, entropy)), distortion, -9)[2] for _ in range(400)]
    estimates = [triple.support[0] for triple in triples]
    assert np.std(estimates) == pytest.approx(np.mean([triple.error[0] for triple in triples]), rel=0.1)
    assert np.mean(estimates) == pytest.approx(rows.all(axis=1).mean(), abs=3 * np.std(estimates) / 20)


def test_a_search_that_would_explode_is_refused(monkeypatch):
    monkeypatch.setattr(itemsets, "MAX_CANDIDATES", 1000)
    columns = pack(np.ones((5, 40), bool))
    with pytest.raises(TooManyError, match="candidates of 3 items"):
        frequent(columns, UNDISTORTED, 0.5)
    assert len(supports_of(frequent(columns, UNDISTORTED, 0.5, max_size=2))) == 40 + 780


def test_t10i4d100k_is_reconstructed_through_masks_distortion():
    corpus("T10I4D100K.dat")
    result = mining.reconstruction(mining.baskets(), 1)
    assert result["support_error"] <= 0.08
    assert result["false_positives"] <= 0.13
    assert result["false_negatives"] <= 0.09
    assert 0.93 <= result["coverage"] <= 0.98

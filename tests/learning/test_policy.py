import numpy as np
import pytest
from scipy.stats import binom

from hushfilter.learning.policy import RISK, block_threshold, ham_needed


def test_the_default_budget_needs_about_thirty_thousand_ham():
    assert ham_needed(1e-4) == 29_956
    assert block_threshold(np.ones(29_955), 1e-4) is None
    assert block_threshold(np.arange(29_956.0), 1e-4) == 29_955


@pytest.mark.parametrize(("size", "budget"), [(3000, 1e-3), (20_000, 1e-3), (90_000, 1e-4), (20_000, 0.05)])
def test_the_threshold_is_the_lowest_that_the_binomial_tail_allows(size, budget):
    exceeding = size - 1 - block_threshold(np.arange(float(size)), budget)
    assert binom.cdf(exceeding, size, budget) <= RISK < binom.cdf(exceeding + 1, size, budget)


def test_the_budget_holds_for_all_but_the_stated_share_of_samples():
    rng = np.random.default_rng(0)
    rates = np.array([1 - block_threshold(rng.random(1000), 0.01) for _ in range(2000)])
    assert 0.01 < (rates > 0.01).mean() <= RISK


def test_what_the_classifier_calls_ham_is_never_blocked():
    assert block_threshold(np.full(5000, -9.0), 0.01) == 0

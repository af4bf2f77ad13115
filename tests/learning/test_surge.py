import numpy as np
import pytest

from hushfilter.learning.denoise import Noisy
from hushfilter.learning.surge import Surge

SHAPE, SPAM_A_ROUND = (2, 2001), 1000
RATES = np.append(1 / np.arange(2, 2002), 1)


def rounds(rng, number=1, reports=0):
    counts = rng.poisson(np.tile(RATES * SPAM_A_ROUND * number, (2, 1))) + rng.normal(0, 3 * number**0.5, SHAPE)
    counts[1, [1500, -1]] += reports
    return Noisy(counts, 9.0 * number)


def after(history, reports):
    rng = np.random.default_rng(0)
    pool, surge = rounds(rng, history), Surge.none(SHAPE)
    for each in reports:
        round_ = rounds(rng, reports=each)
        pool, surge = pool.plus(round_), surge.after(round_, pool)
    return surge


@pytest.mark.parametrize("history", [1, 1_000_000])
def test_steady_traffic_makes_no_surge(history):
    assert not after(history, [0] * 300).rates.any()


@pytest.mark.parametrize("history", [3, 1_000_000])
def test_a_burst_surges_at_its_share_of_the_round_whatever_the_pool_s_age(history):
    rates = after(history, [0, 100]).rates
    assert np.flatnonzero(rates).tolist() == [1500]
    assert rates[1500] == pytest.approx(100 / 1100, rel=0.15)


def test_a_trickle_surges_after_some_rounds():
    assert after(1000, [6] * 3).rates[1500] == 0 < after(1000, [6] * 60).rates[1500]


def test_a_surge_wears_off():
    assert after(1000, [100] + [0] * 1500).rates[1500] == 0

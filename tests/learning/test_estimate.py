import numpy as np

from hushfilter.learning.estimate import Estimate, Noisy

SHAPE, VARIANCE = (2, 2001), 9.0


def aged(rounds, rng):
    estimate = Estimate.of(Noisy(rng.normal(0, 3000, SHAPE), 3000.0**2))
    for _ in range(rounds):
        estimate = estimate.after(noise(rng))
    return estimate


def noise(rng, **spam):
    counts = rng.normal(0, VARIANCE**0.5, SHAPE)
    for column, count in spam.items():
        counts[1, int(column.removeprefix("word"))] += count
    return Noisy(counts, VARIANCE)


def test_a_burst_shows_through_a_million_rounds_of_noise_and_lasts():
    rng = np.random.default_rng(0)
    estimate = aged(100, rng).after(noise(rng, word5=30))
    assert Estimate.of(estimate.total).counts[1, 5] == 0
    for _ in range(200):
        estimate = estimate.after(noise(rng))
    assert estimate.counts[1, 5] > 15 > estimate.counts[0, 5]
    assert np.count_nonzero(estimate.peaks.any(axis=0)) <= 3


def test_a_trickle_shows_after_some_rounds():
    rng = np.random.default_rng(0)
    estimate = aged(100, rng)
    for _ in range(40):
        estimate = estimate.after(noise(rng, word5=5))
    assert estimate.counts[1, 5] > 60


def test_a_removed_round_leaves_no_peak():
    rng = np.random.default_rng(0)
    before, poison = aged(3, rng), noise(rng, word5=500)
    after = before.after(poison).corrected(poison, -1)
    assert np.allclose(after.counts, Estimate.of(before.total).counts)


def test_without_noise_the_estimate_is_the_sum():
    parts = [Noisy(np.full(SHAPE, count)) for count in (3.0, 4.0, -7.0)]
    estimate = Estimate.of(parts[0]).after(parts[1])
    assert (estimate.counts == 7).all()
    assert not estimate.after(parts[2]).counts.any()

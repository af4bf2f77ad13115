import math
import random

import numpy as np
import pytest
from dp_accounting.pld import privacy_loss_distribution
from scipy import stats

from hushfilter.privacy import noise
from hushfilter.privacy.accountant import delta_spent, required_variance, sampler_delta
from hushfilter.privacy.member import noise_share
from hushfilter.schemas.privacy import Privacy


@pytest.fixture
def seeded(monkeypatch):
    source = random.Random(0)
    monkeypatch.setattr(noise.secrets, "token_bytes", source.randbytes)
    monkeypatch.setattr(noise.secrets, "randbits", source.getrandbits)


def fits_skellam(draws, variance):
    truth = stats.skellam(variance / 2, variance / 2)
    edge = int(truth.isf(20 / len(draws)))
    expected = np.diff([0, *truth.cdf(np.arange(-edge, edge)), 1]) * len(draws)
    return stats.chisquare(np.bincount(draws.clip(-edge, edge) + edge), expected).pvalue > 0.001


@pytest.mark.parametrize("variance", [0.07, 0.986, 8.876, 2500.0])
def test_draws_follow_the_distribution(seeded, variance):
    draws = noise.skellam(variance, 1_000_000)
    assert fits_skellam(draws, variance)
    assert not fits_skellam(draws, 1.03 * variance)
    assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 0.004


def test_the_honest_members_shares_add_up_to_the_required_noise(seeded):
    total = sum(noise.skellam(noise_share(Privacy(), 32, 10), 200_000) for _ in range(9))
    assert fits_skellam(total, required_variance(Privacy(), 32))


def test_the_table_is_right_far_into_the_tail():
    steps = noise.distribution(9.0)
    for k in (0, -5, -40, -100):
        place = len(steps) // 2 + k
        mass = math.log(steps[place] - steps[place - 1]) - noise.PRECISION_BITS * math.log(2)
        assert mass == pytest.approx(stats.skellam.logpmf(k, 4.5, 4.5), rel=1e-9)


def test_draws_are_never_repeated():
    assert not np.array_equal(noise.skellam(9.0, 100), noise.skellam(9.0, 100))


@pytest.mark.parametrize("variance", [-1, math.nan, 2 * noise.MAX_VARIANCE])
def test_an_impossible_variance_is_refused(variance):
    with pytest.raises(ValueError, match="variance"):
        noise.skellam(variance, 1)


def independent_epsilon(variance, delta, max_features, *, pessimistic):
    values = np.arange(-int(12 * variance**0.5) - 12, int(12 * variance**0.5) + 13)
    masses = stats.skellam.logpmf(values, variance / 2, variance / 2)
    shift = privacy_loss_distribution.from_two_probability_mass_functions(
        dict(zip(values, masses, strict=True)), dict(zip(values + 1, masses, strict=True)), pessimistic, 1e-4
    )
    return shift.self_compose(2 * (max_features + 1)).get_epsilon_for_delta(delta)


@pytest.mark.parametrize(("epsilon", "delta", "features"), [(16, 1e-6, 32), (8, 1e-6, 32), (1, 1e-9, 32), (4, 1e-5, 5)])
def test_the_accountant_agrees_with_dp_accounting(epsilon, delta, features):
    variance = required_variance(Privacy(epsilon=epsilon, delta=delta), features)
    low, high = (independent_epsilon(variance, delta, features, pessimistic=side) for side in (False, True))
    assert low <= epsilon
    assert high == pytest.approx(epsilon, rel=0.01)
    assert delta_spent(variance, epsilon, features) <= delta < delta_spent(0.99 * variance, epsilon, features)


def test_stronger_guarantees_need_more_noise():
    settings = [Privacy(exact=True), *(Privacy(epsilon=epsilon) for epsilon in (1000, 16, 0.1))]
    variances = [required_variance(privacy, 32) for privacy in settings]
    assert variances[0] == 0
    assert all(np.diff(variances) > 0)


def test_the_sampler_spends_next_to_nothing_at_the_largest_epsilon():
    assert 0 < sampler_delta(1000) < 1e-20

import numpy as np
import pytest

from benchmarks import noise
from benchmarks.accuracy import classifier_of, counts_of
from benchmarks.corpora import FILES, Corpus, split
from hushfilter.learning.denoise import denoise, discounted
from tests.needs import corpus


@pytest.mark.parametrize("shape", [(7,), (2, 9), (5, 3), (2, 3, 4)])
def test_without_noise_counts_are_only_clipped(shape):
    noisy = np.random.default_rng(0).normal(size=shape)
    assert np.array_equal(denoise(noisy, 0), np.maximum(noisy, 0))
    assert denoise(noisy, 4.0).shape == shape


def test_rare_words_under_noise_are_discounted_but_keep_their_odds():
    counts = np.array([[0.0, 1, 300, 50], [0, 9, 690, 40]])
    assert np.allclose(discounted(counts, 10), [[0, 0.5, 297, 50], [0, 4.5, 683.1, 40]])
    assert np.array_equal(discounted(counts, 0), counts)


def test_pure_noise_goes_and_large_counts_stay():
    counts = np.zeros((2, 10_000))
    counts[1, :10] = 500.5
    found = denoise(counts + np.random.default_rng(0).normal(0, 3, counts.shape), 9.0)
    assert np.count_nonzero(found[:, 10:]) < 0.01 * found.size
    assert np.allclose(found[1, :10], 500.5, atol=12)
    assert (found[0, :10] > 0).all()


def test_one_noisy_round_still_filters_well():
    corpus(FILES["uci"])
    f1 = noise.pooled_f1("uci", 1, range(20))
    assert min(f1["pooled"], f1["blended"]) >= 0.965


def test_forty_noisy_rounds_come_close_to_exact():
    corpus(FILES["super"])
    f1 = noise.pooled_f1("super", 40, range(1))
    assert min(f1["pooled"], f1["blended"]) >= f1["exact"] - 0.005


def test_two_thousand_rounds_do_not_decay():
    corpus(FILES["super"])
    f1 = noise.long_run(0)
    assert f1[2000]["pooled"] >= max(f1[10]["pooled"], f1[2000]["exact"]) - 0.002


@pytest.mark.parametrize("rounds", [1, 40])
def test_a_campaign_reported_a_hundred_times_survives(rounds):
    corpus(FILES["uci"])
    text = "hey its me, i lost my wallet abroad, can you wire funds through zorbapay"
    before = counts_of(split("uci", 0)[0]) * rounds
    after = before + 100 * counts_of(Corpus([text], np.array([True])))
    old, new = (
        classifier_of(*noise.with_noise(each, rounds, 10, np.random.default_rng(0))) for each in (before, after)
    )
    assert dict(new.explain(text))["zorbapay"] > 2
    assert [bool(scores[0] > 0 or suspect[0]) for scores, suspect in (old.assess([text]), new.assess([text]))] == [0, 1]

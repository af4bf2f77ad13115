import random

import numpy as np
import pytest
from sklearn import metrics

from benchmarks import disguises
from benchmarks.accuracy import classifier_of, counts_of, fit, mean_f1, ours
from benchmarks.corpora import FILES, Corpus
from hushfilter.learning import synthetic
from hushfilter.learning.classifier import SLICE, Classifier
from hushfilter.learning.counts import count, weighted_count
from hushfilter.learning.evaluation import quality
from hushfilter.learning.features import WORDS
from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.model import About, Model
from tests.needs import corpus

SMS = synthetic.traffic(random.Random(0), 2 * SLICE + 7, list(synthetic.CAMPAIGNS), spam_share=0.4)
TRAFFIC = Corpus([sms.text for sms in SMS], np.array([sms.spam for sms in SMS]))


@pytest.fixture(scope="module")
def classifier():
    return fit(TRAFFIC)


def test_every_way_to_score_agrees(classifier):
    features, scores = WORDS.extract(TRAFFIC.texts), classifier.score(TRAFFIC.texts)
    assert np.array_equal(scores, classifier.score_features(features))
    assert np.array_equal(classifier.assess(TRAFFIC.texts), (scores, classifier.suspect(features)))
    assert scores[:50].tolist() == [classifier.score([text])[0] for text in TRAFFIC.texts[:50]]
    assert np.allclose(scores, np.diff(classifier.class_scores(features))[:, 0])
    assert classifier.score([]).shape == (0,)


def test_an_explanation_adds_up_to_the_score_strongest_first(classifier):
    text = "Your pa\u200brcel is held: pay 1.99 at example[.]net"
    parts = classifier.explain(text)
    weights = [weight for _, weight in parts]
    assert sum(weights) + classifier.score([""])[0] == pytest.approx(classifier.score([text])[0])
    assert weights == sorted(weights, key=abs, reverse=True)
    assert {"parcel", "example.net", "[invisible characters]", "[masked link]"} < dict(parts).keys()


@pytest.mark.parametrize("text", ["hi", "x" * 5000])
def test_a_bare_text_is_refused(classifier, text):
    for method in classifier.score, classifier.assess:
        with pytest.raises(TypeError):
            method(text)


def test_an_empty_text_has_the_prior():
    score = Classifier(Model(About(WORDS.digest, spam_prior=0.02), counts_of(TRAFFIC))).score([""])[0]
    assert 1 / (1 + np.exp(-score)) == pytest.approx(0.02)


def test_an_unseen_word_is_no_evidence_however_often_it_is_scored(classifier):
    assert len({classifier.score(["zyxwv"])[0] for _ in range(100)}) == 1
    assert dict(classifier.explain("zyxwv"))["zyxwv"] == 0


def test_hiding_counts_against_a_message_without_having_been_learned(classifier):
    scores, suspect = classifier.assess(["see you at lunch", "see you at lu\u200bnch"])
    assert scores[1] > scores[0]
    assert suspect.tolist() == [False, True]


@pytest.mark.parametrize("variance", [0.0, 10.0])
def test_a_model_with_only_ham_is_not_ready(variance):
    counts = counts_of(TRAFFIC.take(np.flatnonzero(~TRAFFIC.spam)))
    counts[1, -1] = 2 * variance**0.5
    classifier = classifier_of(counts, variance)
    assert not classifier.ready
    assert not np.any(classifier.assess(["c a s h", ""]))


def test_a_model_of_another_specification_is_refused():
    with pytest.raises(RejectedError, match="another feature specification"):
        Classifier(Model(About("0" * 64), np.zeros(WORDS.shape)))


def test_a_message_raises_a_bounded_number_of_counts_by_one():
    features = WORDS.extract(["", "".join(map(chr, range(0x4E00, 0x4E80))) * 2, "hi hi"])
    counts = count(WORDS, features, [0, 1, 0])
    assert counts[:, -1].tolist() == [2, 1]
    assert counts[:, :-1].sum(axis=1).tolist() == [6, WORDS.max_features]
    assert counts[:, :-1].max() == 1
    assert np.array_equal(weighted_count(WORDS, features, [0, 1, 0], [0.5, 2, 0.5]), counts * [[0.5], [2]])


def test_quality_agrees_with_scikit_learn():
    truth, called = np.random.default_rng(0).random((2, 200)) < 0.3
    found = quality(truth, called)
    assert found.f1 == pytest.approx(metrics.f1_score(truth, called))
    assert found.macro_f1 == pytest.approx(metrics.f1_score(truth, called, average="macro"))
    assert found.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, called))


@pytest.mark.parametrize(
    ("name", "seeds", "least"),
    [("uci", 20, 0.975), ("super", 1, 0.986), ("india", 10, 0.991), ("indonesian", 10, 0.974), ("chinese", 10, 0.959)],
)
def test_one_setting_filters_every_corpus(name, seeds, least):
    corpus(FILES[name])
    assert mean_f1(ours, name, range(seeds)) >= least


def test_spam_in_any_disguise_is_still_flagged():
    corpus(FILES["uci"])
    trials = [disguises.still_flagged(seed) for seed in range(2)]
    assert [kind for kind in disguises.KINDS if np.mean([trial[kind] for trial in trials]) < 0.95] == []


@pytest.mark.parametrize("name", FILES)
def test_little_clean_ham_is_suspect(name):
    corpus(FILES[name])
    assert np.mean([disguises.clean_ham_suspected(seed, name) for seed in range(1 if name == "super" else 10)]) < 0.015

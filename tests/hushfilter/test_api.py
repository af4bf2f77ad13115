import re

import numpy as np
import pytest
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB

import hushfilter
from benchmarks.corpora import split
from benchmarks.gssp import literal_round
from hushfilter import Classifier, Column, Dictionary, HushfilterError, Privacy, Table
from tests.needs import ROOT, corpus

EXACT = Privacy(exact=True)
TABLE = Table(
    label="kind",
    columns=(Column("size", bins=(10,)), Column("grade", values=("a", "A", 1)), Column("kind", values=("x", "y", "z"))),
)
ROWS = [{"size": 1, "grade": "a"}, {"size": 10, "grade": "A"}, {"size": "99", "grade": 1.0}]


def dealt(items, labels, carriers=3):
    return [(items[hand::carriers], labels[hand::carriers]) for hand in range(carriers)]


@pytest.fixture(scope="module")
def small():
    return hushfilter.train([(ROWS, ["x", "y", "z"])] * 3, EXACT, profile=TABLE)


def test_the_papers_profile_equals_bernoulli_naive_bayes():
    corpus("SMSSpamCollection")
    training, testing = split("uci", 0)
    dictionary = hushfilter.paper_dictionary()
    ours = hushfilter.train(dealt(*training, 10), EXACT, t=2, profile=dictionary)
    vectors = CountVectorizer(vocabulary=dictionary.words, binary=True, token_pattern=r"[^\W_]+").transform
    theirs = BernoulliNB().fit(vectors(training.texts), training.spam)
    joint = theirs.predict_joint_log_proba(vectors(testing.texts))
    assert np.array_equal(ours.calls(testing.texts), theirs.predict(vectors(testing.texts)))
    np.testing.assert_allclose(ours.score(testing.texts), joint[:, 1] - joint[:, 0], atol=1e-9)


@pytest.mark.parametrize(
    ("schema", "name"),
    [("german-credit", "german.data"), ("mushroom", "agaricus-lepiota.data"), ("nursery", "nursery.data")],
)
def test_a_table_equals_categorical_naive_bayes(schema, name):
    table = hushfilter.read_schema(ROOT / "deploy" / "schemas" / f"{schema}.toml")
    lines = corpus(name).read_text().strip().splitlines()[schema == "nursery" :]
    cells = np.random.default_rng(0).permutation([re.split("[ ,]", line.strip()) for line in lines])
    by_name = {column.name: each for column, each in zip(table.columns, cells.T, strict=True)}
    labels, middle = by_name.pop(table.label), len(cells) * 7 // 10
    rows = [dict(zip(by_name, row, strict=True)) for row in np.transpose(list(by_name.values())).tolist()]
    codes = np.transpose(
        [
            np.digitize(each.astype(float), column.bins) if column.bins else np.unique(each, return_inverse=True)[1]
            for column, each in zip(table.attributes, by_name.values(), strict=True)
        ]
    )
    theirs = CategoricalNB(min_categories=codes.max(axis=0) + 1).fit(codes[:middle], labels[:middle])
    ours = hushfilter.train(dealt(rows[:middle], labels[:middle]), EXACT, profile=table)
    called = theirs.predict(codes[middle:])
    assert ours.predict(rows[middle:]) == called.tolist()
    seen = [ours.classes.index(name) for name in theirs.classes_]
    np.testing.assert_allclose(ours.probabilities(rows)[:, seen], theirs.predict_proba(codes), atol=1e-12)
    found = ours.evaluate(rows[middle:], labels[middle:])
    assert found.accuracy == pytest.approx(metrics.accuracy_score(labels[middle:], called))
    assert found.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(labels[middle:], called))
    assert found.macro_f1 == pytest.approx(metrics.f1_score(labels[middle:], called, average="macro"))


def test_a_saved_model_carries_its_schema(small, tmp_path):
    small.save(tmp_path / "model")
    assert Classifier.load(tmp_path / "model").predict(ROWS) == ["x", "y", "z"]


def test_a_value_outside_the_schema_is_ignored_in_scoring(small):
    odd = small.probabilities([{"size": 1, "grade": "b"}, {"size": 1, "grade": None}, {"size": 1, "other": 3}])
    np.testing.assert_allclose(odd, [[4 / 6, 1 / 6, 1 / 6]] * 3)


def test_a_value_outside_the_schema_is_an_error_in_training():
    with pytest.raises(HushfilterError, match=r"carrier 3, row 0: .* 'grade'"):
        hushfilter.train(dealt([*ROWS[:2], {"size": 1, "grade": "b"}], ["x", "y", "z"]), profile=TABLE)
    with pytest.raises(HushfilterError, match="one of the classes x, y, z"):
        hushfilter.train(dealt(ROWS, ["x", "y", "w"]), profile=TABLE)


def test_a_row_is_explained_against_the_next_likeliest_class(small):
    assert small.explain(ROWS[1]) == [("grade = A", pytest.approx(np.log(4))), ("10 <= size", 0)]


def test_noise_leaves_every_profile_usable():
    texts = hushfilter.train(dealt(["win", "hi"] * 900, [True, False] * 900), profile=Dictionary(("win", "hi", "x")))
    rows = hushfilter.train([(ROWS * 200, ["x", "y", "z"] * 200)] * 3, profile=TABLE)
    assert texts.model.about.noise_variance > 0 < rows.model.about.noise_variance
    assert texts.predict(["WIN!", "hi."]) == ["spam", "ham"]
    assert rows.predict(ROWS) == ["x", "y", "z"]


def test_the_literal_protocol_gives_the_plain_sum():
    counts = np.random.default_rng(0).integers(0, 350, (10, 2, 5))
    assert np.array_equal(literal_round(counts, 4)[0], counts.sum(axis=0))

import numpy as np
import pytest

from benchmarks import sensitivity
from hushfilter.privacy.degree import levels
from hushfilter.privacy.degree_rating import ATTRIBUTES, CLASSES, SEVERITIES, Rater
from hushfilter.privacy.network import default_network, degrees, entropy_weights, forward, slopes
from hushfilter.schemas.sensitivity import ELEMENTS, GROUPS, NAMES, Tree
from tests.needs import corpus

TEXTS = ["see you", "£5", "221 Baker Street", "A/c XX1234 bal Rs 20, call 07400123456", "Your OTP is 482913"]


def group_sums(values):
    return [sum(v for v, each in zip(values, ELEMENTS, strict=True) if each.group == group) for group in GROUPS]


def test_weights_from_counts_equal_those_from_the_whole_matrix():
    found = np.random.default_rng(0).random((500, len(NAMES))) < np.linspace(0.02, 0.6, len(NAMES))
    shares = found / found.sum(axis=0)
    spread = 1 + (shares * np.log(np.where(found, shares, 1))).sum(axis=0) / np.log(500)
    expected = spread / [group_sums(spread)[GROUPS.index(each.group)] for each in ELEMENTS]
    assert entropy_weights(found.sum(axis=0), 500) == pytest.approx(expected)


@pytest.mark.parametrize(("count", "records"), [(0, 0), (1, 1), (0, 9), (9, 9)])
def test_weights_are_equal_when_the_records_say_nothing(count, records):
    weights = entropy_weights(np.full(len(NAMES), count), records)
    assert group_sums(weights) == pytest.approx([1] * len(GROUPS))
    assert weights[0] == weights[1]


def test_back_propagation_gives_the_true_gradient():
    random = np.random.default_rng(0)
    inputs, targets, hidden, output = random.random((5, 6)), random.random(5), random.random((7, 8)), random.random(9)
    along = random.normal(size=hidden.shape) * 1e-6, random.normal(size=output.shape) * 1e-6
    ahead, behind = (forward(inputs, hidden + sign * along[0], output + sign * along[1])[1] for sign in (1, -1))
    change = (np.mean((ahead - targets) ** 2) - np.mean((behind - targets) ** 2)) / 2
    expected = sum(
        (slope * step).sum() for slope, step in zip(slopes(inputs, targets, hidden, output), along, strict=True)
    )
    assert change == pytest.approx(expected, rel=1e-5)


def test_each_lone_element_has_about_its_severity():
    assert degrees(default_network(), np.eye(len(NAMES), dtype=bool)) == pytest.approx(SEVERITIES, abs=0.25)


def test_by_default_the_level_is_the_one_that_a_party_acts_on():
    ratings = Rater().rate(TEXTS)
    assert ratings.levels.tolist() == levels(TEXTS).tolist() == [0, 1, 2, 3, 4]
    assert ratings.degrees[0] == 0


def test_a_tree_raises_levels_and_never_lowers_them():
    tree = Tree(epsilon=1, label="level", classes=CLASSES, attributes=ATTRIBUTES, root=2)
    assert Rater(tree=tree).rate(TEXTS).levels.tolist() == [2, 2, 2, 3, 4]


@pytest.mark.parametrize("half", [0, 1])
def test_recall_on_presidios_texts(half):
    corpus("presidio-synthetic.json")
    found = sensitivity.detection(half)
    assert min(found[name]["recall"] for name in ("card", "account", "email")) >= 0.95
    assert found["phone"]["recall"] >= 0.8
    assert min(found[name]["precision"] for name in ("card", "account", "email", "phone")) >= 0.9


@pytest.mark.parametrize(("name", "file"), [("uci", "SMSSpamCollection"), ("india", "spam_ham_india.csv")])
def test_on_real_messages_the_network_is_close_and_withholding_is_cheap(name, file):
    corpus(file)
    assert sensitivity.on_corpus(name)["network_error"] <= 0.08
    assert sensitivity.withholding(name, 3)["points"] <= 0.5

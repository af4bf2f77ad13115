import math
import random
from collections import Counter

import msgspec
import numpy as np
import pytest

from benchmarks.sensitivity import tree_accuracy
from hushfilter.privacy.tree import SENSITIVITY, grow, predict, rules_of, score_of
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.sensitivity import Attribute, Growth, Split, Tree
from tests.needs import corpus


@pytest.mark.parametrize(("score", "sign"), [("gini", -1), ("max", 1)])
def test_a_record_moves_a_score_one_way_and_by_at_most_its_sensitivity(score, sign):
    numbers, moves = np.random.default_rng(0), []
    for _ in range(1000):
        counts = numbers.integers(0, 200, (2, 3)) * numbers.integers(0, 2, (2, 3))
        moves.append(sign * (score_of(counts + np.eye(1, 6, dtype=int).reshape(2, 3), score) - score_of(counts, score)))
    assert min(moves) >= -1e-9
    assert 0.95 * SENSITIVITY[score] < max(moves) <= SENSITIVITY[score]


def test_leaves_get_laplace_noise_of_scale_two_over_epsilon():
    chance, labels = random.Random(0), np.zeros(2, int)
    leaves = [grow(np.zeros((2, 0), int), labels, [], 2, Growth(1.0), chance) for _ in range(5000)]
    # The chance that one Laplace draw passes another by its own scale.
    assert np.mean(leaves) == pytest.approx(0.75 / math.e, abs=0.02)


@pytest.mark.parametrize("score", ["gini", "max"])
def test_splits_are_drawn_with_the_odds_of_the_exponential_mechanism(score):
    # The first attribute is the class and the second says nothing: 2 apart in either score.
    rows, chance, drawn = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), random.Random(0), Counter()
    choices = chance.choices
    chance.choices = lambda *given: drawn.update(picked := choices(*given)) or picked
    for _ in range(3000):
        grow(rows, rows[:, 0], [2, 2], 2, Growth(1.0, 1, score), chance)
    assert math.log(drawn[0] / drawn[1]) == pytest.approx(0.5 * 2 / SENSITIVITY[score], abs=0.12)


def test_an_empty_table_still_grows_branches():
    root = grow(np.zeros((0, 3), int), np.zeros(0, int), [4, 4, 4], 3, Growth(), random.Random(0))
    assert isinstance(root.branches[0], Split)


def test_too_large_a_tree_is_refused():
    with pytest.raises(HushfilterError, match="lower --depth"):
        grow(np.zeros((1, 3), int), np.zeros(1, int), [100] * 3, 2, Growth())


TREE = Tree(
    epsilon=1,
    label="play",
    classes=("no", "yes"),
    attributes=(Attribute("sky", ("sun", "rain", "fog")), Attribute("wind", ("calm", "gale"))),
    root=Split(0, (Split(1, (1, 0)), 0, 0)),
)


def test_rules_say_what_the_tree_predicts():
    assert predict(TREE.root, np.array([[0, 0], [0, 1], [2, 0], [-1, 0]])).tolist() == [1, 0, 0, -1]
    assert rules_of(TREE) == [
        "if sun and calm then play = yes",
        "if sun and gale then play = no",
        "if (rain or fog) then play = no",
    ]


@pytest.mark.parametrize("root", [2, Split(2, (0, 0)), Split(0, (0, 0))])
def test_a_stored_tree_that_points_nowhere_is_refused(root):
    with pytest.raises(msgspec.ValidationError):
        msgspec.json.decode(msgspec.json.encode(msgspec.to_builtins(TREE) | {"root": root}), type=Tree)


@pytest.mark.parametrize(("epsilon", "least"), [(0.1, 0.80), (1.0, 0.88)])
def test_accuracy_on_nursery(epsilon, least):
    corpus("nursery.data")
    assert tree_accuracy(epsilon, "gini") >= least

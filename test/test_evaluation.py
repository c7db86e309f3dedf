"""The metrics and the splits, against small cases that can be worked out another way."""

import itertools
import math

import numpy as np
import pytest

from face_memory.evaluation.metrics import Answer, Trial, Trials, reliability
from face_memory.evaluation.protocol import rotations
from face_memory.evaluation.rig import Memo, Shot
from face_memory.evaluation.splits import exact_accuracy, random_splits
from face_memory.vision.face import Box


def scored(known, strangers):
    right = [Trial("a", True, Answer(None, "a", score)) for score in known]
    return Trials(right + [Trial("x", False, Answer(None, "a", score)) for score in strangers])


def test_an_undetected_or_misnamed_face_is_a_miss():
    answers = Answer("a", "a", 0.9), Answer(None, "a", 0.4), Answer("b", "b", 0.9), Answer()
    trials = Trials(Trial("a", True, answer) for answer in answers)
    trials += [Trial("x", False, Answer("a", "a", 0.1)), Trial("y", False, Answer())]
    assert (trials.named, trials.misnamed, trials.rank1, trials.strangers_named) == (0.25, 0.25, 0.5, 0.5)
    assert trials.detected == pytest.approx(4 / 6)
    assert trials.named_at(0) == trials.eer == 0.5


def test_the_eer_of_two_normal_distributions_is_their_overlap():
    rng = np.random.default_rng(0)
    trials = scored(rng.normal(2, 1, 20000), rng.normal(0, 1, 20000))
    assert trials.eer == pytest.approx(0.1587, abs=0.005)
    assert trials.named_at(0.0228) == pytest.approx(0.5, abs=0.02)


def test_the_eer_runs_from_none_when_apart_to_a_half_when_all_scores_tie():
    assert scored([2, 3], [0, 1]).eer == 0
    assert scored([1, 1], [1, 1]).eer == 0.5


def test_rates_without_strangers_are_not_numbers():
    trials = scored([1], [])
    assert all(map(math.isnan, (trials.eer, trials.strangers_named, trials.named_at(0.01))))


def test_reliability_takes_strangers_to_be_as_common_as_known_faces():
    (band,) = reliability(scored([0.6], [0.6] * 9), (0, 0.5, 1))
    assert band == pytest.approx((0.5, 1, 10, 0.6, 0.5))


@pytest.mark.parametrize("n", [1, 2, 3])
def test_exact_accuracy_is_the_mean_over_every_split(n):
    labels = np.repeat(range(4), [5, 4, 2, 1])
    distances = np.random.default_rng(n).random((len(labels),) * 2) - 0.3 * (labels[:, None] == labels)
    people = [np.flatnonzero(labels == label) for label in range(4)]
    right = []
    for choice in itertools.product(*(itertools.combinations(each, min(n, len(each))) for each in people)):
        train = np.concatenate(choice)
        test = np.setdiff1d(range(len(labels)), train)
        right += list(labels[train][distances[np.ix_(test, train)].argmin(axis=1)] == labels[test])
    assert exact_accuracy(distances, labels, n) == pytest.approx(np.mean(right))


def test_ties_favour_nobody():
    assert exact_accuracy(np.zeros((400, 400)), np.repeat(range(4), 100), 3) == pytest.approx(0.25, abs=0.02)


def test_a_split_never_tests_a_training_photo():
    labels = np.repeat(range(3), [4, 4, 1])
    for train, test in random_splits(labels, 2, 10):
        assert sorted([*train, *test]) == list(range(9))
        assert np.bincount(labels[train]).tolist() == [2, 2, 1]


def test_everyone_is_a_stranger_in_one_fold():
    people = "abcdef"
    assert sorted(each for fold in rotations(people, 4, 3) for each in set(people) - set(fold)) == list(people)


def test_a_centred_label_is_not_that_of_a_larger_face_at_the_side():
    image, boxes = np.zeros((100, 100)), [Box(0, 0, 45, 45), Box(40, 40, 20, 20)]
    assert (Shot("a", image).subject(boxes), Shot("a", image, centred=True).subject(boxes)) == (0, 1)
    assert Shot("a", image, centred=True).subject(boxes[:1]) is None


def test_the_memo_tells_arrays_apart_by_content():
    memo, calls = Memo(), itertools.count()
    arrays = np.zeros(4), np.zeros(4), np.ones(4), np.zeros((2, 2))
    assert [memo.recall(("f",), array, lambda: next(calls)) for array in arrays] == [0, 0, 1, 2]

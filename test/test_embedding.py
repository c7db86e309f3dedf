"""The neural matcher's calibration and the checks on enrolling, on made-up signatures."""

from pathlib import Path

import numpy as np
import pytest

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.index import Index, Searched
from face_memory.matching.embedding import LENGTH, EmbeddingMatcher
from face_memory.matching.embedding_basis import EmbeddingBasis
from face_memory.matching.sample import Probe
from face_memory.matching.whitening import unit
from face_memory.recognition.photos import strays
from face_memory.vision.face import Quality

MATCHER, BASIS = EmbeddingMatcher(Path("never-loaded.onnx")), EmbeddingBasis.load()
CLEAR = Quality(100, 1, 0.5, 0, 0, 0, 0, 0.93)


def faces(people, views, shared=0.0):
    """Two views of one person have a cosine of about 0.7, and two people's of about 0, before `shared` is added."""
    rng = np.random.default_rng(0)
    own, noise = (unit(rng.standard_normal((people, count, LENGTH))) for count in (1, views))
    return (12.5 * unit(unit(own + 0.65 * noise) + BASIS.centre + shared)).astype(np.float32)


def memory(people):
    views = (Searched(each, np.array([CLEAR.values] * len(each)), np.ones(len(each), bool)) for each in people)
    return Index(MATCHER.adapt(list(people))).updated((str(i), each) for i, each in enumerate(views))


def named(index, signatures, evidence):
    return np.mean([index.search(Probe(each, CLEAR))[0].evidence >= evidence for each in signatures])


def test_what_all_the_enrolled_share_names_no_stranger_who_shares_it():
    people = faces(540, 3, shared=0.8 * unit(np.random.default_rng(1).standard_normal(LENGTH)))
    assert (unit(people[:40, 0]) @ unit(people[40:, 0]).T).mean() > 0.35
    index = memory(people[:40, :2])
    assert named(index, people[40:, 2], 2) <= 0.01
    assert named(index, people[:40, 2], 3) >= 0.9


def test_adapting_to_one_person_leaves_nothing_of_an_earlier_memory():
    people = faces(20, 2, shared=BASIS.states[0])
    fresh, again = MATCHER.adapt(people[:1]), MATCHER.adapt(people).adapt(people[:1])
    probe = Probe(people[5, 0], CLEAR)
    np.testing.assert_array_equal(np.hstack(probe.keyed(fresh)), np.hstack(probe.keyed(again)))


def test_a_score_is_less_surprising_between_two_faces_in_the_same_state():
    def surprise(shared):
        a, b = (Probe(each[0], CLEAR).keyed(MATCHER).traits for each in faces(2, 1, shared))
        return MATCHER.surprise(np.array([0.5]), a[0], b)[0]

    assert surprise(0.4 * BASIS.states[3]) < surprise(0.0) - 1


@pytest.mark.parametrize("ends", [BASIS.overturned, BASIS.smeared], ids=["overturned", "smeared"])
def test_an_unreadable_face_does_not_even_match_itself(ends):
    for end in ends:
        person = faces(1, 1, shared=1.2 * end)
        assert memory(person).search(Probe(person[0, 0], CLEAR)) == []


def batch(*counts):
    people = faces(len(counts), max(counts))
    return [Probe(each, CLEAR) for views, count in zip(people, counts, strict=True) for each in views[:count]]


@pytest.mark.parametrize(("counts", "left_out"), [((1,), []), ((5,), []), ((1, 2), [0]), ((4, 2, 1), [4, 5, 6])])
def test_whoever_is_in_most_photos_is_kept(counts, left_out):
    assert strays(batch(*counts), MATCHER) == left_out


@pytest.mark.parametrize("counts", [(1, 1), (3, 3), (2, 1, 1), (1,) * 50])
def test_a_batch_with_nobody_in_most_photos_is_refused(counts):
    with pytest.raises(FaceMemoryError, match="different people") as refusal:
        strays(batch(*counts), MATCHER)
    assert refusal.value.code == Code.SEVERAL_FACES

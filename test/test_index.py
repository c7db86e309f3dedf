import numpy as np
import pytest

from face_memory.gallery import index
from face_memory.gallery.index import Index, Searched
from face_memory.matching import cosine
from face_memory.matching.fused import FusedMatcher
from face_memory.matching.sample import Probe
from face_memory.vision.align import CANONICAL
from face_memory.vision.face import Crop, Quality

MATCHER = FusedMatcher()
LENGTH = len(MATCHER.describe(Crop(np.zeros((112, 112, 3), np.uint8), CANONICAL)))
QUALITY = [80, 0.8, 0.5, 0, 0, 0, 0, 0.93]


def searched(signatures):
    return Searched(signatures, np.array([QUALITY] * len(signatures)), np.ones(len(signatures), bool))


def best(people, signature):
    return people.search(Probe(signature, Quality(*QUALITY)))[0]


def test_any_history_of_changes_searches_like_a_fresh_index(monkeypatch):
    monkeypatch.setattr(index, "BLOCK", 7)
    rng, people, truth = np.random.default_rng(0), Index(MATCHER), {}
    for _ in range(300):
        who = f"p{rng.integers(30)}"
        if rng.random() < 0.3:
            people = people.updated([], [who])
            truth.pop(who, None)
        else:
            truth[who] = searched(rng.standard_normal((rng.integers(1, 8), LENGTH), np.float32))
            people = people.updated([(who, truth[who])])
    fresh = Index(MATCHER).updated(truth.items())
    assert len(people) == len(truth)
    for who, views in truth.items():
        match = best(people, views.signatures[-1])
        assert match.person_id == who
        assert match[1:] == pytest.approx(best(fresh, views.signatures[-1])[1:], abs=1e-3)


def test_a_change_leaves_the_earlier_index_as_it_was():
    first, second = np.random.default_rng(0).standard_normal((2, 1, LENGTH), np.float32)
    before = Index(MATCHER).updated([("p1", searched(first))])
    match = best(before, first[0])
    after = before.updated([("p2", searched(second))], ["p1"])
    assert best(before, first[0]) == match and best(after, first[0]).person_id == "p2"


def test_the_quick_search_of_a_large_memory_finds_what_the_full_one_does(monkeypatch):
    rng = np.random.default_rng(0)
    signatures = rng.standard_normal((index.BLOCK + 500, 4, LENGTH), np.float32)
    probes = signatures[:30, 0] + 4.5 * rng.standard_normal((30, LENGTH), np.float32)  # a cosine of about 0.22

    def found():
        people = Index(MATCHER).updated((f"p{i}", searched(views)) for i, views in enumerate(signatures))
        return [best(people, probe).person_id for probe in probes]

    quick = found()
    monkeypatch.setattr(cosine, "MANY_ROWS", 10**9)
    assert quick == found() == [f"p{i}" for i in range(30)]

from types import SimpleNamespace

import numpy as np
import pytest

from face_memory.gallery import index
from face_memory.gallery.index import Index, Searched
from face_memory.matching.fused import FusedMatcher
from face_memory.matching.sample import Keyed
from face_memory.vision.align import CANONICAL
from face_memory.vision.face import Crop

MATCHER = FusedMatcher()
LENGTH = len(MATCHER.describe(Crop(np.zeros((112, 112, 3), np.uint8), CANONICAL)))
QUALITY = [80, 0.8, 0.5, 0, 0, 0, 0, 0.93]


def searched(signatures):
    return Searched(signatures, np.array([QUALITY] * len(signatures)), np.ones(len(signatures), bool))


def best(people, signature):
    look = SimpleNamespace(keyed=lambda matcher: Keyed.of(matcher, signature[None], np.array([QUALITY])))
    return people.search(look)[0]


def test_any_history_of_changes_searches_like_a_fresh_index():
    rng, people, truth = np.random.default_rng(0), Index(MATCHER), {}
    for _ in range(300):
        who = f"p{rng.integers(30)}"
        if rng.random() < 0.3:
            people.remove(who)
            truth.pop(who, None)
        else:
            truth[who] = searched(rng.standard_normal((rng.integers(1, 8), LENGTH), np.float32))
            people.put([(who, truth[who])])
    fresh = Index(MATCHER)
    fresh.put(truth.items())
    for who, views in truth.items():
        match = best(people, views.signatures[-1])
        assert match.person_id == who
        assert match[1:] == pytest.approx(best(fresh, views.signatures[-1])[1:], abs=1e-3)


def test_the_quick_search_of_a_large_memory_finds_what_the_full_one_does(monkeypatch):
    rng, people = np.random.default_rng(0), Index(MATCHER)
    signatures = rng.standard_normal((index.MANY_ROWS // 5, 4, LENGTH), np.float32)
    people.put((f"p{i}", searched(views)) for i, views in enumerate(signatures))
    probes = signatures[:30, 0] + 4.5 * rng.standard_normal((30, LENGTH), np.float32)  # a cosine of about 0.22
    people.put([("one more", searched(rng.standard_normal((4, LENGTH), np.float32)))])
    quick = [best(people, probe).person_id for probe in probes]
    monkeypatch.setattr(index, "MANY_ROWS", 10**9)
    assert quick == [best(people, probe).person_id for probe in probes] == [f"p{i}" for i in range(30)]

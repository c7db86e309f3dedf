"""Short runs of docs/accuracy.md's tables on profiles, masks, animals, shared states and mixed-up enrollments."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accuracy import mixups, rows, situations, stills
from benchmarks.accuracy.data import Data, YaleLandmarks
from benchmarks.accuracy.evidence import Evidence
from face_memory.engine import Engine
from face_memory.errors import Code, FaceMemoryError
from face_memory.evaluation.protocol import SYSTEM
from face_memory.evaluation.rig import Rig
from face_memory.settings import Settings


@pytest.fixture(scope="module")
def rigs(models):
    return {engine: Rig(Engine.build(Settings(engine=engine))) for engine in ("neural", "classic")}


def test_profiles_are_named_from_frontal_photos(rigs, data):
    trials = rows.profiles(Data(data, limit={"cfp": 60}), folds=1).run(rigs["neural"]).before[SYSTEM]
    assert trials.named >= 0.5
    assert trials.misnamed == trials.strangers_named == 0


def test_masked_faces_are_named_from_bare_ones(rigs, data):
    trials = rows.masks(Data(data)).run(rigs["neural"]).before[SYSTEM]
    assert trials.named >= 0.7
    assert trials.misnamed == trials.strangers_named == 0


def keeps_the_rate(named, rig):
    """Within two standard errors. At a true 0.1%, a thousand faces often include two that are named."""
    expected = len(named) * rig.engine.matcher.stranger_rate
    return sum(named) <= expected + 2 * expected**0.5


@pytest.mark.parametrize(
    ("engine", "state", "least"),
    [
        *(("neural", state, 0.7) for state in ("drawn mask", "drawn sunglasses", "infrared dots", "motion blur")),
        *(("classic", state, 0.1) for state in ("drawn mask", "drawn sunglasses", "motion blur")),
        ("classic", "infrared dots", 0),  # which bury the texture that it goes by
    ],
)
def test_one_person_in_a_state_is_told_from_strangers_in_the_same_state(rigs, data, engine, least, state):
    _, own, others = stills.alone_in_state(rigs[engine], Data(data, limit={"faces96": 20}), state)
    assert np.mean(own) >= least
    assert keeps_the_rate(others, rigs[engine])


@pytest.mark.parametrize(("state", "most"), [("upside down", 0.05), ("sideways", 0.1), ("heavy motion blur", 0.35)])
def test_what_sface_cannot_read_does_not_match_its_like(rigs, data, state, most):
    readable, _, others = stills.alone_in_state(rigs["neural"], Data(data, limit={"faces96": 20}), state)
    assert len(readable) >= 5 and np.mean(readable) <= most
    assert keeps_the_rate(others, rigs["neural"]) if "blur" in state else not any(others)


def test_a_small_memory_of_tight_crops_keeps_the_stranger_rate(rigs, data):
    neural = rigs["neural"]
    rig = Rig(replace(neural.parts, detector=YaleLandmarks()), neural.memo)
    people, tests = (situations.described(rig, Data(data).yale(), part) for part in ("enrolled", "tests"))
    evidence = Evidence(rig.engine.matcher, [situations.Situation("", people, tests, (1, 3, 7))])
    named, used = evidence.rates(rig.engine.matcher.calibration)
    assert named.min() >= 0.55
    assert used.max() <= 1


def test_animals_are_not_enrolled(rigs, data):
    _, _, enrolled = stills.enrollable_pets(rigs["neural"], Data(data))
    assert len(enrolled) <= 1 < len(Data(data).pets())


@pytest.mark.parametrize(("engine", "others", "own"), [("neural", 0.03, 0.99), ("classic", 0.1, 0.97)])
def test_other_people_are_kept_out_of_an_enrollment_and_its_owner_is_not(rigs, data, engine, others, own):
    rig, subjects = rigs[engine], Data(data, limit={"faces96": 20}).same_camera()
    people, tests = (situations.described(rig, subjects, part) for part in ("enrolled", "tests"))
    result = mixups.measure(rig.engine.matcher, people, tests)
    assert max(result.other_under_name, result.stray_kept) <= others
    assert result.pair_accepted <= others or not rig.engine.matcher.verifies
    assert min(result.own_under_name, result.own_kept) >= own
    assert not result.crowd_accepted


def test_force_overrules_the_memory_but_lets_no_stray_in(memory, data):
    ada, other = list(Data(data, limit={"faces96": 2}).walks().values())
    memory.enroll("Ada", ada[:2])
    result = memory.enroll("Twin", [ada[5], other[5], ada[9]], force=True)
    assert [(each.index, each.code) for each in result.skipped] == [(1, Code.DIFFERENT_PERSON)]
    with pytest.raises(FaceMemoryError, match="different people"):
        memory.enroll("Both", [ada[12], other[12]], force=True)

"""Short runs of the protocols in docs/accuracy.md, with floors a little under what they measure."""

import pytest

from benchmarks.accuracy import rows, swaps
from benchmarks.accuracy.data import Data
from face_memory.engine import Engine
from face_memory.evaluation import folders, papers
from face_memory.evaluation.protocol import SYSTEM
from face_memory.evaluation.rig import Rig
from face_memory.settings import Settings


@pytest.fixture(scope="module")
def neural(models):
    return Rig(Engine.build(Settings(engine="neural")))


@pytest.fixture(scope="module")
def classic():
    return Rig(Engine.build(Settings(engine="classic")))


@pytest.fixture(params=["neural", "classic"])
def rig(request):
    return request.getfixturevalue(request.param)


def lfw(data, regulars, strangers):
    return Data(data, limit={"lfw/regulars": regulars, "lfw/strangers": strangers})


@pytest.fixture(scope="module")
def orl(data):
    return papers.Experiments(folders.grey_photos(data / "orl"), splits=20)


def test_arena_is_within_a_point_of_its_paper(orl):
    assert papers.METHODS["arena-l0"](orl) == pytest.approx({1: 0.747, 3: 0.922, 5: 0.971}, abs=0.01)


def test_fusion_halves_the_papers_error(orl):
    accuracy = papers.METHODS["fused"](orl)
    assert all(accuracy[n] >= floor for n, floor in {1: 0.874, 3: 0.961, 5: 0.986}.items())


def test_neural_names_press_photos_and_no_strangers(neural, data):
    trials = rows.lfw(lfw(data, 50, 1000)).run(neural).before[SYSTEM]
    assert trials.named >= 0.98
    assert trials.misnamed == 0
    assert trials.strangers_named <= 0.001


@pytest.mark.parametrize("size", [1, 10, 400])
def test_the_neural_stranger_rate_holds_at_any_size(neural, data, size):
    plans = rows.lfw_of_size(lfw(data, 50, 1000), size, folds=1)
    trials = rows.pooled(plan.run(neural).before[SYSTEM] for plan in plans)
    assert trials.named >= 0.9
    assert trials.strangers_named <= 0.002  # one face


def test_a_laxer_tolerance_names_more_and_holds_too(neural, data):
    plan, lax = rows.lfw(lfw(data, 12, 120), "eyes covered"), Rig(neural.parts, neural.memo, stranger_rate=0.05)
    by_default, trials = (plan.run(each).before[SYSTEM] for each in (neural, lax))
    assert 1 - trials.named <= 0.8 * (1 - by_default.named)
    assert trials.strangers_named <= 0.05


@pytest.mark.parametrize(
    ("damage", "least"),
    [("lower face covered", 0.55), ("eyes covered", 0.3), ("blurred", 0.3), ("dark", 0.7), ("tiny", 0.6)],
)
def test_poor_faces_are_still_named_and_strangers_are_not(neural, data, damage, least):
    trials = rows.lfw(lfw(data, 12, 120), damage).run(neural).before[SYSTEM]
    assert trials.named >= least
    assert trials.misnamed == trials.strangers_named == 0


def test_classic_names_few_strangers_in_press_photos(classic, data):
    trials = rows.lfw(lfw(data, 25, 200)).run(classic).before[SYSTEM]
    assert trials.detected >= 0.9
    assert trials.rank1 >= 0.4
    assert trials.strangers_named <= 0.01


def test_neural_learns_turned_heads(neural, data):
    outcome = rows.pointing(Data(data), "wide").run(neural)
    before, after = outcome.before[SYSTEM], outcome.after[SYSTEM]
    assert after.named >= max(0.89, before.named) and outcome.learned
    assert after.strangers_named <= 0.004  # at a true 0.1%, more than two of 546 has a chance of 2%
    assert outcome.wrong_views == outcome.tracks.strangers_named == 0


def test_classic_learns_turned_heads(classic, data):
    outcome = rows.pointing(Data(data), "near", folds=3).run(classic)
    before, after = outcome.before[SYSTEM], outcome.after[SYSTEM]
    assert after.named >= max(0.5, before.named) and outcome.learned
    assert after.strangers_named <= 0.014  # one face
    assert outcome.wrong_views == 0


def test_classic_learns_lights(classic, data):
    outcome = rows.yale(Data(data)).run(classic)
    before, after = outcome.before[SYSTEM], outcome.after[SYSTEM]
    assert after.eer <= min(0.07, before.eer)
    assert after.named >= 0.75
    assert after.strangers_named <= 0.01
    assert outcome.wrong_views == 0


@pytest.mark.parametrize("stranger_first", [False, True])
def test_a_swap_teaches_only_the_right_face(rig, data, stranger_first):
    tally = swaps.swap(rig, Data(data, limit={"faces96": 16}), "in place", stranger_first)
    assert tally.taught >= 0.6 * tally.swaps
    assert tally.wrong_views == 0
    assert tally.named_by_swap == []


@pytest.mark.parametrize("stranger_first", [False, True])
def test_a_dissolve_carries_a_name_three_frames_at_most_and_teaches_no_stranger(rig, data, stranger_first):
    tally = swaps.swap(rig, Data(data, limit={"faces96": 16}), "dissolve", stranger_first)
    assert tally.taught >= 0.6 * tally.swaps
    assert tally.wrong_views == 0
    assert all(frames <= 3 for _, _, frames in tally.named_by_swap)


def test_a_face_that_passes_in_front_is_neither_named_nor_learned(rig, data):
    result = swaps.crossing(rig, Data(data))
    assert result.her_named > 40 and result.his_faces > 30 and result.learned
    assert result.his_named == []
    assert result.wrong_views == 0

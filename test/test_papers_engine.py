import cv2
import numpy as np
import pytest
from stored import ALAN, BEN, CARL, named, portrait
from support import names, play

from benchmarks.accuracy import rows
from benchmarks.accuracy.data import Data
from benchmarks.papers import lights
from face_memory.api import FaceMemory
from face_memory.engine import Engine
from face_memory.evaluation.protocol import SYSTEM
from face_memory.evaluation.rig import Rig
from face_memory.matching import arena, gabor
from face_memory.matching.papers import Calibration, PapersMatcher, Published, key_of
from face_memory.ros import demo_scene as scene
from face_memory.settings import Settings
from face_memory.vision.align import CANONICAL, align
from face_memory.vision.face import Crop
from face_memory.vision.finder import find_in_photo

DAN = 12  # an ORL subject who turns his head


@pytest.fixture(scope="module")
def engine():
    return Engine.build(Settings(engine="papers"))


@pytest.fixture
def papers(engine, tmp_path):
    """A memory of Alan and Ben."""
    with FaceMemory(tmp_path / "people.db", engine) as memory:
        memory.enroll("Alan", [portrait(ALAN)])
        memory.enroll("Ben", [portrait(BEN)])
        yield memory


def blotches(seed):
    grey = np.random.default_rng(seed).integers(40, 200, (12, 12), np.uint8)
    return cv2.resize(grey, (112, 112), interpolation=cv2.INTER_CUBIC)


def crop_of(grey):
    """One that is aligned already."""
    return Crop(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), CANONICAL)


def keyed(*crops):
    matcher = PapersMatcher()
    return matcher.keyed(np.array([matcher.describe(crop) for crop in crops]), np.zeros((len(crops), 8)))


def test_a_signature_holds_the_jets_and_the_stretched_template_with_ten_variants():
    crop = crop_of(blotches(0))
    (key,) = keyed(crop).keys
    np.testing.assert_array_equal(key["jets"], gabor.jets(align(crop, gabor.SIDE)[..., 0].copy()))
    np.testing.assert_array_equal(key["templates"][0], arena.template(arena.stretch(blotches(0))))
    assert len(np.unique(key["templates"], axis=0)) == 11
    assert key.tobytes() == key_of(crop).tobytes()


def test_a_face_that_has_moved_a_little_is_matched_by_a_variant():
    stored, moved = key_of(crop_of(blotches(0))), key_of(crop_of(np.roll(blotches(0), 2, axis=1)))
    each = arena.distance(stored["templates"], moved["templates"][0])
    assert Published(stored[None]).distance(moved) == each.min() < each[0]


def test_a_search_of_many_finds_the_best_by_both_published_scores():
    keys = keyed(*(crop_of(blotches(seed)) for seed in range(200))).keys
    probe = key_of(crop_of(blotches(7) // 2 + blotches(8) // 2))
    distances = arena.distance(keys["templates"], probe["templates"][0]).min(axis=1)
    expected = Calibration().score(gabor.similarity(keys["jets"], probe["jets"]), distances)
    found, scores = PapersMatcher().lookup(keys)(probe, 5)
    assert {7, 8} <= set(found) == set(np.argsort(-expected)[:5])
    np.testing.assert_allclose(scores, expected[found], rtol=1e-5)


def test_either_descriptor_raises_the_score_and_a_perfect_match_is_finite():
    base, by_jets, by_arena, perfect = Calibration().score(np.array([0.9, 0.95, 0.9, 1]), np.array([150, 150, 90, 0]))
    assert base < min(by_jets, by_arena) <= max(by_jets, by_arena) < perfect < np.inf


def test_a_score_surprises_less_between_two_masked_faces(engine):
    face = align(find_in_photo(engine.detector, portrait(ALAN))[0].crop)[..., 0].copy()
    masked = face.copy()
    masked[66:, 18:94] = 220
    traits = keyed(crop_of(face), crop_of(masked)).traits
    between_bare, between_masked = (engine.matcher.surprise(np.array([4.5]), each, each[None]) for each in traits)
    assert between_masked < between_bare - 2
    assert engine.matcher.faintness(traits[0]) < 0.5 < engine.matcher.faintness(traits[1])


def test_the_enrolled_are_named_in_a_stream_and_a_stranger_is_not(papers):
    for subject, expected in (ALAN, {"Alan"}), (BEN, {"Ben"}), (CARL, set()):
        with papers.stream() as stream:
            results = play(stream, scene.visit([subject], [1, 2]))
        assert any(results)
        assert names(results) == expected


def test_a_strangers_visit_teaches_nothing(papers):
    with papers.stream() as stream:
        play(stream, scene.visit([CARL], range(1, 6)))
    assert [person.views for person in papers.people()] == [1, 1]


def test_a_visit_teaches_views_that_name_more_photos(papers):
    def photos_named():
        return sum(named(papers, DAN, number) == ["Dan"] for number in range(1, 11))

    papers.enroll("Dan", [portrait(DAN)])
    before = photos_named()
    with papers.stream() as stream:
        play(stream, scene.visit([DAN], range(1, 11)))
    assert papers.person("Dan").views > 1
    assert photos_named() > before
    assert named(papers, CARL) == [None]


@pytest.mark.parametrize("order", [("classic", "papers"), ("papers", "classic")])
def test_a_change_of_engine_keeps_everyone(tmp_path, order):
    with FaceMemory(tmp_path / "people.db", order[0]) as memory:
        memory.enroll("Alan", [portrait(ALAN)])
        memory.enroll("Ben", [portrait(BEN)])
    with FaceMemory(tmp_path / "people.db", order[1]) as memory:
        assert [named(memory, subject) for subject in (ALAN, BEN, CARL)] == [["Alan"], ["Ben"], [None]]


def test_half_of_one_rooms_people_are_named_and_more_after_learning(engine, data):
    outcome = rows.same_camera(Data(data)).run(Rig(engine))
    before, after = outcome.before[SYSTEM], outcome.after[SYSTEM]
    assert 0.5 <= before.named < after.named
    assert max(before.strangers_named, after.strangers_named) <= 0.01
    assert outcome.learned > outcome.wrong_views == 0


def test_strangers_in_the_same_harsh_light_keep_to_the_rate(engine, data):
    rig, harsh = Rig(engine), [each for each in lights(Data(data)) if "all lit" in each.name]
    trials = rows.pooled(plan.run(rig).before[SYSTEM] for each in harsh for _, plan in each.plans())
    assert trials.detected > 0.9
    assert trials.strangers_named <= 0.01

import gc
import itertools

import cv2
import numpy as np
import pytest
from support import clip, names, photo, play, side_by_side, walk

from face_memory.api import FaceMemory, State
from face_memory.gallery import pmil
from face_memory.matching.sample import Sample
from face_memory.recognition.samples import MAX_SAMPLES

BLANK = np.full((196, 196, 3), 120, np.uint8)


def states(results):
    return [state for state, _ in itertools.groupby(faces[0].state for faces in results)]


def told(memory):
    return [(event.kind.value, event.identity.name) for event in memory.events()]


def views(memory, who="Ada"):
    return memory.person(who).views


@pytest.fixture
def ada(memory, data):
    """The memory, with faces96's person 40 as Ada."""
    memory.enroll("Ada", [photo(data, 40)])
    return memory


def test_a_stranger_is_pending_and_then_unknown(ada, data):
    with ada.stream() as stream:
        assert states(play(stream, clip(data, "d/want"))) == [State.PENDING, State.UNKNOWN]
    assert told(ada) == [("ARRIVED", None), ("LEFT", None)]
    assert views(ada) == 1


@pytest.mark.parametrize(("enrolled", "seen"), [("a/no", "a/help"), ("b/milk", "b/bird"), ("c/book", "c/learn")])
def test_a_name_does_not_flicker_when_hands_cross_the_face(memory, data, enrolled, seen):
    memory.enroll("Signer", clip(data, enrolled)[::10])
    with memory.stream() as stream:
        results = play(stream, clip(data, seen))
    assert states(results) == [State.KNOWN]
    assert len({faces[0].track_id for faces in results}) == 1


def test_a_visit_teaches_unless_learning_is_off(ada, data):
    with ada.stream(learn=False) as stream:
        play(stream, walk(data, 40))
    assert views(ada) == 1 and ada.person("Ada").last_seen is None
    ada.learning = False
    with ada.stream() as stream:
        play(stream, walk(data, 40))
    assert views(ada) == 1
    ada.learning = True
    with ada.stream(camera="door") as stream:
        play(stream, walk(data, 40))
    assert views(ada) > 3 and ada.person("Ada").last_seen.camera == "door"


def test_learning_can_be_off_for_one_person(memory, data):
    memory.enroll("Ada", [photo(data, 40)], learn=False)
    with memory.stream() as stream:
        assert names(play(stream, walk(data, 40))) == {"Ada"}
    assert views(memory) == 1


def test_one_match_vouches_for_the_unmatched_views_before_it(memory, data):
    def pose(pan):
        return cv2.imread(str(next(data.glob(f"pointing04/Person06/person061??-60{pan:+}.jpg"))))

    frontal, tilted = (cv2.imread(str(next(data.glob(f"pointing04/Person06/*61??{t}+0.jpg")))) for t in ("+0", "-30"))
    memory.enroll("Ada", [frontal])
    assert memory.identify(pose(-90))[0].name is None
    with memory.stream() as stream:
        play(stream, [*map(pose, range(-90, 1, 15)), tilted, frontal])
    assert memory.identify(pose(-90))[0].name == "Ada"


def test_a_long_stay_is_learned_along_the_way_in_bounded_memory(ada, data):
    rng, frames = np.random.default_rng(0), walk(data, 40)
    held = sum(isinstance(each, Sample) for each in gc.get_objects())
    with ada.stream() as stream:
        play(stream, [frames[i] for i in rng.integers(0, 20, 150)], rate=150 / 3600)
        assert sum(isinstance(each, Sample) for each in gc.get_objects()) - held <= 2 * MAX_SAMPLES
        ada.stream().close()  # waits for the commits
        assert 3 < views(ada) <= pmil.MAX_CLUSTERS * pmil.CLUSTER_VIEWS


@pytest.mark.parametrize("order", [(40, 42), (42, 40)])
def test_a_swap_cuts_the_track_and_teaches_nothing_of_the_stranger(ada, data, order):
    with ada.stream() as stream:
        results = play(stream, walk(data, order[0]) + walk(data, order[1], range(20, 0, -1)))
    halves = dict(zip(order, (results[:20], results[20:]), strict=True))
    assert (names(halves[40]), names(halves[42])) == ({"Ada"}, set())
    assert results[19][0].track_id != results[20][0].track_id
    assert views(ada) > 1 and not names(ada.identify(image) for image in walk(data, 42))


@pytest.mark.parametrize(("steps", "backward"), [(150, False), (10, False), (10, True)])
@pytest.mark.parametrize("stranger", [42, 44, 47])
def test_a_morph_does_not_teach_another_person_a_name(ada, data, stranger, steps, backward):
    own, image = photo(data, 40, 10), photo(data, stranger, 10)
    transform = cv2.estimateAffinePartial2D(*(ada.identify(each)[0].face.landmarks for each in (image, own)))[0]
    other = cv2.warpAffine(image, transform, (196, 196), borderMode=cv2.BORDER_REPLICATE)
    frames = [own] * 25 + [cv2.addWeighted(own, 1 - t, other, t, 0) for t in np.linspace(0, 1, steps)] + [other] * 25
    order = -1 if backward else 1
    for _ in range(2):
        with ada.stream() as stream:
            results = play(stream, frames[::order], rate=10)[::order]
        assert results[0][0].name == "Ada" and results[-1][0].name is None
    assert not names(ada.identify(image) for image in [other, *walk(data, stranger, (1, 5, 10, 15, 20))])


def test_nobody_is_in_two_places_in_one_frame(ada, data):
    twice = side_by_side(photo(data, 40, 2), photo(data, 40, 12))
    with ada.stream() as stream:
        for faces in [ada.identify(twice), *play(stream, [twice] * 20)]:
            assert sorted(face.name or "" for face in faces) == ["", "Ada"]
    assert [name for kind, name in told(ada) if kind == "ARRIVED"].count("Ada") == 1


@pytest.mark.parametrize(("person", "name"), [(40, "Ada"), (42, None)])
def test_a_visit_survives_looking_away_and_crossing_to_another_camera(ada, data, person, name):
    here, away = [photo(data, person, 3)] * 20, [BLANK] * 50
    with ada.stream(camera="door") as door, ada.stream(camera="hall") as hall:
        play(door, here + away + here + away)
        play(hall, [photo(data, person, 5)] * 20)
        play(door, away * 2, start=5)
        assert [(each.name, each.camera) for each in ada.present()] == [(name, "hall")]
        play(hall, away * 2, start=1)
        assert ada.present() == []
    assert told(ada) == [("ARRIVED", name), ("LEFT", name)]


def test_two_strangers_in_turn_make_two_visits(ada, data):
    with ada.stream() as stream:
        play(stream, [photo(data, 42)] * 20 + [photo(data, 43)] * 20)
    assert [kind for kind, _ in told(ada)] == ["ARRIVED", "ARRIVED", "LEFT", "LEFT"]


def test_a_far_face_starts_no_visit(models, data, tmp_path):
    with FaceMemory(tmp_path / "people.db", event_min_face_size=120) as memory, memory.stream() as stream:
        assert play(stream, [photo(data, 42)] * 20)[-1] and told(memory) == []
        play(stream, [cv2.resize(photo(data, 42), None, fx=3, fy=3)] * 20, start=1)
        assert told(memory) == [("ARRIVED", None)]


def test_a_stranger_in_view_is_named_once_their_photo_is_enrolled(memory, data):
    with memory.stream() as stream:
        play(stream, [photo(data, 40, 3)] * 20)
        memory.enroll("Ada", [photo(data, 40)])
        assert stream.process(photo(data, 40, 3), 20 / 30)[0].name == "Ada"
        memory.rename("Ada", "Bea")
        assert memory.present()[0].name == "Bea"
    assert told(memory) == [("ARRIVED", None), ("IDENTIFIED", "Ada"), ("IDENTIFIED", "Bea"), ("LEFT", "Bea")]


@pytest.mark.parametrize("truth", ["Bea", None])
def test_a_correction_holds_at_once_and_withdraws_what_the_visit_taught(ada, data, truth):
    with ada.stream() as stream:
        track_id = play(stream, walk(data, 40, range(8, 21)), rate=2)[-1][0].track_id
        ada.stream().close()  # waits for the commits
        assert views(ada) > 1
        ada.correct(track_id, truth, force=True)
        assert [each.name for each in ada.present()] == [truth]
        later = play(stream, walk(data, 40, range(20, 15, -1)) + [BLANK] * 5 + [photo(data, 40, 19)] * 3, 7, rate=2)
        assert later[0][0].name == later[4][0].name == truth and "Ada" not in names(later)
    assert views(ada) == 1
    assert [person.name for person in ada.people()] == (["Ada", "Bea"] if truth else ["Ada"])


def test_someone_corrected_to_nobody_can_be_enrolled_after_all(ada, data):
    with ada.stream() as stream:
        ada.correct(play(stream, [photo(data, 42, 3)] * 5)[-1][0].track_id, None)
        ada.enroll("Bea", [photo(data, 42)])
        assert stream.process(photo(data, 42, 3), 5 / 30)[0].name == "Bea"


def test_someone_who_spins_round_makes_one_visit_and_a_passer_by_another(memory, data):
    frames = [cv2.imread(str(path)) for path in sorted(data.glob("crossing/img/*"))]
    memory.enroll("Ada", frames[:1])
    with memory.stream() as stream:
        play(stream, frames)
    assert told(memory) == [("ARRIVED", "Ada"), ("ARRIVED", None), ("LEFT", "Ada"), ("LEFT", None)]


def test_a_forgotten_person_in_view_is_neither_named_nor_learned_back(ada, data):
    with ada.stream() as stream:
        play(stream, walk(data, 40))
        ada.forget("Ada")
        assert [each.name for each in ada.present()] == [None]
        assert not names(play(stream, walk(data, 40, range(20, 0, -1)), start=1))
    assert ada.people() == [] and "Ada" not in repr((ada.events(), ada.visits()))


@pytest.mark.parametrize("stamps", [[0.0] * 40, [9 + i // 2 / 15 for i in range(40)], [i % 15 / 30 for i in range(40)]])
def test_odd_stamps_change_no_names(ada, data, stamps):
    frames = [side_by_side(photo(data, 40, 3), photo(data, 42))] * 40
    with ada.stream() as stream:
        last = [stream.process(frame, stamp) for frame, stamp in zip(frames, stamps, strict=True)][-1]
    assert [face.state for face in sorted(last, key=lambda face: face.box)] == [State.KNOWN, State.UNKNOWN]
    assert len(told(ada)) == 4

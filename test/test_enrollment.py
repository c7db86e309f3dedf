import threading
import time
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from stored import seconds_until
from support import clip, names, photo, play, refused, side_by_side, walk

from face_memory.api import Code, FaceMemory, State

BLANK = np.full((196, 196, 3), 120, np.uint8)


@contextmanager
def filming(memory, frames, camera=""):
    """A camera that repeats these frames on another thread."""
    stop = threading.Event()

    def run():
        with memory.stream(camera=camera) as stream:
            for i in range(600):
                stream.process(frames[i % len(frames)], i / 30)
                if stop.wait(1 / 30):
                    break

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_an_enrolled_person_is_named_after_a_restart_and_a_stranger_is_not(memory, data):
    ada = memory.enroll("Ada", walk(data, 40, range(1, 11))).person
    assert (ada.clusters, ada.views) == (5, 5)
    with FaceMemory(memory.settings.database) as again:
        known, stranger = sorted(
            again.identify(side_by_side(photo(data, 40, 20), photo(data, 41))), key=lambda f: f.box
        )
    assert (known.name, known.person_id, known.state) == ("Ada", ada.id, State.KNOWN) and known.confidence > 0.95
    assert (stranger.name, stranger.state, stranger.confidence) == (None, State.UNKNOWN, 0)
    assert stranger.candidates[0].confidence < 0.5


def test_unusable_photos_are_reported_and_the_rest_go_in(memory, data):
    result = memory.enroll("Ada", [BLANK, photo(data, 40), None, photo(data, 40, 9), photo(data, 42)])
    assert result.added == 2
    expected = [(0, Code.NO_FACE), (2, Code.BAD_IMAGE), (4, Code.DIFFERENT_PERSON)]
    assert [(each.index, each.code) for each in result.skipped] == expected
    assert memory.identify(photo(data, 42))[0].name is None


@pytest.mark.parametrize(
    ("code", "spoil"),
    [
        (Code.NO_FACE, lambda image: BLANK),
        (Code.TOO_FAR, lambda image: cv2.resize(image, None, fx=0.17, fy=0.17, interpolation=cv2.INTER_AREA)),
        (Code.TOO_DARK, lambda image: image // 7),
        (Code.BLURRED, lambda image: cv2.GaussianBlur(image, (0, 0), 8)),
        (Code.SEVERAL_FACES, lambda image: side_by_side(image, image[:, ::-1])),
        (Code.CUT_OFF, lambda image: image[:, 135:]),
    ],
)
def test_a_poor_photo_is_refused_with_its_reason(memory, data, code, spoil):
    with refused(code):
        memory.enroll("Ada", [spoil(cv2.imread(str(data / "pointing04/Person01/person01146+0+0.jpg")))])
    assert memory.people() == []


@pytest.mark.parametrize(("engine", "least"), [("neural", 6), ("classic", 4)])
def test_one_photo_of_someone_else_among_several_is_left_out(models, data, tmp_path, engine, least):
    caught = 0
    with FaceMemory(tmp_path / "people.db", engine) as memory:
        for person in range(50, 62, 2):
            result = memory.enroll("Ada", [*walk(data, person, (2, 5, 8, 11)), photo(data, person + 1)])
            caught += (4, Code.DIFFERENT_PERSON) in [(each.index, each.code) for each in result.skipped]
            memory.forget("Ada")
    assert caught >= least


def test_a_video_enrolls_who_is_seen_most_though_their_track_breaks(memory, data):
    frames = ([photo(data, 40, 3)] * 15 + [BLANK] * 20) * 4 + [photo(data, 42)] * 25
    memory.enroll_video("Ada", [(frame, i / 15) for i, frame in enumerate(frames)])
    assert [memory.identify(photo(data, person, 4))[0].name for person in (40, 42)] == ["Ada", None]


def test_a_stalled_camera_has_nobody_in_view(memory, data):
    with memory.stream() as stream:
        play(stream, [photo(data, 40)] * 40)
        time.sleep(1.1)
        with refused(Code.NO_FACE):
            memory.enroll_live("Ada", timeout=0.1)


def test_a_profile_is_turned_away(memory, data):
    with refused(Code.TURNED_AWAY, "turned away"):
        memory.enroll("Ada", [cv2.imread(str(next(data.glob("pointing04/Person05/*+0+75.jpg"))))])


def test_someone_enrolled_under_another_name_is_refused_unless_the_caller_insists(memory, data):
    memory.enroll("Ada", [photo(data, 40)])
    with refused(Code.ALREADY_ENROLLED, "Ada"):
        memory.enroll("Bea", [photo(data, 40, 2)])
    memory.enroll("Bea", [photo(data, 40)], force=True)
    (face,) = memory.identify(photo(data, 40, 5))
    assert face.name is None  # two close candidates
    assert {each.name for each in face.candidates} == {"Ada", "Bea"}


def test_a_known_name_gains_views_and_a_namesake_is_another_person(memory, data):
    first = memory.enroll("Anna", [photo(data, 40)]).person
    assert memory.enroll("anna ", [photo(data, 40, 15)]).person.views == 2
    with refused(Code.DIFFERENT_PERSON, "new_person"):
        memory.enroll("Anna", [photo(data, 42)])
    second = memory.enroll("Anna", [photo(data, 42)], new_person=True).person
    with refused(Code.AMBIGUOUS_NAME, f"{first.id}"):
        memory.forget("Anna")
    memory.forget(second.id)
    assert [person.id for person in memory.people()] == [first.id]


def test_the_face_in_view_is_enrolled_and_named_at_once(memory, data):
    with filming(memory, clip(data, "b/milk")):
        assert memory.enroll_live("Bea").added >= 2
        assert [each.name for each in memory.present()] == ["Bea"]
    assert memory.identify(clip(data, "b/please")[0])[0].name == "Bea"


def test_live_enrollment_refuses_nobody_and_two_people(memory, data):
    with filming(memory, [BLANK]), refused(Code.NO_FACE):
        memory.enroll_live("Ada", timeout=0.2)
    with filming(memory, [side_by_side(photo(data, 40), photo(data, 42))]), refused(Code.SEVERAL_FACES, "track id"):
        seconds_until(lambda: len(memory.present()) == 2, 60)
        memory.enroll_live("Ada", timeout=0.2)


def test_a_camera_picks_between_two_people(memory, data):
    with filming(memory, [photo(data, 40)], "door"), filming(memory, [photo(data, 42)], "hall"):
        memory.enroll_live("Ada", camera="hall")
    assert [memory.identify(photo(data, person, 5))[0].name for person in (40, 42)] == [None, "Ada"]


def test_a_stranger_can_be_enrolled_just_after_leaving(memory, data):
    with memory.stream() as stream:
        track_id = play(stream, clip(data, "d/want"))[-1][0].track_id
    memory.enroll_live("Dan", track_id)
    assert memory.identify(clip(data, "d/hungry")[0])[0].name == "Dan"
    with refused(Code.NOT_FOUND):
        memory.enroll_live("Eve", "t0")


def test_a_video_enrolls_its_main_face_and_not_a_bystander(memory, data):
    memory.enroll_video("Bea", [(frame, i / 30) for i, frame in enumerate(clip(data, "b/bird"))])
    assert memory.present() == memory.events() == []
    with memory.stream() as stream:
        assert names(play(stream, clip(data, "b/please"))) == {"Bea"}
    with refused(Code.SEVERAL_FACES):
        memory.enroll_video("Two", [(side_by_side(photo(data, 40), photo(data, 42)), i / 30) for i in range(9)])


def test_a_distractor_is_never_named_listed_or_made_of_someone_enrolled(memory, data):
    memory.enroll("Ada", [photo(data, 40)])
    result = memory.add_strangers([photo(data, 42), photo(data, 40, 3)])
    assert (result.added, [each.code for each in result.skipped]) == (1, [Code.ALREADY_ENROLLED])
    assert [memory.identify(photo(data, person, 4))[0].name for person in (40, 42)] == ["Ada", None]
    assert [person.name for person in memory.people()] == ["Ada"]


def test_a_distractor_takes_a_wrong_name_off_a_look_alike(models, data, tmp_path):
    with FaceMemory(tmp_path / "people.db", stranger_rate=0.05) as memory:
        memory.enroll("Ada", [photo(data, 5, 1)])
        assert memory.identify(photo(data, 13, 4))[0].name == "Ada"
        memory.add_strangers(walk(data, 13, (3, 6, 9, 12)))
        assert memory.identify(photo(data, 13, 4))[0].name is None

"""Wrong names, and what corrects them. No model and no data: see made_up.py."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from made_up import FRAME, Room, face, open_memory, told, view_ids
from stored import ENV
from support import refused

from face_memory.errors import Code
from face_memory.gallery import pmil

ADA, BEN, CLARA = 1, 2, 3


@pytest.fixture
def memory(tmp_path):
    with open_memory(tmp_path / "people.db") as opened:
        yield opened


@pytest.fixture
def room(memory):
    return Room(memory)


def everyone(memory):
    return [person.name for person in memory.people()]


def enrolled_in_view(room, person, name, **options):
    """Long enough afterwards for a first lesson."""
    (seen,) = room.show(person, seconds=1.2)
    room.memory.enroll_live(name, seen.track_id, **options)
    assert room.names(person, seconds=6) == [name]
    room.commit()
    return seen.track_id


@pytest.mark.parametrize("truth", ["Ada", None])
@pytest.mark.parametrize("when", ["in view", "after looking away", "after leaving"])
def test_a_misheard_name_is_taken_back_whole(memory, room, truth, when):
    track_id = enrolled_in_view(room, ADA, "Bob")
    if when == "after looking away":
        room.show(seconds=1.5)
        (again,) = room.show(ADA)
        assert again.name == "Bob" and again.track_id != track_id
        track_id = again.track_id
    elif when == "after leaving":
        room.empty()
    done = memory.correct(track_id, truth)
    assert [each.name for each in done.removed] == ["Bob"] and "Bob was known only from this visit" in done.message
    assert done.still_enrolled == [] and room.names(ADA) == [truth]
    room.empty()
    assert room.names(ADA) == [truth] and everyone(memory) == [truth] * bool(truth)
    with open_memory(memory.settings.database) as restarted:
        assert Room(restarted).names(ADA) == [truth]


def test_a_correction_leaves_the_names_real_owner_as_they_were(memory, room):
    room.meet(BEN, "Ben")
    before = view_ids(memory, "Ben"), memory.person("Ben").last_seen
    track_id = enrolled_in_view(room, ADA, "Ben", force=True)
    assert memory.person("Ben").last_seen != before[1]
    assert memory.correct(track_id, "Ada").removed == []
    room.empty()
    assert view_ids(memory, "Ben") <= before[0] and memory.person("Ben").last_seen == before[1]
    assert room.names(ADA, BEN) == ["Ada", "Ben"]


def test_a_face_enrolled_in_an_earlier_visit_is_pointed_out_with_the_way_out(memory, room):
    room.meet(ADA, "Bob")
    (seen,) = room.show(ADA)
    with refused(Code.ALREADY_ENROLLED, "rename Bob"):
        memory.correct(seen.track_id, "Ada")
    assert room.names(ADA) == everyone(memory) == ["Bob"]
    assert "rename Bob or forget Bob" in memory.correct(seen.track_id, None).message
    done = memory.correct(seen.track_id, "Ada", force=True)
    assert [each.name for each in done.still_enrolled] == ["Bob"] and "merge Bob into Ada" in done.message
    memory.merge("Bob", "Ada")
    room.empty()
    assert room.names(ADA) == ["Ada"]


@pytest.mark.parametrize(("known", "code"), [(True, Code.ALREADY_ENROLLED), (False, Code.DIFFERENT_PERSON)])
def test_a_slip_does_not_give_one_persons_views_to_the_other(memory, room, known, code):
    room.meet(CLARA, "Clara")
    if known:
        room.meet(BEN, "Ben")
    ben, _ = room.show(BEN, CLARA)
    before = view_ids(memory, "Clara")
    with refused(code, "force"):
        memory.correct(ben.track_id, "Clara")
    assert view_ids(memory, "Clara") == before and room.names(BEN, CLARA) == ["Ben" if known else None, "Clara"]
    memory.correct(ben.track_id, "Clara", force=True)
    assert room.names(BEN, CLARA) == ["Clara", None]
    memory.correct(ben.track_id, "Ben")
    assert room.names(BEN, CLARA) == ["Ben", "Clara"]


def test_a_face_too_poor_to_contradict_a_name_is_still_refused_beside_its_owner(memory, room):
    room.meet(CLARA, "Clara")
    for look in range(12):
        ben, _ = room.frame(face(BEN, look, detection=0.9), face(CLARA, look, place=1))
    with refused(Code.DIFFERENT_PERSON, "beside"):
        memory.correct(ben.track_id, "Clara")


def test_a_name_comes_back_once_a_better_likeness_has_gone(memory, room):
    for _ in range(12):
        (seen,) = room.frame(face(ADA, 0))
    memory.enroll_live("Ada", seen.track_id)
    room.empty()
    room.show(ADA)
    for _ in range(30):
        found = room.frame(face(ADA, room.frames, place=ADA), face(ADA, 0, track="photo", place=5))
    assert [each.name for each in found] == [None, "Ada"]
    assert room.names(ADA, seconds=0.6) == ["Ada"]
    assert [each.name for each in memory.present()] == ["Ada"]


def test_of_two_enrollments_that_wait_for_one_person_the_second_is_refused(memory, room):
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(memory.enroll_live, name, timeout=60) for name in ("Ada", "Eda")]
        while not all(each.done() for each in calls):
            room.show(ADA, seconds=FRAME)
            time.sleep(0.002)
    assert [each.exception().code for each in calls if each.exception()] == [Code.ALREADY_ENROLLED]
    assert room.names(ADA) == everyone(memory)


RACER = """import sys, made_up
from face_memory.errors import FaceMemoryError
with made_up.open_memory(sys.argv[1]) as memory:
    room = made_up.Room(memory)
    room.frames = len(sys.argv[2]) * 100
    for person in range(8):
        (seen,) = room.show(person, seconds=1.2)
        print(flush=True)
        input()
        try:
            memory.enroll_live(f"{sys.argv[2]} {person}", seen.track_id)
        except FaceMemoryError as error:
            assert error.code == "already_enrolled", error
"""


def test_two_processes_cannot_give_one_face_two_names(memory):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0, "env": ENV}
    racers = [
        subprocess.Popen([sys.executable, "-c", RACER, memory.settings.database, n], **pipes) for n in ("A", "Ed")
    ]
    for _ in range(8):
        assert all(each.stdout.readline() for each in racers)
        for each in racers:
            each.stdin.write(b"\n")
    assert [each.wait() for each in racers] == [0, 0]
    assert sorted(name.split()[1] for name in everyone(memory)) == list("01234567")


def test_enrolling_again_and_again_leaves_room_for_what_is_learned(memory, room):
    room.meet(ADA, "Ada")
    first = {v.id for c in memory.views("Ada") for v in c.views if v.origin == "enrolled"}
    room.show(ADA, seconds=8)
    room.empty()
    memory.learning = False

    def count(origin):
        return sum(view.origin == origin for cluster in memory.views("Ada") for view in cluster.views)

    learned = count("learned")
    for _ in range(60):
        room.meet(ADA, "Ada")
    assert count("enrolled") == pmil.MAX_ANCHORS and first <= view_ids(memory, "Ada")
    assert count("learned") >= 0.7 * learned > 10
    assert max(len(cluster.views) for cluster in memory.views("Ada")) <= pmil.CLUSTER_VIEWS


def test_a_rename_or_forget_in_view_is_announced(memory, room):
    room.meet(ADA, "Ada")
    room.show(ADA)
    memory.rename("Ada", "Bea")
    assert told(memory) == [("ARRIVED", "Ada"), ("IDENTIFIED", "Bea")]
    memory.forget("Bea")
    assert told(memory) == [("IDENTIFIED", None)] and room.names(ADA) == [None]
    room.empty()
    assert told(memory) == [("LEFT", None)] and memory.visits() == []


def test_someone_forgotten_is_no_candidate_of_a_track_that_has_left(memory, room):
    ada = room.meet(ADA, "Ada")
    (seen,) = room.show(BEN)
    assert [each.name for each in seen.candidates] == ["Ada"]
    room.empty()
    memory.forget("Ada")
    memory.correct(seen.track_id, "Ben")
    assert ada.id not in repr([memory.visits(), memory.events()])


@pytest.mark.parametrize("elsewhere", [False, True])
def test_naming_an_earlier_visit_does_not_take_the_last_sighting_back_in_time(memory, room, elsewhere):
    (earlier,) = room.show(ADA)
    room.empty()
    memory.correct(earlier.track_id, None)
    with open_memory(memory.settings.database) as other:
        Room(other if elsewhere else memory, "hall").meet(ADA, "Ada")
    memory.correct(earlier.track_id, "Ada")
    assert memory.locate("Ada").camera == "hall"


def test_taking_a_visit_back_leaves_the_sighting_of_one_that_was_named_after_it(memory, room):
    (earlier,) = room.show(ADA)
    room.empty()
    memory.correct(earlier.track_id, None)
    hall = Room(memory, "hall")
    (later,) = hall.show(BEN)
    memory.correct(later.track_id, "Ada")
    hall.empty()
    memory.correct(earlier.track_id, "Ada", force=True)
    memory.correct(later.track_id, "Ben")
    assert [memory.locate(who).camera for who in ("Ada", "Ben")] == ["", "hall"]

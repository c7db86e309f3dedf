"""A live enrollment. Its `progress` callback plays the camera here, so nothing depends on timing."""

import threading
from dataclasses import replace

import pytest
from made_up import Room, face, open_memory
from stored import refused, sql

from face_memory import live
from face_memory.errors import Code
from face_memory.recognition import choosing, sitting


@pytest.fixture
def room(tmp_path, monkeypatch):
    monkeypatch.setattr(live, "PROGRESS_SECONDS", 0.0)
    monkeypatch.setattr(live, "_LOOK_SECONDS", 0.0)
    monkeypatch.setattr(choosing, "STALE_SECONDS", 600.0)
    monkeypatch.setattr(sitting, "VARIETY_SECONDS", 600.0)
    with open_memory(tmp_path / "people.db") as memory:
        yield Room(memory)


def sized(size, person=1, look=0, **options):
    made = face(person, look, **options)
    return replace(made, quality=replace(made.quality, size=size))


def enroll(room, frames, **options):
    """The enrollment, and what was reported on the way."""
    told, frames = [], iter(frames)

    def progress(now):
        told.append(now)
        room.frame(*next(frames))

    return room.memory.enroll_live("Ada", timeout=600, progress=progress, **options), told


def hints(told):
    return list(dict.fromkeys(each.hint for each in told))


def test_an_approaching_guest_is_asked_closer_and_enrolled_from_good_views_alone(room):
    done, told = enroll(room, ([sized(20 + step, look=step)] for step in range(200)))
    assert hints(told) == ["look at the camera", "come closer", "turn your head a little"]
    assert told[-1].views >= told[-1].wanted and done.added >= 3
    assert min(view.quality.size for each in room.memory.views("Ada") for view in each.views) >= sitting.GOOD_SIZE


def test_it_waits_for_a_still_face_to_move(room):
    _, told = enroll(room, ([face(1, max(step - 40, 0))] for step in range(200)))
    assert told[40].views == 1 and told[-1].views >= 3


def test_a_face_that_stays_still_is_enrolled_in_the_end(room, monkeypatch):
    monkeypatch.setattr(sitting, "VARIETY_SECONDS", 0.0)
    assert enroll(room, [[face(1)]] * 200)[0].added == 1


def test_when_time_is_up_a_small_face_is_taken_and_a_tiny_one_is_refused(room):
    room.frame(sized(20))
    refused(Code.TOO_FAR, "too far", room.memory.enroll_live, "Ada", timeout=0)
    room.empty()
    (seen,) = room.frame(sized(40, person=2))
    assert seen.problem is None and room.memory.enroll_live("Bo", timeout=0).added == 1


def test_someone_who_steps_in_front_does_not_get_the_name(room):
    frames = [[sized(60)]] * 5 + [[sized(60, look=step), sized(200, 2, step, place=2)] for step in range(200)]
    enroll(room, frames)
    assert room.names(1, 2) == ["Ada", None]


def test_two_people_are_asked_to_take_turns(room):
    frames = [[face(1), face(2, place=2)]] * 5 + [[face(1, step)] for step in range(200)]
    assert "one person at a time, please" in hints(enroll(room, frames)[1])


def test_cancelling_leaves_nothing_even_at_the_last_moment(room):
    cancel = threading.Event()
    room.show(1, seconds=2)
    refused(Code.CANCELLED, "cancelled", room.memory.enroll_live, "Ada", cancel=cancel, progress=lambda _: cancel.set())
    assert room.names(1) == [None] and not room.memory._live.enrolling
    assert sql(room.memory.settings.database_path, "SELECT * FROM crops") == []

"""Tracklets and visits, with no model and no data: see made_up.py."""

import gc
import itertools
import math
import time
import weakref
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from made_up import Room, face, open_memory, picture, told, view_ids
from stored import seconds_until
from support import refused

from face_memory.api import State
from face_memory.errors import Code
from face_memory.recognition.states import TRANSITIONS, Phase, Trigger
from face_memory.vision.face import Box, Crop, Liveness, Quality

ADA, STRANGER = 1, 2


@pytest.fixture
def memory(tmp_path):
    with open_memory(tmp_path / "people.db") as opened:
        yield opened


@pytest.fixture
def room(memory):
    """In which Ada is known."""
    room = Room(memory)
    room.meet(ADA, "Ada")
    return room


def states(room, faces):
    return [state.value for state, _ in itertools.groupby(room.frame(each)[0].state for each in faces)]


def looks(person, count=12, start=100, **options):
    return [face(person, start + look, **options) for look in range(count)]


def test_a_name_can_be_earned_from_every_phase_without_an_operator():
    for phase in Phase:
        reached = {phase}
        for _ in Phase:
            reached |= {to for at in reached for by, to in TRANSITIONS[at].items() if by != Trigger.NAMED}
        assert Phase.KNOWN in reached, phase


def test_the_contributors_page_shows_the_transition_table():
    page = (Path(__file__).parents[1] / "docs" / "contributing.md").read_text()
    for phase, moves in TRANSITIONS.items():
        cells = ", ".join(f"{by.name.lower()}: {to.name}" for by, to in moves.items())
        assert f"| {phase.name} | {phase.state} | {cells} |" in page


def test_a_known_face_arrives_by_name_and_a_stranger_after_a_moment(memory, room):
    assert states(room, looks(ADA)) == ["KNOWN"]
    room.empty()
    assert states(room, looks(STRANGER)) == ["PENDING", "UNKNOWN"]
    room.empty()
    assert told(memory) == [("ARRIVED", "Ada"), ("LEFT", "Ada"), ("ARRIVED", None), ("LEFT", None)]


def test_someone_known_who_is_first_seen_poorly_does_not_arrive_as_a_stranger(memory, room):
    far = [replace(each, jumped=True) for each in looks(ADA, 14, noise=30, detection=0.7)]
    assert states(room, [*far, *looks(ADA)])[-2:] == ["UNKNOWN", "KNOWN"]
    assert told(memory) == [("ARRIVED", "Ada")]


@pytest.mark.parametrize("frames", [12, 30])
def test_a_stranger_who_is_only_seen_poorly_still_makes_one_visit(memory, room, frames):
    states(room, looks(STRANGER, frames, noise=1.5, detection=0.7))
    room.empty()
    assert told(memory) == [("ARRIVED", None), ("LEFT", None)]


def test_samples_that_are_each_too_noisy_earn_a_name_together(memory, room):
    noisy = looks(ADA, 30, noise=3.0, detection=0.7)
    for each in noisy[:8]:
        with memory.stream() as alone:
            assert alone.observe([replace(each, track_id="alone")], 0.0)[0].name is None
    before = view_ids(memory, "Ada")
    assert "KNOWN" in states(room, noisy)
    room.empty()
    assert view_ids(memory, "Ada") == before


def test_a_track_that_passes_to_a_stranger_loses_its_name_and_id_at_once(memory, room):
    ada = [room.frame(each)[0] for each in looks(ADA, track="t")][-1]
    after = [room.frame(each)[0] for each in looks(STRANGER, track="t")]
    assert {each.name for each in after} == {None} and ada.track_id not in {each.track_id for each in after}
    room.empty()
    assert room.names(STRANGER) == [None]


def test_a_name_is_withheld_after_a_jump_until_the_face_can_be_checked(memory, room):
    unclear = looks(ADA, 4, noise=30, detection=0.7, jumped=True)
    assert states(room, [*looks(ADA), *unclear, *looks(ADA)]) == ["KNOWN", "PENDING", "KNOWN"]
    assert told(memory) == [("ARRIVED", "Ada")]


def test_a_picture_has_no_name_visit_or_lesson_and_is_nobodys_rival(memory, room):
    before = view_ids(memory, "Ada")
    assert states(room, [face(ADA, track="wall", liveness=Liveness.UNDECIDED), *[picture(ADA, track="wall")] * 70]) == [
        "PENDING",
        "PICTURE",
    ]
    assert told(memory) == [] and memory.present() == []
    with refused(Code.PICTURE, "print or a screen"):
        memory.enroll_live("Wall", timeout=0)
    room.commit()
    assert view_ids(memory, "Ada") == before
    for each in looks(STRANGER, place=2):
        room.frame(picture(ADA, track="wall"), each)
    memory.enroll_live("Sam", timeout=0)
    assert [each.name for each in room.frame(picture(ADA, track="wall"), face(ADA, place=2))] == [None, "Ada"]


def test_a_verdict_of_picture_takes_lessons_back_and_can_itself_be_taken_back(memory, room):
    before = view_ids(memory, "Ada")
    states(room, looks(ADA, 60))
    room.commit()
    assert view_ids(memory, "Ada") - before
    assert states(room, [picture(ADA)] * 3) == ["PICTURE"]
    room.commit()
    assert view_ids(memory, "Ada") <= before
    assert states(room, looks(ADA)) == ["KNOWN"]


def test_left_and_last_seen_have_the_time_and_place_of_the_last_sight(memory, room):
    states(room, looks(ADA, position=(0.0, 0.0, 2.0)))
    start = time.time()
    room.frame(face(ADA, position=(1.0, 0.0, 3.0)))
    end, stamp = time.time(), room.frames * 0.1
    time.sleep(0.01)
    room.frame()
    waiting = memory.people()[0].last_seen
    room.empty()
    left, seen = memory.events()[-1], memory.person("Ada").last_seen
    assert seen == waiting and start <= seen.time <= end and seen.position == (1.0, 0.0, 3.0)
    assert (left.time, left.stamp, left.identity.face.position) == (seen.time, stamp, seen.position)
    assert memory.visits()[0].left == seen.time


def test_a_strangers_face_leaves_ram_in_two_minutes_though_nobody_collects_events(memory, room, monkeypatch):
    faces = looks(STRANGER)
    crops = [weakref.ref(each.crop) for each in faces]
    states(room, faces)
    del faces
    room.empty()
    assert any(crop() for crop in crops)
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 119.5)
    seconds_until(lambda: gc.collect() >= 0 and not any(crop() for crop in crops))
    assert told(memory) == [("ARRIVED", None), ("LEFT", None)]


def spoiled(value):
    sound = face(STRANGER)
    for each in fields(Quality):
        yield replace(sound, quality=replace(sound.quality, **{each.name: value}))
    for side in Box._fields:
        yield replace(sound, box=sound.box._replace(**{side: value}))
    points = np.where(np.eye(5, 2), value, sound.landmarks)
    yield replace(sound, landmarks=points)
    yield replace(sound, crop=Crop(sound.crop.pixels, points))


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 1e30, -1e30])
def test_a_malformed_number_names_nobody_and_reaches_no_store(memory, room, value):
    for each in spoiled(value):
        with refused(Code.INVALID, "a face has"):
            room.frame(each)
    for each in looks(ADA, position=(0.0, value, 1.0), bearing=(0.0, 0.0, 1.0)):
        (seen,) = room.stream.observe([each], value)
    assert (seen.state, seen.face.position) == (State.KNOWN, None)
    room.empty()
    assert memory.person("Ada").last_seen.position is None and memory.present() == []


def test_settings_that_are_live_apply_to_running_streams(memory, room):
    room.show(ADA)
    memory.configure(visit_timeout=0.2)
    room.show(seconds=0.4)
    assert told(memory) == [("ARRIVED", "Ada"), ("LEFT", "Ada")]
    with refused(Code.INVALID, "read_only"):
        memory.configure(read_only=True)
    with refused(Code.INVALID, "visit_timeout"):
        memory.configure(visit_timeout=math.nan)

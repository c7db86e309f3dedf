"""Attributes, places and duplicates."""

import json
from dataclasses import replace

import pytest
from made_up import Room, face, open_memory
from stored import refused

from face_memory import api
from face_memory.admin import Admin
from face_memory.cli.main import main
from face_memory.errors import Code
from face_memory.vision.face import Place


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.db"


@pytest.fixture
def room(path):
    with open_memory(path, robot="pepper") as memory:
        room = Room(memory, "door")
        room.meet(1, "Ada")
        yield room


def test_attributes_come_with_people_and_arrivals_and_can_be_removed(room, path):
    with Admin.open(path) as admin:
        admin.set_attribute("ada", " drink ", "007")
        admin.set_attribute("Ada", "seat", "sofa")
        assert admin.set_attribute("Ada", "seat", None).attributes == {"drink": "007"}
    assert room.memory.people()[0].attributes == {"drink": "007"}
    room.show(1, 2)
    assert {each.identity.name: each.attributes for each in room.memory.events()} == {"Ada": {"drink": "007"}, None: {}}


@pytest.mark.parametrize(
    ("key", "value", "code", "cause"),
    [
        (" ", "tea", Code.INVALID, "key is empty"),
        ("k" * 65, "tea", Code.TOO_LARGE, "limit is 64"),
        ("drink", "t" * 1001, Code.TOO_LARGE, "limit is 1000"),
        ("drink", 5, Code.INVALID, "must be text"),
        ("drink", "\x1b[2J", Code.INVALID, "control character"),
        ("caf\udce9", "tea", Code.INVALID, "not text"),
    ],
)
def test_a_bad_attribute_is_refused_with_its_cause(room, key, value, code, cause):
    refused(code, cause, room.memory.set_attribute, "Ada", key, value)


def test_a_merge_keeps_all_attributes_even_past_the_limit_and_they_still_export(room, tmp_path):
    memory = room.memory
    room.meet(2, "Bo")
    for number in range(32):
        memory.set_attribute("Ada", f"key {number}", "Ada's")
    refused(Code.TOO_LARGE, "32 attributes", memory.set_attribute, "Ada", "one more", "x")
    memory.set_attribute("Bo", "key 0", "Bo's")
    memory.set_attribute("Bo", "own", "Bo's")
    merged = memory.merge("Ada", "Bo").attributes
    assert (len(merged), merged["key 0"], merged["key 1"]) == (33, "Bo's", "Ada's")
    memory.export(tmp_path / "people.zip")
    with open_memory(tmp_path / "other.db") as other:
        assert other.import_archive(tmp_path / "people.zip").added[0].attributes == merged


def stand(room, **where):
    for look in range(5):
        room.frame(replace(face(1, look), position=(0, 0, 2), **where))


def test_locate_says_where_someone_is_and_then_where_they_were(room, path, capsys):
    stand(room, place=Place((5e5, 5.4e6, 1.5), "utm"))
    now = room.memory.locate("Ada")
    assert (now.present, now.position, now.frame_id, now.camera) == (True, (5e5, 5.4e6, 1.5), "utm", "door")
    assert now.stamp == pytest.approx(room.frames / 10) and now.robot == "pepper"
    room.empty()
    assert replace(room.memory.locate("Ada"), person=None) == replace(now, present=False, stamp=None, person=None)
    assert main(["--db", str(path), "locate", "Ada", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["frame_id"] == "utm"


@pytest.mark.parametrize(
    ("target", "place", "stored"),
    [
        ("", None, ((0, 0, 2), "")),
        ("map", Place((3, 4, 1), "map"), ((3, 4, 1), "map")),
        ("map", Place((0, 0, 2), "camera_optical"), (None, "")),
        ("map", None, (None, "")),
    ],
)
def test_a_position_that_is_not_in_the_target_frame_is_not_stored(room, path, target, place, stored):
    with open_memory(path, target_frame=target) as memory:
        stand(other := Room(memory), place=place)
        other.empty()
        found = memory.locate("Ada")
    assert (found.position, found.frame_id) == stored


def test_someone_whom_no_camera_has_seen_cannot_be_located(room):
    room.stream = room.memory.stream(learn=False)
    room.meet(2, "Bo")
    refused(Code.NOT_SEEN, "Bo", room.memory.locate, "Bo")


def pairs(duplicates):
    return [tuple(each.name for each in pair) for pair in duplicates]


def test_one_face_under_two_names_is_pointed_out_until_they_are_merged(room, tmp_path):
    memory = room.memory
    room.meet(2, "Bo")
    assert memory.duplicates() == []
    with open_memory(tmp_path / "other.db") as other:
        elsewhere = Room(other)
        elsewhere.frames = 500
        elsewhere.meet(1, "Lovelace")
        elsewhere.meet(3, "Cy")
        other.export(tmp_path / "people.zip")
    found = memory.import_archive(tmp_path / "people.zip").duplicates
    assert pairs(found) == pairs(memory.health().duplicates) == pairs(memory.duplicates()) == [("Ada", "Lovelace")]
    memory.rename("Ada", "Augusta")
    assert pairs(memory.health().duplicates) == [("Augusta", "Lovelace")]
    memory.merge("Lovelace", "Augusta")
    assert memory.health().duplicates == ()


def test_health_searches_a_few_people_at_a_time(room, monkeypatch):
    monkeypatch.setattr(api, "SURVEYED", 1)
    room.meet(1, "Twin", force=True)
    room.meet(2, "Bo")
    assert [pairs(room.memory.health().duplicates) for _ in range(3)] == [[], [("Ada", "Twin")], [("Ada", "Twin")]]

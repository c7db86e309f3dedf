"""Strangers who are remembered."""

import json

import pytest
from made_up import Room, face, open_memory, picture, view_ids
from stored import refused, sql
from test_store_forgetting import clocks  # noqa: F401

from face_memory.api import State
from face_memory.cli.main import main
from face_memory.errors import Code
from face_memory.gallery import visiting

ON = {"remember_visitors_days": 30, "history_days": 90}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.db"


@pytest.fixture
def room(path):
    with open_memory(path, **ON) as memory:
        yield Room(memory)


def come(room, person):
    """Their identity, once what they taught is committed."""
    room.show(person)
    room.commit()
    return room.show(person)[0]


def visit(room, person):
    seen = come(room, person)
    room.empty()
    return seen.visitor_id


def whose(memory):
    return [each.person_id for each in memory.history()]


def test_by_default_nobody_is_remembered(path):
    with open_memory(path) as memory:
        assert visit(Room(memory), 1) is None and memory.visitors() == []


def test_a_stranger_keeps_an_id_over_restarts_and_is_learned(path):
    with open_memory(path, **ON) as memory:
        room = Room(memory)
        first, other = visit(room, 1), visit(room, 2)
        told = [(each.kind.value, each.identity.visitor_id) for each in memory.events()][:3]
        assert told == [("ARRIVED", None), ("IDENTIFIED", first), ("LEFT", first)]
        known = view_ids(memory, first)
    with open_memory(path, **ON) as memory:
        room = Room(memory)
        room.frames = 500
        seen = come(room, 1)
        assert (seen.state, seen.name, seen.person_id, seen.visitor_id) == (State.UNKNOWN, None, None, first)
        assert memory.locate(first).present and memory.events()[0].identity.visitor_id == first
        room.empty()
        assert [each.id for each in memory.visitors()] == [first, other] and memory.people() == []
        assert view_ids(memory, first) - known and memory.history(first).total == 2


def test_a_visitor_who_left_before_the_commit_is_logged_all_the_same(room):
    with room.memory.memory.database.read():  # holds the writer up
        room.show(1)
        room.stream.close(wait=False)
    room.commit()
    (visitor,) = room.memory.visitors()
    assert whose(room.memory) == [visitor.id]


def test_two_cameras_at_once_make_one_visitor(room):
    hall = Room(room.memory, "hall")
    with room.memory.memory.database.read():
        room.show(1)
        hall.show(1)
    room.commit()
    assert room.show(1)[0].visitor_id == hall.show(1)[0].visitor_id == room.memory.visitors()[0].id
    assert len(room.memory.visitors()) == 1


def test_poor_faces_pictures_and_streams_that_do_not_learn_make_no_visitor(room):
    for look in range(30):
        room.frame(face(1, look, detection=0.8), picture(2, look=look, place=2))
    room.empty()
    room.stream = room.memory.stream(learn=False)
    assert visit(room, 3) is None and room.memory.visitors() == []


def test_a_visitor_who_turns_out_to_be_a_picture_is_erased(room):
    assert come(room, 1).visitor_id
    room.frame(picture(1, place=1))
    room.empty()
    assert room.memory.visitors() == room.memory.history() == []


@pytest.mark.parametrize("in_view", [False, True])
def test_rename_makes_a_person_with_the_same_id_views_and_history(room, in_view):
    memory, id_ = room.memory, visit(room, 1)
    memory.set_attribute(id_, "drink", "tea")
    if in_view:
        come(room, 1)
    views = view_ids(memory, id_)
    ada = memory.rename(id_, "Ada")
    assert (ada.id, ada.attributes, view_ids(memory, "Ada"), memory.visitors()) == (id_, {"drink": "tea"}, views, [])
    assert [each.name for each in memory.present()] == ["Ada"] * in_view
    (seen,) = room.show(1)
    assert (seen.name, seen.visitor_id) == ("Ada", None) and [each.name for each in memory.history()] == ["Ada"] * 2


def test_merge_joins_a_visitor_to_someone_known_in_either_direction(room):
    memory = room.memory
    room.meet(1, "Ada")
    memory.merge(visit(room, 2), "Ada")
    third = visit(room, 3)
    memory.merge("Ada", third)
    assert [room.names(person) for person in (1, 2, 3)] == [["Ada"]] * 3
    assert memory.visitors() == [] and set(whose(memory)) == {third}


@pytest.mark.parametrize("named", [False, True])
def test_someone_forgotten_in_view_is_not_remembered_again_at_once(room, path, named):
    id_ = come(room, 1).visitor_id
    if named:
        room.memory.rename(id_, "Ada")
    room.memory.forget(id_)
    assert come(room, 1).visitor_id is None
    assert id_ not in repr([room.memory.events(), room.memory.present(), room.memory.visits()])
    room.empty()
    assert id_.encode() not in path.read_bytes() and sql(path, "SELECT * FROM crops") == []


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 1), (0.1, 0), (1.2, 0)])
def test_someone_forgotten_is_not_remembered_again_for_looking_away(room, path, before, after):
    """`before`: the seconds for which they have been out of view. `after`: those for which they then stay in it."""
    id_ = come(room, 1).visitor_id
    if before:
        room.show(seconds=before)
    room.memory.forget(id_)
    if after:
        room.show(1, seconds=after)
    for _ in range(3):
        room.show(seconds=1.2)
        assert come(room, 1).visitor_id is None
    assert come(Room(room.memory, "hall"), 1).visitor_id is None
    assert sql(path, "SELECT * FROM crops") == []


def test_forgetting_someone_in_view_does_not_keep_others_from_becoming_visitors(room):
    room.memory.forget(come(room, 1).visitor_id)
    room.show(1)
    room.show(1, 2)
    room.commit()
    assert [bool(each.visitor_id) for each in room.show(1, 2)] == [False, True]
    for person in (3, 4, 5):
        last = come(room, person)
    assert last.visitor_id


def test_enrolling_a_visitor_names_them_and_a_misheard_name_can_be_taken_back(room):
    memory, id_ = room.memory, visit(room, 1)
    memory.set_attribute(id_, "drink", "tea")
    track = come(room, 1).track_id
    assert memory.enroll_live("Cleo", track).person.id == id_ and memory.visitors() == []
    done = memory.correct(track, "Chloe")
    assert (done.person.id, done.person.attributes, done.still_enrolled) == (id_, {"drink": "tea"}, [])
    room.empty()
    assert [each.name for each in memory.people()] == ["Chloe"] and whose(memory) == [id_] * 2


def test_taking_an_enrollment_back_leaves_the_visitor_of_before(room):
    id_, track = visit(room, 1), come(room, 1).track_id
    room.memory.enroll_live("Cleo", track)
    assert [each.name for each in room.memory.correct(track, None).removed] == ["Cleo"]
    assert room.memory.people() == [] and [each.id for each in room.memory.visitors()] == [id_]


def test_a_visitor_who_is_enrolled_from_the_very_views_that_made_them_keeps_the_name(room, tmp_path):
    (seen,) = room.show(1, seconds=0.5)
    room.empty()
    assert len(room.memory.visitors()) == 1 and room.memory.enroll_live("Ada", seen.track_id).added
    assert [each.name for each in room.memory.export(tmp_path / "people.zip").people] == ["Ada"]


@pytest.mark.parametrize("force", [False, True])
def test_enrolling_under_a_known_name_joins_the_visitor_unless_it_was_forced(room, tmp_path, force):
    memory, id_ = room.memory, visit(room, 1)
    met = view_ids(memory, id_)
    with open_memory(tmp_path / "other.db") as other:
        elsewhere = Room(other)
        elsewhere.frames = 500
        ada = elsewhere.meet(1, "Ada")
        other.export(tmp_path / "ada.zip")
    memory.import_archive(tmp_path / "ada.zip")
    room.stream = memory.stream(learn=False)
    room.meet(1, "Ada", force=force)
    assert ([each.id for each in memory.visitors()], whose(memory)) == (([id_], [id_]) if force else ([], [ada.id]))
    assert bool(met & view_ids(memory, "Ada")) != force
    memory.reset("Ada")
    assert not met & view_ids(memory, "Ada")


def test_the_command_line_lists_names_and_forgets_visitors(room, path, capsys):
    def run(*words):
        assert main(["--db", str(path), *words]) == 0
        return capsys.readouterr().out

    first, second = visit(room, 1), visit(room, 2)
    assert [each["id"] for each in json.loads(run("visitors", "--json"))] == [second, first]
    run("set", first, "drink", "tea")
    run("rename", first, "Ada")
    assert 'drink="tea"' in run("people") and first not in run("visitors") and second in run("visitors")
    run("forget", second)
    assert "No visitor" in run("visitors") and run("history").endswith("1 visit\n")


def test_a_visitors_id_is_no_name_to_enroll_under(room):
    id_ = visit(room, 1)
    refused(Code.INVALID, "is a visitor", room.memory.enroll_live, id_, come(room, 1).track_id)


def test_a_visitor_never_takes_a_name_away_and_is_joined_to_the_person(room, tmp_path):
    memory, id_ = room.memory, visit(room, 1)
    memory.set_attribute(id_, "drink", "tea")
    with open_memory(tmp_path / "other.db") as other:
        ada = Room(other).meet(1, "Ada")
        other.export(tmp_path / "ada.zip")
    assert come(room, 1).visitor_id == id_
    assert memory.import_archive(tmp_path / "ada.zip").duplicates == []
    assert room.names(1, seconds=0.1) == ["Ada"]
    room.empty()
    assert memory.visitors() == [] and whose(memory) == [ada.id] * 2
    assert memory.person("Ada").attributes == {"drink": "tea"}


def test_a_known_person_in_a_poor_view_makes_no_visitor(room):
    room.meet(1, "Ada")
    room.show(1)
    for look in range(30):
        room.frame(face(1, look, place=1, noise=3, detection=0.8))
    room.empty()
    assert room.memory.visitors() == []


def test_visitors_expire_and_people_do_not(path, clocks):  # noqa: F811
    with open_memory(path, **ON) as memory:
        room = Room(memory)
        room.meet(1, "Ada")
        once, twice = visit(room, 2), visit(room, 3)
        clocks.run(memory, 0.1)
        clocks.run(memory, 20)
        assert visit(room, 3) == twice
        clocks.run(memory, 0.1)
        assert clocks.run(memory, 20) == ["Ada"]
        assert [each.id for each in memory.visitors()] == [twice] and once not in whose(memory)
        assert clocks.run(memory, 20) == ["Ada"] and memory.visitors() == []


def test_past_the_bound_the_longest_unseen_go(room, monkeypatch):
    monkeypatch.setattr(visiting, "MAX_VISITORS", 3)
    monkeypatch.setattr(visiting, "EVICTED", 1)
    room.meet(9, "Ada")
    ids = [visit(room, person) for person in (1, 2, 3, 1, 4)]
    assert {each.id for each in room.memory.visitors()} == set(ids) - {ids[1]} and len(room.memory.people()) == 1


def test_visitors_travel_in_an_archive_and_take_a_name_given_elsewhere(room, tmp_path):
    id_, file = visit(room, 1), tmp_path / "people.zip"
    assert room.memory.export(file).visitors == 1
    with open_memory(tmp_path / "other.db", **ON) as other:
        done = other.import_archive(file)
        assert (done.visitors, done.added, other.visitors()) == (1, [], room.memory.visitors())
        assert visit(Room(other), 1) == id_
        other.rename(id_, "Ada")
        assert [each.name for each in other.import_archive(file).unchanged] == ["Ada"]
        other.export(file)
    assert [each.name for each in room.memory.import_archive(file).updated] == ["Ada"]
    assert room.names(1) == ["Ada"] and room.memory.history("Ada").total == 3

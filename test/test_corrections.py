import time

import numpy as np
import pytest
from support import names, photo, play, refused, side_by_side, walk

from face_memory.api import Code, FaceMemory
from face_memory.recognition import scene

BLANK = np.full((196, 196, 3), 120, np.uint8)


def origins(memory, who):
    return {view.origin.value for cluster in memory.views(who) for view in cluster.views}


def test_a_mistaken_correction_can_be_taken_back_while_the_real_person_is_in_view(memory, data):
    memory.enroll("Ada", [photo(data, 40)])
    with memory.stream(camera="door") as door, memory.stream(camera="hall") as hall:
        play(door, walk(data, 40, range(1, 9)))
        track_id = play(hall, [photo(data, 42, 3)] * 20)[-1][0].track_id
        memory.correct(track_id, "Ada", force=True)
        assert names(play(hall, [photo(data, 42, 3)] * 3, start=20 / 30)) == {"Ada"}
        memory.correct(track_id, "Bob")
        assert names(play(door, walk(data, 40, range(9, 21)), start=8 / 30)) == {"Ada"}
        assert names(play(hall, [photo(data, 42, 3)] * 3, start=23 / 30)) == {"Bob"}
        assert {(each.name, each.camera) for each in memory.present()} == {("Ada", "door"), ("Bob", "hall")}
    assert [memory.identify(photo(data, person, 4))[0].name for person in (40, 42)] == ["Ada", "Bob"]
    assert "corrected" not in origins(memory, "Ada")


def test_correcting_twice_keeps_the_id_and_a_typo_leaves_nobody_behind(memory, data):
    with memory.stream() as stream:
        track_id = play(stream, [photo(data, 42, 3)] * 20)[-1][0].track_id
        memory.correct(track_id, "Bae")
        bea = memory.correct(track_id, "Bea").person
        assert memory.correct(track_id, "Bea").person.id == bea.id
        assert [each.name for each in stream.process(photo(data, 42, 3), 20 / 30)[0].candidates] == ["Bea"]
    assert [person.name for person in memory.people()] == ["Bea"]


def test_a_face_that_loses_its_name_to_a_better_one_loses_its_lessons_and_no_more(memory, data):
    with memory.stream() as stream:
        first = play(stream, [side_by_side(photo(data, 42, 3), BLANK)] * 20)[-1][0].track_id
        memory.correct(first, "Bea")
        frames = [BLANK] * 3 + walk(data, 42, range(9, 21))
        play(stream, [side_by_side(frame, BLANK) for frame in frames], start=1, rate=2)
        memory.stream().close()  # waits for the commits
        assert origins(memory, "Bea") == {"corrected", "learned"}
        play(stream, [side_by_side(photo(data, 42, 20), photo(data, 42, 3))] * 2, start=8.2)
        memory.stream().close()
        assert origins(memory, "Bea") == {"corrected"}


def test_nobody_known_holds_for_as_long_as_they_stay(memory, data, monkeypatch):
    monkeypatch.setattr(scene, "KEPT_SECONDS", 2.0)
    memory.enroll("Ada", [photo(data, 40)])
    with memory.stream() as stream:
        memory.correct(play(stream, [photo(data, 40, 12)] * 5)[-1][0].track_id, None)
        play(stream, [BLANK] * 4, start=1, rate=2)
        for second in range(3, 80, 2):
            assert stream.process(photo(data, 40, 12), second)[0].name is None
            time.sleep(0.08)


@pytest.mark.parametrize("missed", [0, 2])
def test_a_merge_keeps_a_visit_whole(memory, data, missed):
    memory.enroll("Ada", [photo(data, 40)])
    memory.enroll("Bea", [photo(data, 42)])
    with memory.stream() as stream:
        play(stream, [photo(data, 40, 3)] * 5 + [BLANK] * missed)
        assert memory.merge("Ada", "Bea").views == 2
        assert [each.name for each in memory.present()] == ["Bea"]
        assert names(play(stream, [photo(data, 40, 3)] * 2, start=0.3)) == {"Bea"}
    assert [event.kind.value for event in memory.events()] == ["ARRIVED", "IDENTIFIED", "LEFT"]


def test_a_track_id_is_not_handed_to_a_newcomer_after_a_pause(memory, data):
    def seen(person):
        (face,) = memory.identify(photo(data, person))
        face.face.track_id = "t1"
        with memory.stream() as stream:
            return stream.observe([face.face], 0.0)[0].track_id

    assert seen(40) != seen(42)
    memory.correct("t1", "Ada")
    assert [memory.identify(photo(data, person, 2))[0].name for person in (40, 42)] == ["Ada", None]


@pytest.fixture(params=["neural", "classic"])
def keeping_all(request, models, tmp_path):
    """An empty memory with visitors and history, to which a picture is a person."""
    settings = {"remember_visitors_days": 1, "history_days": 1, "pictures": "count"}
    with FaceMemory(tmp_path / "people.db", request.param, **settings) as opened:
        yield opened


def left_to_right(faces):
    return sorted(faces, key=lambda each: each.box.x)


@pytest.mark.parametrize("truth", ["Ada", None])
def test_a_misheard_name_is_taken_back_by_the_first_track_id_after_looking_away(keeping_all, data, truth):
    memory = keeping_all
    with memory.stream() as stream:
        first = play(stream, walk(data, 40, range(1, 9)), rate=8)[-1][0].track_id
        memory.enroll_live("Bob", first, timeout=0)
        (again,) = play(stream, [BLANK] * 12 + walk(data, 40, range(9, 13)), start=1, rate=8)[-1]
        assert again.name == "Bob" and again.track_id != first
        assert [each.name for each in memory.correct(first, truth).removed] == ["Bob"]
    expected = [truth] if truth else []
    assert [each.name for each in memory.history()] == [each.name for each in memory.people()] == expected
    with FaceMemory(memory.settings.database, memory.engine) as restarted, restarted.stream() as stream:
        assert names(play(stream, walk(data, 40, range(13, 19)), rate=8)) == set(expected)


def test_a_slip_is_refused_beside_the_names_owner_and_a_forced_one_is_taken_back(keeping_all, data):
    memory, both = keeping_all, list(map(side_by_side, walk(data, 40), walk(data, 42)))
    memory.enroll("Clara", [photo(data, 42)])
    with memory.stream() as stream:
        ben, _ = left_to_right(play(stream, both[:8], rate=8)[-1])
        with refused(Code.DIFFERENT_PERSON, "force"):
            memory.correct(ben.track_id, "Clara")
        memory.correct(ben.track_id, "Clara", force=True)
        play(stream, both[8:11], start=1, rate=8)
        memory.correct(ben.track_id, "Ben")
        assert [each.name for each in left_to_right(play(stream, both[11:14], 1.4, 8)[-1])] == ["Ben", "Clara"]
    assert "corrected" not in origins(memory, "Clara") and memory.visitors() == []


def test_her_name_is_back_within_a_second_of_her_photo_going(keeping_all, data):
    memory, portrait = keeping_all, photo(data, 40)
    memory.enroll("Ada", [portrait])
    with memory.stream() as stream:
        beside = play(stream, [side_by_side(each, portrait) for each in walk(data, 40, range(2, 14))], rate=4)
        assert [each.name for each in left_to_right(beside[-1])] == [None, "Ada"]
        alone = play(stream, [side_by_side(each, BLANK) for each in walk(data, 40, range(14, 21))], start=3, rate=8)
        assert [each.name for each in alone[-1]] == ["Ada"]
    assert memory.visitors() == []


def test_two_memories_of_one_file_cannot_give_one_face_two_names(keeping_all, data):
    with FaceMemory(keeping_all.settings.database, keeping_all.engine) as other:
        first = play(keeping_all.stream(), walk(data, 40, range(1, 9)), rate=8)[-1][0].track_id
        second = play(other.stream(), walk(data, 40, range(5, 13)), rate=8)[-1][0].track_id
        keeping_all.enroll_live("Ada", first, timeout=0)
        with refused(Code.ALREADY_ENROLLED, "Ada"):
            other.enroll_live("Eda", second, timeout=0)
        assert [each.name for each in other.identify(photo(data, 40, 14))] == ["Ada"]


def test_enrolling_one_look_again_and_again_pushes_out_nothing_that_was_learned(memory, data):
    frames = walk(data, 40)
    memory.enroll("Ada", frames[:1])
    with memory.stream() as stream:
        play(stream, frames)

    def count(origin):
        return sum(view.origin.value == origin for cluster in memory.views("Ada") for view in cluster.views)

    learned = count("learned")
    for frame in frames:
        memory.enroll("Ada", [frame])
    assert count("learned") == learned > 0 and count("enrolled") == 10

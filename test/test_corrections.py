import time

import numpy as np
import pytest
from support import names, photo, play, side_by_side, walk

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

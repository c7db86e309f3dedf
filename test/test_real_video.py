"""Names and visits in real scenes, from frames to events, at default settings."""

import cv2
import pytest
from support import names, play

from benchmarks import tracks
from benchmarks.accuracy.data import Data, Images
from face_memory.engine import Engine
from face_memory.evaluation.rig import Rig
from face_memory.settings import Settings


@pytest.fixture(scope="module")
def rig(models):
    return Rig(Engine.build(Settings(engine="neural")))


def test_a_crowd_at_a_door_is_named_and_makes_one_visit_a_person(rig, data):
    tally = tracks.door(rig, Data(data))
    assert tally.named >= 0.8 * tally.known and tally.wrong == 0
    assert set(tally.visits.values()) == {1} and tally.first_as_strangers <= 1


def test_someone_unknown_who_spins_round_makes_one_visit(rig, data):
    assert list(tracks.crossing_unknown(rig, Data(data)).visits.values()) == [1, 1]


def test_dim_noisy_faces_are_named(rig, data):
    tally = tracks.dim(rig, Data(data))
    assert tally.named >= 0.7 * tally.known and tally.wrong == 0


@pytest.mark.parametrize("turn", [cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE])
def test_a_turned_camera_names_the_enrolled_and_no_stranger(memory, data, turn):
    walks = [[cv2.rotate(frame, turn) for frame in walk] for walk in Data(data, limit={"faces96": 12}).walks().values()]
    memory.enroll_video("Ada", [(frame, i / 10) for i, frame in enumerate(walks[0][:10])])
    for frames in walks:
        with memory.stream() as stream:
            results = play(stream, frames[10:], rate=10)
        assert all(results[2:]) and names(results) == ({"Ada"} if frames is walks[0] else set())


def test_prints_of_enrolled_people_are_seldom_announced(memory, data):
    takes = sorted(data.glob("nuaa/prints/*/*"))
    for person in {take.parent.name for take in takes}:
        memory.enroll(person, Images(sorted((data / "nuaa" / "live" / person).glob("*/*"))[::12]))
    views, announced = memory.health().views, 0
    for take in takes:
        with memory.stream() as stream:
            play(stream, Images(sorted(take.iterdir())), rate=5)
        announced += any(event.identity.name for event in memory.events())
    print(f"{announced} of {len(takes)} announced, {memory.health().views - views} views learned")
    assert announced <= 0.05 * len(takes) and memory.health().views == views

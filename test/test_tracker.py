import numpy as np
import pytest

from face_memory.vision.clock import StreamClock
from face_memory.vision.face import Box, Detection
from face_memory.vision.tracker import Tracker


def at(x, y=100, size=60, score=0.9):
    return Detection(Box(x, y, size, size), np.zeros((5, 2)), score)


def follow(frames, rate=30):
    """Each frame's (track id, jumped) pairs."""
    tracker = Tracker()
    return [[each[1:] for each in tracker.update(frame, i / rate)] for i, frame in enumerate(frames)]


@pytest.mark.parametrize("seed", range(5))
def test_faces_keep_their_tracks_whatever_order_they_are_found_in(seed):
    rng, tracker, ids = np.random.default_rng(seed), Tracker(), {}
    for frame in range(60):
        faces = {at(row * 20 + frame * row + rng.normal(), row * 90 + rng.normal()).box: row for row in range(5)}
        found = [Detection(Box(*box), np.zeros((5, 2)), 0.9) for box in rng.permutation(list(faces))]
        for detection, track_id, jumped in tracker.update(found, frame / 30):
            assert ids.setdefault(faces[detection.box], track_id) == track_id and not jumped
    assert len(set(ids.values())) == 5


def test_a_track_survives_a_short_occlusion_and_asks_for_a_check():
    results = follow([[at(100)]] * 3 + [[]] * 15 + [[at(105)]])
    assert results[-1] == [(results[0][0][0], True)]


def test_a_long_absence_ends_the_track():
    results = follow([[at(100)]] + [[]] * 40 + [[at(100)]])
    assert results[-1][0][0] != results[0][0][0]


def test_a_slow_camera_keeps_its_track():
    assert len({faces[0][0] for faces in follow([[at(100)]] * 5, rate=0.5)}) == 1


def test_a_leap_is_a_jump_and_a_far_face_is_a_new_track():
    (first,), (leapt,), (far,) = follow([[at(100)], [at(135)], [at(400)]])
    assert leapt == (first[0], True) and far[0] != first[0]


def test_faces_that_pass_each_other_are_doubted():
    results = follow([[at(100 + 4 * i), at(260 - 4 * i, 110)] for i in range(40)])
    assert all(jumped for _, jumped in results[20]) and not any(jumped for _, jumped in results[5])


def test_a_weak_detection_continues_a_track_but_starts_none():
    assert [len(faces) for faces in follow([[at(9, score=0.55)], [at(9)], [at(9, score=0.55)]])] == [0, 1, 1]


def test_two_trackers_share_no_id():
    assert follow([[at(1)]]) != follow([[at(1)]])


@pytest.mark.parametrize("stamps", [[0, 0, 0, 0], [5, 5.1, 5.1, 5.2], [100, 101, 3, 4], [1, float("nan"), 2, 3]])
def test_time_goes_forward_whatever_the_stamps(stamps):
    clock = StreamClock()
    assert (np.diff([clock.advance(stamp) for stamp in stamps]) > 0).all()


def test_a_pan_carries_a_track_along_without_a_jump():
    tracker = Tracker()
    ((_, first, _),) = tracker.update([at(100)], 0)
    tracker.pan(150, 0)
    assert [each[1:] for each in tracker.update([at(250)], 1 / 30)] == [(first, False)]


def test_a_frame_without_its_face_is_no_jump():
    results = follow([[at(100)]] * 3 + [[]] + [[at(102)]])
    assert results[-1] == [(results[0][0][0], False)]


def test_faces_that_stay_cheek_to_cheek_are_not_doubted():
    assert not any(jumped for faces in follow([[at(100), at(145)]] * 5) for _, jumped in faces)


def test_a_face_that_covers_another_is_doubted():
    results = follow([[at(100), at(160 - 4 * i)] for i in range(8)] + [[at(128 - 4 * i)] for i in range(6)])
    assert results[-1][0][1]

import shutil

import cv2
import numpy as np
import pytest
from support import clip, photo

from benchmarks.vision import footage
from benchmarks.vision.footage import Video, follow
from benchmarks.vision.pictures import print_takes, tracks
from face_memory import models as model_files
from face_memory.engine import choose_engine, make_detector
from face_memory.settings import Settings
from face_memory.vision.face import Liveness, Quality
from face_memory.vision.finder import FaceFinder, find_in_photo
from face_memory.vision.geometry import CameraModel
from face_memory.vision.liveness import Verdict
from face_memory.vision.scene import Scene

LIVE, UNDECIDED, PICTURE = Liveness.LIVE, Liveness.UNDECIDED, Liveness.PICTURE
COLOURS = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8), (128, 96))


def judged(odds, verdict=None, start=0.0, sharpness=0.8, brightness=0.5, image=COLOURS, repeated=False):
    """The liveness after each frame, at 30 Hz, of a face of which the networks say these log odds."""
    verdict, quality = verdict or Verdict(start), Quality(80, sharpness, brightness, 0, 0, 0, 0, 0.9)
    scene, states = Scene(image), []
    for i, each in enumerate(odds):
        scene = Scene(image, scene if repeated and i else None)
        verdict.see(lambda each=each: each, quality, scene, start + i / 30)
        states.append(verdict.liveness)
    return states


def test_a_clear_face_is_live_at_once_and_a_plausible_one_in_three_frames():
    assert judged([4]) == [LIVE] and judged([0] * 3) == [UNDECIDED, UNDECIDED, LIVE]


def test_a_print_is_never_live_and_is_a_picture_within_a_third_of_a_second():
    states = judged([-7] * 10)
    assert LIVE not in states and states[-1] is PICTURE


def test_a_verdict_is_revised_both_ways_but_not_by_one_look():
    states = judged([5] * 30 + [-7] * 45 + [5] * 45)
    assert (states[29], states[74], states[-1]) == (LIVE, PICTURE, LIVE) and UNDECIDED not in states
    assert set(judged([5] * 30 + [-9] * 3 + [5] * 30)) == {LIVE}


@pytest.mark.parametrize(
    "conditions",
    [
        {"image": footage.grey(COLOURS)},
        {"image": cv2.multiply(footage.grey(COLOURS), (0.9, 0.6, 1, 0))},
        {"brightness": 0.1},
        {"sharpness": 0.1},
    ],
    ids=["grey", "tinted infrared", "dim", "blurred"],
)
def test_a_face_that_the_networks_cannot_judge_is_a_person(conditions):
    states = judged([-7] * 90, **conditions)
    assert PICTURE not in states and set(states[20:]) == {LIVE}


def test_a_repeated_photo_is_one_look():
    assert judged([-4] * 30, repeated=True)[2:] == [LIVE] * 28
    assert judged([-9] * 3, repeated=True)[-1] is PICTURE


def test_a_track_that_jumps_is_judged_anew_and_one_that_keeps_jumping_is_still_decided():
    verdict = Verdict(0)
    judged([5] * 30, verdict)
    states = []
    for i in range(30, 45):
        verdict = verdict.after_jump(i / 30)
        states += judged([-7], verdict, i / 30)
    assert LIVE not in states and PICTURE in states


def test_a_picture_that_jumps_into_shadow_is_not_live_at_once():
    verdict = Verdict(0)
    judged([-7] * 30, verdict)
    states = judged([-7] * 30, verdict.after_jump(1), 1, brightness=0.1)
    assert states[0] is UNDECIDED and states[-1] is LIVE


def test_depth_decides_by_several_frames_and_can_be_revised():
    verdict = Verdict(0)
    judged([5], verdict)
    assert [verdict.feel(each) for each in (True, True, True, None, False)] == [UNDECIDED] * 2 + [PICTURE] * 3
    assert [verdict.feel(each) for each in (False, False, True, False)] == [PICTURE, LIVE, LIVE, LIVE]


@pytest.fixture(scope="module")
def detector(models):
    return make_detector("neural", Settings())


@pytest.fixture(scope="module")
def held_print(data):
    return Video(footage.photos(data, "nuaa/prints/p04/sitting3_move2/*"), 5.0)


def test_held_up_prints_are_pictures(detector, data):
    takes = list(print_takes(detector, data))
    assert sum(LIVE in each for each in takes) <= 0.05 * len(takes)
    assert sum(PICTURE in each for each in takes) >= 0.95 * len(takes) > 20


@pytest.mark.parametrize("spoil", [np.asarray, footage.grey, footage.dim, footage.smeared])
def test_real_people_are_not_pictures(detector, data, spoil):
    videos = [*footage.videos(data, "faces96", slice(37, None, 5)), *footage.videos(data, "pointing04", slice(7, 8))]
    found = [each for video in videos for each in tracks(detector, video.changed(spoil))]
    assert len(found) >= len(videos) and not any(PICTURE in each for each in found)
    assert spoil is footage.smeared or all(LIVE in each[:3] for each in found)


def test_one_photo_sent_again_and_again_is_a_person(detector, data):
    for person in range(37, 47):
        assert tracks(detector, Video([photo(data, person)] * 40))[0][2:] == [LIVE] * 38


def test_a_print_is_a_picture_on_a_camera_on_its_side(detector, held_print):
    states = tracks(detector, held_print.changed(lambda frame: footage.turned(frame, 90)))[0]
    assert PICTURE in states and LIVE not in states


def test_photos_are_not_judged_nor_anything_if_pictures_count(detector, held_print):
    faces = [faces[0] for faces in follow(detector, held_print, pictures="count")]
    assert {face.liveness for face in faces + find_in_photo(detector, held_print.frames[0])} == {LIVE}


def test_an_install_without_minifasnet_is_neural_and_takes_every_face_for_live(detector, models, held_print, tmp_path):
    for each in model_files.FILES:
        shutil.copy(models / each.name, tmp_path)
    assert choose_engine(Settings(model_dir=str(tmp_path))) == "neural"
    assert {faces[0].liveness for faces in follow(detector, held_print, model_dir=str(tmp_path))} == {LIVE}


@pytest.mark.parametrize(("pictures", "expected"), [("ignore", PICTURE), ("count", LIVE)])
def test_a_face_in_the_plane_of_the_wall_is_a_picture(detector, data, pictures, expected):
    finder = FaceFinder(detector, Settings(pictures=pictures))
    camera = CameraModel([500, 0, 320, 0, 500, 240, 0, 0, 1], [], "", 640, 480)
    for i, frame in enumerate(clip(data, "b/milk")[:4]):
        (face,) = finder.process(frame, i / 30)
        camera.locate(face, frame.shape, np.full((480, 640), 1.1, np.float32))
        finder.weigh_depth([face])
    assert face.liveness is expected

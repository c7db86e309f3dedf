import math

import cv2
import numpy as np
import pytest
from support import clip, photo, refused

from benchmarks.measure import apart
from benchmarks.vision.footage import Video, follow, panned
from benchmarks.vision.large_photos import group, memory_after_mixed_photos
from benchmarks.vision.motion import blurred
from face_memory.engine import make_detector
from face_memory.errors import Code
from face_memory.settings import Settings
from face_memory.vision.align import CANONICAL, cut, similarity_transform
from face_memory.vision.finder import FaceFinder, find_in_photo


@pytest.fixture(scope="module")
def detector(models):
    return make_detector("neural", Settings())


def test_alignment_undoes_a_turn_a_scale_and_a_shift():
    moved = cv2.transform(CANONICAL[None], cv2.getRotationMatrix2D((20, 90), 25, 1.7))
    assert np.allclose(cv2.transform(moved, similarity_transform(moved[0]))[0], CANONICAL)


def test_a_cut_is_the_padded_image_wherever_it_lies():
    rng = np.random.default_rng(0)
    image = rng.integers(0, 255, (20, 30, 3), np.uint8)
    padded = np.pad(image, ((100, 100), (100, 100), (0, 0)), "edge")
    for x, y, w, h in rng.integers((-50, -50, 1, 1), 50, (300, 4)).tolist():
        assert np.array_equal(cut(image, x, y, w, h), padded[y + 100 : y + 100 + h, x + 100 : x + 100 + w])


def test_our_yunet_agrees_with_the_labelled_box(detector, data):
    (face,) = find_in_photo(detector, cv2.imread(str(data / "pointing04/Person01/person01146+0+0.jpg")))
    (label,) = [line for line in (data / "pointing04/boxes.csv").read_text().split() if "01146+0+0" in line]
    assert math.dist(face.box.centre, [float(value) for value in label.split(",")[1:3]]) < face.box.h / 5
    assert face.quality.facing and not face.quality.problem


@pytest.mark.parametrize("pan", [-30, 30])
def test_yaw_follows_the_head(detector, data, pan):
    paths = sorted(data.glob(f"pointing04/*/person??2??+0{pan:+}.jpg"))
    yaws = [math.degrees(find_in_photo(detector, cv2.imread(str(path)))[0].quality.yaw) for path in paths]
    assert np.median(yaws) == pytest.approx(-pan, abs=10)


@pytest.mark.parametrize("scale", [0.5, 1, 8, 25])
def test_a_face_is_found_at_any_size(detector, data, scale):
    (face,) = find_in_photo(detector, cv2.resize(photo(data, 1, 20), None, fx=scale, fy=scale))
    assert face.box.h / scale == pytest.approx(100, rel=0.25)


@pytest.mark.parametrize("path", ["orl/s03/1.pgm", "yaleb/yaleB02/A+000E+00.png"])
def test_a_face_that_fills_its_picture_is_found(detector, data, path):
    assert len(find_in_photo(detector, cv2.imread(str(data / path)))) == 1


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 3000, 3), (3000, 2), (480, 640, 4)])
def test_odd_shapes_have_no_faces(detector, shape):
    image = np.zeros(shape, np.uint8)
    assert find_in_photo(detector, image) == FaceFinder(detector, Settings()).process(image, 0) == []


@pytest.mark.parametrize("image", [None, "a.jpg", np.zeros((0, 0, 3), np.uint8), np.zeros((9, 9, 3), np.float32)])
def test_what_is_no_image_is_refused(detector, image):
    with refused(Code.BAD_IMAGE, "an image must be"):
        find_in_photo(detector, image)


def test_hands_and_a_printed_skull_do_not_disturb_the_track(detector, data):
    finder = FaceFinder(detector, Settings())
    results = [finder.process(frame, i / 30) for i, frame in enumerate(clip(data, "a/help"))]
    assert all(len(faces) == 1 for faces in results)
    assert len({faces[0].track_id for faces in results}) == 1


@pytest.mark.parametrize("arrival", range(1, 6))
def test_a_new_40_pixel_face_is_tracked_within_five_frames(detector, data, arrival):
    room = np.full((480, 640, 3), 120, np.uint8)
    scale = 40 / find_in_photo(detector, photo(data, 40 + arrival))[0].box.h
    small, occupied = cv2.resize(photo(data, 40 + arrival), None, fx=scale, fy=scale), room.copy()
    occupied[200 : 200 + len(small), 400 : 400 + len(small)] = small
    finder = FaceFinder(detector, Settings())
    assert [finder.process(frame, i / 30) for i, frame in enumerate([room] * arrival + [occupied] * 5)][-1]


def test_the_resolution_may_change(detector, data):
    finder, frame = FaceFinder(detector, Settings()), clip(data, "b/milk")[0]
    (before,) = finder.process(frame, 0)
    (after,) = finder.process(cv2.resize(frame, (1280, 960)), 1 / 30)
    assert after.box.h == pytest.approx(2 * before.box.h, rel=0.1)


@pytest.mark.parametrize("degrees", [0, 45, 90])
def test_motion_blur_in_any_direction_rates_as_blurred(detector, data, degrees):
    frames = [clip(data, name)[i] for name in ("b/milk", "c/learn", "d/want") for i in (0, 20, 40)]
    assert not any(blurred(detector, frames, 1, degrees))
    for length in (15, 20):
        assert np.mean(blurred(detector, frames, length, degrees)) > 0.85


def test_a_fast_pan_neither_breaks_a_track_nor_adds_one(detector, data):
    faces = [face for faces in follow(detector, panned(Video(clip(data, "c/learn")), 40)) for face in faces]
    assert len({face.track_id for face in faces}) == 1 and len(faces) > 0.9 * len(clip(data, "c/learn"))
    assert np.mean([face.jumped for face in faces]) < 0.1


def test_faces_of_40_pixels_are_found_in_a_photo_4000_wide(detector, data):
    assert len(find_in_photo(detector, group(detector, data, 4000, 40))) == 20


@pytest.mark.parametrize("size", [150, 300, 900])
def test_a_face_that_two_tiles_share_is_found_once(detector, data, size):
    face = cv2.resize(photo(data, 1, 20), None, fx=size / 100, fy=size / 100)
    margin = (3600 - face.shape[1]) // 2
    assert len(find_in_photo(detector, cv2.copyMakeBorder(face, 0, 0, margin, margin, cv2.BORDER_CONSTANT))) == 1


@pytest.mark.stress
def test_photos_of_many_sizes_keep_the_process_under_400_megabytes(models, data):
    assert apart(memory_after_mixed_photos, data, "neural")[0] < 400

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from support import clip, photo

from face_memory.engine import make_detector
from face_memory.errors import Code, FaceMemoryError
from face_memory.ros import demo_scene
from face_memory.settings import Settings
from face_memory.vision import cascade
from face_memory.vision.face import Box
from face_memory.vision.finder import FaceFinder, find_in_photo


@pytest.fixture(scope="module")
def detector():
    return cascade.CascadeDetector()


@pytest.fixture(scope="module")
def frame():
    return demo_scene.room((demo_scene.photo(6, 1), 320))


def moved(image, angle=0.0, scale=1.0, shift=(0, 0)):
    transform = cv2.getRotationMatrix2D((320, 240), angle, scale)
    transform[:, 2] += shift
    blurred = cv2.GaussianBlur(image, (0, 0), 0.4 / scale)
    return cv2.warpAffine(blurred, transform, (640, 480), borderMode=cv2.BORDER_REPLICATE), transform


@pytest.mark.parametrize("move", [{"angle": 12}, {"angle": -12}, {"scale": 0.5}, {"scale": 2}, {"shift": (-200, 90)}])
def test_landmarks_move_with_the_face(detector, frame, move):
    image, transform = moved(frame, **move)
    (before,), (after,) = detector.detect(frame, 40), detector.detect(image, 40)
    expected = before.landmarks @ transform[:, :2].T + transform[:, 2]
    assert np.linalg.norm(after.landmarks - expected, axis=1).mean() < 0.02 * after.box.h


def test_a_face_of_the_least_size_is_found(detector, frame):
    height = detector.detect(frame, 40)[0].box.h
    assert [round(each.box.h, -1) for each in detector.detect(moved(frame, scale=40 / height)[0], 40)] == [40]


@pytest.mark.parametrize("leap", [0, 0.15, 0.45])
def test_a_face_is_found_near_where_it_was(detector, frame, leap):
    (face,) = detector.detect(frame, 40)
    (near,) = detector.detect_near(frame, face.box._replace(x=face.box.x + leap * face.box.h))
    assert np.abs(near.landmarks - face.landmarks).max() < 0.02 * face.box.h


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (480, 640)])
def test_blank_and_noisy_pictures_of_any_shape_have_no_face(detector, shape):
    for image in (np.zeros((*shape, 3), np.uint8), np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)):
        assert detector.detect(image, 40) == []
        for box in (Box(0, 0, 60, 80), Box(-500, 900, 60, 80), Box(5, 5, 0.5, 0.5)):
            assert detector.detect_near(image, box) == []


def test_threads_may_share_a_detector(detector, frame):
    images = [cv2.resize(frame, None, fx=scale, fy=scale) for scale in (0.4, 0.7, 1.0, 0.55)]

    def boxes(image):
        return [each.box for each in detector.detect(image, 40)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(boxes, images * 5)) == list(map(boxes, images)) * 5


def test_missing_cascades_are_named_with_their_package(monkeypatch):
    monkeypatch.setattr(cascade, "CASCADE", "absent.xml")
    with pytest.raises(FaceMemoryError, match="opencv-data") as caught:
        cascade.CascadeDetector()
    assert caught.value.code == Code.NO_MODELS


def test_landmarks_and_boxes_agree_with_yunets_on_people_that_the_model_never_saw(detector, data, models):
    yunet, errors, overlaps = make_detector("neural", Settings()), [], []
    for person in range(37, 73):
        ours, theirs = (find_in_photo(each, photo(data, person, 10))[0] for each in (detector, yunet))
        errors.append(np.linalg.norm(ours.landmarks - theirs.landmarks, axis=1).mean() / theirs.box.h)
        overlaps.append(ours.box.overlap(theirs.box))
    assert np.median(errors) < 0.035
    assert np.median(overlaps) > 0.85


def test_faces_turned_30_degrees_are_found_and_their_turn_has_the_right_sign(detector, data):
    yaws = {
        pan: [face.quality.yaw for path in paths for face in find_in_photo(detector, cv2.imread(str(path)))]
        for pan in ("+30", "-30")
        for paths in [sorted(data.glob(f"pointing04/*/*+0{pan}.jpg"))]
    }
    assert min(map(len, yaws.values())) >= 18
    assert np.median(yaws["+30"]) < -0.2 < 0.2 < np.median(yaws["-30"])


@pytest.mark.parametrize("name", ["a/brother", "b/please", "c/book", "d/want"])
def test_a_signer_is_one_track_and_a_skull_on_a_shirt_is_none(detector, data, name):
    finder, frames = FaceFinder(detector, Settings()), clip(data, name)
    faces = [face for i, frame in enumerate(frames) for face in finder.process(frame, i / 30)]
    assert len({face.track_id for face in faces}) == 1
    assert len(faces) >= 0.95 * len(frames)

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from rendered_faces import EYES, HEIGHT, LENSES, WIDTH, axes, errors, place, portrait, render

from face_memory.engine import make_detector
from face_memory.errors import FaceMemoryError
from face_memory.settings import Settings
from face_memory.vision.finder import find_in_photo
from face_memory.vision.geometry import FACE_SPAN, CameraModel

SHAPE = (HEIGHT, WIDTH, 3)
CORNER = place(-29, 19, 1.2)
PINHOLE = LENSES["pinhole"]


def ideal_face(position, lens, yaw=0.0):
    """Only its landmarks, projected exactly."""
    right, down, away = axes(position)
    right = right * np.cos(np.radians(yaw)) + away * np.sin(np.radians(yaw))
    layout = np.array([[-0.5, 0], [0.5, 0], [0, 0.55], [-0.4, 1], [0.4, 1]]) * FACE_SPAN
    return SimpleNamespace(landmarks=lens.project(position + layout @ [right, down]))


@pytest.fixture(scope="module", params=["neural", "classic"])
def detector(request):
    if request.param == "neural":
        request.getfixturevalue("models")
    return make_detector(request.param, Settings())


@pytest.mark.parametrize("lens", LENSES)
@pytest.mark.parametrize(
    ("person", "position"), [(7, place(0, 0, 0.7)), (8, place(-27, 12, 1.0)), (9, place(22, -14, 1.5))]
)
def test_a_rendered_face_is_located_within_2_degrees_15_percent_by_size_and_3_by_depth(
    data, detector, lens, person, position
):
    camera = LENSES[lens].camera()
    image, depth = render(portrait(data, person), EYES[person], position, LENSES[lens])
    face = find_in_photo(detector, image)[0]
    camera.locate(face, image.shape)
    angle, distance = errors(face, position)
    assert angle < 2 and distance < 0.15 and not face.from_depth
    camera.locate(face, image.shape, depth)
    assert errors(face, position)[1] < 0.03 and face.from_depth


@pytest.mark.parametrize("lens", ["plumb_bob", "rational", "equidistant"])
def test_distortion_is_undone_where_ignoring_it_would_miss_by_degrees(lens):
    face = ideal_face(CORNER, LENSES[lens])
    LENSES[lens].camera().locate(face, SHAPE)
    angle, distance = errors(face, CORNER)
    assert angle < 0.05 and distance < 0.01
    CameraModel(LENSES[lens].k, [], "", WIDTH, HEIGHT).locate(face, SHAPE)
    assert errors(face, CORNER)[0] > 2


@pytest.mark.parametrize("yaw", [45, 85])
def test_turning_the_head_does_not_move_it_away(yaw):
    face = ideal_face(CORNER, PINHOLE, yaw)
    PINHOLE.camera().locate(face, SHAPE)
    assert errors(face, CORNER)[1] < 0.02


@pytest.mark.parametrize("scale", [0.5, 3])
def test_a_calibration_holds_for_a_resized_image_and_for_depth_at_another_size(scale):
    lens = LENSES["plumb_bob"]
    face = ideal_face(CORNER, lens)
    depth = np.full((HEIGHT, WIDTH), 6, np.float32)
    cv2.circle(depth, face.landmarks[2].astype(int).tolist(), 30, CORNER[2], -1)
    face.landmarks = (face.landmarks + 0.5) * scale - 0.5
    for given in (None, depth):
        lens.camera().locate(face, (int(HEIGHT * scale), int(WIDTH * scale)), given)
        assert np.allclose(face.position, CORNER, atol=0.01) and face.from_depth == (given is not None)


@pytest.mark.parametrize("rectified", [False, True])
def test_camera_info_is_read_with_its_region_of_interest_and_binning(rectified):
    raw = LENSES["rational"]
    roi = SimpleNamespace(x_offset=20, y_offset=10, width=400, height=400)
    p = np.pad(PINHOLE.k, ((0, 0), (0, 1))).ravel()
    info = SimpleNamespace(k=raw.k.ravel(), d=raw.d, p=p, distortion_model=raw.model, width=640, height=480, roi=roi)
    face = ideal_face(CORNER, PINHOLE if rectified else raw)
    face.landmarks = (face.landmarks - (20, 10) + 0.5) / 2 - 0.5
    CameraModel.from_info(info, rectified).locate(face, (200, 200))
    assert np.allclose(face.position, CORNER, atol=0.01)


@pytest.mark.parametrize(
    ("camera", "shape"),
    [
        (CameraModel([0] * 9, [], "", 0, 0), SHAPE),
        (CameraModel([np.nan] * 9, [0.1], "any", 640, 480), SHAPE),
        (PINHOLE.camera(), (360, 640, 3)),
        (CameraModel(PINHOLE.k, [-2, 0, 0, 0, 0], "plumb_bob", 640, 480), SHAPE),
    ],
    ids=["uncalibrated", "not a number", "cropped", "beyond the lens model"],
)
def test_a_position_is_never_invented(camera, shape):
    face = ideal_face(CORNER, PINHOLE)
    camera.locate(face, shape, np.ones(shape[:2], np.float32))
    assert face.bearing is None and face.position is None and not face.from_depth


def test_an_unknown_distortion_model_is_refused_by_name():
    with pytest.raises(FaceMemoryError, match="double_sphere"):
        CameraModel(PINHOLE.k, [0.1, 0.6], "double_sphere", WIDTH, HEIGHT)


@pytest.mark.parametrize(("holes", "measured"), [(0.4, True), (0.97, False)])
def test_holes_in_the_depth_are_ignored_until_too_little_is_left(holes, measured):
    random = np.random.default_rng(0)
    depth = np.full((HEIGHT, WIDTH), 2 * CORNER[2], np.float32)
    missing = random.random(depth.shape) < holes
    depth[missing] = random.choice([0, np.nan, np.inf, -np.inf], missing.sum())
    face = ideal_face(CORNER, PINHOLE)
    PINHOLE.camera().locate(face, SHAPE, depth)
    assert face.from_depth == measured
    assert np.allclose(face.position, CORNER * (2 if measured else 1), atol=0.01)


@pytest.mark.parametrize("value", [1e10, np.inf, np.nan, -1, 65.535])
def test_a_depth_that_no_sensor_measures_is_none(value):
    face = ideal_face(CORNER, PINHOLE)
    PINHOLE.camera().locate(face, SHAPE, np.full((HEIGHT, WIDTH), value, np.float32))
    assert not face.from_depth and face.pictured_in_depth is None
    assert np.allclose(face.position, CORNER, atol=0.01)


def depth_of(position, bulge=0.0, slant=0.0, noise=0.003):
    """A wall, with a head at `position` that stands out from it by `bulge` metres."""
    rays = PINHOLE.rays
    wall = (position[2] + bulge - slant * position[0]) / (1 - slant * rays[..., 0])
    across = np.linalg.norm((rays[..., :2] * position[2] - position[:2] - (0, 0.02)) / (0.08, 0.12), axis=2)
    head = bulge * np.sqrt(np.maximum(1 - across**2, 0))
    return (wall - head + np.random.default_rng(0).normal(0, noise, wall.shape)).astype(np.float32)


@pytest.mark.parametrize("distance", [0.6, 1.5, 3])
@pytest.mark.parametrize(
    ("shape", "scale", "pictured"),
    [
        ({}, 1, True),
        ({"slant": 0.7}, 1, True),
        ({"bulge": 0.1}, 1, False),
        ({"bulge": 0.1, "noise": 0.02}, 1, False),
        ({"bulge": 0.1}, 0.65, False),
        ({"bulge": 0.1}, 0.35, True),
        ({"bulge": 0.1}, 2.5, True),
    ],
    ids=["on a wall", "held askew", "on a pillow", "a noisy sensor", "a baby", "on a phone", "on a billboard"],
)
def test_depth_shows_a_picture_by_its_flatness_or_its_size(distance, shape, scale, pictured):
    face = ideal_face(position := place(8, -5, distance), PINHOLE)
    PINHOLE.camera().locate(face, SHAPE, depth_of(position, **shape) * scale)
    assert face.pictured_in_depth is pictured

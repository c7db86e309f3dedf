import math

import cv2
import numpy as np
import pytest
from support import clip, photo, walk

from benchmarks.vision.footage import Video, follow, noisy, stands, turned
from face_memory.engine import make_detector
from face_memory.settings import Settings
from face_memory.vision.align import View, align
from face_memory.vision.compass import Compass
from face_memory.vision.face import Box, Detection
from face_memory.vision.finder import FaceFinder, find_in_photo
from face_memory.vision.geometry import CameraModel
from face_memory.vision.scene import Scene


@pytest.fixture(scope="module", params=["neural", "classic"])
def detector(request):
    if request.param == "neural":
        request.getfixturevalue("models")
    return make_detector(request.param, Settings())


def rolled(image, degrees):
    """About the signer's head."""
    transform = cv2.getRotationMatrix2D((320, 110), -degrees, 1)
    return cv2.warpAffine(image, transform, (640, 480), borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize("angle", [0, 30, 90, 180, 270, 330])
def test_a_point_of_a_view_is_the_same_spot_in_the_image(angle):
    image = np.zeros((90, 120, 3), np.uint8)
    cv2.circle(image, (70, 35), 3, (255, 255, 255), -1)
    for view in (View.whole(image, angle), View.around(image, (62, 40), 60, 30, angle)):
        moments = cv2.moments(view.pixels[..., 0])
        spot = np.tile([moments["m10"], moments["m01"]], (5, 1)) / moments["m00"]
        found = view.in_image(Detection(Box(*(spot[0] + 0.5 - (2, 3)), 4, 6), spot, 1.0))
        assert np.allclose(found.landmarks, (70, 35), atol=0.2) and np.allclose(
            found.box.centre, (70.5, 35.5), atol=0.2
        )
        assert np.allclose(view.in_view(found.landmarks), spot, atol=0.01)
        assert found.height == pytest.approx(6 * view.scale)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_photo_gives_an_upright_crop_and_a_box_in_its_own_pixels(detector, data, degrees):
    image = clip(data, "b/milk")[0]
    (before,), (after,) = (find_in_photo(detector, turned(image, each)) for each in (0, degrees))
    back = View.whole(image, -degrees).in_image(Detection(after.box, after.landmarks, 1.0))
    assert back.box.overlap(before.box) > 0.8
    assert np.abs(back.landmarks - before.landmarks).max() < 0.06 * before.quality.size
    assert after.quality.size == pytest.approx(before.quality.size, rel=0.08) and stands(after, degrees, 10)
    assert after.crop.landmarks[:2, 1].max() < after.crop.landmarks[3:, 1].min()
    assert cv2.absdiff(align(after.crop), align(before.crop)).mean() < 12


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_no_face_of_a_turned_camera_is_handed_on_another_way_up_even_at_first(detector, data, degrees):
    found = {0: [], degrees: []}
    for person in range(37, 49):
        for each, faces in found.items():
            video = Video([turned(frame, each) for frame in walk(data, person, range(1, 21, 4))], 5.0)
            faces += [face for results in follow(detector, video, pictures="count") for face in results]
    assert all(stands(face, degrees) for face in found[degrees])
    assert len(found[degrees]) >= 0.97 * len(found[0]) > 50


def test_a_camera_that_is_turned_in_use_is_followed(detector, data):
    frames, finder = [frame[:, 80:560] for frame in clip(data, "c/book")[:60]], FaceFinder(detector, Settings())
    for turn, degrees in enumerate([0, 180, 90, 0]):
        results = [finder.process(turned(frame, degrees), 2 * turn + i / 30) for i, frame in enumerate(frames)]
        assert all(stands(face, degrees) for faces in results for face in faces)
        assert len(results[-1]) == 1 and finder.rotation == -degrees % 360


def test_a_face_that_is_flipped_where_it_stands_is_righted_at_once_and_doubted(models, data):
    detector = make_detector("neural", Settings())
    for person in range(37, 49):
        image = photo(data, person, 15)
        (x, y), size = find_in_photo(detector, image)[0].box.centre, image.shape[1::-1]
        flipped = cv2.warpAffine(image, cv2.getRotationMatrix2D((x, y), 180, 1), size)
        (face,) = follow(detector, Video([image, image, flipped]), pictures="count")[-1]
        assert stands(face, 180) and face.jumped


@pytest.mark.parametrize("side", [1, -1])
def test_a_head_that_tilts_to_45_degrees_and_back_is_one_track(detector, data, side):
    tilts = [side * min(3 * i, 45, 135 - 3 * i) for i in range(46)]
    results = follow(detector, Video([*map(rolled, clip(data, "b/milk"), tilts)]), pictures="count")
    assert len({face.track_id for (face,) in results}) == 1
    assert stands(results[29][0], side * 45, 12) and stands(results[-1][0], 0, 12)


def test_a_set_rotation_is_the_only_one_that_is_searched(detector, data):
    video = Video([turned(frame, 270) for frame in clip(data, "b/milk")[:3]])
    assert all(follow(detector, video, rotation="90")) and not any(follow(detector, video, rotation="0"))


def test_a_turned_camera_gives_the_same_distance_and_a_turned_bearing(detector, data):
    image, places = clip(data, "b/milk")[0], []
    for degrees in (0, 90):
        (face,), (height, width, _) = find_in_photo(detector, seen := turned(image, degrees)), seen.shape
        k = [500, 0, (width - 1) / 2, 0, 500, (height - 1) / 2, 0, 0, 1]
        CameraModel(k, [], "", width, height).locate(face, seen.shape)
        places.append(face.position)
    x, y, z = places[0]
    assert math.dist((-y, x, z), places[1]) < 0.05 * z


def test_other_angles_are_searched_on_a_budget_and_not_again_until_the_view_changes():
    room, compass = np.full((480, 640, 3), 120, np.uint8), Compass("auto", 1)

    def searches(frames, start):
        return [angle for i, each in enumerate(frames) for angle in compass.angles_to_try(Scene(each), start + i / 6)]

    assert sorted(searches([noisy(room, 5) for _ in range(30)], 0)) == [30, 90, 180, 270, 330]
    busy = [cv2.circle(room.copy(), (20 * i, 200), 20, (60, 60, 60), -1) for i in range(1, 31)]
    assert 15 <= len(searches(busy, 5)) <= 20

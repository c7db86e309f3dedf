import numpy as np
import pytest
from support import clip

from benchmarks.vision import footage
from benchmarks.vision.footage import Video, follow, held, is_skull, padded, photos
from benchmarks.vision.not_faces import live
from face_memory.engine import make_detector
from face_memory.settings import Settings
from face_memory.vision.finder import find_in_photo


@pytest.fixture(scope="module")
def detector(models):
    return make_detector("neural", Settings())


def test_animals_are_neither_tracked_nor_fit_to_enroll(detector, data):
    found_by_yunet = [image for image in footage.animals(data)[1::2] if detector.detect(image, 40)]
    assert len(found_by_yunet) >= 10
    assert sum(bool(live(follow(detector, held(image, 6)))) for image in found_by_yunet) <= 1
    assert all(face.quality.problem for image in found_by_yunet for face in find_in_photo(detector, image))


@pytest.mark.parametrize("spoil", [footage.dim, footage.smeared])
def test_the_skull_on_a_sweatshirt_is_neither_tracked_nor_fit_to_enroll(detector, data, spoil):
    video = Video(clip(data, "a/no")[:40]).changed(spoil)
    assert not any(map(is_skull, live(follow(detector, video))))
    found = [face for frame in video.frames[::8] for face in find_in_photo(detector, frame)]
    assert found and all(face.quality.problem for face in found if is_skull(face))


@pytest.mark.parametrize("pattern", ["cfp/p?[05]1/profile*", "masks/p?[24]/masked*"])
@pytest.mark.parametrize("spoil", [np.asarray, footage.grey])
def test_profiles_and_masks_are_kept(detector, data, pattern, spoil):
    images = [spoil(padded(each)) for each in photos(data, pattern)]
    images = [each for each in images if any(face.score >= 0.7 for face in detector.detect(each, 30))]
    assert sum(bool(find_in_photo(detector, each)) for each in images) >= 0.9 * len(images) > 7

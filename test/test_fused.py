"""The classic matcher. The floors are on people whom its whitening was not fitted on."""

from functools import cache

import cv2
import numpy as np
import pytest
from support import photo

from face_memory.evaluation.fused_photos import FusedPhotos
from face_memory.matching import texture
from face_memory.matching.fused import Basis, FusedMatcher
from face_memory.matching.sample import Sample
from face_memory.matching.whitening import Damping, unit
from face_memory.recognition import continuity
from face_memory.ros import demo_scene
from face_memory.vision.cascade import CascadeDetector
from face_memory.vision.face import Crop
from face_memory.vision.finder import find_in_photo

matcher, detector = cache(FusedMatcher), cache(CascadeDetector)


def look(image):
    face = find_in_photo(detector(), image)[0]
    return Sample(matcher(), face.crop, face.quality)


def orl(subject, number):
    return look(demo_scene.room((demo_scene.photo(subject, number), 320)))


def cosine(a, b):
    return float(unit(matcher().describe(a)) @ unit(matcher().describe(b)))


def evidence(adapted, probe, views, people):
    return float(
        adapted.surprise(*probe.against(adapted, views)).max() - adapted.handicap(people, np.array(len(views)))
    )


def test_a_mirror_or_a_dim_side_light_changes_a_signature_little_and_another_person_much():
    crop = orl(6, 1).crop
    side = len(crop.pixels)
    mirrored = Crop(cv2.flip(crop.pixels, 1), crop.landmarks[[1, 0, 2, 4, 3]] * (-1, 1) + (side - 1, 0))
    dim = Crop((crop.pixels * np.linspace(0.1, 0.6, side)[:, None]).astype(np.uint8), crop.landmarks)
    assert cosine(crop, mirrored) > 0.9
    assert cosine(crop, dim) > 0.9
    assert cosine(crop, orl(22, 1).crop) < 0.2


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_crop_has_a_finite_signature_that_matches_no_face(level):
    crop = orl(6, 1).crop
    blank = Crop(np.full_like(crop.pixels, level), crop.landmarks)
    assert (matcher().describe(blank).shape, matcher().describe(blank).dtype) == ((texture.LENGTH,), np.float32)
    assert abs(cosine(blank, crop)) < 0.15


@pytest.mark.parametrize("rows", [(0.36, 0.47), (0.53, 0.9)], ids=["eyes", "lower face"])
def test_the_same_cover_does_not_make_two_people_match(rows):
    looks = []
    for each in (orl(subject, 1) for subject in (5, 6, 10, 22, 27, 35)):
        pixels = each.crop.pixels.copy()
        pixels[slice(*(round(share * len(pixels)) for share in rows))] = 230
        looks.append(Sample(matcher(), Crop(pixels, each.crop.landmarks), each.quality))
    assert max(evidence(matcher(), a, [b], 1) for a in looks for b in looks if a is not b) < 2


@pytest.mark.parametrize("count", [5, 50])
def test_damping_scales_the_strongest_directions_and_no_others(count):
    rows = np.random.default_rng(0).standard_normal((count, 20)).astype(np.float32)
    before = np.linalg.svd(rows, compute_uv=False)
    after = np.linalg.svd(Damping.fit(rows, lambda energy: 0.1 / np.sqrt(energy), 3)(rows), compute_uv=False)
    np.testing.assert_allclose(after, [*before[3:], 0.1, 0.1, 0.1], atol=1e-3)


def test_adapting_removes_what_people_share_and_keeps_who_they_are():
    rng = np.random.default_rng(1)
    room, people, noise = (unit(rng.standard_normal((*n, texture.LENGTH), np.float32)) for n in ((), (21, 1), (21, 4)))
    signatures = unit(0.7 * room + people + 0.7 * noise)
    adapted = matcher().adapt(list(signatures[:20, :3]))
    stored, (own, stranger) = adapted.keys(signatures[:20, 0]), adapted.keys(signatures[[0, 20], 3])
    assert (signatures[:20, 0] @ signatures[20, 3]).mean() > 0.2
    assert (stored @ stranger).mean() < 0.03
    assert stored[0] @ own > 0.5


def test_adapting_to_nobody_leaves_nothing_of_an_earlier_memory():
    signatures = np.array([orl(6, number).signature for number in range(1, 6)])
    adapted = matcher().adapt([signatures])
    assert not np.allclose(adapted.keys(signatures), unit(signatures), atol=1e-4)
    np.testing.assert_allclose(adapted.adapt([]).keys(signatures), unit(signatures), atol=1e-6)


def test_the_version_follows_the_whitening(tmp_path):
    basis = Basis.load()
    basis.save(tmp_path / "same.npz")
    assert FusedMatcher(Basis.load(tmp_path / "same.npz")).version == matcher().version
    assert FusedMatcher(basis._replace(mean=basis.mean + 0.01)).version != matcher().version


@pytest.fixture(scope="module")
def walkers(data):
    return [[look(photo(data, person, number)) for number in (1, 2, 3, 4, 15)] for person in range(37, 73)]


@pytest.mark.parametrize("size", [1, 6])
def test_in_one_room_known_people_stand_out_and_strangers_do_not(walkers, size):
    known, strangers = [], []
    for start in range(0, len(walkers), size):
        group = walkers[start : start + size]
        adapted = matcher().adapt([np.array([each.signature for each in looks[:3]]) for looks in group])
        views = [each for looks in group for each in looks[:3]]
        known += [evidence(adapted, looks[4], looks[:3], size) for looks in group]
        strangers += [evidence(adapted, looks[3], views, size) for looks in walkers if looks not in group]
    assert np.mean(np.array(known) >= 2) >= 0.8
    assert np.mean(np.array(strangers) >= 2) <= matcher().stranger_rate


def test_the_next_frame_continues_a_track_and_another_person_does_not(walkers):
    same = np.array([[continuity.linked(a[3], b[:3], matcher()) for b in walkers] for a in walkers])
    assert same.diagonal().mean() >= 0.94
    assert (same.sum() - same.trace()) / (same.size - len(same)) <= 0.005


def test_nobody_contradicts_their_own_views_but_some_strangers_do(walkers):
    unlike = np.array([[matcher().contradicts(*a[4].against(matcher(), b[:1])) for b in walkers] for a in walkers])
    assert not unlike.diagonal().any()
    assert unlike.mean() > 0.05


def test_a_photos_fused_scores_do_not_depend_on_the_other_photos_tested():
    images = [demo_scene.photo(subject, number)[..., 0] for subject in (6, 22, 27) for number in (1, 2)]
    labels, train = np.repeat([6, 22, 27], 2), np.array([0, 2, 4])
    together = FusedPhotos(images).scores(train, np.array([1, 3, 5]), labels)
    alone = FusedPhotos(images[:5]).scores(train, np.array([1]), labels[:5])
    np.testing.assert_allclose(alone[0], together[0], atol=1e-2)
    assert together.argmax(axis=1).tolist() == [0, 1, 2]

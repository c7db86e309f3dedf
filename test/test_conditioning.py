"""What SFace is shown of a noisy face."""

import numpy as np

from benchmarks.accuracy.damage import dim
from benchmarks.accuracy.data import Data
from face_memory.engine import Engine
from face_memory.matching import conditioning
from face_memory.matching.whitening import unit
from face_memory.settings import Settings
from face_memory.vision.align import CANONICAL, align
from face_memory.vision.face import Crop
from face_memory.vision.finder import find_in_photo

RAMP = np.broadcast_to(np.linspace(60, 200, 112).astype(np.uint8)[:, None, None], (112, 112, 3)).copy()


def test_a_clean_face_is_left_as_it_is_even_if_dark():
    crop = Crop(RAMP // 4, CANONICAL)
    assert np.array_equal(conditioning.conditioned(crop), align(crop))


def test_a_dim_noisy_face_is_smoothed_and_brightened():
    noisy = dim(RAMP)
    treated = conditioning.conditioned(Crop(noisy, CANONICAL))
    assert treated.mean() > 1.4 * noisy.mean()
    assert treated.std(axis=1).mean() < noisy.std(axis=1).mean() / 2


def test_conditioning_brings_a_dim_face_nearer_its_owner(models, data, monkeypatch):
    engine = Engine.build(Settings(engine="neural"))
    walks = Data(data, limit={"faces96": 8}).walks().values()
    pairs = [[find_in_photo(engine.detector, image)[0].crop for image in (walk[3], dim(walk[15]))] for walk in walks]

    def likeness():
        return np.mean([np.dot(*(unit(engine.matcher.describe(crop)) for crop in pair)) for pair in pairs])

    treated = likeness()
    monkeypatch.setattr(conditioning, "NOISY", (10, 11))
    assert treated > likeness() + 0.03

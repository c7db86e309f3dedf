"""The neural engine's matcher: SFace, with scores calibrated to the memory and to the faces' quality."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from face_memory.inference import Network
from face_memory.vision.align import SIDE, align
from face_memory.vision.face import Array, Crop

# The cosine of two different people is close to normal, far into the tail. Its mean and spread are higher for people
# who share a camera and a walk of life, so they are measured among the enrolled, starting from a cautious prior.
# `python -m benchmarks.calibration` fits these.
PRIOR_MEAN, PRIOR_SPREAD = 0.125, 0.100
POOR_MEAN, POOR_SPREAD = 0.04, 0.03  # added when both faces are poor: profiles, masks and blurs all look alike
PRIOR_PEOPLE = 20  # the prior weighs as much as this many people
TAIL = 1.06  # look-alikes make the tail a little wider than the spread says

SAME_TRACK = 0.55  # the least cosine to a track's recent looks
OWN_FACE = 0.32  # the least cosine of a good face to its owner's enrolled views

_Z = np.linspace(-3, 12, 301)
_SURPRISE = np.array([-math.log10(math.erfc(z / math.sqrt(2)) / 2) for z in _Z])


def poorness(lengths: Array, qualities: Array) -> Array:
    """0 for a good face, 1 for a poor one. SFace's vector is short when it sees little of a face."""
    _, sharpness, _, _, yaw, pitch, _, detection = qualities.T
    signs = [
        (12.5 - lengths) / 4,
        (0.91 - detection) / 0.1,
        (np.hypot(yaw, pitch) - 0.4) / 0.8,
        (0.5 - sharpness) / 0.3,
    ]
    return np.clip(np.max(signs, axis=0), 0, 1)


def both_poor(a: Array, b: Array) -> Array:
    return np.clip((np.sqrt(a * b) - 0.2) / 0.7, 0, 1)


class EmbeddingMatcher:
    version = "sface-1"
    stranger_rate = 0.001
    teacher_margin = 1.0

    def __init__(self, path: Path, threads: int = 1) -> None:
        self._network = Network(path, threads, SIDE)
        self._mean, self._spread = PRIOR_MEAN, PRIOR_SPREAD

    def describe(self, crop: Crop) -> Array:
        return self._network(cv2.cvtColor(align(crop), cv2.COLOR_BGR2RGB))

    def adapt(self, people: Sequence[Array]) -> EmbeddingMatcher:
        adapted = copy.copy(self)
        adapted._mean, adapted._spread = PRIOR_MEAN, PRIOR_SPREAD
        if len(people) >= 3:
            keys = self.keys(np.array([views[0] for views in people]))
            scores = (keys @ keys.T)[np.triu_indices(len(keys), 1)]
            trust = len(people) ** 2 / (len(people) ** 2 + PRIOR_PEOPLE**2)
            adapted._mean += trust * (float(scores.mean()) - PRIOR_MEAN)
            adapted._spread += trust * (float(scores.std()) - PRIOR_SPREAD)
        return adapted

    def keys(self, signatures: Array) -> Array:
        return signatures / np.linalg.norm(signatures, axis=1, keepdims=True)

    def traits(self, signatures: Array, keys: Array, qualities: Array) -> Array:
        return poorness(np.linalg.norm(signatures, axis=1), qualities)[:, None]

    def surprise(self, scores: Array, probe: Array, stored: Array) -> Array:
        poor = both_poor(probe[0], stored[:, 0])
        z = (scores - self._mean - POOR_MEAN * poor) / (TAIL * (self._spread + POOR_SPREAD * poor))
        return np.interp(z, _Z, _SURPRISE)

    def handicap(self, people: int, views: Array) -> Array:
        # A person's views are alike, so each further one is less than a further chance. The extra people stand for
        # look-alikes, who in a small memory do not average out.
        return np.log10((people + 3) * np.sqrt(views))

    def same_track(self, scores: Array, probe: Array, recent: Array) -> bool:
        return bool(scores.max() >= SAME_TRACK)

    def contradicts(self, scores: Array, probe: Array, enrolled: Array) -> bool:
        return bool(scores.max() < OWN_FACE * (1 - max(probe[0], enrolled[:, 0].min()) ** 2))

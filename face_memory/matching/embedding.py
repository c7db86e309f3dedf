"""The neural engine's matcher: SFace, with scores calibrated to the memory and to the faces' quality."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from face_memory.inference import Network
from face_memory.matching.conditioning import conditioned
from face_memory.matching.cosine import CosineMatcher
from face_memory.matching.whitening import unit
from face_memory.vision.align import SIDE
from face_memory.vision.face import Array, Crop

SAME_TRACK = 0.55  # the least cosine to a track's recent looks
SAME_VISIT = 0.58  # and of a good face to the look that earned its track a name
HIDDEN = 0.6  # the share of that cosine which a very faint face may lack, as behind a hand
PROOF_FAINTNESS = 0.7  # the share of the naming look's faintness that counts: it was legible enough to be named
LESSON_MARGIN = 0.15  # a look in the same pose and light must reach this much more to be learned
OWN_FACE = 0.32  # the least cosine of a good face to its owner's enrolled views
LARGE_MEMORY = 100  # people

LENGTH = 128
LEAST_SPREAD = LENGTH**-0.5  # that of random directions
MOST_VIEWS = 600  # that `adapt` looks at
FAINTNESS, TURN, COMMONNESS = range(3)  # the traits

_Z = np.linspace(-3, 12, 301)
_SURPRISE = np.array([-math.log10(math.erfc(z / math.sqrt(2)) / 2) for z in _Z])


class Cohort(NamedTuple):
    """The cosines among different enrolled people. Those who share a camera or a walk of life score higher."""

    others: Any = 0  # how many people each can be compared with
    mean: Any = 0.0
    spread: Any = LEAST_SPREAD


class Calibration(NamedTuple):
    """The cosine of two different people is close to normal, far into the tail; this gives its mean and spread.

    `python -m tools.calibration` fits these. Every method broadcasts.
    """

    prior_mean: float = 0.208
    prior_spread: float = 0.105
    prior_people: float = 5.085  # the prior weighs as much as this many others in the cohort
    tail: float = 1.065  # look-alikes make the tail wider than the cohort's spread says
    obscured: float = 0.021  # added to the mean when both faces are obscured: masks and blurs all look alike
    turned: float = 0.08  # taken off the prior mean: look-alikes are less so from the side
    further_view: float = 1.0  # the chance that a person's further view gives a stranger, against their first

    def surprise(self, scores: Array, probe: Array, stored: Array, cohort: Cohort) -> Array:
        trust = cohort.others / (cohort.others + self.prior_people)
        measured = probe[..., COMMONNESS] + stored[..., COMMONNESS] - cohort.mean
        prior = self.prior_mean - self.turned * np.maximum(probe[..., TURN], stored[..., TURN])
        mean = prior + trust * (measured - prior) + self.obscured * _obscurity(probe) * _obscurity(stored)
        spread = self.prior_spread + trust**2 * (self.tail * cohort.spread - self.prior_spread)
        return np.interp((scores - mean) / spread, _Z, _SURPRISE)

    def handicap(self, people: Any, views: Array) -> Array:
        return np.log10(people * (1 + self.further_view * (views - 1)))


def _obscurity(traits: Array) -> Array:
    """The faintness that a turned head does not explain."""
    return traits[..., FAINTNESS] * (1 - traits[..., TURN])


def _poorness(traits: Array) -> Array:
    return np.maximum(traits[..., FAINTNESS], traits[..., TURN])


class EmbeddingMatcher(CosineMatcher):
    version = "sface-2"
    stranger_rate = 0.001
    teacher_margin = 1.0
    pull = 1.0
    odds = (-1.38, 1.0)
    calibration = Calibration()

    def __init__(self, path: Path, threads: int = 1) -> None:
        self._network = Network(path, threads, SIDE)
        self.cohort, self._centres = Cohort(), np.zeros((1, LENGTH), np.float32)

    def describe(self, crop: Crop) -> Array:
        return self._network(cv2.cvtColor(conditioned(crop), cv2.COLOR_BGR2RGB))

    def adapt(self, people: Sequence[Array]) -> EmbeddingMatcher:
        adapted = copy.copy(self)
        adapted.cohort, adapted._centres = Cohort(), np.zeros((1, LENGTH), np.float32)
        if len(people) > 1:
            each = max(MOST_VIEWS // len(people), 1)
            keys = [self.keys(views[:: -(-len(views) // each)]) for views in people]
            owners, every = np.repeat(np.arange(len(keys)), [len(views) for views in keys]), np.vstack(keys)
            centres = adapted._centres = np.array([views.mean(axis=0) for views in keys])
            mean = (centres @ centres.T)[np.triu_indices(len(keys), 1)].mean()
            spread = (every @ every.T)[owners[:, None] < owners].std()
            adapted.cohort = Cohort(len(keys) - 1, float(mean), max(float(spread), LEAST_SPREAD))
        return adapted

    def keys(self, signatures: Array) -> Array:
        return unit(signatures)

    def traits(self, signatures: Array, keys: Array, qualities: Array) -> Array:
        _, sharpness, _, _, yaw, pitch, _, detection = qualities.T
        lengths = np.linalg.norm(signatures, axis=1)  # short when SFace sees little of a face
        faintness = np.max([(12.5 - lengths) / 4, (0.91 - detection) / 0.1, (0.5 - sharpness) / 0.3], axis=0)
        turn = (np.hypot(yaw, pitch) - 0.4) / 0.8
        scores = keys @ self._centres.T  # the likest person is left out, since the face may be theirs
        commonness = (scores.sum(axis=1) - scores.max(axis=1)) / max(self.cohort.others, 1)
        return np.column_stack([faintness.clip(0, 1), turn.clip(0, 1), commonness])

    def surprise(self, scores: Array, probe: Array, stored: Array) -> Array:
        return self.calibration.surprise(scores, probe, stored, self.cohort)

    def handicap(self, people: int, views: Array) -> Array:
        # Relatives are rare, but far likelier than the normal tail says. They matter once a memory is large.
        return self.calibration.handicap(people, views) + math.log10(max(people / LARGE_MEMORY, 1))

    def same_track(self, scores: Array, probe: Array, recent: Array, smooth: bool = False) -> bool:
        return bool(scores.max() >= SAME_TRACK)

    def drifted(self, scores: Array, probe: Array, proof: Array, comparable: float, strict: bool) -> bool:
        turn = max(probe[TURN], proof[0, TURN])
        faintness = max(probe[FAINTNESS], proof[0, FAINTNESS] * PROOF_FAINTNESS)
        least = SAME_VISIT + LESSON_MARGIN * comparable * strict
        return bool(scores[0] < least * (1 - turn) * (1 - HIDDEN * faintness**2) * (1 - turn * faintness))

    def contradicts(self, scores: Array, probe: Array, enrolled: Array) -> bool:
        poor = max(float(_poorness(probe)), _poorness(enrolled).min())
        return bool(scores.max() < OWN_FACE * (1 - poor**2))

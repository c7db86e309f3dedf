"""The neural engine's matcher: SFace, with scores calibrated to the memory and to the faces' quality."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from face_memory.inference import Network
from face_memory.matching.conditioning import conditioned
from face_memory.matching.cosine import CosineMatcher
from face_memory.matching.embedding_basis import EmbeddingBasis
from face_memory.matching.embedding_calibration import (
    COMMONNESS,
    FAINTNESS,
    IS_MEAN,
    LEAST_SPREAD,
    TURN,
    UNREADABLE,
    Calibration,
    Cohort,
)
from face_memory.matching.matcher import Keyed
from face_memory.matching.whitening import Damping, unit
from face_memory.vision.align import SIDE
from face_memory.vision.face import Array, Crop

OWN_FACE = 0.29  # the least cosine of a good face to its owner's enrolled views
AGREED = 1.5  # the surprise from which a face that is offered as someone's is taken for theirs

LENGTH = 128
MOST_VIEWS = 600  # that `adapt` looks at
SHARED_DAMPING = 1 / 3  # a power; at 1/2 the shared directions would be whitened in full

# A face is unreadable from these cosines to where the basis says that overturned and smeared faces end up. Animals lie
# a little short of the first, but the detector doubts them, and no turned head explains that doubt.
OVERTURNED, DOUBT, DOUBT_TURNED = 0.45, 0.24, 0.07
SMEARED, SHORTNESS = 0.42, 0.03  # the second is added for each unit that the signature is shorter than a poor face's
POOR_LENGTH = 9.5

_NOBODY = np.zeros((1, LENGTH), np.float32)
_NO_DAMPING = Damping(_NOBODY, np.ones(1, np.float32))


def _measured(people: Sequence[Array]) -> tuple[Array, Cohort]:
    """Each person's mean key, and their cohort. Its spread leaves out what the commonness of two faces explains."""
    owners, keys = np.repeat(np.arange(len(people)), [len(views) for views in people]), np.vstack(people)
    centres, others = np.array([views.mean(axis=0) for views in people]), len(people) - 1
    mean = (centres @ centres.T)[np.triu_indices(len(people), 1)].mean()
    commonness = (keys * (centres.sum(axis=0) - centres[owners])).sum(axis=1) / others
    spread = (keys @ keys.T - commonness - commonness[:, None])[owners[:, None] < owners].std()
    return centres, Cohort(others, float(mean), max(float(spread), LEAST_SPREAD))


def _poorness(traits: Array) -> Array:
    return np.maximum(traits[..., FAINTNESS], traits[..., TURN])


class EmbeddingMatcher(CosineMatcher):
    version = "sface-2"
    stranger_rate = 0.001
    teacher_margin = 1.0
    pull = 1.0
    odds = (-1.4, 1.0)
    calibration = Calibration()

    def __init__(self, path: Path, threads: int = 1) -> None:
        self._network = Network(path, threads, SIDE)
        self._basis = EmbeddingBasis.load()
        self.cohort, self._shared, self._centres = Cohort(), _NO_DAMPING, _NOBODY

    def describe(self, crop: Crop) -> Array:
        return self._network(cv2.cvtColor(conditioned(crop), cv2.COLOR_BGR2RGB))

    def adapt(self, people: Sequence[Array]) -> EmbeddingMatcher:
        """Damps what many of these people share, such as a camera or a descent, and measures how alike they remain."""
        adapted = copy.copy(self)
        adapted.cohort, adapted._shared, adapted._centres = Cohort(), _NO_DAMPING, _NOBODY
        if len(people) > 1:
            each = max(MOST_VIEWS // len(people), 1)
            people = [views[:: -(-len(views) // each)] for views in people]
            chance = (1 + (len(people) / LENGTH) ** 0.5) ** 2  # the most energy that a direction has by chance alone
            means = unit(np.array([self._basis.keys(views).sum(axis=0) for views in people]))
            adapted._shared = Damping.fit(means, lambda energy: (energy / chance) ** -SHARED_DAMPING, LENGTH)
            adapted._centres, adapted.cohort = _measured([adapted.keys(views) for views in people])
        return adapted

    def keys(self, signatures: Array) -> Array:
        return unit(self._shared(self._basis.keys(signatures)))

    def traits(self, signatures: Array, keys: Array, qualities: Array) -> Array:
        _, sharpness, _, _, yaw, pitch, _, detection = qualities.T
        lengths = np.linalg.norm(signatures, axis=1)  # short when SFace sees little of a face
        faintness = np.max([(12.5 - lengths) / 4, (0.91 - detection) / 0.1, (0.5 - sharpness) / 0.3], axis=0)
        turn = ((np.hypot(yaw, pitch) - 0.4) / 0.8).clip(0, 1)
        obscurity = np.maximum((12.5 - lengths) / 4, (0.91 - detection) / 0.1).clip(0, 1) * (1 - turn)
        directions = unit(signatures)
        doubt = ((0.91 - detection) / 0.12).clip(0, 1) * (DOUBT + (DOUBT_TURNED - DOUBT) * turn)
        overturned = (directions @ self._basis.overturned.T).max(axis=1) + doubt > OVERTURNED
        smeared = (directions @ self._basis.smeared.T).max(axis=1) + SHORTNESS * (POOR_LENGTH - lengths) > SMEARED
        states = np.maximum(directions @ self._basis.states.T, 0)
        columns = faintness.clip(0, 1), turn, self._commonness(keys), obscurity, overturned | smeared
        return np.column_stack([*columns, np.zeros(len(keys)), states])

    def _commonness(self, keys: Array) -> Array:
        """The mean cosine to the enrolled. The likest person is left out, since the face may be theirs."""
        scores = keys @ self._centres.T
        return (scores.sum(axis=1) - scores.max(axis=1)) / max(self.cohort.others, 1)

    def summarise(self, views: Keyed, anchors: Array) -> tuple[Keyed, Array]:
        (keys, traits), anchored = super().summarise(views, anchors)
        traits = traits.copy()
        traits[:, COMMONNESS] = self._commonness(keys)
        traits[len(anchors) :, IS_MEAN] = 1
        return Keyed(keys, traits), anchored

    def readable(self, traits: Array) -> bool:
        return not traits[UNREADABLE]

    def surprise(self, scores: Array, probe: Array, stored: Array) -> Array:
        return self.calibration.surprise(scores, probe, stored, self.cohort)

    def handicap(self, people: int, views: Array) -> Array:
        return self.calibration.handicap(people, views)

    def agreement(self, scores: Array, probe: Array, others: Array) -> Array:
        """Without the cohort, whose surprise is exact and would let a few in a hundred other people through."""
        surprise = self.calibration._replace(mean_view=0).surprise(scores, probe, others, Cohort())
        return np.clip(surprise - AGREED, -1, 1)

    def contradicts(self, scores: Array, probe: Array, enrolled: Array) -> bool:
        poor = max(float(_poorness(probe)), _poorness(enrolled).min())
        return bool(scores.max() < OWN_FACE * (1 - poor**2))

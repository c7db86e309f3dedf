"""The classic engine's matcher: Gabor jets and an ARENA template, whitened together and compared by cosine."""

from __future__ import annotations

import copy
import math
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_memory.matching.cosine import CosineMatcher
from face_memory.matching.texture import JETS, POINTS, measure
from face_memory.matching.whitening import Damping, unit
from face_memory.vision.face import Array, Crop

FITTED = Path(__file__).parents[1] / "fitted" / "whitening.npz"
FITTED_STATES = FITTED.with_name("classic_states.npy")  # by `python -m tools.fit_classic_states`

FACELIKE = (0.25, 0.36)  # a whitened jet counts in full up to this length, and is a mask or a hand from that one
OWN_VARIATION = 2.0  # a direction in which people's own views vary by this sum of squares is damped to 71%
MOST_VIEWS = 600  # that `adapt` looks at
MOST_DIRECTIONS = 96

ONSET, DECADE = 0.08, 0.05  # surprise is 0 up to this cosine, and grows by 1 with each such step
CIRCUMSTANCES = 24
SHARED = 0.12  # strangers' cosine rises by up to this when they are seen in the same circumstances
POOR = 0.07  # and by this when both faces are unclear or in near profile, where the landmarks are guesses
COVERED, UNCOVERED = 0.95, 0.09  # and by this for each share of both faces that is covered, beyond what is usual
SAME_STATE, USUAL_STATE = 1.4, 0.02  # or by this times the part of it that a shared state explains, less what is usual
OWN_FACE = (-0.14, 0.21)  # the least cosine to one's own enrolled view, in unrelated and in equal circumstances
AGREED = (0.07, 0.21)  # the same, for a face that is offered as someone's to be taken for theirs

_CIRCUMSTANCES, _STATES = slice(2, 2 + CIRCUMSTANCES), slice(2 + CIRCUMSTANCES, None)  # of the traits


class Basis(NamedTuple):
    """The mean face and the whitening that ship. `python -m tools.fit_classic` fits them."""

    mean: Array
    damping: Damping

    @classmethod
    def load(cls, path: Path = FITTED) -> Basis:
        with np.load(path) as file:
            return cls(file["mean"], Damping(file["directions"].astype(np.float32), file["gains"]))

    def save(self, path: Path) -> None:
        directions, gains = self.damping
        np.savez_compressed(path, mean=self.mean, directions=directions.astype(np.float16), gains=gains)


def _alike(probe: Array, stored: Array) -> Array:
    """The cosine of the faces' circumstances: pose, light and camera."""
    return stored[:, _CIRCUMSTANCES] @ probe[_CIRCUMSTANCES]


def _discounted(scores: Array, probe: Array, stored: Array) -> Array:
    covered = np.sqrt(probe[1] * stored[:, 1]) - UNCOVERED
    hidden = np.maximum(COVERED * covered, SAME_STATE * (stored[:, _STATES] @ probe[_STATES]) - USUAL_STATE)
    return scores - SHARED * np.maximum(_alike(probe, stored), 0) - np.maximum(hidden, 0)


class FusedMatcher(CosineMatcher):
    stranger_rate = 0.01
    verifies = False
    pull = 0.5
    teacher_margin = 1.5
    odds = (-0.17, 1.0)

    def __init__(self, basis: Basis | None = None) -> None:
        self._basis = basis or Basis.load()
        self._states = np.load(FITTED_STATES).astype(np.float32)
        self._learned: list[Damping] = []
        self.version = f"fused-2-{zlib.crc32(self._basis.mean.tobytes() + self._basis.damping.gains.tobytes()):08x}"

    def describe(self, crop: Crop) -> Array:
        """Its length is the share of the face that looks like one. Two masks would match, so the rest is left out."""
        signature = self._basis.damping(measure(crop) - self._basis.mean)
        jets = signature[:JETS].reshape(POINTS, -1)
        weights = np.interp(np.linalg.norm(jets, axis=1), FACELIKE, (1, 0.01)).astype(np.float32)
        jets *= weights[:, None]
        signature[JETS:] *= weights.mean() ** 4  # the template is whitened whole, so a cover spoils all of it
        return unit(signature) * weights.mean()

    def adapt(self, people: Sequence[Array]) -> FusedMatcher:
        """Damps how each person's own views differ (poses, lights), then what people share (a room, a camera)."""
        adapted = copy.copy(self)
        adapted._learned = []
        if people:
            each = max(MOST_VIEWS // len(people), 2)
            people = [unit(views[:: math.ceil(len(views) / each)]) for views in people]
            within = np.vstack([views - views.mean(axis=0) for views in people])
            own = Damping.fit(within, lambda energy: (1 + energy / OWN_VARIATION) ** -0.5, MOST_DIRECTIONS)
            # A direction that is one person's alone has an energy of 1, and is left as it is.
            means = unit(own(np.array([views.mean(axis=0) for views in people])))
            adapted._learned = [own, Damping.fit(means, lambda energy: 1 / energy, MOST_DIRECTIONS)]
        return adapted

    def keys(self, signatures: Array) -> Array:
        for damping in self._learned:
            signatures = damping(signatures)
        return unit(signatures)

    def traits(self, signatures: Array, keys: Array, qualities: Array) -> Array:
        """How poor the face is; how much is covered; and where it lies along what varies most and along the states."""
        yaw, pitch, _, detection = qualities.T[4:8]
        poor = np.clip(np.maximum((0.92 - detection) / 0.12, (np.hypot(yaw, pitch) - 0.7) / 0.4), 0, 1)
        covered = np.maximum(1 - np.linalg.norm(signatures, axis=1), 0)
        directions, gains = self._basis.damping
        circumstances = unit(keys @ directions[:CIRCUMSTANCES].T / gains[:CIRCUMSTANCES])
        return np.column_stack([poor, covered, circumstances, keys @ self._states.T])

    def surprise(self, scores: Array, probe: Array, stored: Array) -> Array:
        onset = ONSET + POOR * np.sqrt(probe[0] * stored[:, 0])
        return np.maximum(_discounted(scores, probe, stored) - onset, 0) / DECADE

    def handicap(self, people: int, views: Array) -> Array:
        # `adapt` takes back about as much as more views give a stranger, and half of what more people do. The extra
        # people stand for look-alikes in a room that a small memory knows nothing about yet.
        return np.full(np.shape(views), 0.55 * np.log10(people + 20))

    def agreement(self, scores: Array, probe: Array, others: Array) -> Array:
        unrelated, equal = AGREED
        return np.clip((scores - unrelated - (equal - unrelated) * _alike(probe, others)) / (2 * DECADE), -1, 1)

    def contradicts(self, scores: Array, probe: Array, enrolled: Array) -> bool:
        unrelated, equal = OWN_FACE
        return bool(np.all(scores < unrelated + (equal - unrelated) * _alike(probe, enrolled)))

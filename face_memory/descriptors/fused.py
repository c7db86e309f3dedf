"""The classic engine's matcher: Gabor jets and an ARENA template, whitened together and compared by cosine."""

from __future__ import annotations

import copy
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_memory.descriptors.texture import measure
from face_memory.descriptors.whitening import Damping, unit
from face_memory.vision.face import Array, Crop

FITTED = Path(__file__).parents[1] / "fitted" / "whitening.npz"

OWN_VARIATION = 2.0  # a direction in which people's own views vary by this sum of squares is damped to 71%
MOST_VIEWS = 600  # that `adapt` looks at
MOST_DIRECTIONS = 96

ONSET, DECADE = 0.08, 0.05  # surprise is 0 up to this cosine, and grows by 1 with each such step
CIRCUMSTANCES = 24
SHARED = 0.12  # strangers' cosine rises by up to this when they are seen in the same circumstances
SAME_TRACK = 0.2  # the least discounted cosine to a track's looks
OWN_FACE = (-0.14, 0.21)  # the least cosine to one's own enrolled view, in unrelated and in equal circumstances


class Basis(NamedTuple):
    """The mean face and the whitening that ship. `python -m face_memory.evaluation.fit_classic` fits them."""

    mean: Array
    damping: Damping

    @classmethod
    def load(cls, path: Path = FITTED) -> Basis:
        with np.load(path) as file:
            return cls(file["mean"], Damping(file["directions"].astype(np.float32), file["gains"]))

    def save(self, path: Path) -> None:
        directions, gains = self.damping
        np.savez_compressed(path, mean=self.mean, directions=directions.astype(np.float16), gains=gains)


def _discounted(scores: Array, probe: Array, stored: Array) -> Array:
    return scores - SHARED * np.maximum(stored @ probe, 0)


class FusedMatcher:
    stranger_rate = 0.01
    pull = 0.0
    teacher_margin = 1.5

    def __init__(self, basis: Basis | None = None) -> None:
        self._basis = basis or Basis.load()
        self._learned: list[Damping] = []
        self.version = f"fused-1-{zlib.crc32(self._basis.mean.tobytes() + self._basis.damping.gains.tobytes()):08x}"

    def describe(self, crop: Crop) -> Array:
        return unit(self._basis.damping(measure(crop) - self._basis.mean))

    def adapt(self, people: Sequence[Array]) -> FusedMatcher:
        """Damps how each person's own views differ (poses, lights), then what people share (a room, a camera)."""
        adapted = copy.copy(self)
        adapted._learned = []
        if people:
            each = max(MOST_VIEWS // len(people), 2)
            people = [views[:: -(-len(views) // each)] for views in people]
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
        """The face's circumstances (pose, light, camera): where it lies along the directions that vary the most."""
        directions, gains = self._basis.damping
        return unit(keys @ directions[:CIRCUMSTANCES].T / gains[:CIRCUMSTANCES])

    def surprise(self, scores: Array, probe: Array, stored: Array) -> Array:
        return np.maximum(_discounted(scores, probe, stored) - ONSET, 0) / DECADE

    def handicap(self, people: int, views: Array) -> Array:
        # `adapt` takes back about as much as more views give a stranger, and half of what more people do. The extra
        # people stand for look-alikes in a room that a small memory knows nothing about yet.
        return np.full(np.shape(views), 0.55 * np.log10(people + 20))

    def same_track(self, scores: Array, probe: Array, recent: Array) -> bool:
        return bool(_discounted(scores, probe, recent).max() >= SAME_TRACK)

    def contradicts(self, scores: Array, probe: Array, enrolled: Array) -> bool:
        unrelated, equal = OWN_FACE
        return bool(np.all(scores < unrelated + (equal - unrelated) * (enrolled @ probe)))

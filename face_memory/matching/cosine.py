"""What the matchers share whose keys are unit vectors, compared by cosine."""

from __future__ import annotations

from abc import abstractmethod

import cv2
import numpy as np

from face_memory.matching.matcher import Keyed, Lookup, Matcher, highest
from face_memory.matching.whitening import unit
from face_memory.vision.face import Array

# Reading many long keys is what a search costs. Their signs alone, 1/32 of the bytes, pick the rows worth reading.
LONG_KEY, MANY_ROWS, ROWS_READ = 512, 2048, 384


class CosineMatcher(Matcher):
    pull: float  # how much of its person's mean key is added to a learned view's key

    @abstractmethod
    def keys(self, signatures: Array) -> Array:
        """(n, D) signatures to (n, K) keys of unit length."""

    @abstractmethod
    def traits(self, signatures: Array, keys: Array, qualities: Array) -> Array:
        """(n, T), of which the first is the faintness."""

    def keyed(self, signatures: Array, qualities: Array) -> Keyed:
        keys = self.keys(signatures)
        return Keyed(keys, self.traits(signatures, keys, qualities))

    def faintness(self, traits: Array) -> Array:
        return traits[..., 0]

    def pool(self, signatures: Array) -> Array:
        """A signature is short when little was seen, so clear faces weigh the most. The length stays a typical one."""
        return unit(signatures.sum(axis=0)) * np.linalg.norm(signatures, axis=1).mean()

    def summarise(self, views: Keyed, anchors: Array) -> tuple[Keyed, Array]:
        keys, traits = views
        if not anchors.all():
            # Two people's profiles can match by chance, but a true profile matches the rest of the person too.
            keys = np.where(anchors[:, None], keys, unit(keys + self.pull * unit(keys.sum(axis=0))))
        if (count := int(anchors.sum())) > 1:  # the mean of several views is nearer a new one than any is
            keys = np.vstack([keys, unit(keys[anchors].sum(axis=0))])
            traits = np.vstack([traits, traits[anchors].sum(axis=0) / count])
            anchors = np.append(anchors, True)
        return Keyed(keys, traits), anchors

    def scores(self, key: Array, keys: Array) -> Array:
        return keys @ key

    def lookup(self, keys: Array) -> Lookup:
        if keys.shape[1] < LONG_KEY or len(keys) < MANY_ROWS:
            return super().lookup(keys)
        signs = np.packbits(keys > 0, axis=1)

        def best(key: Array, count: int) -> tuple[Array, Array]:
            own = np.packbits(key > 0)[None]
            rows = cv2.batchDistance(own, signs, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=ROWS_READ)[1][0]
            scores = keys[rows] @ key
            kept = highest(scores, count)
            return rows[kept], scores[kept]

        return best

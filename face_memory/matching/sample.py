"""One sight of a face, with its descriptors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from face_memory.matching import arena, gabor
from face_memory.matching.matcher import Matcher
from face_memory.vision.align import align
from face_memory.vision.face import Array, Crop, Quality

# Two looks are comparable up to the first of each pair, and not at all from the second.
TURN, LIGHT, ZOOM = (0.3, 0.7), (0.5, 1.2), (0.4, 1.0)  # radians; distance of shadings; log of the sizes' ratio
FULL_SIZE = 96  # pixels; more add no detail that a matcher sees


class Appearance(NamedTuple):
    """The two descriptors that are cheap enough for every frame."""

    jets: Array
    template: Array

    @classmethod
    def of(cls, crop: Crop) -> Appearance:
        grey = cv2.cvtColor(align(crop, gabor.SIDE), cv2.COLOR_BGR2GRAY)
        return cls(gabor.jets(grey), arena.template(grey))


class Keyed(NamedTuple):
    """Faces, a row each, as one state of a matcher compares them."""

    keys: Array
    traits: Array

    @classmethod
    def of(cls, matcher: Matcher, signatures: Array, qualities: Array) -> Keyed:
        keys = matcher.keys(signatures)
        return cls(keys, matcher.traits(signatures, keys, qualities))

    @classmethod
    def join(cls, looks: Sequence[Sample], matcher: Matcher) -> Keyed:
        return cls(*map(np.concatenate, zip(*(look.keyed(matcher) for look in looks), strict=True)))


class Sample:
    """A face with the signature that can name it."""

    def __init__(self, matcher: Matcher, crop: Crop, quality: Quality, jets: Array | None = None) -> None:
        self.crop, self.quality = crop, quality
        self.jets = Appearance.of(crop).jets if jets is None else jets
        self.signature = matcher.describe(crop)
        self._keyed: tuple[Matcher, Keyed] | None = None

    @cached_property
    def _shading(self) -> Array:
        """The log brightness of the face's four quarters, less their mean: where the light comes from."""
        inner = cv2.cvtColor(align(self.crop, 48), cv2.COLOR_BGR2GRAY)[15:45, 10:38]
        quarters = np.log(cv2.resize(inner, (2, 2), interpolation=cv2.INTER_AREA) + np.float32(4))
        return quarters - quarters.mean()

    def comparable(self, other: Sample) -> float:
        """1 if the two are seen in one pose, light and size, down to 0 where those explain any difference."""
        a, b = self.quality, other.quality
        turn = math.hypot(a.yaw - b.yaw, a.pitch - b.pitch)
        light = float(np.linalg.norm(self._shading - other._shading))
        zoom = abs(math.log(min(a.size, FULL_SIZE) / min(b.size, FULL_SIZE)))
        return float(min(np.interp(*each, (1, 0)) for each in ((turn, TURN), (light, LIGHT), (zoom, ZOOM))))

    def keyed(self, matcher: Matcher) -> Keyed:
        cached = self._keyed
        if cached is None or cached[0] is not matcher:
            cached = self._keyed = matcher, Keyed.of(matcher, self.signature[None], np.array([self.quality.values]))
        return cached[1]

    def against(self, matcher: Matcher, others: Keyed | Sequence[Sample]) -> tuple[Array, Array, Array]:
        """The arguments of the matcher's `surprise`, `same_track` and `contradicts`."""
        if not isinstance(others, Keyed):
            others = Keyed.join(others, matcher)
        own = self.keyed(matcher)
        return others.keys @ own.keys[0], own.traits[0], others.traits

"""One sight of a face, with its descriptors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from face_memory.matching import arena, gabor
from face_memory.matching.matcher import Keyed, Matcher
from face_memory.vision.align import align
from face_memory.vision.face import Array, Crop, Quality

# Two samples are comparable up to the first of each pair, and not at all from the second.
TURN, LIGHT, ZOOM = (0.3, 0.7), (0.5, 1.2), (0.4, 1.0)  # radians; distance of shadings; log of the sizes' ratio
SMALL = 64  # pixels; a smaller face has lost detail
FULL_SIZE = 96  # pixels; more add no detail that a matcher sees


class Appearance(NamedTuple):
    """The two descriptors that are cheap enough for every frame."""

    jets: Array
    template: Array

    @classmethod
    def of(cls, crop: Crop) -> Appearance:
        grey = cv2.cvtColor(align(crop, gabor.SIDE), cv2.COLOR_BGR2GRAY)
        return cls(gabor.jets(grey), arena.template(grey))


class Probe:
    """What a search needs of a face: its signature and quality."""

    def __init__(self, signature: Array, quality: Quality) -> None:
        self.signature, self.quality = signature, quality
        self._keyed: tuple[Matcher, Keyed] | None = None

    def keyed(self, matcher: Matcher) -> Keyed:
        cached = self._keyed
        if cached is None or cached[0] is not matcher:
            cached = self._keyed = matcher, matcher.keyed(self.signature[None], np.array([self.quality.values]))
        return cached[1]

    def readable(self, matcher: Matcher) -> bool:
        return matcher.readable(self.keyed(matcher).traits[0])

    def faintness(self, matcher: Matcher) -> float:
        return float(matcher.faintness(self.keyed(matcher).traits[0]))

    def against(self, matcher: Matcher, others: Keyed | Sequence[Probe]) -> tuple[Array, Array, Array]:
        """The arguments of the matcher's `surprise` and `contradicts`."""
        if not isinstance(others, Keyed):
            others = Keyed.join([each.keyed(matcher) for each in others])
        own = self.keyed(matcher)
        return matcher.scores(own.keys[0], others.keys), own.traits[0], others.traits


class Sample(Probe):
    """One sight of a face, described. It becomes a view if it is stored."""

    def __init__(self, matcher: Matcher, crop: Crop, quality: Quality, jets: Array | None = None) -> None:
        super().__init__(matcher.describe(crop), quality)
        self.crop = crop
        self.jets = Appearance.of(crop).jets if jets is None else jets

    @cached_property
    def _shading(self) -> Array:
        """The log brightness of the face's four quarters, less their mean: where the light comes from."""
        inner = cv2.cvtColor(align(self.crop, 48), cv2.COLOR_BGR2GRAY)[15:45, 10:38]
        quarters = np.log(cv2.resize(inner, (2, 2), interpolation=cv2.INTER_AREA) + np.float32(4))
        return quarters - quarters.mean()

    def differences(self, other: Sample) -> tuple[float, float, float]:
        """In pose, light and size, each in the units of its limits above."""
        a, b = self.quality, other.quality
        turn = math.hypot(a.yaw - b.yaw, a.pitch - b.pitch)
        light = float(np.linalg.norm(self._shading - other._shading))
        return turn, light, abs(math.log(min(a.size, FULL_SIZE) / min(b.size, FULL_SIZE)))

    def comparable(self, other: Sample) -> float:
        """1 if the two are seen in one pose, light and size, down to 0 where those explain any difference."""
        pairs = zip(self.differences(other), (TURN, LIGHT, ZOOM), strict=True)
        return min(max(min((none - value) / (none - full) for value, (full, none) in pairs), 0.0), 1.0)

    def circumstances(self, other: Sample, matcher: Matcher) -> Array:
        """What lowers the score of two samples of one person: the values of `same_person.TERMS`."""
        a, b = self.quality, other.quality
        clearer, fainter = sorted(each.faintness(matcher) for each in (self, other))
        small = max(math.log(SMALL / min(a.size, b.size)), 0)
        return np.array([1, fainter, clearer, max(a.turn, b.turn), *self.differences(other), small])

    def unlike(self, other: Sample, matcher: Matcher, strict: bool = False) -> bool:
        """Whether they score lower than one person does. `strict` asks more, the more comparable they are."""
        terms = self.circumstances(other, matcher)
        floor, low = matcher.same_person.least @ terms, matcher.same_person.low @ terms
        if strict:
            floor += self.comparable(other) * max(low - floor, 0)
        return not self.against(matcher, [other])[0][0] >= floor

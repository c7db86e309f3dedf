"""One sight of a face, with its descriptors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from face_memory.descriptors import arena, gabor
from face_memory.descriptors.matcher import Matcher
from face_memory.vision.align import align
from face_memory.vision.face import Array, Crop, Quality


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
    def join(cls, looks: Sequence[Look], matcher: Matcher) -> Keyed:
        return cls(*map(np.concatenate, zip(*(look.keyed(matcher) for look in looks), strict=True)))


class Look:
    """A face with the signature that can name it."""

    def __init__(self, matcher: Matcher, crop: Crop, quality: Quality, jets: Array | None = None) -> None:
        self.crop, self.quality = crop, quality
        self.jets = Appearance.of(crop).jets if jets is None else jets
        self.signature = matcher.describe(crop)
        self._keyed: tuple[Matcher, Keyed] | None = None

    def keyed(self, matcher: Matcher) -> Keyed:
        cached = self._keyed
        if cached is None or cached[0] is not matcher:
            cached = self._keyed = matcher, Keyed.of(matcher, self.signature[None], np.array([self.quality.values]))
        return cached[1]

    def against(self, matcher: Matcher, others: Keyed | Sequence[Look]) -> tuple[Array, Array, Array]:
        """The arguments of the matcher's `surprise`, `same_track` and `contradicts`."""
        if not isinstance(others, Keyed):
            others = Keyed.join(others, matcher)
        own = self.keyed(matcher)
        return others.keys @ own.keys[0], own.traits[0], others.traits

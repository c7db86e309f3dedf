"""The part of an engine that says how alike two faces are, and how rare that is between strangers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from face_memory.vision.face import Array, Crop


class Matcher(Protocol):
    """A signature is cached on disk; its key and traits are derived on loading. A score is two keys' dot product.

    Rarity is measured as surprise: -log10 of the chance that two different people score this well.
    """

    version: str  # change it whenever `describe` changes
    stranger_rate: float  # the default tolerance
    teacher_margin: float  # the surprise, beyond what naming takes, that lets a match to an enrolled view teach
    odds: tuple[float, float]  # log10 odds that a name is right: at no evidence, and for each unit of it
    pull: float  # how much of its person's mean key is added to a learned view's key

    def describe(self, crop: Crop) -> Array:
        """The signature: float32, of fixed length."""

    def adapt(self, people: Sequence[Array]) -> Matcher:
        """A matcher fitted to a memory, given the signatures of some people's views, oldest first. Kept in RAM only."""

    def keys(self, signatures: Array) -> Array:
        """(n, D) signatures to (n, K) keys of unit length."""

    def traits(self, signatures: Array, keys: Array, qualities: Array) -> Array:
        """(n, T): what `surprise` must know of each face. A row of `qualities` holds the fields of a Quality."""

    def surprise(self, scores: Array, probe: Array, stored: Array) -> Array:
        """(n,), for one face with traits `probe` (T,) against n with traits `stored` (n, T). Never negative."""

    def handicap(self, people: int, views: Array) -> Array:
        """log10 of the chances that a stranger gets, among `people`, at persons with so many searched views."""

    def same_track(self, scores: Array, probe: Array, recent: Array, smooth: bool = False) -> bool:
        """Is this still the face of the track's recent looks? `smooth`: it has not jumped since the last of them."""

    def drifted(self, scores: Array, probe: Array, proof: Array, comparable: float, strict: bool) -> bool:
        """Is this face too unlike the look that earned its track a name to keep that name or, if `strict`, to teach?

        `comparable` runs from 1, for one pose and light, to 0.
        """

    def contradicts(self, scores: Array, probe: Array, enrolled: Array) -> bool:
        """Is this face too unlike all of a person's enrolled views to be theirs, even in a new pose or light?"""

"""The part of an engine that describes faces, and says how rare a score is between strangers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from face_memory.matching.same_person import SamePerson, fitted
from face_memory.vision.face import Array, Crop

Lookup = Callable[[Array, int], tuple[Array, Array]]  # from a key and a count to so many best rows, and their scores


class Keyed(NamedTuple):
    """Faces, a row each, as one state of a matcher compares them."""

    keys: Array  # what `scores` compares
    traits: Array  # what `surprise` must know of each face, such as how poor it is

    @classmethod
    def join(cls, parts: Sequence[Keyed]) -> Keyed:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def rows(self, which: Array | slice | list[int]) -> Keyed:
        return Keyed(self.keys[which], self.traits[which])


def highest(scores: Array, count: int) -> Array:
    """The indices of the highest scores, in no order."""
    return np.argpartition(scores, -count)[-count:] if len(scores) > count else np.arange(len(scores))


class Matcher(ABC):
    """A signature is cached on disk; its key and traits are derived on loading. A matcher is never changed.

    Rarity is measured as surprise: -log10 of the chance that two different people score this well.
    """

    version: str  # change it whenever `describe` changes
    stranger_rate: float  # the default tolerance
    teacher_margin: float  # the surprise, beyond what naming takes, that lets a match to an enrolled view teach
    verifies = True  # whether two photos of one person nearly always agree
    odds: tuple[float, float]  # log10 odds that a name is right: at no evidence, and for each unit of it

    @property
    def family(self) -> str:
        return self.version.partition("-")[0]

    @property
    def same_person(self) -> SamePerson:
        """The other side of `surprise`: how low one person's samples can score."""
        return fitted(self.family)

    @abstractmethod
    def describe(self, crop: Crop) -> Array:
        """The signature: float32, of fixed length."""

    def pool(self, signatures: Array) -> Array | None:
        """One signature for several of the same face that is surer than each, if this kind can be averaged."""
        return None

    def adapt(self, people: Sequence[Array]) -> Matcher:
        """A matcher fitted to a memory, given the signatures of some people's views, oldest first. Kept in RAM only."""
        return self

    @abstractmethod
    def keyed(self, signatures: Array, qualities: Array) -> Keyed:
        """A row of `qualities` holds the fields of a Quality."""

    def summarise(self, views: Keyed, anchors: Array) -> tuple[Keyed, Array]:
        """The rows to search for one person, given their views. Both come with a mask of the anchors."""
        return views, anchors

    @abstractmethod
    def scores(self, key: Array, keys: Array) -> Array:
        """(n,): how like one face each of n others is. Higher is more alike."""

    def lookup(self, keys: Array) -> Lookup:
        """Prepare to search many keys, again and again."""

        def best(key: Array, count: int) -> tuple[Array, Array]:
            scores = self.scores(key, keys)
            rows = highest(scores, count)
            return rows, scores[rows]

        return best

    @abstractmethod
    def surprise(self, scores: Array, probe: Array, stored: Array) -> Array:
        """(n,), for one face with traits `probe` (T,) against n with traits `stored` (n, T). Never negative."""

    @abstractmethod
    def handicap(self, people: int, views: Array) -> Array:
        """log10 of the chances that a stranger gets, among `people`, at persons with so many searched views."""

    @abstractmethod
    def faintness(self, traits: Array) -> Array:
        """How little it can see of each face, from 0 for a clear one to 1."""

    def readable(self, traits: Array) -> bool:
        """Whether this is a face that it can tell from others. What it cannot read is never named or stored."""
        return True

    @abstractmethod
    def contradicts(self, scores: Array, probe: Array, enrolled: Array) -> bool:
        """Is this face too unlike all of a person's enrolled views to be theirs, even in a new pose or light?"""

    def agreement(self, scores: Array, probe: Array, others: Array) -> Array:
        """(n,): from -1 to 1, whether a face that is offered as the same person as each of these others seems to be."""
        return self.possibility(scores, probe, others)

    def possibility(self, scores: Array, probe: Array, others: Array) -> Array:
        """The same, but -1 only where it contradicts them, and 1 elsewhere."""
        unlike = [self.contradicts(scores[[i]], probe, others[[i]]) for i in range(len(scores))]
        return np.where(unlike, -1.0, 1.0)

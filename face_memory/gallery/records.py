"""What the memory holds: people, their clusters, and the views in those."""

from __future__ import annotations

import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from face_memory.matching.sample import Probe, Sample
from face_memory.vision.face import Array, Point3, Quality

DISTRACTORS = "strangers"  # the id of the distractor set, which is stored like a person but never listed or named
WINDOW = 60  # a cluster's use is counted over this many of its person's latest visits


def new_id(prefix: str) -> str:
    """Unique across robots, and a valid topic token."""
    return prefix + secrets.token_hex(6)


class Origin(str, Enum):
    ENROLLED = "enrolled"
    CORRECTED = "corrected"
    LEARNED = "learned"
    MET = "met"  # a visitor's first views


@dataclass(frozen=True)
class Sighting:
    time: float  # Unix time
    camera: str
    position: Point3 | None  # metres
    frame_id: str = ""  # of the position. Empty means that camera's optical frame, under a name that nobody gave
    robot: str = ""


@dataclass(frozen=True)
class Person:
    id: str
    name: str  # empty for a visitor
    clusters: int = 0
    views: int = 0
    learn: bool = True
    created: float = 0.0
    last_seen: Sighting | None = None
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def label(self) -> str:
        """What to call them in a message."""
        return self.name or f"visitor {self.id}"


@dataclass(frozen=True)
class LoggedVisit:
    """One line of the history."""

    id: str
    person_id: str  # or the visitor's id
    name: str  # as it is now; empty for a visitor
    arrived: float  # Unix time
    left: float  # when they were last seen
    cameras: tuple[str, ...] = ()
    robot: str = ""
    position: Point3 | None = None  # their last
    frame_id: str = ""
    present: bool = False  # it is still running, in view of the memory that was asked


class Source(NamedTuple):
    """Where views come from. Their ids begin with `prefix`, so that just what one tracklet gave can be withdrawn."""

    prefix: str
    visit: str  # empty for photos
    engine: str  # whose detector placed the landmarks

    def views(self, samples: Iterable[Sample], origin: Origin) -> tuple[View, ...]:
        def view(sample: Sample) -> View:
            about = self.prefix + secrets.token_hex(5), origin, time.time(), self.visit, self.engine
            return View(
                *about, sample.quality, sample.crop.landmarks, sample.jets, sample.signature, sample.crop.pixels
            )

        return tuple(map(view, samples))


@dataclass(frozen=True, eq=False)
class View:
    id: str
    origin: Origin
    created: float
    visit: str
    engine: str
    quality: Quality
    landmarks: Array
    jets: Array
    # Only a view that is not stored yet has these two.
    signature: Array | None = None
    picture: Array | bytes | None = None  # its pixels, or their JPEG

    @property
    def anchor(self) -> bool:
        """A human vouched for it, or it made a visitor. Only anchors teach, and learning never pushes one out."""
        return self.origin != Origin.LEARNED

    @property
    def probe(self) -> Probe:
        assert self.signature is not None
        return Probe(self.signature, self.quality)


@dataclass(eq=False)
class Cluster:
    """One way that a person looks."""

    views: list[View]  # the medoid first
    id: str = field(default_factory=lambda: new_id("c"))
    matched: int = 1  # bit i is set if the cluster matched in the person's i-th latest visit
    age: int = 1  # visits since it was formed, that one included, up to WINDOW

    @property
    def medoid(self) -> View:
        return self.views[0]

    @property
    def anchored(self) -> bool:
        return any(view.anchor for view in self.views)

    @property
    def use(self) -> float:
        """PMIL eq. 4, counted in the person's own visits: neither an absence nor one long stay fades a cluster."""
        return self.matched.bit_count() / self.age


@dataclass
class Record:
    """Everything about one person, as it is edited within a transaction."""

    id: str
    name: str
    learn: bool = True
    created: float = field(default_factory=time.time)
    last_visit: str = ""  # the latest visit that the clusters' use has counted
    clusters: list[Cluster] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def views(self) -> list[View]:
        return [view for cluster in self.clusters for view in cluster.views]

    @property
    def label(self) -> str:
        return self.name or f"visitor {self.id}"

    @property
    def vouched(self) -> bool:
        """A human has said whom one of the views shows, which a name needs."""
        return any(view.origin in (Origin.ENROLLED, Origin.CORRECTED) for view in self.views)

    def recast(self, old: Origin, new: Origin) -> None:
        for cluster in self.clusters:
            cluster.views = [replace(view, origin=new) if view.origin == old else view for view in cluster.views]

"""What the memory holds: people, their clusters, and the views in those."""

from __future__ import annotations

import secrets
import time
from dataclasses import dataclass, field
from enum import Enum

import cv2
import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.matching.sample import Sample
from face_memory.vision.face import Array, Crop, Point3, Quality

DISTRACTORS = "strangers"  # the id of the distractor set, which is stored like a person but never listed or named
JPEG_QUALITY = 95
WINDOW = 60  # a cluster's use is counted over this many of its person's latest visits


def new_id(prefix: str) -> str:
    """Unique across robots, and a valid topic token."""
    return prefix + secrets.token_hex(6)


class Origin(str, Enum):
    ENROLLED = "enrolled"
    CORRECTED = "corrected"
    LEARNED = "learned"


@dataclass(frozen=True)
class Sighting:
    time: float  # Unix time
    camera: str
    position: Point3 | None  # metres, in that camera's optical frame


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    clusters: int = 0
    views: int = 0
    learn: bool = True
    created: float = 0.0
    last_seen: Sighting | None = None


@dataclass(eq=False)
class View:
    id: str
    origin: Origin
    created: float
    visit: str  # empty for a photo
    engine: str  # whose detector placed the landmarks
    quality: Quality
    landmarks: Array
    jets: Array
    signature: Array
    jpeg: bytes | None = None  # None once stored: the store has it

    @classmethod
    def of(cls, look: Sample, origin: Origin, visit: str, engine: str) -> View:
        jpeg = cv2.imencode(".jpg", look.crop.pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
        described = look.crop.landmarks, look.jets, look.signature
        return cls(new_id("v"), origin, time.time(), visit, engine, look.quality, *described, jpeg)

    @property
    def anchor(self) -> bool:
        """A human vouched for it. Only anchors teach, and no anchor is ever pruned."""
        return self.origin != Origin.LEARNED


def decode_crop(jpeg: bytes, landmarks: Array) -> Crop:
    pixels = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    if pixels is None:
        raise FaceMemoryError(Code.BAD_IMAGE, "the picture of a view is damaged; nothing was changed")
    return Crop(pixels, landmarks)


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

    @property
    def views(self) -> list[View]:
        return [view for cluster in self.clusters for view in cluster.views]

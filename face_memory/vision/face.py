"""What vision hands on: detections, and faces cut out of their frame."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from face_memory.errors import Code

Array = NDArray[Any]
Point3 = tuple[float, float, float]

MAX_FACES = 100  # a frame; the largest are kept
MIN_SHARPNESS = 0.25  # for enrolling
MIN_DETECTION = 0.75  # for enrolling; what scores less may be no person's face


class Box(NamedTuple):
    """Pixels, from the top left corner."""

    x: float
    y: float
    w: float
    h: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def side(self) -> float:
        return max(self.w, self.h)

    def moved(self, right: float, down: float) -> Box:
        return Box(self.x + right, self.y + down, self.w, self.h)

    def overlap(self, other: Box) -> float:
        """Intersection over union."""
        w = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        h = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return w * h / (self.w * self.h + other.w * other.h - w * h) if w > 0 and h > 0 else 0.0


@dataclass
class Detection:
    box: Box
    landmarks: Array  # (5, 2): left and right eye as seen upright, nose tip, left and right mouth corner
    score: float  # 0 to 1
    angle: int = 0  # degrees clockwise from the image's up to the up of the view in which it was found
    doubtful: bool = False  # the detector gives such scores to animals too

    @property
    def quarter(self) -> int:
        """The angle to the nearest quarter turn: 0, 90, 180 or 270."""
        return round(self.angle / 90) % 4 * 90

    @property
    def height(self) -> float:
        """From forehead to chin, also if the face lies on its side."""
        return self.box.w if self.quarter % 180 else self.box.h


def distinct(detections: list[Detection]) -> list[Detection]:
    """Drop each detection that overlaps a better one."""
    kept: list[Detection] = []
    for detection in sorted(detections, key=lambda each: -each.score):
        if all(detection.box.overlap(other.box) < 0.35 for other in kept):
            kept.append(detection)
        if len(kept) == 2 * MAX_FACES:
            break
    return kept


def largest(detections: list[Detection]) -> list[Detection]:
    """At most MAX_FACES, largest first."""
    return sorted(detections, key=lambda each: -each.box.w * each.box.h)[:MAX_FACES]


class Detector(Protocol):
    scan_cost: int  # a full scan waits this many times `scan_interval`

    def detect(self, image: Array, min_size: float) -> list[Detection]:
        """Every face in a BGR image that is at least `min_size` pixels high, and perhaps smaller ones."""

    def detect_near(self, image: Array, box: Box) -> list[Detection]:
        """The faces of about the size of `box` around it, in the image's coordinates."""


@dataclass(frozen=True)
class Quality:
    """How good a face is for recognition."""

    size: float  # the face's own height, pixels
    sharpness: float  # 0 to 1
    brightness: float  # 0 to 1
    clipped: float  # the share of the box outside the frame
    yaw: float  # radians; positive is toward the right of the upright face's image
    pitch: float  # radians; positive is up
    roll: float  # radians; positive is clockwise in the image, so near pi on a camera that is upside down
    detection: float  # the detector's score

    @property
    def values(self) -> tuple[float, ...]:
        """The fields, in order."""
        return tuple(vars(self).values())

    def _grades(self) -> dict[Code, float]:
        """Each is 1 or more when ideal, and 0.5 at the limit for enrolling."""
        return {
            Code.TOO_FAR: self.size / 64,
            Code.CUT_OFF: 1 - self.clipped / 0.4,
            Code.TOO_DARK: self.brightness / 0.16,
            Code.TURNED_AWAY: 1 - self.turn / math.radians(90),
            Code.BLURRED: self.sharpness / (2 * MIN_SHARPNESS),
        }

    @property
    def turn(self) -> float:
        """Radians away from looking along the camera's line of sight."""
        return math.hypot(self.yaw, self.pitch)

    @property
    def facing(self) -> bool:
        return self.turn < math.radians(25)

    @property
    def score(self) -> float:
        """0 to 1, for choosing among faces."""
        score = self.detection
        for grade in self._grades().values():
            score *= min(max(grade, 0.0), 1.0)
        return float(score)

    @property
    def problem(self) -> Code | None:
        """Why this face is too poor to enroll, if it is."""
        doubt = Code.NO_FACE if self.detection < MIN_DETECTION else None
        return next((code for code, grade in self._grades().items() if grade < 0.5), doubt)


@dataclass
class Crop:
    """A small upright BGR cut-out with margin enough to be aligned again. This is what is sent and stored."""

    pixels: Array
    landmarks: Array  # (5, 2), in `pixels`


class Liveness(IntEnum):
    """Whether a tracked face is a person's own, or is on a print or a screen. The values are those of Face.msg."""

    LIVE = 0  # also where nothing judges it
    UNDECIDED = 1
    PICTURE = 2


class Place(NamedTuple):
    """A point, and the TF frame that it is given in."""

    point: Point3  # metres
    frame_id: str


@dataclass
class Face:
    box: Box
    landmarks: Array  # (5, 2), in the frame
    crop: Crop
    quality: Quality
    track_id: str = ""  # a valid topic token; empty in a photo
    jumped: bool = False  # the track came here by a leap, after a gap or past another face: it may be someone else
    bearing: Point3 | None = None  # unit vector in the camera's optical frame
    position: Point3 | None = None  # metres in that frame, between the eyes
    from_depth: bool = False  # the distance was measured, not estimated from the face's size
    liveness: Liveness = Liveness.LIVE
    place: Place | None = None  # `position` as it is to be stored: in `target_frame`, or else in the camera's frame
    pictured_in_depth: bool | None = None  # flat, or of no human size; None where depth does not tell

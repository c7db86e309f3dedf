"""What recognition tells its users."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum

from face_memory.vision.face import Box, Face


class _Word(str, Enum):
    def __str__(self) -> str:
        return str(self.value)


class State(_Word):
    PENDING = "PENDING"
    KNOWN = "KNOWN"
    UNKNOWN = "UNKNOWN"
    PICTURE = "PICTURE"


class EventKind(_Word):
    ARRIVED = "ARRIVED"
    LEFT = "LEFT"
    IDENTIFIED = "IDENTIFIED"  # between the two: the visitor got a name, another name, or lost it


@dataclass(frozen=True)
class Candidate:
    person_id: str
    name: str
    confidence: float


@dataclass(frozen=True)
class Identity:
    """Who one face is. `person_id` and `name` are None, and `confidence` is 0, unless KNOWN."""

    face: Face = field(repr=False, compare=False)
    state: State
    person_id: str | None = None
    name: str | None = None
    confidence: float = 0.0
    track_id: str = ""  # the face's own, until recognition finds that the track has passed to someone else
    camera: str = ""
    candidates: tuple[Candidate, ...] = ()  # the best few, best first, named or not

    @property
    def box(self) -> Box:
        return self.face.box


@dataclass(frozen=True)
class Event:
    kind: EventKind
    visit_id: str
    identity: Identity  # as last seen


@dataclass(frozen=True)
class Visit:
    """Someone's stay in view, over all cameras."""

    id: str
    identity: Identity  # as last seen
    arrived: float  # Unix time
    left: float | None  # None while they are here

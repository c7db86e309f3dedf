"""What recognition tells its users."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import Enum

from face_memory.gallery.judge import Candidate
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

    def without(self, people: Collection[str]) -> Identity:
        """With no word of these people."""
        others = tuple(each for each in self.candidates if each.person_id not in people)
        if self.person_id in people:
            return Identity(self.face, State.UNKNOWN, track_id=self.track_id, camera=self.camera, candidates=others)
        return replace(self, candidates=others)


@dataclass(frozen=True)
class Event:
    kind: EventKind
    visit_id: str
    identity: Identity  # as last seen
    time: float  # of that sight, in Unix time
    stamp: float  # and as its image had it


@dataclass(frozen=True)
class Visit:
    """Someone's stay in view, over all cameras."""

    id: str
    identity: Identity  # as last seen
    arrived: float  # Unix time
    left: float | None  # when they were last seen; None while they are here

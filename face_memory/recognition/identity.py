"""What recognition tells its users."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum

from face_memory.errors import Code
from face_memory.gallery.judge import Candidate
from face_memory.gallery.records import Person, Sighting
from face_memory.settings import Settings
from face_memory.vision.face import Box, Face, Place, Point3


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
    IDENTIFIED = "IDENTIFIED"  # between the two: the face got a name or a visitor's id, another, or lost it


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
    visitor_id: str | None = None  # of an UNKNOWN face that is remembered

    @property
    def problem(self) -> Code | None:
        """Why the face is too poor to enroll, if it is."""
        return self.face.quality.problem

    @property
    def remembered_as(self) -> str | None:
        """The id of the person or the visitor."""
        return self.person_id or self.visitor_id

    def sighting(self, time: float, settings: Settings) -> Sighting:
        """With a `target_frame`, a position that could not be brought into it is left out."""
        place = self.face.place or (Place(self.face.position, "") if self.face.position else None)
        if place is None or settings.target_frame not in ("", place.frame_id):
            return Sighting(time, self.camera, None, "", settings.robot_name)
        return Sighting(time, self.camera, *place, settings.robot_name)

    @property
    def box(self) -> Box:
        return self.face.box

    def without(self, people: Collection[str]) -> Identity:
        """With no word of these people."""
        others = tuple(each for each in self.candidates if each.person_id not in people)
        if self.remembered_as in people:
            return Identity(self.face, State.UNKNOWN, track_id=self.track_id, camera=self.camera, candidates=others)
        return replace(self, candidates=others)


@dataclass(frozen=True)
class Event:
    kind: EventKind
    visit_id: str
    identity: Identity  # as last seen
    time: float  # of that sight, in Unix time
    stamp: float  # and as its image had it
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)  # of the person or visitor


@dataclass(frozen=True)
class Visit:
    """Someone's stay in view, over all cameras."""

    id: str
    identity: Identity  # as last seen
    arrived: float  # Unix time
    left: float | None  # when they were last seen; None while they are here


@dataclass(frozen=True)
class Location:
    """Where someone is, or was last seen."""

    person: Person
    present: bool  # their visit is running
    time: float  # of the sight, in Unix time
    stamp: float | None  # and as its image had it; None unless present
    camera: str
    robot: str
    position: Point3 | None  # metres; None if it is not known
    frame_id: str

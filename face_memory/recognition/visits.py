"""Joins stretches into visits, over all cameras: one ARRIVED and one LEFT each."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from face_memory.gallery.records import new_id
from face_memory.recognition.identity import Event, EventKind, Identity, State, Visit
from face_memory.recognition.stretch import Stretch
from face_memory.settings import Settings
from face_memory.storage.mirror import Mirror
from face_memory.vision.clock import StreamClock

KEPT_SECONDS, KEPT_VISITS = 120.0, 32  # how long, and of how many visits, faces stay in RAM after LEFT
CLEAR = 0.5  # the quality at which a face that matches no visitor is a new one
MAX_EVENTS = 1000  # the oldest go if nobody collects them


@dataclass(eq=False)
class _Stay:
    id: str
    stretch: Stretch
    identity: Identity
    seen: dict[StreamClock, float] = field(default_factory=dict)  # the last time in view, by each camera's clock
    arrived: float = field(default_factory=time.time)
    left: float | None = None
    expires: float = 0.0
    forgotten: bool = False


class Visits:
    def __init__(self, mirror: Mirror, settings: Settings, on_sighting: Callable[[Stretch, Identity], None]) -> None:
        self._mirror, self._settings, self._on_sighting = mirror, settings, on_sighting
        self._running: dict[str, _Stay] = {}
        self._over: deque[_Stay] = deque(maxlen=KEPT_VISITS)
        self._events: deque[Event] = deque(maxlen=MAX_EVENTS)

    def see(self, stretch: Stretch, identity: Identity, clock: StreamClock) -> None:
        stay = self._running.get(stretch.visit)
        if stay is None or (identity.person_id and identity.person_id != stay.identity.person_id):
            stay = self._place(stretch, identity, clock, stay)
        if stay:
            stay.seen[clock] = clock.now
            if identity.person_id == stay.identity.person_id:
                stay.stretch, stay.identity = stretch, identity
            elif stretch.outclaimed and stay.stretch is not stretch:  # it was never this visitor
                self._move(stretch, new_id("s"))

    def _place(self, stretch: Stretch, identity: Identity, clock: StreamClock, old: _Stay | None) -> _Stay | None:
        """Find or start the visit of a stretch that is new, or has just got a name."""
        if identity.state == State.PENDING:
            return None
        stay = self._rejoined(stretch, identity, clock)
        if old and not old.identity.person_id:
            if stay:  # the stranger turns out to be someone who is already here
                self._end(old)
            stay = stay or old
        if stay is None:
            if not self._near(identity) or self._may_be_turned_visitor(stretch, clock):
                return None
            self._move(stretch, new_id("s"))
            stay = self._running[stretch.visit] = _Stay(stretch.visit, stretch, identity)
            self._announce(EventKind.ARRIVED, stay)
        self._move(stretch, stay.id)
        if identity.person_id and identity.person_id != stay.identity.person_id:
            stay.stretch, stay.identity = stretch, identity
            self._announce(EventKind.IDENTIFIED, stay)
        return stay

    @staticmethod
    def _move(stretch: Stretch, visit: str) -> None:
        if visit != stretch.visit:
            if stretch.taught is not None:
                stretch.earlier_visits.append(stretch.visit)
            stretch.visit = visit

    def _rejoined(self, stretch: Stretch, identity: Identity, clock: StreamClock) -> _Stay | None:
        """The running visit of the same person: by name, or else by their face."""
        stays = [stay for stay in self._running.values() if stay.id != stretch.visit]
        for stay in stays:
            if identity.person_id and stay.identity.person_id == identity.person_id:
                return stay
        if stretch.corrected or stretch.outclaimed or not stretch.recent:
            return None
        matcher = self._mirror.index.matcher
        for stay in stays:
            other = stay.stretch
            elsewhere_in_frame = other.camera == stretch.camera and not other.missed and other.seen == clock.now
            if elsewhere_in_frame or (identity.person_id and stay.identity.person_id):
                continue
            if other.resembles([stretch.recent[-1]], matcher):
                return stay
        return None

    def _may_be_turned_visitor(self, stretch: Stretch, clock: StreamClock) -> bool:
        """A face seen only poorly, just after someone went out of this camera's view, is likely still theirs."""
        if stretch.person_id or any(look.quality.score >= CLEAR for look in stretch.looks):
            return False
        return any(clock in stay.seen and stay.stretch.missed for stay in self._running.values())

    def _near(self, identity: Identity) -> bool:
        position, limit = identity.face.position, self._settings.event_max_distance
        too_far = limit and position and sum(value**2 for value in position) > limit**2
        return identity.box.h >= self._settings.event_min_face_size and not too_far

    def expire(self, clock: StreamClock, stopped: bool = False) -> None:
        """End the visits that no camera has seen for long enough."""
        for stay in list(self._running.values()):
            if clock in stay.seen and (stopped or clock.now - stay.seen[clock] > self._settings.visit_timeout):
                del stay.seen[clock]
                if not stay.seen:
                    self._end(stay)

    def _end(self, stay: _Stay) -> None:
        del self._running[stay.id]
        stay.left, stay.expires = time.time(), time.monotonic() + KEPT_SECONDS
        if not stay.forgotten:
            self._over.append(stay)
        self._announce(EventKind.LEFT, stay)

    def purge(self) -> None:
        while self._over and self._over[0].expires < time.monotonic():
            self._over.popleft()

    def _announce(self, kind: EventKind, stay: _Stay) -> None:
        self._events.append(Event(kind, stay.id, stay.identity))
        self._on_sighting(stay.stretch, stay.identity)

    def split(self, leaving: list[Stretch], staying: Stretch, identity: Identity) -> None:
        """A visit has turned out to hold two people."""
        if stay := self._running.get(staying.visit):
            stay.stretch, stay.identity = staying, identity
        visit = new_id("s")
        for stretch in leaving:
            self._move(stretch, visit)

    def relabel(self, stretch: Stretch, identity: Identity) -> None:
        """An operator has said who a stretch is."""
        for stay in self._all():
            if stay.id == stretch.visit and stay.identity.person_id != identity.person_id:
                stay.stretch, stay.identity = stretch, identity
                if stay.left is None:
                    self._announce(EventKind.IDENTIFIED, stay)
        twins = [stay for stay in self._running.values() if stay.identity.person_id == identity.person_id]
        for stay in twins[1:] if identity.person_id else ():
            twins[0].seen |= stay.seen
            self._end(stay)

    def forget(self, people: set[str]) -> None:
        """Whoever is still in view goes on as a stranger, and leaves no record."""

        def nameless(identity: Identity) -> Identity:
            others = tuple(each for each in identity.candidates if each.person_id not in people)
            if identity.person_id not in people:
                return replace(identity, candidates=others)
            return Identity(identity.face, State.UNKNOWN, track_id=identity.track_id, camera=identity.camera)

        self._over = deque((stay for stay in self._over if stay.identity.person_id not in people), KEPT_VISITS)
        self._events = deque((replace(each, identity=nameless(each.identity)) for each in self._events), MAX_EVENTS)
        for stay in self._all():
            stay.forgotten |= stay.identity.person_id in people
            stay.identity = nameless(stay.identity)
            if stay.forgotten and stay.stretch.missed:
                self._end(stay)

    def _all(self) -> list[_Stay]:
        return [*self._over, *self._running.values()]

    def _current(self, identity: Identity) -> Identity:
        """With the name as it is now."""
        person = self._mirror.people.get(identity.person_id or "")
        return replace(identity, name=person.name) if person and person.name != identity.name else identity

    def stretches(self) -> list[Stretch]:
        return [stay.stretch for stay in self._all()]

    def present(self) -> list[Identity]:
        return [self._current(stay.identity) for stay in self._running.values()]

    def history(self) -> list[Visit]:
        stays = sorted(self._all(), key=lambda stay: -stay.arrived)
        return [Visit(stay.id, self._current(stay.identity), stay.arrived, stay.left) for stay in stays]

    def events(self) -> list[Event]:
        events = [replace(event, identity=self._current(event.identity)) for event in self._events]
        self._events.clear()
        return events

"""Joins tracklets into visits, over all cameras: one ARRIVED and one LEFT each."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from face_memory.gallery.records import LoggedVisit, Person, Sighting, new_id
from face_memory.gallery.snapshot import Gallery
from face_memory.gallery.teaching import Log, Sight
from face_memory.recognition import continuity
from face_memory.recognition.camera import KEPT_SECONDS, Camera, Moment
from face_memory.recognition.events import Events
from face_memory.recognition.identity import EventKind, Identity, State, Visit
from face_memory.recognition.states import Phase
from face_memory.recognition.tracklet import Tracklet
from face_memory.settings import Settings

KEPT_VISITS = 32  # that are over
LOG_SECONDS = 300.0  # between two writes of a running visit to the history, and so what a crash can take off its end
GOOD = 0.5  # the quality at which a face that matches nobody is surely a stranger, and a newcomer
LIKELY = 0.3  # the confidence from which a candidate is worth waiting for
ARRIVAL_SECONDS = 2.0  # that a poor face has to earn a name before it arrives as a stranger


@dataclass(eq=False)
class Stay:
    """A visit, as it is kept. Only Visits changes one."""

    id: str
    tracklet: Tracklet  # its latest
    identity: Identity
    seen: Moment  # of that identity
    arrived: float
    cameras: dict[Camera, float] = field(default_factory=dict)  # when each last saw it. Empty once it is over
    prefixes: set[str] = field(default_factory=set)  # of its tracklets
    pinned: list[Tracklet] = field(default_factory=list)  # those that an operator has named
    earlier: dict[str, Sighting | None] = field(default_factory=dict)  # the last sighting before, of each name it had
    forgotten: bool = False  # it leaves no record
    seen_by: dict[str, None] = field(default_factory=dict)  # the names of all its cameras, in order
    logged: float | None = None  # the uptime of the sight that the history has, if it has any
    clearest: Tracklet | None = None  # of its earlier tracklets

    def faces(self) -> list[Tracklet]:
        """The tracklets by which its person is known again."""
        return [self.tracklet, *([self.clearest] if self.clearest and self.clearest.visit == self.id else [])]

    def line(self, settings: Settings) -> LoggedVisit:
        """What the history says of it."""
        who, seen = self.identity, self.identity.sighting(self.seen.time, settings)
        where = tuple(filter(None, self.seen_by | {who.camera: None})), seen.robot, seen.position, seen.frame_id
        return LoggedVisit(self.id, who.remembered_as or "", who.name or "", self.arrived, seen.time, *where)


def _two(new: Identity, known: Identity) -> bool:
    """Whether a face whose id is not a visit's must be someone else. A visitor may still turn out to have a name."""
    return bool((new.person_id and known.person_id) or (new.visitor_id and known.remembered_as))


class Visits:
    def __init__(self, settings: Settings, gallery: Gallery, post: Callable[[Log | Sight], None]) -> None:
        self.settings, self._gallery, self._post = settings, gallery, post
        self.events = Events()
        self._running: dict[str, Stay] = {}
        self._over: deque[Stay] = deque(maxlen=KEPT_VISITS)

    def stay(self, visit: str) -> Stay | None:
        return self._running.get(visit) or next((each for each in self._over if each.id == visit), None)

    def running(self) -> list[Stay]:
        return list(self._running.values())

    def tracklets(self) -> list[Tracklet]:
        return [each for stay in self._all() for each in (*stay.faces(), *stay.pinned)]

    def history(self) -> list[Visit]:
        stays = sorted(self._all(), key=lambda stay: -stay.arrived)
        return [Visit(each.id, each.identity, each.arrived, None if each.cameras else each.seen.time) for each in stays]

    def _all(self) -> list[Stay]:
        return [*self._over, *self._running.values()]

    # A frame

    def see(self, tracklet: Tracklet, identity: Identity) -> None:
        stay = self._running.get(tracklet.visit)
        undecided = identity.state in (State.PENDING, State.PICTURE)
        if not undecided and (stay is None or identity.remembered_as not in (None, stay.identity.remembered_as)):
            stay = self._place(tracklet, identity, stay)
        if stay is None or identity.state == State.PICTURE:
            return
        nameless_guest = stay.identity.remembered_as and not identity.remembered_as and stay.tracklet is not tracklet
        if nameless_guest and not undecided and self._intrudes(tracklet, stay):
            self._move(tracklet, new_id("s"))
            return
        stay.cameras[tracklet.camera] = tracklet.seen.now
        if not (undecided or nameless_guest):
            self._show(stay, tracklet, identity)

    def last_call(self, tracklet: Tracklet, identity: Identity) -> None:
        """A stranger who was never seen well enough to arrive has gone. They were here all the same."""
        waiting = identity.state == State.UNKNOWN and not self.stay(tracklet.visit)
        if waiting and (stay := self._place(tracklet, identity, None, patient=False)):
            stay.cameras[tracklet.camera] = max(tracklet.seen.now, stay.cameras.get(tracklet.camera, -math.inf))

    def _place(self, tracklet: Tracklet, identity: Identity, old: Stay | None, patient: bool = True) -> Stay | None:
        """Find or start the visit of a tracklet that is new, or has just got a name."""
        stay = self._rejoined(tracklet, identity)
        another_visitor = old and old.identity.visitor_id and identity.visitor_id and old.tracklet is not tracklet
        if old and not old.identity.person_id and not another_visitor:
            if stay:  # the stranger turns out to be someone who is already here
                self._end(old)
            stay = stay or old
        if stay is None and self._arrives(tracklet, identity, patient):
            visit = new_id("s") if self.stay(tracklet.visit) else tracklet.visit
            stay = self._running[visit] = Stay(visit, tracklet, identity, tracklet.seen, tracklet.seen.time)
            self._announce(EventKind.ARRIVED, stay)
        if stay:
            self._move(tracklet, stay.id)
        return stay

    def _rejoined(self, tracklet: Tracklet, identity: Identity) -> Stay | None:
        """The running visit of the same person: by name, or else by their face."""
        stays = [stay for stay in self._running.values() if stay.id != tracklet.visit]
        for stay in stays:
            if identity.remembered_as and stay.identity.remembered_as == identity.remembered_as:
                return stay
        if tracklet.pinned or tracklet.phase in (Phase.DENIED, Phase.OUTCLAIMED) or not tracklet.samples:
            return None
        latest, matcher = [tracklet.samples.recent[-1]], self._gallery.matcher
        for stay in stays:
            two = _two(identity, stay.identity) or (stay.tracklet.beside(tracklet) and not stay.tracklet.missed)
            if not two and any(each.resembles(latest, matcher) for each in stay.faces()):
                return stay
        return None

    def _intrudes(self, guest: Tracklet, stay: Stay) -> bool:
        """A nameless face that joined someone's visit has proved not to be theirs."""
        owner, matcher = stay.tracklet, self._gallery.matcher
        if guest.phase == Phase.OUTCLAIMED or (guest.beside(owner) and not owner.missed):
            return True
        reference = owner.claim.proof if owner.claim else None
        return bool(guest.samples and reference and continuity.differs(guest.samples.recent[-1], reference, matcher))

    def _arrives(self, tracklet: Tracklet, identity: Identity, patient: bool) -> bool:
        face, limit = identity.face, self.settings.event_max_distance
        if face.quality.size < self.settings.event_min_face_size or (
            limit and math.hypot(*face.position or ()) > limit
        ):
            return False
        if tracklet.claim:
            return True
        matcher = self._gallery.matcher
        if not (readable := [each for each in tracklet.samples if each.readable(matcher)]):
            return False
        good = any(each.quality.score >= GOOD and continuity.clear(each, matcher) for each in readable)
        # A face seen only poorly, just after someone went out of this camera's view, is likely still theirs.
        others = (stay.tracklet for stay in self._running.values() if tracklet.camera in stay.cameras)
        if not good and any(each.missed and not each.beside(tracklet) for each in others):
            return False
        likely = any(each.confidence >= LIKELY for each in identity.candidates) and tracklet.phase != Phase.DENIED
        may_be_known = self._gallery.people and (likely or not good)
        return not (patient and may_be_known and tracklet.seen.now - tracklet.started.now < ARRIVAL_SECONDS)

    def _move(self, tracklet: Tracklet, visit: str) -> None:
        if (old := self.stay(tracklet.visit)) and old.id != visit:
            old.prefixes.discard(tracklet.prefix)
            old.pinned = [each for each in old.pinned if each is not tracklet]
        tracklet.join(visit)
        if new := self.stay(visit):
            new.prefixes.add(tracklet.prefix)
            new.pinned += [tracklet] if tracklet.pinned and tracklet not in new.pinned else []

    def _show(self, stay: Stay, tracklet: Tracklet, identity: Identity) -> None:
        """Let this tracklet stand for the visit."""
        if tracklet is not stay.tracklet:
            stay.clearest = max(
                stay.faces(), key=lambda each: max((one.quality.score for one in each.samples), default=0)
            )
        before, stay.tracklet, stay.identity, stay.seen = stay.identity, tracklet, identity, tracklet.seen
        stay.seen_by[identity.camera] = None
        if (before.remembered_as, before.name) != (identity.remembered_as, identity.name):
            stay.forgotten &= not identity.remembered_as
            self._announce(EventKind.IDENTIFIED, stay)
        elif stay.logged is not None and stay.seen.uptime - stay.logged >= LOG_SECONDS:
            self._record(stay)

    def expire(self, camera: Camera, now: float = math.inf, in_view: Collection[Tracklet] = ()) -> None:
        """End the visits that no camera has seen for long enough.

        A face that came in time, and is still too poor to be placed, may be theirs. That is waited for a little.
        """
        timeout = self.settings.visit_timeout
        for stay in self.running():
            if (seen := stay.cameras.get(camera, math.inf)) < now - timeout:
                unplaced = (each.started.now for each in in_view if self._is_unplaced(each))
                if any(seen < started <= seen + timeout and now - started < ARRIVAL_SECONDS for started in unplaced):
                    continue
                del stay.cameras[camera]
                if not stay.cameras:
                    self._end(stay)

    def _is_unplaced(self, tracklet: Tracklet) -> bool:
        return not (tracklet.missed or tracklet.phase == Phase.PICTURE or tracklet.visit in self._running)

    def _end(self, stay: Stay) -> None:
        self._announce(EventKind.LEFT, stay)
        del self._running[stay.id]
        stay.cameras = {}
        if not stay.forgotten:
            self._over.append(stay)

    def _announce(self, kind: EventKind, stay: Stay) -> None:
        if stay.id in self._running:
            self.events.add(kind, stay.id, stay.identity, stay.seen)
        self._record(stay)

    def _record(self, stay: Stay) -> None:
        """A visit that has lost its name loses its line in the history."""
        person = self._gallery.get(stay.identity.remembered_as)
        if person and not stay.tracklet.camera.writes:
            return
        if person:
            stay.earlier.setdefault(person.id, person.last_seen)
            if not self._seen_since(stay, person):
                self._post(Sight(person.id, stay.identity.sighting(stay.seen.time, self.settings)))
        if self.settings.history_days and (person or (stay.logged is not None and not stay.forgotten)):
            self._post(Log(stay.line(self.settings)))
        stay.logged = stay.seen.uptime if person and self.settings.history_days else None

    def _seen_since(self, stay: Stay, person: Person) -> bool:
        """A visit may get its name when it is over. The gallery does not know yet of what is waiting to be stored."""
        theirs = (each for each in self._all() if each.identity.remembered_as == person.id)
        stored = stay.id not in self._running and person.last_seen and person.last_seen.time > stay.seen.time
        return bool(stored) or any(
            each.seen.uptime > stay.seen.uptime and each.tracklet.camera.writes for each in theirs
        )

    def purge(self, uptime: float) -> None:
        self._over = deque((stay for stay in self._over if uptime - stay.seen.uptime <= KEPT_SECONDS), KEPT_VISITS)
        self.events.purge(uptime)

    # An operator's word, and changes to the memory

    def use(self, gallery: Gallery) -> None:
        self._gallery = gallery

    def sightings_without(self, stay: Stay) -> dict[str, Sighting | None]:
        """For each name that a visit has had, where that person was last seen in any other."""
        sightings = dict(stay.earlier)
        for other in self._all():
            who, seen = other.identity.remembered_as or "", other.identity.sighting(other.seen.time, self.settings)
            if other is not stay and who in sightings and other.tracklet.camera.writes:
                sightings[who] = max(sightings[who] or seen, seen, key=lambda each: each.time)
        return sightings

    def split(self, leaving: Collection[Tracklet], staying: Tracklet, identity: Identity) -> None:
        """A visit has turned out to hold two people."""
        stay, visit = self.stay(staying.visit), new_id("s")
        for tracklet in leaving:
            self._move(tracklet, visit)
        if stay:
            self._show(stay, staying, identity)

    def relabel(self, tracklet: Tracklet, identity: Identity) -> None:
        """A tracklet has another name, and so has its visit. Nobody has two visits at once."""
        if not (stay := self.stay(tracklet.visit)):
            return
        self._move(tracklet, stay.id)
        latest = tracklet if tracklet.seen.uptime >= stay.seen.uptime else stay.tracklet
        self._show(stay, latest, replace(identity, face=latest.face, track_id=latest.id, camera=latest.camera.name))
        who = identity.remembered_as
        twins = [each for each in self.running() if who and each.identity.remembered_as == who]
        for twin in twins[1:]:
            twins[0].cameras |= twin.cameras
            self._end(twin)

    def review(self, gone: Collection[str]) -> None:
        """Follow renames. Whoever is gone but still in view goes on as a stranger, and leaves no record."""
        self._over = deque((stay for stay in self._over if stay.identity.remembered_as not in gone), KEPT_VISITS)
        if gone:
            self.events.forget(gone)
        for stay in self._all():
            before, person = stay.identity, self._gallery.people.get(stay.identity.remembered_as or "")
            if person:
                stay.identity = replace(
                    before, state=State.KNOWN, person_id=person.id, name=person.name, visitor_id=None
                )
            stay.identity = stay.identity.without(gone)
            stay.earlier = {id_: seen for id_, seen in stay.earlier.items() if id_ not in gone}
            stay.forgotten |= before.remembered_as in gone
            if (stay.identity.name, stay.identity.visitor_id) != (before.name, before.visitor_id) and stay.cameras:
                self.events.add(EventKind.IDENTIFIED, stay.id, stay.identity, stay.seen)
            if stay.forgotten and stay.tracklet.missed:
                self._end(stay)

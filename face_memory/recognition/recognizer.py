"""Takes each camera's tracked faces to identities, visits and lessons."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field

from face_memory.descriptors.look import Appearance, Look
from face_memory.errors import Code, FaceMemoryError
from face_memory.memory.memory import Memory
from face_memory.memory.records import Person, new_id
from face_memory.recognition.decision import Judge, Verdict, outclaimed
from face_memory.recognition.identity import Identity, State
from face_memory.recognition.stretch import Stretch
from face_memory.recognition.teacher import Teacher, teachable
from face_memory.recognition.visits import Visits
from face_memory.settings import Settings
from face_memory.vision.clock import StreamClock
from face_memory.vision.face import Face
from face_memory.vision.tracker import expired

DOUBTFUL_FRAMES = 2  # a poor face may fail this many checks in a row, as when a hand passes, before it is cut


@dataclass(eq=False)
class Camera:
    name: str
    writes: bool  # whether what it sees may change the database
    clock: StreamClock = field(default_factory=StreamClock)
    stretches: dict[str, Stretch] = field(default_factory=dict)  # by the tracker's id


class Recognizer:
    """Hold `lock` to use `cameras`, `visits` or a stretch. It is never held while the disk is written."""

    def __init__(self, memory: Memory, judge: Judge, teacher: Teacher, settings: Settings) -> None:
        self._memory, self._judge, self._teacher = memory, judge, teacher
        self.lock = threading.Condition()  # notified after each frame
        self.cameras: list[Camera] = []
        self.closed = False
        self.visits = Visits(memory.mirror, settings, self._note_sighting)

    def open(self, name: str, writes: bool) -> Camera:
        with self.lock:
            self.cameras.append(Camera(name, writes))
            return self.cameras[-1]

    def close(self, camera: Camera) -> None:
        with self.lock:
            if camera in self.cameras:
                while camera.stretches:
                    self._finish(camera.stretches.popitem()[1])
                self.visits.expire(camera.clock, stopped=True)
                self.cameras.remove(camera)

    def close_all(self) -> None:
        with self.lock:
            self.closed = True
            for camera in list(self.cameras):
                self.close(camera)

    def observe(self, camera: Camera, faces: list[Face], stamp: float) -> list[Identity]:
        """One frame."""
        with self.lock:
            now = camera.clock.advance(stamp)
            for stretch in camera.stretches.values():
                stretch.missed += 1
            stretches = [self._follow(camera, face, faces) for face in faces]
            losers = outclaimed([(each.person_id, each.evidence) if each.person_id else None for each in stretches])
            for i in losers:  # it stays without this name for good
                stretches[i].outclaimed, stretches[i].untaught = True, []
            identities = [self.identity(stretch) for stretch in stretches]
            for stretch, identity in zip(stretches, identities, strict=True):
                self.visits.see(stretch, identity, camera.clock)
                self._teacher.teach(stretch)
            for track_id, stretch in list(camera.stretches.items()):
                if expired(now - stretch.seen, stretch.missed):
                    self._finish(camera.stretches.pop(track_id))
            self.visits.expire(camera.clock)
            self.lock.notify_all()
            return identities

    def _follow(self, camera: Camera, face: Face, frame: list[Face]) -> Stretch:
        stretch = camera.stretches.get(face.track_id) or self._begin(camera, face)
        now, appearance = camera.clock.now, stretch.appearance_of(face)
        self._rejudge(stretch)
        if stretch.advance(face, appearance, now):
            look = Look(self._judge.mirror.index.matcher, face.crop, face.quality, appearance.jets)
            verdict = self._weigh(look, stretch.tries + 1)
            if not stretch.continues(look, verdict, self._judge):
                stretch.doubts += 1
                if stretch.doubts <= DOUBTFUL_FRAMES and self._excusable(look, verdict):
                    return stretch
                self._finish(stretch)
                stretch, verdict = self._begin(camera, face, cut=True), self._weigh(look, 1)
                stretch.advance(face, appearance, now)
            stretch.take(look, verdict, camera.writes and self._teacher.active and teachable(face, frame))
        stretch.ripen()
        return stretch

    def _excusable(self, look: Look, verdict: Verdict) -> bool:
        return not verdict.named and look.quality.detection < 0.88

    def _begin(self, camera: Camera, face: Face, cut: bool = False) -> Stretch:
        now, track_id = camera.clock.now, new_id("t") if cut else face.track_id
        stretch = Stretch(track_id, camera.name, face, now, now, revision=self._judge.mirror.revision)
        camera.stretches[face.track_id] = stretch
        return stretch

    def _finish(self, stretch: Stretch) -> None:
        stretch.missed += 1
        self._teacher.teach(stretch, final=True)

    def _weigh(self, look: Look, tries: int) -> Verdict:
        """The judge's verdict, unless an operator has just said that this face is nobody known."""
        verdict, matcher = self._judge.weigh(look, tries), self._judge.mirror.index.matcher
        if not verdict.named:
            return verdict
        for denied in (each.looks for each in self._stretches() if each.corrected and not each.person_id):
            if denied and matcher.surprise(*look.against(matcher, denied)).max() >= verdict.named.surprise:
                return Verdict(verdict.matches)
        return verdict

    def _rejudge(self, stretch: Stretch) -> None:
        """After a change to the memory, the looks that a nameless stretch already has may match."""
        if stretch.revision != self._judge.mirror.revision:
            stretch.revision = self._judge.mirror.revision
            for look in () if stretch.person_id else stretch.recent:
                stretch.decide(self._weigh(look, stretch.tries))

    def identity(self, stretch: Stretch) -> Identity:
        known = self._judge.mirror.people.get(stretch.person_id or "") if stretch.state == State.KNOWN else None
        source = stretch.id, stretch.camera, self._judge.candidates(stretch.verdict)
        if known:
            return Identity(stretch.face, State.KNOWN, known.id, known.name, stretch.confidence, *source)
        state = State.PENDING if stretch.state == State.PENDING else State.UNKNOWN
        return Identity(stretch.face, state, None, None, 0.0, *source)

    def _note_sighting(self, identity: Identity) -> None:
        if any(camera.writes and camera.name == identity.camera for camera in self.cameras):
            self._teacher.note_sighting(identity)

    def _stretches(self) -> list[Stretch]:
        return [*(each for camera in self.cameras for each in camera.stretches.values()), *self.visits.stretches()]

    def find(self, track_id: str) -> Stretch:
        """A stretch that is in view, or was a moment ago."""
        with self.lock:
            for stretch in self._stretches():
                if stretch.id == track_id and stretch.looks:
                    return stretch
        raise FaceMemoryError(Code.NOT_FOUND, f"there is no track {track_id}, or it left too long ago")

    def assign(self, stretch: Stretch, person: Person | None) -> None:
        """An operator's word on a stretch holds for its whole visit, at once."""
        with self.lock:
            for each in {stretch, *(each for each in self._stretches() if each.visit == stretch.visit)}:
                each.pin(person and person.id)
            self.visits.relabel(stretch, self.identity(stretch))

    def forget(self, people: set[str]) -> None:
        with self.lock:
            for stretch in self._stretches():
                if stretch.person_id in people:
                    stretch.wipe()
            self.visits.forget(people)

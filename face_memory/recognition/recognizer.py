"""Takes each camera's tracked faces to identities, visits and lessons."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, field, replace

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.records import new_id
from face_memory.matching.sample import Sample
from face_memory.recognition.decision import Judge, Verdict, outclaimed
from face_memory.recognition.identity import Identity, State
from face_memory.recognition.stretch import Stretch
from face_memory.recognition.teacher import Teacher, teachable
from face_memory.recognition.visits import KEPT_SECONDS, KEPT_VISITS, Visits
from face_memory.settings import Settings
from face_memory.storage.memory import Memory
from face_memory.vision.clock import StreamClock
from face_memory.vision.face import Face
from face_memory.vision.tracker import expired

DOUBTFUL_FRAMES = 2  # an obscured face may fail this many checks in a row, as when a hand passes, before it is cut


def _obscured(face: Face) -> bool:
    """It stayed where it was, and is hard to make out."""
    return not face.jumped and face.quality.detection < 0.88


@dataclass(eq=False)
class Camera:
    name: str
    writes: bool  # whether what it sees may change the database
    clock: StreamClock = field(default_factory=StreamClock)
    heard: float = 0.0  # when its latest frame came, by the monotonic clock
    stretches: dict[str, Stretch] = field(default_factory=dict)  # by the tracker's id


class Recognizer:
    """Hold `lock` to use `cameras`, `visits` or a stretch. It is never held while the disk is written."""

    def __init__(self, memory: Memory, judge: Judge, teacher: Teacher, settings: Settings) -> None:
        self._memory, self._judge, self._teacher = memory, judge, teacher
        self.lock = threading.Condition()  # notified after each frame
        self.cameras: list[Camera] = []
        self.closed = False
        self.ended: dict[Stretch, float] = {}  # each with when it expires, oldest first
        self.visits = Visits(memory.mirror, settings, teacher.note_sighting)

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
            now, camera.heard = camera.clock.advance(stamp), time.monotonic()
            for stretch in camera.stretches.values():
                stretch.missed += 1
            stretches = [self._follow(camera, face, faces) for face in faces]
            losers = outclaimed([(each.person_id, each.proven) if each.person_id else None for each in stretches])
            for loser in (stretches[i] for i in losers if not stretches[i].outclaimed):
                loser.outclaimed = True  # for good: it has been seen beside that person
                self._teacher.retract(loser)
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
            matcher = self._judge.mirror.index.matcher
            look = Sample(matcher, face.crop, face.quality, appearance.jets)
            verdict = self._weigh(look, stretch.tries + 1)
            if not stretch.continues(look, verdict, self._judge):
                stretch.doubts += 1
                if stretch.doubts <= DOUBTFUL_FRAMES and not verdict.named and _obscured(face):
                    return stretch
                self._finish(stretch, look)
                stretch, verdict = self._begin(camera, face, cut=True), self._weigh(look, 1)
                stretch.advance(face, appearance, now)
            around = [*frame, *(each.face for each in camera.stretches.values())]  # those just lost may still be there
            stretch.take(look, verdict, matcher, camera.writes and self._teacher.active and teachable(face, around))
        stretch.ripen()
        return stretch

    def _begin(self, camera: Camera, face: Face, cut: bool = False) -> Stretch:
        """A track that is taken up midway may be someone else's by now, so it gets an id of its own."""
        taken = cut or face.jumped or any(each.id == face.track_id for each in self.ended)
        track_id, now = new_id("t") if taken else face.track_id, camera.clock.now
        stretch = Stretch(track_id, camera.name, camera.writes, face, now, now, revision=self._judge.mirror.revision)
        camera.stretches[face.track_id] = stretch
        return stretch

    def _finish(self, stretch: Stretch, ended_by: Sample | None = None) -> None:
        self._teacher.teach(stretch, final=True, ended_by=ended_by)
        stretch.end()
        self._keep(stretch)

    def _keep(self, stretch: Stretch) -> None:
        self.ended.pop(stretch, None)
        self.ended[stretch] = time.monotonic() + KEPT_SECONDS
        if len(self.ended) > KEPT_VISITS:
            del self.ended[min(self.ended, key=lambda each: each.denied)]  # the oldest

    def purge(self) -> None:
        """Let go of the faces of those who left a while ago."""
        with self.lock:
            self.visits.purge()
            self.ended = {stretch: expiry for stretch, expiry in self.ended.items() if expiry > time.monotonic()}

    def _weigh(self, look: Sample, tries: int) -> Verdict:
        """The judge's verdict, unless an operator has just said that this face is nobody known."""
        verdict, matcher = self._judge.weigh(look, tries), self._judge.mirror.index.matcher
        if not verdict.named:
            return verdict
        for denied in (each for each in self.stretches() if each.denied and each.looks):
            if matcher.surprise(*look.against(matcher, denied.looks)).max() >= verdict.named.surprise:
                if denied in self.ended:  # it holds for as long as they stay
                    self._keep(denied)
                return replace(verdict, named=None, teaches=False)
        return verdict

    def _rejudge(self, stretch: Stretch) -> None:
        """After a change to the memory, the candidates differ, and the looks of a nameless stretch may match."""
        if stretch.revision != self._judge.mirror.revision:
            stretch.revision = self._judge.mirror.revision
            for look in list(stretch.recent)[-1 if stretch.person_id else 0 :]:
                stretch.decide(look, self._weigh(look, stretch.tries))

    def identity(self, stretch: Stretch) -> Identity:
        known = self._judge.mirror.people.get(stretch.person_id or "") if stretch.state == State.KNOWN else None
        source = stretch.id, stretch.camera, self._judge.candidates(stretch.verdict)
        if known:
            return Identity(stretch.face, State.KNOWN, known.id, known.name, stretch.confidence, *source)
        state = State.PENDING if stretch.state == State.PENDING else State.UNKNOWN
        return Identity(stretch.face, state, None, None, 0.0, *source)

    def stretches(self) -> list[Stretch]:
        in_view = [each for camera in self.cameras for each in camera.stretches.values()]
        return list(dict.fromkeys([*in_view, *self.visits.stretches(), *self.ended]))

    def find(self, track_id: str) -> Stretch:
        """A stretch that is in view, or was a moment ago."""
        with self.lock:
            for stretch in self.stretches():
                if stretch.id == track_id and stretch.looks:
                    return stretch
        raise FaceMemoryError(Code.NOT_FOUND, f"there is no track {track_id}, or it left too long ago")

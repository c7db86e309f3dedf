"""Hands the looks of a vouched stretch to the memory, in few commits."""

from __future__ import annotations

import time
from functools import partial

from face_memory.gallery.records import Sighting
from face_memory.matching.sample import Sample
from face_memory.recognition.identity import Identity
from face_memory.recognition.stretch import MAX_LOOKS, Stretch
from face_memory.storage.memory import Memory
from face_memory.storage.worker import Worker
from face_memory.vision.face import Face

FIRST_LESSON_SECONDS, LESSON_SECONDS = 5.0, 60.0  # few enough writes for an SD card
MIN_SIZE, MIN_SHARPNESS, MAX_CLIPPED = 28, 0.2, 0.3


def teachable(face: Face, frame: list[Face]) -> bool:
    """Turned and badly lit faces are what there is to learn; illegible ones, and two in one crop, are not."""
    quality = face.quality
    legible = quality.size >= MIN_SIZE and quality.sharpness >= MIN_SHARPNESS and quality.clipped <= MAX_CLIPPED
    return legible and all(other is face or not other.box.overlap(face.box) for other in frame)


class Teacher:
    def __init__(self, memory: Memory, worker: Worker, learning: bool) -> None:
        self._memory, self._worker = memory, worker
        self.learning = learning
        self.frozen = False  # by the system, whatever the user asks

    @property
    def active(self) -> bool:
        return self.learning and not self.frozen and not self._memory.database.read_only

    def teach(self, stretch: Stretch, final: bool = False, ended_by: Sample | None = None) -> None:
        """Send what the stretch has shown, if it is time."""
        person = self._memory.mirror.people.get(stretch.person_id or "")
        if not (stretch.untaught and stretch.vouched and person and person.learn and self.active):
            return
        due = stretch.started + FIRST_LESSON_SECONDS if stretch.taught is None else stretch.taught + LESSON_SECONDS
        if not stretch.outclaimed and (final or stretch.seen >= due or len(stretch.untaught) >= MAX_LOOKS):
            looks = stretch.lessons(self._memory.mirror.index.matcher, ended_by)
            stretch.untaught, stretch.taught = [], stretch.seen

            def still_wanted() -> bool:
                return stretch.person_id == person.id and stretch.vouched and not stretch.outclaimed and self.active

            if looks:
                self._worker.submit(partial(self._memory.learn, person.id, looks, stretch.visit, still_wanted))

    def retract(self, stretch: Stretch) -> None:
        """Take back the lessons of a stretch that has proved to be someone else."""
        stretch.untaught = []
        if stretch.taught is not None:
            self._worker.submit(partial(self._memory.correct, [stretch.visit, *stretch.earlier_visits], None, []))

    def note_sighting(self, stretch: Stretch, identity: Identity) -> None:
        if identity.person_id and stretch.writes and not self._memory.database.read_only:
            seen = Sighting(time.time(), identity.camera, identity.face.position)
            self._worker.submit(partial(self._memory.note_sighting, identity.person_id, seen))

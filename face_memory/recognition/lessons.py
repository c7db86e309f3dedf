"""What one tracklet has yet to teach, and when it does."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

from face_memory.matching.matcher import Matcher
from face_memory.matching.sample import Sample
from face_memory.recognition import continuity
from face_memory.recognition.samples import MAX_SAMPLES
from face_memory.vision.face import Face, Liveness

FIRST_LESSON_SECONDS, LESSON_SECONDS = 5.0, 60.0  # few enough writes for an SD card
MIN_SIZE, MIN_SHARPNESS, MAX_CLIPPED = 28, 0.2, 0.3  # of a face that is legible
REPEAT = 0.975  # after a first lesson, a sample whose jets are this like an earlier one's would only wear the disk


def teachable(face: Face, around: Iterable[Face]) -> bool:
    """Turned and badly lit faces are what there is to learn; illegible ones, and two in one crop, are not."""
    quality = face.quality
    legible = quality.size >= MIN_SIZE and quality.sharpness >= MIN_SHARPNESS and quality.clipped <= MAX_CLIPPED
    alone = all(other.track_id == face.track_id or not other.box.overlap(face.box) for other in around)
    return legible and alone and face.liveness == Liveness.LIVE


class Lessons:
    def __init__(self, started: float) -> None:
        self._waiting: list[Sample] = []
        self._due = started + FIRST_LESSON_SECONDS
        self.given = False  # whether the memory has any

    def __len__(self) -> int:
        return len(self._waiting)

    def offer(self, sample: Sample, likeness: float, dropped: Sample | None) -> None:
        """`likeness` is the sample's to the tracklet's earlier ones, and `dropped` the one that made room for it."""
        if not self.given or likeness < REPEAT:
            self._waiting.append(sample)
        if len(self._waiting) > MAX_SAMPLES:
            self._waiting = [each for each in self._waiting if each is not dropped][-MAX_SAMPLES:]

    def due(self, now: float) -> bool:
        return now >= self._due or len(self._waiting) >= MAX_SAMPLES

    def take(self, now: float, proof: Sample, seen: Sequence[Sample], matcher: Matcher) -> list[Sample]:
        """The samples that are surely the proof's, and no halfway step to another face that was `seen`, in order."""
        waiting, self._waiting, self._due = self._waiting, [], now + LESSON_SECONDS
        intruders = [
            each
            for each in seen
            if not continuity.supports(each, proof, matcher) or (each.comparable(proof) and each.unlike(proof, matcher))
        ]
        halfway = {each for pair in pairwise(seen) if any(each in intruders for each in pair) for each in pair}
        sure = [each for each in waiting if each not in halfway and continuity.supports(each, proof, matcher, True)]
        lesson = [each for each in sure if not continuity.alike([each], intruders, matcher)]
        self.given |= bool(lesson)
        return lesson

    def cancel(self) -> None:
        self._waiting = []

"""What an operator says, and what leaves the memory, applied to the people in view."""

from __future__ import annotations

from face_memory.gallery.records import Person
from face_memory.matching.sample import Sample
from face_memory.recognition.decision import Judge
from face_memory.recognition.enrollment import best_of
from face_memory.recognition.recognizer import Recognizer
from face_memory.recognition.stretch import Stretch
from face_memory.storage.memory import Memory


class Corrections:
    def __init__(self, memory: Memory, judge: Judge, recognizer: Recognizer) -> None:
        self._memory, self._judge, self._recognizer = memory, judge, recognizer

    def correct(self, track_id: str, who: str | None) -> Person | None:
        """Corrected views are filed under their track, and learned ones under their visit.

        A visit may hold two people under one name. Both lose its lessons, but neither loses the other's corrections.
        """
        with self._recognizer.lock:
            stretch = self._recognizer.find(track_id)
            looks = best_of(stretch, lenient=True)
            sources = [*(each.id for each in self._same_face(stretch)), stretch.visit, *stretch.earlier_visits]
        with self._memory.database.lock:  # no lesson from under the old name gets in between the two
            person = self._memory.correct(sources, who, looks)
            self.assign(stretch, person)
        return person

    def _same_face(self, stretch: Stretch) -> list[Stretch]:
        """The stretch, and the others of its visit that look like it."""
        matcher = self._judge.mirror.index.matcher
        others = (each for each in self._recognizer.stretches() if each.visit == stretch.visit and each is not stretch)
        return [stretch, *(each for each in others if each.resembles(stretch.looks, matcher))]

    def assign(self, stretch: Stretch, person: Person | None) -> None:
        """An operator's word holds at once."""
        recognizer = self._recognizer
        with recognizer.lock:
            old, same_face = stretch.person_id, self._same_face(stretch)
            namesakes = [each for each in recognizer.stretches() if old and each.person_id == old]
            for each in same_face:
                each.pin(person.id if person else None)
            if stretch.person_id != old:
                for each in namesakes:
                    if each not in same_face:  # perhaps the name's real owner
                        each.untaught, each.vouched, each.outclaimed = [], False, False
                        if each.visit == stretch.visit and not each.missed:
                            recognizer.visits.split(same_face, each, recognizer.identity(each))
            recognizer.visits.relabel(stretch, recognizer.identity(stretch))

    def lift_denials(self, enrolled: list[Sample]) -> None:
        """A face that was nobody known is somebody now."""
        with self._recognizer.lock:
            for stretch in self._recognizer.stretches():
                if stretch.denied and stretch.resembles(enrolled, self._judge.mirror.index.matcher):
                    stretch.corrected, stretch.revision = False, -1

    def drop(self, people: set[str]) -> None:
        """These people have left the memory, here or in another process: merged, if their face has a new name."""
        recognizer = self._recognizer
        with recognizer.lock:
            for stretch in recognizer.stretches():
                if stretch.person_id in people:
                    verdict = self._judge.weigh(stretch.proof) if stretch.proof else None
                    if verdict and verdict.named and verdict.teaches:
                        stretch.person_id, stretch.verdict = verdict.named.person_id, verdict
                        recognizer.visits.relabel(stretch, recognizer.identity(stretch))
                    else:
                        stretch.wipe()
                        recognizer.ended.pop(stretch, None)
            recognizer.visits.forget(people)

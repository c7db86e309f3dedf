"""The changes that make a stranger a visitor, and that end it when they turn out to be someone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from face_memory.gallery import objections, pmil
from face_memory.gallery.editing import join
from face_memory.gallery.index import Match
from face_memory.gallery.judge import Judge
from face_memory.gallery.ledger import Ledger, load
from face_memory.gallery.records import DISTRACTORS, Origin, Record, View
from face_memory.gallery.snapshot import Gallery
from face_memory.matching.sample import Probe

MAX_VISITORS = 2000
EVICTED = 100  # the longest unseen go this many at a time, since each deletion rewrites some tables
NEAR_MISS = 1.0  # a face that lacks less evidence than this for a name may be that person's, and makes no visitor


def best_match(gallery: Gallery, faces: Iterable[Probe]) -> Match | None:
    matches = (match for face in faces for match in gallery.index.search(face) if match.person_id != DISTRACTORS)
    return max(matches, key=lambda match: match.evidence, default=None)


def may_be_enrolled(gallery: Gallery, faces: Iterable[Probe]) -> bool:
    match = best_match(gallery, faces)
    return bool(match and match.evidence >= Judge(gallery).needed - NEAR_MISS)


def _visitor(ledger: Ledger, visitor_id: str) -> Record | None:
    """Unless they have been named, merged or forgotten meanwhile."""
    record = ledger.record(visitor_id)
    return None if record is None or record.name else record


@dataclass(frozen=True)
class Meet:
    """Remembers a stranger, unless the memory has this face by now."""

    visitor_id: str
    views: Sequence[View]

    def apply(self, ledger: Ledger) -> None:
        gallery, faces = ledger.gallery(), [view.probe for view in self.views]
        met = best_match(gallery.visitors, faces)
        known = gallery.get(self.visitor_id) or (met and met.evidence >= Judge(gallery).needed)
        if known or may_be_enrolled(gallery, faces):
            return
        if len(gallery.visitors.people) >= MAX_VISITORS:
            ledger.delete(*ledger.visitors()[: len(gallery.visitors.people) - MAX_VISITORS + EVICTED])
        record = Record(self.visitor_id, "", last_visit=self.views[0].visit)
        pmil.enroll(record, self.views)
        ledger.save(record)
        ledger.renew([record.id])


@dataclass(frozen=True)
class Unmask:
    """A visitor has turned out to be a person, who takes their history and attributes, or with None to be nobody."""

    visitor_id: str
    person_id: str | None

    def apply(self, ledger: Ledger) -> None:
        if not (visitor := _visitor(ledger, self.visitor_id)):
            return
        if self.person_id is None:
            ledger.delete(visitor.id)
        elif person := ledger.record(self.person_id):
            visitor.clusters = []  # no human has vouched for these views, and the track teaches its own
            join(ledger, visitor, person)


def visitors_with(ledger: Ledger, faces: Sequence[Probe], taken_for: Iterable[str]) -> list[Record]:
    """The visitors who clearly have this face, or whom its track was taken for. The oldest first."""
    visitors = ledger.gallery().visitors
    ids = {person.id for person in objections.holders(visitors, faces)}
    for id_ in visitors.people.keys() & set(taken_for):
        if not all(visitors.index.contradicts(face, id_) for face in faces):
            ids.add(id_)
    return sorted((load(ledger, id_) for id_ in ids), key=lambda record: record.created)


def absorb(ledger: Ledger, visitor: Record, person: Record) -> None:
    """A visitor's views join a person as learned ones, so that they cannot teach and `reset` takes them out."""
    visitor.recast(Origin.MET, Origin.LEARNED)
    visitor.clusters = visitor.clusters if person.learn else []
    join(ledger, visitor, load(ledger, person.id))

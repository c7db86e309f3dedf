"""The changes that an operator makes to people who are stored. None looks at a face, so none needs an engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names, pmil
from face_memory.gallery.ledger import Ledger, load
from face_memory.gallery.records import DISTRACTORS, Person, Record, View


@dataclass(frozen=True)
class Rename:
    who: str
    name: str

    def apply(self, ledger: Ledger) -> Person:
        record = load(ledger, self.who)
        if names.key(self.name) != names.key(record.name) and (other := ledger.find(self.name)):
            raise FaceMemoryError(Code.NAME_TAKEN, f"{other} is already called {self.name}; merge them if they are one")
        record.name = names.new(self.name)
        ledger.save(record)
        return ledger.person(record.id)


@dataclass(frozen=True)
class Merge:
    source: str
    target: str

    def apply(self, ledger: Ledger) -> Person:
        gone, kept = load(ledger, self.source), load(ledger, self.target)
        if gone.id == kept.id:
            raise FaceMemoryError(Code.INVALID, f"{self.source} and {self.target} are already the same person")
        sightings = [seen for each in (gone, kept) if (seen := ledger.person(each.id).last_seen)]
        kept.learn &= gone.learn
        pmil.absorb(kept, gone)
        ledger.save(kept)
        ledger.delete(gone.id)
        ledger.renew([kept.id])
        ledger.note_sighting(kept.id, max(sightings, key=lambda seen: seen.time, default=None))
        return ledger.person(kept.id)


@dataclass(frozen=True)
class Forget:
    who: str

    def apply(self, ledger: Ledger) -> Person:
        person = ledger.person(ledger.resolve(self.who))
        ledger.delete(person.id)
        return person


@dataclass(frozen=True)
class Clear:
    """Forgets everyone, and the distractors. Counts the people."""

    def apply(self, ledger: Ledger) -> int:
        everyone = ledger.everyone()
        ledger.delete(*everyone)
        return len(set(everyone) - {DISTRACTORS})


@dataclass(frozen=True)
class DropView:
    view_id: str

    def apply(self, ledger: Ledger) -> Person:
        owner = ledger.owner(self.view_id)
        if owner is None or owner == DISTRACTORS:
            raise FaceMemoryError(Code.NOT_FOUND, f"nobody has a view {self.view_id}")
        _thin(ledger, load(ledger, owner), lambda view: view.id == self.view_id)
        return ledger.person(owner)


@dataclass(frozen=True)
class Unlearn:
    """Drops the views learned in one visit, or in all, and counts them. A visit that still runs teaches no more."""

    who: str
    visit: str | None = None

    def apply(self, ledger: Ledger) -> int:
        record = load(ledger, self.who)
        dropped = _thin(ledger, record, lambda view: not view.anchor and self.visit in (None, view.visit))
        if self.visit is not None and not dropped:
            raise FaceMemoryError(Code.NOT_FOUND, f"{record.name} has no views learned in a visit {self.visit}")
        if dropped and self.visit in (None, record.last_visit):
            ledger.note_undone(record.id, record.last_visit)
        return dropped


def _thin(ledger: Ledger, record: Record, unwanted: Callable[[View], bool]) -> int:
    if dropped := pmil.remove(record, unwanted):
        if not any(view.anchor for view in record.views):
            message = f"that is the last enrolled view of {record.name}; enroll another first, or forget them"
            raise FaceMemoryError(Code.INVALID, message)
        ledger.save(record)
    return dropped

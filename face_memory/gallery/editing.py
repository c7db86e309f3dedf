"""The changes that an operator makes to people who are stored. None looks at a face, so none needs an engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import attributes, names, pmil
from face_memory.gallery.ledger import Ledger, load
from face_memory.gallery.records import DISTRACTORS, Origin, Person, Record, View


@dataclass(frozen=True)
class Rename:
    """A visitor becomes a person by it."""

    who: str
    name: str

    def apply(self, ledger: Ledger) -> Person:
        record = load(ledger, self.who)
        same = record.name and names.key(self.name) == names.key(record.name)
        if not same and (other := ledger.find(self.name)):
            raise FaceMemoryError(Code.NAME_TAKEN, f"{other} is already called {self.name}; merge them if they are one")
        if not record.name:
            record.recast(Origin.MET, Origin.ENROLLED)
            ledger.renew([record.id])
        record.name = names.new(self.name)
        ledger.save(record)
        return ledger.person(record.id)


@dataclass(frozen=True)
class SetAttribute:
    who: str
    key: str
    value: str | None  # None or empty removes it

    def apply(self, ledger: Ledger) -> Person:
        key, value = attributes.key(self.key), attributes.value("" if self.value is None else self.value)
        record = load(ledger, self.who)
        if value and key not in record.attributes and len(record.attributes) >= attributes.MAX_ATTRIBUTES:
            message = f"{record.label} has {len(record.attributes)} attributes, which is the limit; remove one first"
            raise FaceMemoryError(Code.TOO_LARGE, message)
        if record.attributes.get(key, "") != value:
            record.attributes = {name: text for name, text in (record.attributes | {key: value}).items() if text}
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
        for visitor in (each for each in (gone, kept) if not each.name and (gone.name or kept.name)):
            visitor.recast(Origin.MET, Origin.ENROLLED)
        join(ledger, gone, kept)
        return ledger.person(kept.id)


def join(ledger: Ledger, gone: Record, kept: Record) -> None:
    """Where both have a name or an attribute, that of `kept` stays."""
    sightings = [seen for each in (gone, kept) if (seen := ledger.person(each.id).last_seen)]
    kept.name, kept.learn = kept.name or gone.name, kept.learn and gone.learn
    kept.attributes = gone.attributes | kept.attributes
    pmil.absorb(kept, gone)
    ledger.save(kept)
    ledger.hand_over_history(gone.id, kept.id)
    ledger.delete(gone.id)
    ledger.renew([kept.id])
    ledger.note_sighting(kept.id, max(sightings, key=lambda seen: seen.time, default=None))


@dataclass(frozen=True)
class Forget:
    who: str

    def apply(self, ledger: Ledger) -> Person:
        person = ledger.person(ledger.resolve(self.who))
        ledger.delete(person.id)
        return person


@dataclass(frozen=True)
class Clear:
    """Forgets everyone, with the visitors and the distractors. Counts the people."""

    def apply(self, ledger: Ledger) -> int:
        everyone, visitors = ledger.everyone(), ledger.visitors()
        ledger.delete(*everyone)
        return len(set(everyone) - {DISTRACTORS, *visitors})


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
            raise FaceMemoryError(Code.NOT_FOUND, f"{record.label} has no views learned in a visit {self.visit}")
        if dropped and self.visit in (None, record.last_visit):
            ledger.note_undone(record.id, record.last_visit)
        return dropped


def _thin(ledger: Ledger, record: Record, unwanted: Callable[[View], bool]) -> int:
    if dropped := pmil.remove(record, unwanted):
        if not (record.vouched if record.name else any(view.anchor for view in record.views)):
            message = f"that is the last enrolled view of {record.label}; enroll another first, or forget them"
            raise FaceMemoryError(Code.INVALID, message)
        ledger.save(record)
    return dropped

"""The changes that give people views, and take back what was given under a wrong name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names, objections, pmil, visiting
from face_memory.gallery.ledger import Ledger, load
from face_memory.gallery.records import (
    DISTRACTORS,
    Cluster,
    LoggedVisit,
    Origin,
    Person,
    Record,
    Sighting,
    View,
    new_id,
)


@dataclass(frozen=True)
class Enroll:
    """Gives the person, and how many views they gained. A visitor with this face becomes that person, or joins them."""

    name: str  # or an id
    views: Sequence[View]
    new_person: bool = False
    force: bool = False
    learn: bool | None = None
    same_face: tuple[str, ...] = ()  # the prefixes of the tracklets that showed this face
    beside: frozenset[str] = frozenset()  # the people who were seen next to it
    visitor: str | None = None  # whom it was taken for

    def apply(self, ledger: Ledger) -> tuple[Person, int]:
        known = None if self.new_person else ledger.find(self.name)
        record = load(ledger, known) if known else Record(new_id("p"), names.new(self.name))
        if not record.name:
            raise FaceMemoryError(Code.INVALID, f"{known} is a visitor; rename them, or enroll this face under a name")
        faces = [view.probe for view in self.views]
        holders = [ledger.person(each) for each in ledger.holders(self.same_face, anchors_only=True) if each != known]
        if not self.force:
            own = ledger.person(known) if known else None
            if others := [each for each in holders if each.name]:
                raise objections.already_enrolled(others[0], own)
            objections.check(ledger.gallery(), faces, own, self.beside)
        # No correction could part them again, so a name that had to be forced on this face takes in no visitor.
        taken_for = [self.visitor or "", *(each.id for each in holders)]
        visitors = [] if known and self.force else visiting.visitors_with(ledger, faces, taken_for)
        if visitors and not known:
            record = replace(visitors.pop(0), name=record.name)
        record.learn = record.learn if self.learn is None else self.learn
        added = pmil.enroll(record, self.views)
        ledger.save(record)
        ledger.renew([record.id])
        for visitor in visitors:
            visiting.absorb(ledger, visitor, record)
        return ledger.person(record.id), added


@dataclass(frozen=True)
class Learn:
    person_id: str
    views: Sequence[View]
    visit: str

    def apply(self, ledger: Ledger) -> None:
        record = ledger.record(self.person_id)
        if record and record.learn and not ledger.undone(record.id, self.visit):
            before = _outline(record)
            pmil.learn(record, self.views, self.visit)
            if _outline(record) != before:  # a lesson with nothing new in it costs the disk nothing
                ledger.save(record)


def _outline(record: Record) -> object:
    return record.last_visit, {(c.id, c.matched, c.age, *(view.id for view in c.views)) for c in record.clusters}


@dataclass(frozen=True)
class Sight:
    person_id: str
    seen: Sighting

    def apply(self, ledger: Ledger) -> None:
        ledger.note_sighting(self.person_id, self.seen)
        ledger.renew([self.person_id])


@dataclass(frozen=True)
class Log:
    """Says all that is known of a visit so far, so the latest alone counts, and no crash leaves a visit open."""

    visit: LoggedVisit

    def apply(self, ledger: Ledger) -> None:
        ledger.note_visit(self.visit)


@dataclass(frozen=True)
class Withdraw:
    """Takes back what tracklets gave. Gives the people who were known from that alone, and so are gone.

    Someone who was a visitor until that visit enrolled them is a visitor again.
    """

    learned: tuple[str, ...]  # the prefixes whose learned views go
    enrolled: tuple[str, ...] = ()  # and those whose anchors go too
    spared: str | None = None  # the person who keeps theirs
    visit: str = ""
    sightings: Mapping[str, Sighting | None] = field(default_factory=dict)  # people's last ones before that visit
    until: float = 0.0  # when that visit was last seen: a later sighting is not its own
    met: bool = False  # whether a visitor whom the `enrolled` prefixes made goes too

    def apply(self, ledger: Ledger) -> list[Person]:
        gone = []
        for person_id in ledger.holders({*self.learned, *self.enrolled}):
            record = load(ledger, person_id)
            if person_id == self.spared or not pmil.remove(record, self._gave):
                continue
            if record.name and not record.vouched:
                gone.append(ledger.person(person_id))
                record.name = ""
            if any(view.anchor for view in record.views):
                pmil.uncount(record, self.visit)
                ledger.save(record)
            else:
                ledger.delete(person_id)
        for person_id, earlier in self.sightings.items():
            seen = person_id != self.spared and ledger.find(person_id) and ledger.person(person_id).last_seen
            if seen and seen != earlier and seen.time <= self.until:
                ledger.note_sighting(person_id, earlier)
        return gone

    def _gave(self, view: View) -> bool:
        if view.origin == Origin.MET and not self.met:
            return False
        return view.id.startswith(self.enrolled if view.anchor else self.learned + self.enrolled)


@dataclass(frozen=True)
class Correction:
    """What a correction did."""

    person: Person | None  # None for nobody known
    removed: list[Person] = field(default_factory=list)  # they were known from that visit alone
    still_enrolled: list[Person] = field(default_factory=list)  # other people who have this face from before

    @property
    def message(self) -> str:
        parts = [f"the track is {self.person.name if self.person else 'nobody known'}"]
        parts += [f"{each.name} was known only from this visit, and is gone" for each in self.removed]
        for each in self.still_enrolled:
            way_out = f"merge {each.name} into {self.person.name}" if self.person else f"rename {each.name}"
            parts.append(
                f"this face is still enrolled as {each.name} ({each.id}) from before this visit: "
                f"if that is wrong, {way_out} or forget {each.name}"
            )
        return "; ".join(parts)


@dataclass(frozen=True)
class Correct:
    """Withdraws what a visit gave under other names, and then enrolls the face as if that had never been given."""

    withdraw: Withdraw
    who: str | None
    views: Sequence[View]
    force: bool = False
    beside: frozenset[str] = frozenset()
    visitor: str | None = None

    def apply(self, ledger: Ledger) -> Correction:
        known = ledger.find(self.who) if self.who else None
        removed = replace(self.withdraw, spared=known, met=not self.who).apply(ledger)
        holders = objections.holders(ledger.gallery(), [view.probe for view in self.views])
        person = None
        if self.who:
            person, _ = Enroll(self.who, self.views, force=self.force, beside=self.beside, visitor=self.visitor).apply(
                ledger
            )
        return Correction(person, removed, [each for each in holders if each.id != known])


@dataclass(frozen=True)
class AddDistractors:
    """Gives the views that were added, and those that were left out because they show someone who is enrolled."""

    views: Sequence[View]
    force: bool = False

    def apply(self, ledger: Ledger) -> tuple[list[View], list[View]]:
        gallery = None if self.force else ledger.gallery()
        known = [view for view in self.views if gallery and objections.holders(gallery, [view.probe])]
        record = ledger.record(DISTRACTORS) or Record(DISTRACTORS, DISTRACTORS, learn=False)
        held = {view.jets.tobytes() for view in record.views}
        if fresh := [view for view in self.views if view.jets.tobytes() not in held and view not in known]:
            record.clusters += [Cluster([view]) for view in fresh]
            ledger.save(record)
        return fresh, known


Posted = Learn | Log | Sight | Withdraw | visiting.Meet | visiting.Unmask  # what the cameras have to say

"""Every change to the memory. Each is one transaction, and shows in RAM only once it is committed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from face_memory.engine import Engine
from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names, pmil
from face_memory.gallery.records import DISTRACTORS, Cluster, Origin, Person, Record, Sighting, View, new_id
from face_memory.matching.sample import Sample
from face_memory.storage.database import Database
from face_memory.storage.mirror import Mirror
from face_memory.storage.store import Store
from face_memory.vision.face import Box, Crop, Quality


def _outline(record: Record) -> object:
    return record.last_visit, {(c.id, c.matched, c.age, *(view.id for view in c.views)) for c in record.clusters}


class Memory:
    def __init__(self, database: Database, engine: Engine) -> None:
        self.database, self._engine = database, engine
        try:
            self.store = Store(database, engine.matcher.version, self.describe_stored)
            self.mirror = Mirror(self.store, engine.matcher)
        except BaseException:
            database.close()
            raise

    def describe_stored(self, crop: Crop, quality: Quality, engine: str) -> Sample:
        """Another engine's landmarks are placed anew, since a matcher is calibrated with its own detector's."""
        if engine != self._engine.name:
            side = len(crop.pixels)
            box = Box(side * 0.23, side / 6, side * 0.54, side / 1.5)
            found = [
                each for each in self._engine.detector.detect_near(crop.pixels, box) if each.box.overlap(box) > 0.4
            ]
            crop = Crop(crop.pixels, found[0].landmarks) if found else crop
        return Sample(self._engine.matcher, crop, quality)

    @contextmanager
    def change(self) -> Iterator[list[str]]:
        """A transaction. Add the ids of the people that it touches to the list."""
        touched: list[str] = []
        with self.database.write():
            yield touched
        try:
            self.mirror.sync(touched)
        except FaceMemoryError:  # the change is made all the same, and the next sync brings it
            self.database.distrust()

    def load(self, who: str) -> Record:
        with self.database.read():
            record = self.store.record(self.store.resolve(who))
        assert record
        return record

    def person(self, who: str) -> Person:
        with self.database.read():
            person_id = self.store.resolve(who)
            return self.store.people(person_id)[person_id][1]

    def _views(self, looks: Sequence[Sample], origin: Origin, visit: str) -> list[View]:
        return [View.of(look, origin, visit, self._engine.name) for look in looks]

    def enroll(
        self, name: str, looks: Sequence[Sample], visit: str = "", new_person: bool = False, learn: bool | None = None
    ) -> tuple[Person, int]:
        """The person, and how many views they gained."""
        views = self._views(looks, Origin.ENROLLED, visit)
        with self.change() as touched:
            known = not new_person and self.store.find(name)
            record = self.load(known) if known else Record(new_id("p"), names.new(name))
            record.learn = record.learn if learn is None else learn
            added = pmil.enroll(record, views)
            self.store.save(record)
            self.store.renew([record.id])
            touched.append(record.id)
            return self.person(record.id), added

    def learn(
        self, person_id: str, looks: Sequence[Sample], visit: str, wanted: Callable[[], bool] = lambda: True
    ) -> None:
        """`wanted` is asked inside the transaction, so that a lesson cannot slip in behind its own withdrawal."""
        views = self._views(looks, Origin.LEARNED, visit)
        with self.change() as touched:
            if not wanted() or self.store.undone(person_id, visit):
                return
            if not (record := self.store.record(person_id)) or not record.learn:
                return
            before = _outline(record)
            pmil.learn(record, views, visit)
            if _outline(record) != before:  # a lesson with nothing new in it costs the disk nothing
                self.store.save(record)
                touched.append(person_id)

    def correct(self, sources: Sequence[str], who: str | None, looks: Sequence[Sample]) -> Person | None:
        """Withdraw what these tracks and visits taught, and give `who` the looks, which are of the first.

        Anyone else who was known from that alone goes too.
        """
        views = self._views(looks, Origin.CORRECTED, sources[0]) if who else []
        with self.change() as touched:
            known = self.store.find(who) if who else None
            touched += {person_id for source in sources for person_id in self.store.taught_by(source)} - {known}
            records = [self.load(person_id) for person_id in touched]
            if who:
                records.append(self.load(known) if known else Record(new_id("p"), names.new(who)))
                touched.append(records[-1].id)
            for record in records:
                pmil.remove(record, lambda view: view.visit in sources and view.origin != Origin.ENROLLED)
                if who and record is records[-1]:
                    pmil.enroll(record, views)
                if any(view.anchor for view in record.views):
                    self.store.save(record)
                else:
                    self.store.delete(record.id)
            if not who:
                return None
            self.store.renew(touched[-1:])
            return self.person(touched[-1])

    def add_strangers(self, looks: Sequence[Sample]) -> tuple[Person, int]:
        views = self._views(looks, Origin.ENROLLED, "")
        with self.change() as touched:
            added = self.keep_strangers(views, touched)
            return self.store.people(DISTRACTORS)[DISTRACTORS][1], added

    def keep_strangers(self, views: Sequence[View], touched: list[str]) -> int:
        """Within a change, add the views that the distractors lack. Counts them."""
        record = self.store.record(DISTRACTORS) or Record(DISTRACTORS, DISTRACTORS, learn=False)
        seen = {view.jets.tobytes() for view in record.views}
        if fresh := [Cluster([view]) for view in views if view.jets.tobytes() not in seen]:
            record.clusters += fresh
            self.store.save(record)
            touched.append(DISTRACTORS)
        return len(fresh)

    def note_sighting(self, person_id: str, seen: Sighting) -> None:
        with self.change() as touched:
            self.store.note_sighting(person_id, seen)
            self.store.renew([person_id])
            touched.append(person_id)

    def rename(self, who: str, name: str) -> Person:
        with self.change() as touched:
            record = self.load(who)
            if names.key(name) != names.key(record.name) and (other := self.store.find(name)):
                raise FaceMemoryError(Code.NAME_TAKEN, f"{other} is already called {name}; merge them if they are one")
            record.name = names.new(name)
            self.store.save(record)
            touched.append(record.id)
            return self.person(record.id)

    def merge(self, source: str, target: str) -> Person:
        with self.change() as touched:
            gone, kept = self.load(source), self.load(target)
            if gone.id == kept.id:
                raise FaceMemoryError(Code.INVALID, f"{source} and {target} are already the same person")
            sightings = [seen for each in (gone, kept) if (seen := self.person(each.id).last_seen)]
            kept.clusters += gone.clusters
            kept.learn &= gone.learn
            pmil.fit_limit(kept)
            self.store.save(kept)
            self.store.delete(gone.id)
            self.store.renew([kept.id])
            if sightings:
                self.store.note_sighting(kept.id, max(sightings, key=lambda seen: seen.time))
            touched += [gone.id, kept.id]
            return self.person(kept.id)

    def forget(self, who: str) -> Person:
        with self.change() as touched:
            person = self.person(who)
            self.store.delete(person.id)
            touched.append(person.id)
            return person

    def clear(self) -> int:
        """Forget everyone, and the distractors. Counts the people."""
        with self.change() as touched:
            touched += self.store.people()
            self.store.delete(*touched)
            return len(set(touched) - {DISTRACTORS})

    def _thin(self, record: Record, unwanted: Callable[[View], bool], touched: list[str]) -> int:
        if dropped := pmil.remove(record, unwanted):
            if not any(view.anchor for view in record.views):
                message = f"that is the last enrolled view of {record.name}; enroll another first, or forget them"
                raise FaceMemoryError(Code.INVALID, message)
            self.store.save(record)
            touched.append(record.id)
        return dropped

    def drop_view(self, view_id: str) -> Person:
        with self.change() as touched:
            if (owner := self.store.owner(view_id)) in (None, DISTRACTORS):
                raise FaceMemoryError(Code.NOT_FOUND, f"nobody has a view {view_id}")
            self._thin(self.load(str(owner)), lambda view: view.id == view_id, touched)
            return self.person(touched[0])

    def unlearn(self, who: str, visit: str | None = None) -> int:
        """Drop the views learned in one visit, or in all. If it is still running, it teaches no more."""
        with self.change() as touched:
            record = self.load(who)
            dropped = self._thin(record, lambda view: not view.anchor and visit in (None, view.visit), touched)
            if visit is not None and not dropped:
                raise FaceMemoryError(Code.NOT_FOUND, f"{record.name} has no views learned in a visit {visit}")
            if dropped and visit in (None, record.last_visit):
                self.store.note_undone(record.id, record.last_visit)
            return dropped

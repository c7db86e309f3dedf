"""Export and import: what goes from a database into an archive, and what an archive changes in a memory."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from face_memory.engine import Engine
from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names, pmil
from face_memory.gallery.duplicates import Duplicate
from face_memory.gallery.editing import Merge
from face_memory.gallery.ledger import load
from face_memory.gallery.records import DISTRACTORS, Cluster, LoggedVisit, Origin, Person, Record, View
from face_memory.gallery.teaching import AddDistractors
from face_memory.storage import archive, retention
from face_memory.storage.archive import Entry
from face_memory.storage.catalog import Catalog, StoredView
from face_memory.storage.crops import decode_crop
from face_memory.storage.store import Store
from face_memory.vision.face import Quality
from face_memory.vision.wellformed import mended_qualities

ON_CLASH = ("skip", "merge", "keep-both")


@dataclass(frozen=True)
class Exported:
    people: list[Person] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)  # what salvage could not read
    visitors: int = 0
    visits: int = 0  # of the history


@dataclass(frozen=True)
class Clash:
    name: str
    archived: str  # the id in the archive
    here: list[str]  # the ids that have this name already


@dataclass(frozen=True)
class Imported:
    added: list[Person] = field(default_factory=list)
    updated: list[Person] = field(default_factory=list)  # they were here, and gained views, attributes or a name
    unchanged: list[Person] = field(default_factory=list)
    clashes: list[Clash] = field(default_factory=list)  # not imported
    strangers: int = 0  # distractors added
    visitors: int = 0  # added
    visits: int = 0  # added to the history
    notice: str = ""  # says so if this memory has no period of its own for those two
    duplicates: list[Duplicate] = field(default_factory=list)  # that someone added or updated is part of


class _Collector:
    def __init__(self, catalog: Catalog, salvage: bool) -> None:
        self._catalog, self._salvage = catalog, salvage
        self.losses: list[str] = []

    @contextmanager
    def _attempt(self, what: str) -> Iterator[None]:
        try:
            yield
        except FaceMemoryError as error:
            if not self._salvage or error.code not in (Code.STORE_FAILED, Code.NOT_FOUND):
                raise
            self.losses.append(what)

    def everyone(self) -> list[str]:
        ids: dict[str, None] = {}
        ways = ("people ORDER BY rowid", "people ORDER BY rowid DESC", "people ORDER BY id")
        for way in ways if self._salvage else ways[:1]:  # from each end up to the damage, and by the index
            with self._attempt("part of the list of people"), self._catalog.database.read() as db:
                for (person_id,) in db.execute(f"SELECT id FROM {way}"):
                    ids[person_id] = None
        return list(ids)

    def entry(self, person_id: str) -> Entry | None:
        with self._attempt(f"person {person_id}"):
            found, clusters, crops = self._catalog.people([person_id]), [], {}
            for cluster in self._catalog.clusters(person_id):
                for view in cluster.views:
                    with self._attempt(f"view {view.id} of {person_id}"):
                        crops[view.id] = self._catalog.crop(view.id)
                if views := [view for view in cluster.views if view.id in crops]:
                    clusters.append(replace(cluster, views=views))
            if person_id not in found or all(v.origin == Origin.LEARNED for each in clusters for v in each.views):
                raise self._catalog.database.damaged(f"{person_id} has no enrolled view")
            history = []
            with self._attempt(f"the history of {person_id}"):
                history = self._catalog.history.of(person_id)
            person = replace(found[person_id][1], clusters=len(clusters), views=len(crops))
            return Entry(person, clusters, crops, history)
        return None


def export(catalog: Catalog, path: Path, people: Iterable[str] | None = None, salvage: bool = False) -> Exported:
    """The database is read in one short transaction, so that a slow destination holds up no writer."""
    if path.exists() and catalog.database.path.exists() and path.samefile(catalog.database.path):
        raise FaceMemoryError(Code.INVALID, f"{path} is the database itself; choose another name")
    collector = _Collector(catalog, salvage)
    with nullcontext() if salvage else catalog.database.read():  # damage would end the transaction
        ids = collector.everyone() if people is None else dict.fromkeys(map(catalog.resolve, people))
        entries = [entry for person_id in ids if (entry := collector.entry(person_id))]
    if not entries:
        raise FaceMemoryError(Code.NOT_FOUND, f"there is nobody to export in {catalog.database.path}")
    archive.write(path, entries)
    exported = [entry.person for entry in entries if entry.person.name and entry.person.id != DISTRACTORS]
    counts = sum(not entry.person.name for entry in entries), sum(len(entry.history) for entry in entries)
    return Exported(exported, list(dict.fromkeys(collector.losses)), *counts)


@dataclass(frozen=True)
class Import:
    """The change that an archive makes."""

    people: Sequence[tuple[Person, list[Cluster]]]
    on_clash: str
    history: Mapping[str, Sequence[LoggedVisit]] = field(default_factory=dict)  # by the archive's ids

    @classmethod
    def read(cls, path: Path, engine: Engine, on_clash: str) -> Import:
        """Describing is slow, so it is done here, before other programs are locked out."""
        if on_clash not in ON_CLASH:
            raise FaceMemoryError(Code.INVALID, f"on_clash must be one of {', '.join(ON_CLASH)}, not {on_clash!r}")

        def described(view: StoredView, jpeg: bytes) -> View:
            view = replace(view, quality=Quality(*mended_qualities(np.array(view.quality.values)).tolist()))
            sample = engine.sample(decode_crop(jpeg, view.landmarks), view.quality, view.engine)
            return View(**vars(view), jets=sample.jets, signature=sample.signature, picture=jpeg)

        def clusters(entry: Entry) -> Iterator[Cluster]:
            for each in entry.clusters:
                views = [described(view, entry.crops[view.id]) for view in each.views]
                yield Cluster(views, matched=each.matched, age=each.visits)

        entries = archive.read(path)
        history = {entry.person.id: entry.history for entry in entries}
        return cls([(entry.person, list(clusters(entry))) for entry in entries], on_clash, history)

    def apply(self, store: Store) -> Imported:
        result, homes = Imported(), [_home(store, *each) for each in self.people]
        others: dict[str, list[str]] = {}
        visits: list[LoggedVisit] = []
        visitors = set(store.visitors())
        for person_id in set(store.everyone()) - {DISTRACTORS, *homes, *visitors}:
            others.setdefault(names.key(store.person(person_id).name), []).append(person_id)
        for (person, clusters), home in zip(self.people, homes, strict=True):
            if person.id == DISTRACTORS:
                fresh, _ = AddDistractors(_new_anchors(store, clusters), force=True).apply(store)
                result = replace(result, strangers=len(fresh))
                continue
            brings_name = person.name and (home is None or home in visitors)
            namesakes = sorted(others.get(names.key(person.name), [])) if brings_name else []
            if len(namesakes) == 1 and self.on_clash == "merge":
                home = Merge(home, namesakes[0]).apply(store).id if home else namesakes[0]
            elif namesakes and self.on_clash != "keep-both":
                result.clashes.append(Clash(person.name, person.id, namesakes))
                continue
            if home:
                gained = _extend(store, home, person, clusters)
                (result.updated if gained else result.unchanged).append(store.person(home))
            else:
                result.added.append(_add(store, person, clusters))
            visits += [replace(each, person_id=home or person.id) for each in self.history.get(person.id, ())]
        if renewed := [person.id for person in result.added + result.updated]:
            store.renew(renewed)
        added, updated, unchanged = ([p for p in x if p.name] for x in (result.added, result.updated, result.unchanged))
        # A backup that is restored before history_days is set must not lose its older visits at once.
        now = time.time() if retention.HISTORY in store.periods() else None
        counts = len(result.added) - len(added), store.history.add(visits, store.clock.now(), now)
        return Imported(added, updated, unchanged, result.clashes, result.strangers, *counts, _notice(store, *counts))


def _notice(store: Store, visitors: int, visits: int) -> str:
    brought = {retention.VISITORS: ("visitors", visitors), retention.HISTORY: ("visits", visits)}
    unset = {setting: brought[setting][0] for setting in retention.without_period(store) if brought[setting][1]}
    if not unset:
        return ""
    what, settings = " and ".join(unset.values()), " and ".join(unset)
    return f"the imported {what} are erased in {retention.IMPORTED_DAYS:g} days, unless you run with {settings} by then"


def _home(store: Store, person: Person, clusters: list[Cluster]) -> str | None:
    """Who this person is here: by their id, or after a merge by their views."""
    if store.people([person.id]):
        return person.id
    owners = (store.owner(view.id) for cluster in clusters for view in cluster.views)
    return next((owner for owner in owners if owner not in (None, DISTRACTORS)), None)


def _new_anchors(store: Store, clusters: list[Cluster]) -> list[View]:
    return [view for each in clusters for view in each.views if view.anchor and not store.owner(view.id)]


def _add(store: Store, person: Person, clusters: list[Cluster]) -> Person:
    if store.people([person.name]):
        raise FaceMemoryError(Code.INVALID, f"{person.id} is called {person.name}, an id here; nothing was imported")
    record = Record(person.id, person.name, person.learn, person.created, "", list(clusters), dict(person.attributes))
    pmil.fit_limit(record)
    store.save(record)
    store.note_sighting(person.id, person.last_seen)
    return store.person(person.id)


def _extend(store: Store, person_id: str, archived: Person, clusters: list[Cluster]) -> bool:
    """Someone who is here gains what they lack, but no learned views: those would come back at every import."""
    record = load(store, person_id)
    before = record.name, record.attributes
    if archived.name and not record.name:
        record.recast(Origin.MET, Origin.ENROLLED)
    # No human has said that a visitor's views show the person whom they have become here.
    views = _new_anchors(store, clusters) if archived.name or not record.name else []
    record.name, record.attributes = record.name or archived.name, {**archived.attributes, **record.attributes}
    if gained := bool(pmil.enroll(record, views)) or before != (record.name, record.attributes):
        record.learn &= archived.learn
        store.save(record)
    return gained

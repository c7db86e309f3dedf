"""Export and import: what goes from a database into an archive, and what an archive changes in a memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from face_memory.engine import Engine
from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names, pmil
from face_memory.gallery.ledger import load
from face_memory.gallery.records import DISTRACTORS, Cluster, Origin, Person, Record, View
from face_memory.gallery.teaching import AddDistractors
from face_memory.storage import archive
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


@dataclass(frozen=True)
class Clash:
    name: str
    archived: str  # the id in the archive
    here: list[str]  # the ids that have this name already


@dataclass(frozen=True)
class Imported:
    added: list[Person] = field(default_factory=list)
    updated: list[Person] = field(default_factory=list)  # they were here, and gained views
    unchanged: list[Person] = field(default_factory=list)
    clashes: list[Clash] = field(default_factory=list)  # not imported
    strangers: int = 0  # distractors added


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
            return Entry(replace(found[person_id][1], clusters=len(clusters), views=len(crops)), clusters, crops)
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
    exported = [entry.person for entry in entries if entry.person.id != DISTRACTORS]
    return Exported(exported, list(dict.fromkeys(collector.losses)))


@dataclass(frozen=True)
class Import:
    """The change that an archive makes."""

    people: Sequence[tuple[Person, list[Cluster]]]
    on_clash: str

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

        return cls([(entry.person, list(clusters(entry))) for entry in archive.read(path)], on_clash)

    def apply(self, store: Store) -> Imported:
        result, homes = Imported(), [_home(store, *each) for each in self.people]
        others: dict[str, list[str]] = {}
        for person_id in set(store.everyone()) - {DISTRACTORS, *homes}:
            others.setdefault(names.key(store.person(person_id).name), []).append(person_id)
        for (person, clusters), home in zip(self.people, homes, strict=True):
            if person.id == DISTRACTORS:
                added, _ = AddDistractors(_new_anchors(store, clusters), force=True).apply(store)
                result = replace(result, strangers=len(added))
                continue
            namesakes = [] if home else sorted(others.get(names.key(person.name), []))
            if len(namesakes) == 1 and self.on_clash == "merge":
                home = namesakes[0]
            if home:
                gained = _extend(store, home, person, clusters)
                (result.updated if gained else result.unchanged).append(store.person(home))
            elif namesakes and self.on_clash != "keep-both":
                result.clashes.append(Clash(person.name, person.id, namesakes))
            else:
                result.added.append(_add(store, person, clusters))
        if renewed := [person.id for person in result.added + result.updated]:
            store.renew(renewed)
        return result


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
    record = Record(person.id, person.name, person.learn, person.created, clusters=list(clusters))
    pmil.fit_limit(record)
    store.save(record)
    store.note_sighting(person.id, person.last_seen)
    return store.person(person.id)


def _extend(store: Store, person_id: str, archived: Person, clusters: list[Cluster]) -> int:
    """Someone who is here gains only anchors: learned views come and go, and would come back at every import."""
    record = load(store, person_id)
    if gained := pmil.enroll(record, _new_anchors(store, clusters)):
        record.learn &= archived.learn
        store.save(record)
    return gained

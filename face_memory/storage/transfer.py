"""Export and import: what goes from a database into an archive, and what an archive changes in a memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names, pmil
from face_memory.gallery.records import DISTRACTORS, Cluster, Origin, Person, Record, View, decode_crop
from face_memory.storage import archive
from face_memory.storage.archive import Entry
from face_memory.storage.catalog import Catalog, StoredView
from face_memory.storage.memory import Memory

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
            found, clusters, crops = self._catalog.people(person_id), [], {}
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


class Importer:
    def __init__(self, memory: Memory, on_clash: str) -> None:
        if on_clash not in ON_CLASH:
            raise FaceMemoryError(Code.INVALID, f"on_clash must be one of {', '.join(ON_CLASH)}, not {on_clash!r}")
        self._memory, self._store, self._on_clash = memory, memory.store, on_clash

    def run(self, path: Path) -> Imported:
        self._memory.database.check_writable()
        entries = archive.read(path)
        # Describing is slow, so it is done before other writers are locked out.
        described = [self._clusters(entry) for entry in entries]
        result = Imported()
        with self._memory.change() as touched:
            homes = [self._home(entry) for entry in entries]
            others: dict[str, list[str]] = {}
            for person_id in self._store.people().keys() - {DISTRACTORS, *homes}:
                others.setdefault(names.key(self._memory.person(person_id).name), []).append(person_id)
            for entry, clusters, home in zip(entries, described, homes, strict=True):
                if entry.person.id == DISTRACTORS:
                    result = replace(result, strangers=self._add_strangers(clusters, touched))
                    continue
                namesakes = [] if home else sorted(others.get(names.key(entry.person.name), []))
                if len(namesakes) == 1 and self._on_clash == "merge":
                    home = namesakes[0]
                if home:
                    gained = self._extend(home, entry, clusters, touched)
                    (result.updated if gained else result.unchanged).append(self._memory.person(home))
                elif namesakes and self._on_clash != "keep-both":
                    result.clashes.append(Clash(entry.person.name, entry.person.id, namesakes))
                else:
                    result.added.append(self._add(entry.person, clusters, touched))
            if touched:
                self._store.renew(touched)
        return result

    def _clusters(self, entry: Entry) -> list[Cluster]:
        def described(view: StoredView) -> View:
            jpeg = entry.crops[view.id]
            crop = decode_crop(jpeg, view.landmarks)
            look = self._memory.describe_stored(crop, view.quality, view.engine)
            return View(**vars(view), jets=look.jets, signature=look.signature, jpeg=jpeg)

        return [Cluster(list(map(described, c.views)), matched=c.matched, age=c.visits) for c in entry.clusters]

    def _home(self, entry: Entry) -> str | None:
        """Who this person is here: by their id, or after a merge by their views."""
        if self._store.people(entry.person.id):
            return entry.person.id
        return next(
            (owner for view in entry.crops if (owner := self._store.owner(view)) not in (None, DISTRACTORS)), None
        )

    def _new_anchors(self, clusters: list[Cluster]) -> list[View]:
        return [view for each in clusters for view in each.views if view.anchor and not self._store.owner(view.id)]

    def _add(self, person: Person, clusters: list[Cluster], touched: list[str]) -> Person:
        record = Record(person.id, person.name, person.learn, person.created, clusters=clusters)
        pmil.fit_limit(record)
        self._store.save(record)
        if person.last_seen:
            self._store.note_sighting(person.id, person.last_seen)
        touched.append(person.id)
        return self._memory.person(person.id)

    def _extend(self, person_id: str, entry: Entry, clusters: list[Cluster], touched: list[str]) -> int:
        """Someone who is here gains only anchors: learned views come and go, and would come back at every import."""
        record, views = self._memory.load(person_id), self._new_anchors(clusters)
        if gained := len(views) and pmil.enroll(record, views):
            record.learn &= entry.person.learn
            self._store.save(record)
            touched.append(person_id)
        return gained

    def _add_strangers(self, clusters: list[Cluster], touched: list[str]) -> int:
        views = self._new_anchors(clusters)
        return self._memory.keep_strangers(views, touched) if views else 0

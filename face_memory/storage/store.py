"""Writes people's records."""

from __future__ import annotations

import json
import secrets
import sqlite3
import zlib
from collections.abc import Iterable

import numpy as np

from face_memory.engine import Engine
from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names
from face_memory.gallery.index import Index
from face_memory.gallery.records import Cluster, LoggedVisit, Record, Sighting, View
from face_memory.gallery.snapshot import Gallery
from face_memory.storage import places
from face_memory.storage.catalog import Catalog, blob
from face_memory.storage.clock import Clock
from face_memory.storage.crops import encode_crop
from face_memory.storage.database import Database
from face_memory.storage.descriptors import Descriptors
from face_memory.storage.schema import REWRITTEN

_VIEWS = "FROM clusters c JOIN views v ON v.cluster = c.id WHERE c.person = ?"


class Store(Catalog):
    """The Ledger that changes are applied to. Only Memory does that, inside a transaction."""

    def __init__(self, database: Database, engine: Engine | None, paused: bool = False) -> None:
        """While `paused`, the time that retention counts stands still."""
        super().__init__(database)
        self.clock, self.descriptors = Clock(database, paused), Descriptors(self, engine)
        self.searched = self.descriptors.searched
        self._gallery = Gallery(Index(engine.matcher)) if engine else None
        self._touched: set[str] = set()  # since `_gallery` was made

    def start_from(self, gallery: Gallery) -> None:
        """The gallery that shows the database as the transaction finds it."""
        self._gallery, self._touched = gallery, set()

    def gallery(self) -> Gallery:
        assert self._gallery
        found = self.people(self._touched)
        self.start_from(self._gallery.updated(found, self._touched - found.keys(), self.searched))
        return self._gallery

    def record(self, person_id: str) -> Record | None:
        with self.database.read() as db:
            query = "SELECT name, learn, created, last_visit, attributes FROM people WHERE id = ?"
            if not (row := db.execute(query, [person_id]).fetchone()):
                return None
            record = Record(person_id, row[0], bool(row[1]), row[2], row[3], [], self._attributes(person_id, row[4]))
            for cluster in self.clusters(person_id):
                views = [View(**vars(view), jets=self.descriptors.jets(view)) for view in cluster.views]
                record.clusters.append(Cluster(views, cluster.id, cluster.matched, cluster.visits))
        return record

    def save(self, record: Record) -> None:
        """Make the stored person equal to `record`, which may hold clusters that were someone else's."""
        self._touched.add(record.id)
        with self.database.write() as db:
            counts = len(record.clusters), len(record.views)
            db.execute(
                """INSERT INTO people
                (id, name, name_key, learn, created, last_visit, revision, clusters, views, attributes)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (id) DO UPDATE SET name = ?2,
                name_key = ?3, learn = ?4, created = ?5, last_visit = ?6, revision = ?7, clusters = ?8, views = ?9,
                attributes = ?10""",
                [record.id, record.name, record.name and names.key(record.name), record.learn, record.created,
                 record.last_visit, secrets.randbits(63), *counts, json.dumps(record.attributes, ensure_ascii=False)],
            )  # fmt: skip
            for cluster in record.clusters:
                db.execute(
                    """INSERT INTO clusters VALUES (?1, ?2, ?3, ?4, ?5)
                    ON CONFLICT (id) DO UPDATE SET person = ?2, medoid = ?3, matched = ?4, age = ?5
                    WHERE (person, medoid, matched, age) != (?2, ?3, ?4, ?5)""",
                    [cluster.id, record.id, cluster.medoid.id, cluster.matched, cluster.age],
                )
                for view in cluster.views:
                    self._save_view(db, cluster.id, view)
            self._prune(db, record.id, {view.id for view in record.views})

    def _save_view(self, db: sqlite3.Connection, cluster_id: str, view: View) -> None:
        if view.picture is None or view.signature is None:
            query = "UPDATE views SET cluster = ?1, origin = ?2 WHERE id = ?3 AND (cluster, origin) != (?1, ?2)"
            db.execute(query, [cluster_id, view.origin.value, view.id])
            return
        numbers = [blob(each) for each in (view.quality.values, view.landmarks, view.signature, view.jets)]
        if not np.isfinite(np.frombuffer(b"".join(numbers), "<f4")).all():
            raise FaceMemoryError(Code.INVALID, "a face could not be described; nothing was changed")
        jpeg = view.picture if isinstance(view.picture, bytes) else encode_crop(view.picture)
        source = view.origin.value, view.created, view.visit, view.engine
        db.execute("INSERT INTO views VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [view.id, cluster_id, *source, *numbers[:2]])
        db.execute("INSERT INTO crops (view, crc, jpeg) VALUES (?, ?, ?)", [view.id, zlib.crc32(jpeg), jpeg])
        self.descriptors.put(db, view.id, *numbers[2:])

    @staticmethod
    def _prune(db: sqlite3.Connection, person_id: str, kept: set[str]) -> None:
        """Delete a person's other views, and the clusters that this empties."""
        gone = [row for row in db.execute(f"SELECT v.id {_VIEWS}", [person_id]).fetchall() if row[0] not in kept]
        for rows in ("descriptors WHERE view", "crops WHERE view", "views WHERE id"):
            db.executemany(f"DELETE FROM {rows} = ?", gone)
        empty = "NOT EXISTS (SELECT 1 FROM views WHERE cluster = clusters.id)"
        db.execute(f"DELETE FROM clusters WHERE person = ? AND {empty}", [person_id])

    def renew(self, people: Iterable[str]) -> None:
        with self.database.write() as db:
            now = self.clock.save()
            db.executemany("UPDATE people SET seen_clock = ? WHERE id = ?", [(now, id_) for id_ in people])

    def note_sighting(self, person_id: str, seen: Sighting | None) -> None:
        self._touched.add(person_id)
        values: tuple[object, ...] = None, None, None, "", ""
        if seen:
            position = places.encode(seen.position)
            frame_id = places.label(seen.frame_id) if position else ""
            values = seen.time, places.label(seen.camera), position, frame_id, places.label(seen.robot)
        with self.database.write() as db:
            columns = "seen_time, seen_camera, seen_position, seen_frame, seen_robot"
            db.execute(f"UPDATE people SET ({columns}) = (?, ?, ?, ?, ?) WHERE id = ?", [*values, person_id])

    def note_visit(self, visit: LoggedVisit) -> None:
        self.history.note(visit, self.clock.now())

    def hand_over_history(self, source: str, target: str) -> None:
        self.history.hand_over(source, target)

    def note_period(self, setting: str, days: float) -> None:
        with self.database.write() as db:
            db.execute("INSERT OR REPLACE INTO periods VALUES (?, ?)", [setting, days])

    def note_undone(self, person_id: str, visit: str) -> None:
        with self.database.write() as db:
            db.execute("UPDATE people SET undone_visit = ? WHERE id = ?", [visit, person_id])

    def delete(self, *people: str) -> None:
        """Leaves no byte of them in the file; `schema` says how."""
        self._touched.update(people)
        with self.database.write() as db:
            for person_id in people:
                self._prune(db, person_id, set())
                db.execute("DELETE FROM people WHERE id = ?", [person_id])
            self.history.erase(people)
            for table in REWRITTEN if people else ():
                db.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table} ORDER BY rowid")
                db.execute(f"DELETE FROM {table}")
                db.execute(f"INSERT INTO {table} SELECT * FROM kept")
                db.execute("DROP TABLE kept")

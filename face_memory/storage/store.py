"""Reads and writes people's records, and caches their descriptors."""

from __future__ import annotations

import json
import secrets
import sqlite3
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from face_memory.errors import FaceMemoryError
from face_memory.gallery import names
from face_memory.gallery.index import Searched
from face_memory.gallery.records import Cluster, Record, Sighting, View, decode_crop
from face_memory.matching.sample import Sample
from face_memory.storage.catalog import Catalog, floats, intact
from face_memory.storage.clock import Clock
from face_memory.storage.database import Database
from face_memory.storage.schema import REWRITTEN
from face_memory.vision.face import Array, Crop, Quality

Describe = Callable[[Crop, Quality, str], Sample]  # the last is the engine that stored the crop

_VIEWS = "FROM clusters c JOIN views v ON v.cluster = c.id WHERE c.person = ?"


def _blob(values: Array | tuple[float, ...]) -> bytes:
    return np.asarray(values, "<f4").tobytes()


class Store(Catalog):
    def __init__(self, database: Database, version: str, describe: Describe) -> None:
        super().__init__(database)
        self.clock = Clock(database)
        self._version, self._describe = version, describe
        self._uncached: dict[str, tuple[bytes, bytes]] = {}

    def searched(self, person_id: str, everything: bool = False) -> Searched:
        """A person's medoids and anchors, or all of their views; oldest first."""
        query = f"""SELECT v.id, v.quality, v.origin != 'learned' {_VIEWS}
            AND (? OR v.id = c.medoid OR v.origin != 'learned') ORDER BY v.rowid"""
        with self.database.read() as db:
            rows = db.execute(query, [person_id, everything]).fetchall()
            signatures = b"".join(self._described(db, id_)[0] for id_, _, _ in rows)
        if not any(anchor for _, _, anchor in rows):
            raise self.database.damaged(f"{person_id} has no enrolled view")
        _, qualities, anchors = zip(*rows, strict=True)
        return Searched(floats(signatures, len(rows)), floats(b"".join(qualities), len(rows)), np.array(anchors, bool))

    def record(self, person_id: str) -> Record | None:
        with self.database.read() as db:
            row = db.execute("SELECT name, learn, created, last_visit FROM people WHERE id = ?", [person_id]).fetchone()
            if not row:
                return None
            record = Record(person_id, row[0], bool(row[1]), row[2], row[3])
            for cluster in self.clusters(person_id):
                views = []
                for view in cluster.views:
                    signature, jets = self._described(db, view.id)
                    views.append(View(**vars(view), jets=floats(jets, 19), signature=floats(signature)[0]))
                record.clusters.append(Cluster(views, cluster.id, cluster.matched, cluster.visits))
        return record

    def _described(self, db: sqlite3.Connection, view_id: str) -> tuple[bytes, bytes]:
        """A view's signature and jets. The crop gives them anew under another engine or version, or after damage."""
        query = "SELECT crc, signature, jets FROM descriptors WHERE view = ? AND version = ?"
        if (row := db.execute(query, [view_id, self._version]).fetchone()) and intact(*row):
            return row[1:]
        if view_id not in self._uncached:
            query = "SELECT landmarks, quality, engine FROM views WHERE id = ?"
            landmarks, quality, engine = db.execute(query, [view_id]).fetchone()
            crop = decode_crop(self.crop(view_id), floats(landmarks, 5))
            look = self._describe(crop, Quality(*floats(quality)[0].tolist()), engine)
            self._uncached[view_id] = _blob(look.signature), _blob(look.jets)
        return self._uncached[view_id]

    def _cache(self, db: sqlite3.Connection, view_id: str, signature: bytes, jets: bytes) -> None:
        query = """INSERT OR REPLACE INTO descriptors (view, version, crc, signature, jets)
            SELECT id, ?, ?, ?, ? FROM views WHERE id = ?"""
        db.execute(query, [self._version, zlib.crc32(signature + jets), signature, jets, view_id])

    def cache_derived(self) -> None:
        """Keep what had to be described anew. A disk that cannot take it only costs that work again."""
        derived, self._uncached = self._uncached, {}
        if derived:
            with suppress(FaceMemoryError), self.database.write() as db:
                for view_id, described in derived.items():
                    self._cache(db, view_id, *described)

    def save(self, record: Record) -> None:
        """Make the stored person equal to `record`, which may hold clusters that were someone else's."""
        with self.database.write() as db:
            counts = len(record.clusters), len(record.views)
            db.execute(
                """INSERT INTO people (id, name, name_key, learn, created, last_visit, revision, clusters, views)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (id) DO UPDATE SET name = ?2, name_key = ?3,
                learn = ?4, created = ?5, last_visit = ?6, revision = ?7, clusters = ?8, views = ?9""",
                [record.id, record.name, names.key(record.name), record.learn, record.created, record.last_visit,
                 secrets.randbits(63), *counts],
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
        if view.jpeg is None:
            db.execute("UPDATE views SET cluster = ?1 WHERE id = ?2 AND cluster != ?1", [cluster_id, view.id])
            return
        source = view.origin.value, view.created, view.visit, view.engine
        measured = _blob(view.quality.values), _blob(view.landmarks)
        db.execute("INSERT INTO views VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [view.id, cluster_id, *source, *measured])
        db.execute("INSERT INTO crops (view, crc, jpeg) VALUES (?, ?, ?)", [view.id, zlib.crc32(view.jpeg), view.jpeg])
        self._cache(db, view.id, _blob(view.signature), _blob(view.jets))

    @staticmethod
    def _prune(db: sqlite3.Connection, person_id: str, kept: set[str]) -> None:
        """Delete a person's other views, and the clusters that this empties."""
        gone = [row for row in db.execute(f"SELECT v.id {_VIEWS}", [person_id]).fetchall() if row[0] not in kept]
        for rows in ("descriptors WHERE view", "crops WHERE view", "views WHERE id"):
            db.executemany(f"DELETE FROM {rows} = ?", gone)
        empty = "NOT EXISTS (SELECT 1 FROM views WHERE cluster = clusters.id)"
        db.execute(f"DELETE FROM clusters WHERE person = ? AND {empty}", [person_id])

    def renew(self, people: Iterable[str]) -> None:
        """Their retention period starts again."""
        with self.database.write() as db:
            now = self.clock.save()
            db.executemany("UPDATE people SET seen_clock = ? WHERE id = ?", [(now, id_) for id_ in people])

    def note_sighting(self, person_id: str, seen: Sighting) -> None:
        with self.database.write() as db:
            query = "UPDATE people SET seen_time = ?, seen_camera = ?, seen_position = ? WHERE id = ?"
            position = seen.position and json.dumps([float(value) for value in seen.position])
            db.execute(query, [seen.time, seen.camera, position, person_id])

    def note_undone(self, person_id: str, visit: str) -> None:
        with self.database.write() as db:
            db.execute("UPDATE people SET undone_visit = ? WHERE id = ?", [visit, person_id])

    def delete(self, *people: str) -> None:
        """Leaves no byte of them in the file; `schema` says how."""
        with self.database.write() as db:
            for person_id in people:
                self._prune(db, person_id, set())
                db.execute("DELETE FROM people WHERE id = ?", [person_id])
            for table in REWRITTEN if people else ():
                db.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table} ORDER BY rowid")
                db.execute(f"DELETE FROM {table}")
                db.execute(f"INSERT INTO {table} SELECT * FROM kept")
                db.execute("DROP TABLE kept")

"""Reads and writes people's records, and caches their descriptors."""

from __future__ import annotations

import json
import secrets
import sqlite3
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from face_memory.descriptors.look import Look
from face_memory.errors import Code, FaceMemoryError
from face_memory.memory import names
from face_memory.memory.database import Database
from face_memory.memory.index import Searched
from face_memory.memory.records import STRANGERS, Cluster, Origin, Person, Record, Sighting, View, decode_crop
from face_memory.vision.face import Array, Crop, Quality

Describe = Callable[[Crop, Quality, str], Look]  # the last is the engine that stored the crop

_VIEWS = """FROM clusters c JOIN views v ON v.cluster = c.id
    LEFT JOIN descriptors d ON d.view = v.id AND d.version = ? WHERE c.person = ?"""


def _blob(values: Array | tuple[float, ...]) -> bytes:
    return np.asarray(values, "<f4").tobytes()


def _floats(blob: bytes, rows: int = 1) -> Array:
    return np.frombuffer(blob, "<f4").reshape(rows, -1)


class Store:
    def __init__(self, database: Database, version: str, describe: Describe) -> None:
        self.database, self._version, self._describe = database, version, describe
        self._uncached: list[tuple[str, str, bytes, bytes]] = []

    def people(self, person_id: str | None = None) -> dict[str, tuple[int, Person]]:
        """Everyone or one person, oldest first, each with a revision that changes whenever their record does."""
        query = """SELECT revision, id, name, clusters, views, learn, created, seen_time, seen_camera, seen_position
            FROM people"""
        with self.database.read() as db:
            rows = db.execute(f"{query} WHERE id = ?", [person_id]) if person_id else db.execute(query)
            people = {}
            for revision, id_, name, clusters, views, learn, created, time, camera, position in rows:
                seen = None if time is None else Sighting(time, camera, position and tuple(json.loads(position)))
                people[id_] = revision, Person(id_, name, clusters, views, bool(learn), created, seen)
            return people

    def find(self, who: str) -> str | None:
        """The id of the person with this id or name."""
        with self.database.read() as db:
            query = "SELECT id FROM people WHERE id != ? AND (id = ? OR name_key = ?)"
            ids = [id_ for (id_,) in db.execute(query, [STRANGERS, names.clean(who), names.key(who)])]
        if who in ids:
            return who
        if len(ids) > 1:
            raise FaceMemoryError(Code.AMBIGUOUS_NAME, f"several people are called {who}; use an id: {', '.join(ids)}")
        return ids[0] if ids else None

    def resolve(self, who: str) -> str:
        if person_id := self.find(who):
            return person_id
        raise FaceMemoryError(Code.NOT_FOUND, f"nobody has the name or id {who}")

    def taught_by(self, visit: str) -> list[str]:
        """The people who have views from a visit."""
        with self.database.read() as db:
            query = "SELECT DISTINCT c.person FROM views v JOIN clusters c ON c.id = v.cluster WHERE v.visit = ?"
            return [id_ for (id_,) in db.execute(query, [visit])]

    def has_engine(self, engine: str) -> bool:
        with self.database.read() as db:
            return db.execute("SELECT 1 FROM views WHERE engine = ?", [engine]).fetchone() is not None

    def searched(self, person_id: str, everything: bool = False) -> Searched:
        """A person's medoids and anchors, or all of their views; oldest first."""
        query = f"""SELECT v.id, d.signature, v.quality, v.origin != 'learned' {_VIEWS}
            AND (? OR v.id = c.medoid OR v.origin != 'learned') ORDER BY v.rowid"""
        with self.database.read() as db:
            rows = db.execute(query, [self._version, person_id, everything]).fetchall()
            signatures = b"".join(signature or self._derive(db, id_)[0] for id_, signature, _, _ in rows)
        _, _, qualities, anchors = zip(*rows, strict=True)
        return Searched(
            _floats(signatures, len(rows)), _floats(b"".join(qualities), len(rows)), np.array(anchors, bool)
        )

    def record(self, person_id: str) -> Record | None:
        with self.database.read() as db:
            row = db.execute("SELECT name, learn, created, last_visit FROM people WHERE id = ?", [person_id]).fetchone()
            if not row:
                return None
            query = f"""SELECT c.id, c.matched, c.age, d.signature, d.jets, v.quality, v.landmarks, v.origin,
                v.id, v.created, v.visit, v.engine {_VIEWS} ORDER BY c.rowid, v.id != c.medoid, v.rowid"""
            clusters: dict[str, Cluster] = {}
            rows = db.execute(query, [self._version, person_id]).fetchall()
            for cluster_id, matched, age, signature, jets, quality, landmarks, origin, id_, *source in rows:
                if signature is None:
                    signature, jets = self._derive(db, id_)
                created, visit, engine = source
                rated = Quality(*_floats(quality)[0].tolist())
                described = _floats(landmarks, 5), _floats(jets, 19), _floats(signature)[0]
                view = View(id_, Origin(origin), created, visit, engine, rated, *described)
                clusters.setdefault(cluster_id, Cluster([], cluster_id, matched, age)).views.append(view)
        return Record(person_id, row[0], bool(row[1]), row[2], row[3], list(clusters.values()))

    def _derive(self, db: sqlite3.Connection, view_id: str) -> tuple[bytes, bytes]:
        """Describe a view that was stored under another engine or version."""
        query = "SELECT jpeg, landmarks, quality, engine FROM views JOIN crops ON view = id WHERE id = ?"
        jpeg, landmarks, quality, engine = db.execute(query, [view_id]).fetchone()
        look = self._describe(decode_crop(jpeg, _floats(landmarks, 5)), Quality(*_floats(quality)[0].tolist()), engine)
        self._uncached.append((view_id, self._version, _blob(look.signature), _blob(look.jets)))
        return self._uncached[-1][2:]

    def cache_derived(self) -> None:
        """Keep what had to be described anew. A disk that cannot take it only costs that work again."""
        rows, self._uncached = self._uncached, []
        if rows:
            with suppress(FaceMemoryError), self.database.write() as db:
                db.executemany("INSERT OR IGNORE INTO descriptors SELECT id, ?2, ?3, ?4 FROM views WHERE id = ?1", rows)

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
            stored = db.execute(f"SELECT v.id, c.id {_VIEWS}", [self._version, record.id]).fetchall()
            gone = {view_id for view_id, _ in stored} - {view.id for view in record.views}
            db.executemany("DELETE FROM views WHERE id = ?", [[id_] for id_ in gone])
            empty = "NOT EXISTS (SELECT 1 FROM views WHERE cluster = clusters.id)"
            db.execute(f"DELETE FROM clusters WHERE person = ? AND {empty}", [record.id])

    def _save_view(self, db: sqlite3.Connection, cluster_id: str, view: View) -> None:
        if view.jpeg is None:
            db.execute("UPDATE views SET cluster = ?1 WHERE id = ?2 AND cluster != ?1", [cluster_id, view.id])
            return
        source = view.origin.value, view.created, view.visit, view.engine
        measured = _blob(view.quality.values), _blob(view.landmarks)
        db.execute("INSERT INTO views VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [view.id, cluster_id, *source, *measured])
        db.execute("INSERT INTO crops VALUES (?, ?)", [view.id, view.jpeg])
        described = _blob(view.signature), _blob(view.jets)
        db.execute("INSERT INTO descriptors VALUES (?, ?, ?, ?)", [view.id, self._version, *described])

    def note_sighting(self, person_id: str, seen: Sighting) -> None:
        with self.database.write() as db:
            query = "UPDATE people SET seen_time = ?, seen_camera = ?, seen_position = ? WHERE id = ?"
            position = seen.position and json.dumps([float(value) for value in seen.position])
            db.execute(query, [seen.time, seen.camera, position, person_id])

    def delete(self, person_id: str) -> None:
        with self.database.write() as db:
            db.execute("DELETE FROM people WHERE id = ?", [person_id])

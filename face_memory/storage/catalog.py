"""Reads what is stored of people without any engine: for showing it, and for export."""

from __future__ import annotations

import json
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names
from face_memory.gallery.records import DISTRACTORS, Origin, Person, Sighting
from face_memory.storage.database import Database
from face_memory.vision.face import Array, Quality


@dataclass(frozen=True)
class StoredView:
    id: str
    origin: Origin
    created: float  # Unix time
    visit: str  # empty for a photo
    engine: str
    quality: Quality = field(repr=False)
    landmarks: Array = field(repr=False, compare=False)


@dataclass(frozen=True)
class StoredCluster:
    id: str
    matched: int  # bit i is set if it matched in the person's i-th latest visit
    visits: int  # how many of those are counted
    views: list[StoredView]  # the medoid first

    @property
    def matches(self) -> int:
        return self.matched.bit_count()

    def summary(self) -> dict[str, Any]:
        """As JSON, for an operator."""
        views = [{"id": v.id, "origin": v.origin.value, "created": v.created, "visit": v.visit} for v in self.views]
        return {"id": self.id, "matches": self.matches, "visits": self.visits, "views": views}


def floats(blob: bytes, rows: int = 1) -> Array:
    return np.frombuffer(blob, "<f4").reshape(rows, -1)


def intact(crc: int | None, *blobs: object) -> bool:
    parts = [blob for blob in blobs if isinstance(blob, bytes)]
    return len(parts) == len(blobs) and crc == zlib.crc32(b"".join(parts))


class Catalog:
    def __init__(self, database: Database) -> None:
        self.database = database

    def people(self, person_id: str | None = None) -> dict[str, tuple[int, Person]]:
        """Everyone or one person, oldest first, each with a revision that changes whenever their record does."""
        query = """SELECT revision, id, name, clusters, views, learn, created, seen_time, seen_camera, seen_position
            FROM people"""
        with self.database.read() as db:
            rows = db.execute(f"{query} WHERE id = ?", [person_id]) if person_id else db.execute(query)
            people = {}
            for revision, id_, name, clusters, views, learn, created, time, camera, position in rows.fetchall():
                try:
                    seen = None if time is None else Sighting(time, camera, position and tuple(json.loads(position)))
                except (ValueError, TypeError):
                    seen = None  # damaged, and the next sighting replaces it
                people[id_] = revision, Person(id_, name, clusters, views, bool(learn), created, seen)
            return people

    def find(self, who: str) -> str | None:
        """The id of the person with this id or name."""
        with self.database.read() as db:
            query = "SELECT id FROM people WHERE id != ? AND (id = ? OR name_key = ?)"
            ids = [id_ for (id_,) in db.execute(query, [DISTRACTORS, names.clean(who), names.key(who)])]
        if who in ids:
            return who
        if len(ids) > 1:
            raise FaceMemoryError(Code.AMBIGUOUS_NAME, f"several people are called {who}; use an id: {', '.join(ids)}")
        return ids[0] if ids else None

    def resolve(self, who: str) -> str:
        if person_id := self.find(who):
            return person_id
        raise FaceMemoryError(Code.NOT_FOUND, f"nobody has the name or id {who}")

    def _ids(self, query: str, *values: object) -> list[str]:
        with self.database.read() as db:
            return [id_ for (id_,) in db.execute(query, values)]

    def taught_by(self, visit: str) -> list[str]:
        """The people who have views from a visit."""
        return self._ids("SELECT DISTINCT person FROM views JOIN clusters c ON c.id = cluster WHERE visit = ?", visit)

    def owner(self, view_id: str) -> str | None:
        found = self._ids("SELECT person FROM views v JOIN clusters c ON c.id = cluster WHERE v.id = ?", view_id)
        return found[0] if found else None

    def portraits(self) -> dict[str, str]:
        """Each person's oldest view that a human vouched for."""
        query = """SELECT person, v.id, min(v.rowid) FROM views v JOIN clusters c ON c.id = cluster
            WHERE origin != 'learned' GROUP BY person"""
        with self.database.read() as db:
            return {person_id: view_id for person_id, view_id, _ in db.execute(query)}

    def unseen_since(self, clock: float) -> list[str]:
        return self._ids("SELECT id FROM people WHERE seen_clock < ? AND id != ?", clock, DISTRACTORS)

    def undone(self, person_id: str, visit: str) -> bool:
        return bool(self._ids("SELECT id FROM people WHERE id = ? AND undone_visit = ?", person_id, visit))

    def has_engine(self, engine: str) -> bool:
        return bool(self._ids("SELECT id FROM views WHERE engine = ? LIMIT 1", engine))

    def clusters(self, person_id: str) -> list[StoredCluster]:
        query = """SELECT c.id, matched, age, v.id, origin, created, visit, engine, quality, landmarks
            FROM clusters c JOIN views v ON cluster = c.id WHERE person = ? ORDER BY c.rowid, v.id != medoid, v.rowid"""
        with self.database.read() as db:
            rows = db.execute(query, [person_id]).fetchall()
        found: dict[str, StoredCluster] = {}
        for cluster_id, matched, age, id_, origin, created, visit, engine, quality, landmarks in rows:
            try:
                measured = Quality(*floats(quality)[0].tolist()), floats(landmarks, 5)
                view = StoredView(id_, Origin(origin), created, visit, engine, *measured)
            except (ValueError, TypeError):
                raise self.database.damaged(f"a view of {person_id} is unreadable") from None
            found.setdefault(cluster_id, StoredCluster(cluster_id, matched, age, [])).views.append(view)
        return list(found.values())

    def crop(self, view_id: str) -> bytes:
        """A view's JPEG."""
        with self.database.read() as db:
            row = db.execute("SELECT crc, jpeg FROM views LEFT JOIN crops ON view = id WHERE id = ?", [view_id])
            if not (found := row.fetchone()):
                raise FaceMemoryError(Code.NOT_FOUND, f"there is no view {view_id}")
        if not intact(*found):
            raise self.database.damaged(f"the picture of view {view_id} fails its checksum")
        return bytes(found[1])

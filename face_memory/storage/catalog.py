"""Reads what is stored of people without any engine: for showing it, and for export."""

from __future__ import annotations

import json
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names
from face_memory.gallery.records import DISTRACTORS, Origin, Person, Sighting
from face_memory.gallery.snapshot import found_one, only_one
from face_memory.storage import places
from face_memory.storage.database import Database
from face_memory.storage.history import History
from face_memory.vision.align import CANONICAL
from face_memory.vision.face import Array, Quality
from face_memory.vision.wellformed import CROP_SIDES, mended_qualities, sound_landmarks

_VIEW = "v.id, origin, created, visit, engine, quality, landmarks"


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


def blob(values: Array | tuple[float, ...]) -> bytes:
    return np.asarray(values, "<f4").tobytes()


def _sighting(time: float | None, camera: str, position: str | None, frame_id: str, robot: str) -> Sighting | None:
    return None if time is None else Sighting(time, camera, places.decode(position), frame_id, robot)


def intact(crc: int | None, *blobs: object) -> bool:
    parts = [each for each in blobs if isinstance(each, bytes)]
    return len(parts) == len(blobs) and crc == zlib.crc32(b"".join(parts))


class Catalog:
    def __init__(self, database: Database) -> None:
        self.database, self.history = database, History(database)

    def people(self, ids: Collection[str] | None = None) -> dict[str, tuple[int, Person]]:
        """Everyone or these, oldest first, each with a revision that changes whenever their record does."""
        query = """SELECT rowid, revision, id, name, clusters, views, learn, created, attributes, seen_time,
            seen_camera, seen_position, seen_frame, seen_robot FROM people"""
        with self.database.read() as db:
            if ids is None:
                rows = db.execute(query).fetchall()
            else:
                rows = sorted(row for id_ in ids for row in db.execute(f"{query} WHERE id = ?", [id_]))
        found = {}
        for _, revision, id_, name, clusters, views, learn, created, texts, *seen in rows:
            about = bool(learn), created, _sighting(*seen), self._attributes(id_, texts)
            found[id_] = revision, Person(id_, name, clusters, views, *about)
        return found

    def _attributes(self, person_id: str, text: str) -> dict[str, str]:
        with suppress(ValueError, TypeError):
            if isinstance(found := {} if text == "{}" else json.loads(text), dict):
                return found
        raise self.database.damaged(f"the attributes of {person_id} are unreadable")

    def visitors(self) -> list[str]:
        return self._ids("SELECT id FROM people WHERE name_key = '' ORDER BY seen_clock, rowid")

    def periods(self) -> dict[str, float]:
        """The days for which history and visitors were last asked to be kept, by the setting's name."""
        with self.database.read() as db:
            return dict(db.execute("SELECT setting, days FROM periods"))

    def everyone(self) -> list[str]:
        return self._ids("SELECT id FROM people ORDER BY rowid")

    def person(self, person_id: str) -> Person:
        return self.people([person_id])[person_id][1]

    def find(self, who: str) -> str | None:
        """The id of the person with this id or name."""
        query = "SELECT id FROM people WHERE id != ? AND (id = ? OR name_key = ?)"
        return only_one(who, self._ids(query, DISTRACTORS, names.clean(who), names.key(who)))

    def resolve(self, who: str) -> str:
        return found_one(who, self.find(who))

    def _ids(self, query: str, *values: object) -> list[str]:
        with self.database.read() as db:
            return [id_ for (id_,) in db.execute(query, values)]

    def holders(self, prefixes: Iterable[str], anchors_only: bool = False) -> list[str]:
        query = """SELECT person FROM views v JOIN clusters c ON c.id = cluster
            WHERE v.id >= ?1 AND v.id < ?1 || '~' AND (origin != 'learned' OR NOT ?2)"""
        return sorted({id_ for prefix in prefixes for id_ in self._ids(query, prefix, anchors_only)})

    def owner(self, view_id: str) -> str | None:
        found = self._ids("SELECT person FROM views v JOIN clusters c ON c.id = cluster WHERE v.id = ?", view_id)
        return found[0] if found else None

    def portraits(self) -> dict[str, str]:
        """Each person's oldest view that a human vouched for."""
        query = """SELECT person, v.id, min(v.rowid) FROM views v JOIN clusters c ON c.id = cluster
            WHERE origin != 'learned' GROUP BY person"""
        with self.database.read() as db:
            return {person_id: view_id for person_id, view_id, _ in db.execute(query)}

    def unseen_since(self, clock: float, visitors_only: bool = False) -> list[str]:
        query = "SELECT id FROM people WHERE seen_clock < ? AND id != ? AND (name_key = '' OR NOT ?)"
        return self._ids(query, clock, DISTRACTORS, visitors_only)

    def undone(self, person_id: str, visit: str) -> bool:
        return bool(self._ids("SELECT id FROM people WHERE id = ? AND undone_visit = ?", person_id, visit))

    def has_engine(self, engine: str) -> bool:
        return bool(self._ids("SELECT id FROM views WHERE engine = ? LIMIT 1", engine))

    def clusters(self, person_id: str) -> list[StoredCluster]:
        query = f"""SELECT c.id, matched, age, {_VIEW} FROM clusters c JOIN views v ON cluster = c.id
            WHERE person = ? ORDER BY c.rowid, v.id != medoid, v.rowid"""
        with self.database.read() as db:
            rows = db.execute(query, [person_id]).fetchall()
        found: dict[str, StoredCluster] = {}
        for cluster_id, matched, age, *view in rows:
            found.setdefault(cluster_id, StoredCluster(cluster_id, matched, age, [])).views.append(self._view(*view))
        return list(found.values())

    def view(self, view_id: str) -> StoredView:
        with self.database.read() as db:
            if row := db.execute(f"SELECT {_VIEW} FROM views v WHERE id = ?", [view_id]).fetchone():
                return self._view(*row)
        raise FaceMemoryError(Code.NOT_FOUND, f"there is no view {view_id}")

    def _view(self, id_: str, origin: str, created: float, visit: str, engine: str, *numbers: bytes) -> StoredView:
        """Impossible numbers are replaced, so that they can neither name anyone nor spoil an archive."""
        try:
            quality, landmarks = Quality(*mended_qualities(floats(numbers[0]))[0].tolist()), floats(numbers[1], 5)
            if not sound_landmarks(landmarks, 4 * CROP_SIDES[1]):
                landmarks = CANONICAL.astype(np.float32)
            return StoredView(id_, Origin(origin), created, visit, engine, quality, landmarks)
        except (ValueError, TypeError):
            raise self.database.damaged(f"view {id_} is unreadable") from None

    def crop(self, view_id: str) -> bytes:
        """A view's JPEG."""
        with self.database.read() as db:
            row = db.execute("SELECT crc, jpeg FROM views LEFT JOIN crops ON view = id WHERE id = ?", [view_id])
            if not (found := row.fetchone()):
                raise FaceMemoryError(Code.NOT_FOUND, f"there is no view {view_id}")
        if not intact(*found):
            raise self.database.damaged(f"the picture of view {view_id} fails its checksum")
        return bytes(found[1])

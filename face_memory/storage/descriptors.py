"""The cache of what an engine makes of each stored crop. What it lacks is made anew from the crop."""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from face_memory.engine import Engine
from face_memory.errors import FaceMemoryError
from face_memory.gallery.index import Searched
from face_memory.matching import gabor
from face_memory.matching.sample import Appearance
from face_memory.storage.catalog import Catalog, StoredView, blob, floats, intact
from face_memory.storage.crops import decode_crop
from face_memory.vision.face import Array
from face_memory.vision.wellformed import mended_qualities

_SEARCHED = """FROM clusters c JOIN views v ON v.cluster = c.id LEFT JOIN descriptors d ON d.view = v.id AND version = ?
    WHERE c.person = ? AND (? OR v.id = c.medoid OR v.origin != 'learned')"""


class Descriptors:
    def __init__(self, catalog: Catalog, engine: Engine | None) -> None:
        """Without an engine there are jets, which are all that editing a person takes, but no signatures."""
        self._catalog, self._database, self._engine = catalog, catalog.database, engine
        self._version = engine.matcher.version if engine else ""
        self._unsaved: dict[str, tuple[bytes, bytes]] = {}  # signature and jets, by view

    def searched(self, person_id: str, everything: bool = False) -> Searched:
        """A person's medoids and anchors, or all of their views; oldest first."""
        query = f"SELECT v.id, v.quality, v.origin != 'learned', crc, signature, jets {_SEARCHED} ORDER BY v.rowid"
        with self._database.read() as db:
            rows = db.execute(query, [self._version, person_id, everything]).fetchall()
            signatures = b"".join(row[4] if intact(*row[3:]) else self._made_anew(row[0])[0] for row in rows)
        anchors = np.array([row[2] for row in rows], bool)
        if not anchors.any():
            raise self._database.damaged(f"{person_id} has no enrolled view")
        qualities = mended_qualities(floats(b"".join(row[1] for row in rows), len(rows)))
        return Searched(np.nan_to_num(floats(signatures, len(rows)), posinf=0, neginf=0), qualities, anchors)

    def jets(self, view: StoredView) -> Array:
        """Every engine takes them alike, so any version's will do."""
        query = "SELECT crc, signature, jets FROM descriptors WHERE view = ? ORDER BY version != ?"
        with self._database.read() as db:
            for row in db.execute(query, [view.id, self._version]).fetchall():
                if intact(*row) and np.isfinite(jets := floats(row[2], len(gabor.POINTS))).all():
                    return jets
        return Appearance.of(decode_crop(self._catalog.crop(view.id), view.landmarks)).jets

    def missing(self, people: Iterable[str], whole: set[str]) -> list[str]:
        """The views that have no signature, of those that `searched` will be asked for."""
        query = f"SELECT v.id {_SEARCHED} AND d.view IS NULL"
        with self._database.read() as db:
            return [id_ for each in people for (id_,) in db.execute(query, [self._version, each, each in whole])]

    def prepare(self, views: Iterable[str]) -> None:
        """Describe them now, outside any transaction, so that no other program has to wait for it."""
        for view_id in views:
            with suppress(FaceMemoryError):  # it may be gone by now, and `searched` reports damage
                self._made_anew(view_id)

    def _made_anew(self, view_id: str) -> tuple[bytes, bytes]:
        if not (described := self._unsaved.get(view_id)):
            assert self._engine
            with self._database.read():
                view, jpeg = self._catalog.view(view_id), self._catalog.crop(view_id)
            sample = self._engine.sample(decode_crop(jpeg, view.landmarks), view.quality, view.engine)
            described = self._unsaved[view_id] = blob(sample.signature), blob(sample.jets)
        return described

    def put(self, db: sqlite3.Connection, view_id: str, signature: bytes, jets: bytes) -> None:
        query = """INSERT OR REPLACE INTO descriptors (view, version, crc, signature, jets)
            SELECT id, ?, ?, ?, ? FROM views WHERE id = ?"""
        db.execute(query, [self._version, zlib.crc32(signature + jets), signature, jets, view_id])

    def save(self) -> None:
        """Keep what had to be described anew. A disk that cannot take it only costs that work again."""
        made, self._unsaved = self._unsaved, {}
        if made:
            with suppress(FaceMemoryError), self._database.write(patience=0) as db:
                for view_id, described in list(made.items()):
                    self.put(db, view_id, *described)

"""The SQLite file: opening it safely, its format, and transactions."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from face_memory.errors import Code, FaceMemoryError

APPLICATION_ID = 0x46414345  # "FACE"
FORMAT = 1
BUSY_SECONDS = 10.0

SCHEMA = f"""
CREATE TABLE people (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL, learn INTEGER NOT NULL, created REAL NOT NULL,
    last_visit TEXT NOT NULL, revision INTEGER NOT NULL, clusters INTEGER NOT NULL, views INTEGER NOT NULL,
    seen_time REAL, seen_camera TEXT, seen_position TEXT);
CREATE INDEX people_by_name ON people (name_key);
CREATE TABLE clusters (
    id TEXT PRIMARY KEY, person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    medoid TEXT NOT NULL, matched INTEGER NOT NULL, age INTEGER NOT NULL);
CREATE INDEX clusters_by_person ON clusters (person);
CREATE TABLE views (
    id TEXT PRIMARY KEY, cluster TEXT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    origin TEXT NOT NULL, created REAL NOT NULL, visit TEXT NOT NULL, engine TEXT NOT NULL,
    quality BLOB NOT NULL, landmarks BLOB NOT NULL);
CREATE INDEX views_by_cluster ON views (cluster);
CREATE INDEX views_by_visit ON views (visit);
CREATE TABLE crops (view TEXT PRIMARY KEY REFERENCES views ON DELETE CASCADE, jpeg BLOB NOT NULL);
CREATE TABLE descriptors (
    view TEXT NOT NULL REFERENCES views ON DELETE CASCADE, version TEXT NOT NULL,
    signature BLOB NOT NULL, jets BLOB NOT NULL, PRIMARY KEY (view, version));
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT}
"""


class Database:
    """One connection, used by one thread at a time.

    A rollback journal, not WAL: it is deleted at each commit, so it keeps nothing of a forgotten person, and the
    database is always one file. EXTRA syncs the folder after that deletion, so a commit survives a power cut.
    """

    def __init__(self, path: Path, read_only: bool = False) -> None:
        self.path, self.read_only = path, read_only
        self.error = ""  # why the latest write failed; empty if it worked
        self.lock = threading.RLock()
        with self._explained():
            if not read_only and not path.exists():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            uri = f"{path.resolve().as_uri()}?mode=rw"
            self._db = sqlite3.connect(uri, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    def _prepare(self) -> None:
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA", "temp_store = MEMORY"):
            self._db.execute(f"PRAGMA {pragma}")
        if self._blank():
            with self.write():
                if self._blank():  # unless another process got there first
                    for statement in SCHEMA.split(";"):
                        self._db.execute(statement)
        if self.pragma("application_id") != APPLICATION_ID:
            raise FaceMemoryError(Code.STORE_FAILED, f"{self.path} is not a face_memory database; choose another file")
        if (found := self.pragma("user_version")) > FORMAT:
            advice = "upgrade face_memory to open it"
            raise FaceMemoryError(Code.STORE_FAILED, f"{self.path} has format {found}, from a newer release; {advice}")

    def _blank(self) -> bool:
        return not self.pragma("schema_version")

    def pragma(self, name: str) -> int:
        with self.lock, self._explained():
            return int(self._db.execute(f"PRAGMA {name}").fetchone()[0])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            advice = "check its path, its permissions and the free space"
            raise FaceMemoryError(Code.STORE_FAILED, f"cannot use {self.path}: {error}; {advice}") from error
        except sqlite3.DatabaseError as error:
            advice = "it was left as it is. Restore a backup, or move it away to start afresh"
            raise FaceMemoryError(Code.STORE_FAILED, f"{self.path} is damaged ({error}); {advice}") from error

    @contextmanager
    def read(self, begin: str = "BEGIN") -> Iterator[sqlite3.Connection]:
        """A transaction, or part of the one that this thread has open."""
        with self.lock, self._explained():
            if self._db.in_transaction:
                yield self._db
                return
            self._db.execute(begin)
            try:
                yield self._db
                self._db.commit()
            finally:
                self._db.rollback()

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """All of it is on disk when the block ends, or none of it."""
        self.check_writable()
        try:
            with self.read("BEGIN IMMEDIATE") as db:
                yield db
        except FaceMemoryError as error:
            if error.code == Code.STORE_FAILED:
                self.error = str(error)
            raise
        self.error = ""

    def check_writable(self) -> None:
        if self.read_only:
            raise FaceMemoryError(Code.READ_ONLY, "the memory is read-only (read_only is set)")

    def close(self) -> None:
        with self.lock:
            self._db.close()

"""The SQLite file: opening it safely, and transactions."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from face_memory.errors import Code, FaceMemoryError
from face_memory.storage.schema import APPLICATION_ID, FORMAT, PAGE_SIZE, SCHEMA

BUSY_SECONDS = 10.0
_ADVICE = "it was left as it is. Restore a backup, or move it away to start afresh"
_SETTINGS = ("foreign_keys = OFF", "secure_delete = ON", "synchronous = EXTRA", "temp_store = MEMORY")


class Database:
    """One connection, used by one thread at a time.

    A rollback journal, not WAL: it is deleted at each commit, so it keeps nothing of a forgotten person, and the
    database is always one file. EXTRA syncs the folder after that deletion, so a commit survives a power cut.

    Never open() the file while a connection may be in use: closing any descriptor drops the process's locks on it.
    """

    def __init__(self, path: Path, read_only: bool = False, salvage: bool = False) -> None:
        """A `read_only` database that is not there yet reads as empty. `salvage` reads a damaged one unchecked."""
        self.path, self.read_only, self._salvage = path, read_only or salvage, salvage
        self.error = ""  # why the latest write failed; empty if it worked
        self.lock = threading.RLock()
        self._damage = ""  # once there is any, nothing more is written
        self._epoch = 0
        self._closed = False
        with self._explained():
            self._absent = not path.exists() or not path.stat().st_size
            if self._absent and not self.read_only:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    os.close(os.open(path.resolve(), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
                if path.is_file():
                    path.chmod(0o600)
                self._absent = False
            self._db = self._connect(self._absent)

    def _connect(self, stand_in: bool) -> sqlite3.Connection:
        if not stand_in and not self.path.is_file():
            raise self._failure("is not a file; give the path of a database file")
        if not stand_in and 0 < self.path.stat().st_size < 512:  # SQLite would take some of these for empty
            raise self._failure(f"is too short to be a database; {_ADVICE}")
        # mode=rw even for read_only, so that a killed writer's journal is rolled back.
        uri = ":memory:" if stand_in else f"{self.path.resolve().as_uri()}?mode=rw"
        db = sqlite3.connect(uri, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        try:
            db.execute(f"PRAGMA writable_schema = {self._salvage}")  # lets SQLite read a truncated file
            for setting in (f"page_size = {PAGE_SIZE}", *_SETTINGS):
                db.execute(f"PRAGMA {setting}")
            if not _pragma(db, "page_count") and (stand_in or not self.read_only):
                _create(db)
            self._check(db)
        except BaseException:
            db.close()
            raise
        return db

    def _check(self, db: sqlite3.Connection) -> None:
        if _pragma(db, "application_id") != APPLICATION_ID:
            raise self._failure("is not a face_memory database; it was left as it is. Choose another file")
        if (found := _pragma(db, "user_version")) > FORMAT:
            raise self._failure(f"has format {found}, from a newer release; upgrade face_memory to open it")
        if not self._salvage:
            if _pragma(db, "integrity_check(1)") != "ok" or db.execute("PRAGMA foreign_key_check").fetchone():
                raise self.damaged("it fails SQLite's integrity check")
            if not self.read_only:
                db.execute("PRAGMA journal_mode = DELETE")  # in case some tool has switched it to WAL

    def _failure(self, what: str) -> FaceMemoryError:
        return FaceMemoryError(Code.STORE_FAILED, f"{self.path} {what}")

    def damaged(self, cause: str) -> FaceMemoryError:
        rescue = "" if self._salvage else "; `face-memory export --salvage FILE` first saves whoever can still be read"
        return self._failure(f"is damaged ({cause}); {_ADVICE}{rescue}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            cause = str(error)
            if isinstance(error, UnicodeDecodeError) or cause.startswith("Could not decode"):
                cause = "it holds text that is not UTF-8"  # the original quotes it, and it may be a name
            elif type(error) is not sqlite3.DatabaseError and not cause.startswith(("no such", "unsupported file")):
                busy = f"another program has held it for {BUSY_SECONDS:g} s; try again"
                advice = busy if "locked" in cause else "check its path, its permissions and the free space"
                raise FaceMemoryError(Code.STORE_FAILED, f"cannot use {self.path}: {cause}; {advice}") from error
            self._damage = self.error = str(self.damaged(cause))
            raise FaceMemoryError(Code.STORE_FAILED, self._damage) from None

    def pragma(self, name: str) -> int:
        with self.read() as db:
            return int(_pragma(db, name))

    def generation(self) -> tuple[int, int]:
        """Changes when the database holds something that this process has not been told of."""
        return self.pragma("data_version"), self._epoch

    def distrust(self) -> None:
        """Start a new generation, so that whatever follows the database reads it all again."""
        self._epoch += 1

    @contextmanager
    def read(self, begin: str = "BEGIN") -> Iterator[sqlite3.Connection]:
        """A transaction, or part of the one that this thread has open."""
        with self.lock, self._explained():
            if self._closed:
                raise FaceMemoryError(Code.INVALID, "the memory is closed")
            if self._db.in_transaction:
                yield self._db
                return
            if self._absent and self.path.exists() and self.path.stat().st_size:
                stand_in, self._db, self._absent = self._db, self._connect(False), False
                stand_in.close()
                self.distrust()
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
                before = db.total_changes
                yield db
                wrote = db.total_changes != before
        except FaceMemoryError as error:
            if error.code == Code.STORE_FAILED:
                self.error = str(error)
            raise
        if wrote:
            self.error = ""

    def check_writable(self) -> None:
        if self.read_only:
            raise FaceMemoryError(Code.READ_ONLY, "the memory is read-only (read_only is set)")
        if self._damage:
            raise FaceMemoryError(Code.STORE_FAILED, self._damage)

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._db.close()


def _pragma(db: sqlite3.Connection, name: str) -> Any:
    return db.execute(f"PRAGMA {name}").fetchall()[0][0]


def _create(db: sqlite3.Connection) -> None:
    db.execute("BEGIN IMMEDIATE")
    if not _pragma(db, "schema_version"):  # unless another process got there first
        for statement in SCHEMA.split(";"):
            db.execute(statement)
    db.commit()

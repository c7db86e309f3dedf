"""The SQLite file itself: making it, opening it, and saying what is wrong with it.

A rollback journal, not WAL: it is deleted at each commit, so it keeps nothing of a forgotten person, and the database
is always one file. EXTRA syncs the folder after that deletion, so a commit survives a power cut.

Never open() the file while a connection may be in use: closing any descriptor drops the process's locks on it.
"""

from __future__ import annotations

import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from face_memory.errors import Code, FaceMemoryError
from face_memory.storage import migration
from face_memory.storage.schema import APPLICATION_ID, FORMAT, PAGE_SIZE, SCHEMA, SHARDS

_ADVICE = "it was left as it is. Restore a backup, or move it away to start afresh"
_SETTINGS = ("foreign_keys = OFF", "secure_delete = ON", "synchronous = EXTRA", "temp_store = MEMORY")
_SQLITE_PATIENCE = 0.02  # seconds; long enough for another program's short read. Longer waits are Database's
_SMALLEST = 512  # bytes; SQLite would take some shorter files for empty
_CHECKED_VISITS = 20_000  # a longer history would make opening slow, so its damage is found when it is read


class Stamp(NamedTuple):
    """Differs once the file has been written to or replaced."""

    inode: tuple[int, int]
    size: int
    written_ns: int
    changed_ns: int


class File:
    def __init__(self, path: Path, read_only: bool, salvage: bool) -> None:
        self.path, self._read_only, self._salvage = path, read_only, salvage

    def stamp(self) -> Stamp | None:
        try:
            found = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return Stamp((found.st_dev, found.st_ino), found.st_size, found.st_mtime_ns, found.st_ctime_ns)

    def create(self) -> None:
        """An empty file that only its owner can read."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.close(os.open(self.path.resolve(), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        if self.path.is_file():
            self.path.chmod(0o600)

    def connect(self, stand_in: bool, thorough: bool) -> sqlite3.Connection:
        """A `stand_in` is an empty database in RAM. `thorough` reads the whole file for damage."""
        if not stand_in and not self.path.is_file():
            raise self.failure("is not a file; give the path of a database file")
        if not stand_in and 0 < self.path.stat().st_size < _SMALLEST:
            raise self.failure(f"is too short to be a database; {_ADVICE}")
        # mode=rw even for read_only, so that a killed writer's journal is rolled back.
        uri = ":memory:" if stand_in else f"{self.path.resolve().as_uri()}?mode=rw"
        db = sqlite3.connect(uri, _SQLITE_PATIENCE, isolation_level=None, check_same_thread=False, uri=True)
        try:
            db.execute(f"PRAGMA writable_schema = {self._salvage}")  # lets SQLite read a truncated file
            for setting in (f"page_size = {PAGE_SIZE}", *_SETTINGS):
                db.execute(f"PRAGMA {setting}")
            if not pragma(db, "page_count") and (stand_in or not self._read_only):
                _set_up(db)
            self._check(db, thorough and not self._salvage)
        except BaseException:
            db.close()
            raise
        return db

    def _check(self, db: sqlite3.Connection, thorough: bool) -> None:
        if pragma(db, "application_id") != APPLICATION_ID:
            raise self.failure("is not a face_memory database; it was left as it is. Choose another file")
        if (found := pragma(db, "user_version")) > FORMAT:
            raise self.failure(f"has format {found}, from a newer release; upgrade face_memory to open it")
        if thorough and not _sound(db):
            raise self.damaged("it fails SQLite's integrity check")
        if not self._read_only:
            db.execute("PRAGMA journal_mode = DELETE")  # in case some tool has switched it to WAL

    def failure(self, what: str) -> FaceMemoryError:
        return FaceMemoryError(Code.STORE_FAILED, f"{self.path} {what}")

    def damaged(self, cause: str) -> FaceMemoryError:
        rescue = "" if self._salvage else "; `face-memory export --salvage FILE` first saves whoever can still be read"
        return self.failure(f"is damaged ({cause}); {_ADVICE}{rescue}")


def damage_in(error: Exception) -> str:
    """What the error says is damaged, or nothing if it is about the disk, a right or a lock."""
    cause = str(error)
    if isinstance(error, UnicodeDecodeError) or cause.startswith("Could not decode"):
        return "it holds text that is not UTF-8"  # the original quotes it, and it may be a name
    return cause if type(error) is sqlite3.DatabaseError or cause.startswith(("no such", "unsupported file")) else ""


def pragma(db: sqlite3.Connection, name: str) -> Any:
    return db.execute(f"PRAGMA {name}").fetchall()[0][0]


def _sound(db: sqlite3.Connection) -> bool:
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    count = "SELECT count(*) FROM (SELECT 1 FROM history LIMIT ?)"
    long = tables >= set(SHARDS) and db.execute(count, [_CHECKED_VISITS]).fetchone()[0] == _CHECKED_VISITS
    parts = ["people", "clusters", "views", "crops", "descriptors"] if long else ["1"]
    intact = all(pragma(db, f"integrity_check({part})") == "ok" for part in parts)
    return intact and not db.execute("PRAGMA foreign_key_check").fetchone()


def _set_up(db: sqlite3.Connection) -> None:
    db.execute("BEGIN EXCLUSIVE")
    if not pragma(db, "schema_version"):  # unless another process got there first
        migration.run(db, SCHEMA)
    db.commit()

"""Transactions on whichever file is at the database's path now."""

from __future__ import annotations

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from face_memory.errors import Code, FaceMemoryError
from face_memory.storage import migration
from face_memory.storage.file import File, Stamp, damage_in, pragma
from face_memory.storage.schema import FORMAT

log = logging.getLogger(__name__)

BUSY_SECONDS = 10.0  # that a transaction waits for another program, counted from its call
COPY_SECONDS = 5.0  # a file that has been empty for less is taken to be a copy that has just begun
_PAUSE = 0.02  # seconds between tries, in which other threads have their turn
_ADVICE = "check its path, its permissions and the free space"


class Busy(FaceMemoryError):
    """The file could not be had in time."""


class Database:
    """One connection, used by one thread at a time. No thread holds it while waiting for another program.

    Before each transaction the path is looked at again. SQLite alone would go on using a file that has been moved
    away, and take the journal of the file in its place for its own.
    """

    def __init__(self, path: Path, read_only: bool = False, salvage: bool = False) -> None:
        """A `read_only` database that is not there yet reads as empty. `salvage` reads a damaged one unchecked."""
        self.path, self.read_only = path, read_only or salvage
        self._file = File(path, self.read_only, salvage)
        self.damaged = self._file.damaged
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._stamp: Stamp | None = None  # of the file as we left it
        self._stand_in = False
        self._outdated = False  # the file has an earlier format, and is read through a disguise
        self._connections = 0
        self._damage = ""  # nothing is written until the file has changed and passed a check
        self._write_error = ""
        self._closed = False
        with self.read():
            pass

    @property
    def error(self) -> str:
        """Why the file cannot be used or the latest write failed, or nothing."""
        return self._damage or self._write_error

    @property
    def is_damaged(self) -> bool:
        return bool(self._damage)

    def generation(self) -> tuple[int, int]:
        """Changes when another program has written."""
        with self.read() as db:
            return self._connections, pragma(db, "data_version")

    @contextmanager
    def read(self, patience: float | None = None) -> Iterator[sqlite3.Connection]:
        """A transaction, or part of the one that this thread has open. A `patience` of 0 waits for nobody."""
        with self._transaction(False, patience) as db:
            yield db

    @contextmanager
    def write(
        self, patience: float | None = None, committed: Callable[[], None] = lambda: None
    ) -> Iterator[sqlite3.Connection]:
        """All of it is on disk when the block ends, or none of it. `committed` is called before the next one begins."""
        self.check_writable()
        try:
            with self._transaction(True, patience, committed) as db:
                before = db.total_changes
                yield db
                wrote = db.total_changes != before
        except FaceMemoryError as error:
            if error.code == Code.STORE_FAILED and not (isinstance(error, Busy) and patience == 0):
                self._write_error = str(error)
            raise
        if wrote:
            self._write_error = ""

    def check_writable(self) -> None:
        if self.read_only:
            raise FaceMemoryError(Code.READ_ONLY, "the memory is read-only (read_only is set)")

    def close(self) -> None:
        self._closed = True  # whoever is waiting gives up
        with self._lock:
            self._disconnect()

    @contextmanager
    def _transaction(
        self, write: bool, patience: float | None, committed: Callable[[], None] = lambda: None
    ) -> Iterator[sqlite3.Connection]:
        with ExitStack() as held, self._explained():
            db, outermost = self._begin(held, write, BUSY_SECONDS if patience is None else patience)
            if not outermost:
                yield db
                return
            try:
                yield db
                db.commit()
            finally:
                db.rollback()
                if write:
                    self._note_own_write()
            committed()

    def _begin(self, held: ExitStack, write: bool, patience: float) -> tuple[sqlite3.Connection, bool]:
        """Takes the connection, and every lock on the file that the transaction will need."""
        deadline = time.monotonic() + patience
        while self._lock.acquire(timeout=-1 if patience else 2 * _PAUSE):
            with ExitStack() as attempt:
                attempt.callback(self._lock.release)
                if self._closed:
                    raise FaceMemoryError(Code.INVALID, "the memory is closed")
                if self._db and self._db.in_transaction:
                    held.push(attempt.pop_all())
                    return self._db, False
                with self._explained():
                    db = self._try_to_begin(write)
                if db:
                    held.push(attempt.pop_all())
                    return db, True
            if time.monotonic() >= deadline:
                break
            time.sleep(_PAUSE)
        raise Busy(Code.STORE_FAILED, f"cannot use {self.path}: another program is holding it; try again")

    def _try_to_begin(self, write: bool) -> sqlite3.Connection | None:
        try:
            db = self._follow_path(write)
            if write and self._damage:
                raise FaceMemoryError(Code.STORE_FAILED, self._damage)
            db.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
            pragma(db, "schema_version")  # a first read takes the lock
            return db
        except BaseException as error:
            if self._db:
                self._db.rollback()
            if isinstance(error, sqlite3.OperationalError) and "locked" in str(error):
                return None
            raise

    def _follow_path(self, write: bool) -> sqlite3.Connection:
        """Connects anew whenever the file has changed, since a copy over it can fool SQLite's cache."""
        stamp, last, opening = self._file.stamp(), self._stamp, not self._connections
        if self._db and stamp == last and not (write and (self._stand_in or self._outdated)):
            return self._db
        if self._damage and stamp == last and stamp and stamp.size:
            raise FaceMemoryError(Code.STORE_FAILED, self._damage)
        self._disconnect()
        empty = not (stamp and stamp.size)
        replaced = not (stamp and last and stamp.inode == last.inode)
        try:
            if stamp and empty and not opening and abs(time.time() - stamp.written_ns / 1e9) < COPY_SECONDS:
                raise self._file.failure("has just been emptied, as by a copy; it is left alone until that is done")
            self._stand_in = empty and (self.read_only or not (write or opening))
            if empty and not self._stand_in:
                self._file.create()
            self._db = self._connect(write, opening, thorough=replaced or bool(self._damage))
        except (FaceMemoryError, sqlite3.DatabaseError) as error:
            if isinstance(error, FaceMemoryError) or damage_in(error):
                self._stamp = stamp
                self._damage = str(error if isinstance(error, FaceMemoryError) else self.damaged(damage_in(error)))
            raise
        if last and replaced:
            log.warning("%s has been %s", self.path, "replaced; using the new file" if stamp else "deleted or moved")
        self._stamp = self._file.stamp() if empty and not self._stand_in else stamp
        self._connections, self._damage = self._connections + 1, ""
        return self._db

    def _connect(self, write: bool, opening: bool, thorough: bool) -> sqlite3.Connection:
        """An earlier format is migrated on opening. If the disk refuses, it is read as it is, and writes try again."""
        db = self._file.connect(self._stand_in, thorough)
        try:
            if migration.format_of(db) < FORMAT and (write or opening) and not self.read_only:
                try:
                    migration.migrate(db)
                except sqlite3.OperationalError as error:
                    if write or damage_in(error) or "locked" in str(error):
                        raise
                    self._write_error = f"cannot bring {self.path} to format {FORMAT}: {error}; {_ADVICE}"
            self._outdated = migration.disguise(db)
        except BaseException:
            db.close()
            raise
        return db

    def _note_own_write(self) -> None:
        stamp = self._file.stamp()
        if not (stamp and self._stamp and stamp.inode == self._stamp.inode):
            raise self._file.failure("was replaced or deleted during the change; try again")
        self._stamp = stamp

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            if not (damage := damage_in(error)):
                raise FaceMemoryError(Code.STORE_FAILED, f"cannot use {self.path}: {error}; {_ADVICE}") from error
            self._damage = str(self.damaged(damage))
            raise FaceMemoryError(Code.STORE_FAILED, self._damage) from None

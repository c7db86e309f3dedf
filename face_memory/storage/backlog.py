"""Commits what the cameras have to say on a thread of its own, so that frames never wait for the disk."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.teaching import Learn, Log, Posted, Sight
from face_memory.gallery.visiting import Meet
from face_memory.storage import database
from face_memory.storage.database import Busy
from face_memory.storage.memory import Memory
from face_memory.storage.store import Store

log = logging.getLogger(__name__)

POLL_SECONDS = 0.4
RETRY_SECONDS = 2.0  # after the disk has failed
CLOSING_SECONDS = 2.0  # that closing waits for another program; launch kills a node that takes five
QUIET_SECONDS = 600.0  # before the same error is logged again
MAX_VIEWS = 4000  # a whole lesson from each face of a full frame; only a disk that has stalled lets more pile up


@dataclass(frozen=True)
class _Batch:
    """All that is waiting goes into one transaction, so a lesson is never on disk after its withdrawal was posted."""

    take: Callable[[], dict[object, Posted]]  # called once the database is ours, so no two threads take the same
    report: Callable[[Exception], None]

    def apply(self, store: Store) -> dict[object, Posted]:
        """Gives the changes. One that can never be made is reported, and does not hold up the others."""
        changes = self.take()
        with store.database.write() as db:
            for change in changes.values():
                db.execute("SAVEPOINT change")
                try:
                    change.apply(store)
                except Exception as error:
                    if error.__cause__ or not db.in_transaction or store.database.is_damaged:  # the disk's fault
                        raise
                    db.execute("ROLLBACK TO change")
                    self.report(error)
                db.execute("RELEASE change")
        return changes


def _subject(change: Posted) -> object:
    """Of the changes that have one subject, only the last is kept."""
    if isinstance(change, Log):
        return change.visit.id, change.visit.arrived
    return change.person_id if isinstance(change, Sight) else object()


class Backlog:
    """A change waits here, in order, until it is committed. Sightings, visits and withdrawals are never dropped."""

    def __init__(self, memory: Memory, chores: Sequence[Callable[[], None]]) -> None:
        """The `chores` are done on the same thread, a few times a second."""
        self._memory, self._chores = memory, chores
        self._lock = threading.Lock()  # for `_waiting` alone; nothing else is taken while it is held
        self._waiting: dict[object, Posted] = {}
        self._stuck_since: float | None = None
        self._retry = 0.0
        self._quiet_until: dict[str, float] = {}  # by error
        self._wake, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="face_memory", daemon=True)

    def start(self) -> None:
        self._thread.start()

    @property
    def error(self) -> str:
        """Says so if another program has kept the changes waiting for long."""
        since = self._stuck_since
        stuck = since is not None and time.monotonic() - since > database.BUSY_SECONDS
        return f"another program is holding {self._memory.database.path}; changes are waiting" if stuck else ""

    def post(self, changes: Iterable[Posted]) -> None:
        with self._lock:
            for change in changes:
                self._waiting.pop(key := _subject(change), None)
                self._waiting[key] = change
            lessons = {key: len(each.views) for key, each in self._waiting.items() if isinstance(each, Learn | Meet)}
            overflows = sum(lessons.values()) > MAX_VIEWS
            while sum(lessons.values()) > MAX_VIEWS:
                del self._waiting[oldest := next(iter(lessons))], lessons[oldest]
        if overflows:
            self._report(FaceMemoryError(Code.STORE_FAILED, "too many lessons are waiting, so the oldest were dropped"))
        self._wake.set()

    def flush(self, patience: float | None = None) -> None:
        """Try now to commit all that has been posted. What fails is logged, and stays."""
        self._attempt(lambda: self._commit(patience))

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join(POLL_SECONDS)  # it may be describing another engine's views, which can be left
        self.flush(CLOSING_SECONDS)
        if self._waiting:
            log.error("%d lessons and sightings could not be saved", len(self._waiting))
            self._waiting.clear()

    def _commit(self, patience: float | None) -> None:
        if not self._waiting:
            return
        try:
            self._memory.apply(_Batch(self._copy, self._report), self._committed, patience)
        except Busy:
            self._stuck_since = self._stuck_since or time.monotonic()
            raise
        except Exception:
            self._retry = time.monotonic() + RETRY_SECONDS
            raise

    def _copy(self) -> dict[object, Posted]:
        with self._lock:
            self._stuck_since = None
            return dict(self._waiting)

    def _committed(self, changes: dict[object, Posted], _: object) -> None:
        with self._lock:
            self._waiting = {key: each for key, each in self._waiting.items() if changes.get(key) is not each}

    def _run(self) -> None:
        next_poll = time.monotonic() + POLL_SECONDS
        while not self._closing:
            self._wake.wait(max(next_poll - time.monotonic(), 0))
            self._wake.clear()
            if time.monotonic() >= self._retry and not self._closing:
                self.flush(patience=0)
            if time.monotonic() >= next_poll and not self._closing:
                for chore in self._chores:
                    self._attempt(chore)
                next_poll = time.monotonic() + POLL_SECONDS

    def _attempt(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Busy:
            if self.error:
                self._report(FaceMemoryError(Code.STORE_FAILED, self.error))
        except Exception as error:  # recognition goes on, whatever happens to the disk
            if not (self._closing and getattr(error, "code", None) == Code.INVALID):
                self._report(error)

    def _report(self, error: Exception) -> None:
        now = time.monotonic()
        self._quiet_until = {text: until for text, until in self._quiet_until.copy().items() if until > now}
        if str(error) not in self._quiet_until:
            self._quiet_until[str(error)] = now + QUIET_SECONDS
            trace = None if isinstance(error, FaceMemoryError) else error
            log.error("The memory could not be updated: %s", error, exc_info=trace)

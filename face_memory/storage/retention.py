"""Forgets people who have not been seen for a set time."""

from __future__ import annotations

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass

from face_memory.storage.clock import DAY
from face_memory.storage.memory import Memory
from face_memory.storage.store import Store

log = logging.getLogger(__name__)

CHECK_SECONDS = 60.0  # also how long after start-up someone in front of the camera has to be recognized
SAVE_SECONDS = 3600.0


@dataclass(frozen=True)
class Expire:
    """Saves the clock, and counts those whom it forgets."""

    period: float  # seconds; 0 forgets nobody
    seen: Collection[str] = ()

    def apply(self, store: Store) -> int:
        deadline = store.clock.now() - self.period
        store.renew(self.seen)
        gone = store.unseen_since(deadline) if self.period else []
        store.delete(*gone)
        return len(gone)


class Retention:
    """A paused clock forgets nobody, but is saved too, or the next run would count this one as time switched off."""

    def __init__(self, memory: Memory, days: float) -> None:
        self._memory, writable = memory, not memory.database.read_only
        self._paused = writable and memory.store.clock.paused
        self._period = days * DAY if writable and not self._paused else 0.0
        self._interval = min(CHECK_SECONDS, days * DAY / 2 or CHECK_SECONDS)
        self._next_check, self._next_save = time.monotonic() + self._interval, 0.0
        self._seen: set[str] = set()  # since the last save

    def enforce(self, in_view: set[str]) -> None:
        """Call it often. It writes once an hour, and when someone is due."""
        if not (self._period or self._paused):
            return
        now, store = time.monotonic(), self._memory.store
        self._seen |= in_view
        if now < self._next_check:
            return
        self._next_check = now + self._interval
        with self._memory.database.read(patience=0):
            due = self._period and store.unseen_since(store.clock.now() - self._period)
        if due or now >= self._next_save:
            if gone := self._memory.apply(Expire(self._period, self._seen), patience=0):
                log.info("Forgot %d people who had not been seen for %g days", gone, self._period / DAY)
            self._seen, self._next_save = set(), now + SAVE_SECONDS

    def close(self) -> None:
        if self._paused and self._next_save:
            self._memory.apply(Expire(0.0), patience=0)

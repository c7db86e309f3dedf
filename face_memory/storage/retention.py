"""Forgets people who have not been seen for a set time."""

from __future__ import annotations

import logging
import time

from face_memory.storage.clock import DAY
from face_memory.storage.memory import Memory

log = logging.getLogger(__name__)

CHECK_SECONDS = 60.0  # also how long after start-up someone in front of the camera has to be recognized
SAVE_SECONDS = 3600.0


class Retention:
    def __init__(self, memory: Memory, days: float) -> None:
        self._memory, self._period = memory, 0.0 if memory.database.read_only else days * DAY
        self._interval = min(CHECK_SECONDS, self._period / 2)
        self._next_check, self._next_save = time.monotonic() + self._interval, 0.0
        self._seen: set[str] = set()  # since the last save

    def enforce(self, in_view: set[str]) -> None:
        """Call it often. It writes once an hour, and when someone is due."""
        if not self._period:
            return
        now, store = time.monotonic(), self._memory.store
        self._seen |= in_view
        if now < self._next_check:
            return
        self._next_check = now + self._interval
        if now < self._next_save and not store.unseen_since(store.clock.now() - self._period):
            return
        with self._memory.change() as gone:
            deadline = store.clock.now() - self._period
            store.renew(self._seen)
            gone += store.unseen_since(deadline)
            store.delete(*gone)
        self._seen, self._next_save = set(), now + SAVE_SECONDS
        if gone:
            log.info("Forgot %d people who had not been seen for %g days", len(gone), self._period / DAY)

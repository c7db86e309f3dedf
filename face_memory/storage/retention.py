"""Forgets people and visitors who have not been seen for a set time, and visits that are older than one."""

from __future__ import annotations

import logging
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from face_memory.settings import Settings
from face_memory.storage.clock import DAY
from face_memory.storage.memory import Memory
from face_memory.storage.store import Store

log = logging.getLogger(__name__)

CHECK_SECONDS = 60.0  # also how long after start-up someone in front of the camera has to be recognized
SAVE_SECONDS = 3600.0
HISTORY, VISITORS = "history_days", "remember_visitors_days"
IMPORTED_DAYS = 30.0  # from their import, for visitors and visits in a memory that has never had a period for them
SLACK = 0.05  # the share of their period by which visitors and visits may be late, so that many go in one write


def without_period(store: Store) -> list[str]:
    """The settings that were never set, though the store holds what they would limit. Only an import brings that."""
    periods, holds = store.periods(), {HISTORY: lambda: not store.history.is_empty(), VISITORS: store.visitors}
    return [setting for setting in holds if setting not in periods and holds[setting]()]


def _periods(store: Store) -> dict[str, float]:
    return dict.fromkeys(without_period(store), IMPORTED_DAYS) | store.periods()


@dataclass(frozen=True)
class Promise:
    """Keeps the periods with the data, which then expires even if the next run has these settings off."""

    periods: Mapping[str, float]

    def apply(self, store: Store) -> None:
        if HISTORY in self.periods and HISTORY not in store.periods():
            store.history.backdate(store.clock.now(), time.time())
        for setting, days in self.periods.items() - store.periods().items():
            store.note_period(setting, days)


@dataclass(frozen=True)
class Expire:
    """Saves the clock, and counts the people whom it forgets."""

    period: float  # seconds; 0 forgets nobody
    seen: Collection[str] = ()
    promised: Mapping[str, float] = field(default_factory=dict)  # another program or file may have other periods

    def apply(self, store: Store) -> int:
        Promise(self.promised).apply(store)
        now, periods = store.clock.now(), _periods(store)
        store.renew(self.seen)
        gone = set(store.unseen_since(now - self.period) if self.period else [])
        people = len(gone - set(store.visitors()))
        if VISITORS in periods:
            gone.update(store.unseen_since(now - periods[VISITORS] * DAY, visitors_only=True))
        store.delete(*gone)
        if HISTORY in periods:
            store.history.expire(now, periods[HISTORY] * DAY, time.time())
        return people


class Retention:
    """A paused clock forgets nobody, but is saved too, or the next run would count this one as time switched off."""

    def __init__(self, memory: Memory, settings: Settings) -> None:
        self._memory, self._writable = memory, not memory.database.read_only
        self._paused = self._writable and memory.store.clock.paused
        self._period = 0.0 if self._paused else settings.retention_days * DAY
        self._promised = {name: days for name in (HISTORY, VISITORS) if (days := getattr(settings, name))}
        self._noted = False
        shortest = min([days * DAY for days in self._promised.values()], default=DAY)
        self._interval = min(CHECK_SECONDS, shortest / 2, settings.retention_days * DAY / 2 or CHECK_SECONDS)
        self._next_check, self._next_save = time.monotonic() + self._interval, 0.0
        self._seen: set[str] = set()  # since the last save

    def promise(self, patience: float | None = 0) -> None:
        """Writes the periods of the settings, once."""
        if self._promised and self._writable and not self._noted:
            self._memory.apply(Promise(self._promised), patience=patience)
            self._noted = True

    def enforce(self, in_view: set[str]) -> None:
        """Call it often. It writes once an hour, and when someone is due."""
        if not self._writable:
            return
        self.promise()
        now, store = time.monotonic(), self._memory.store
        self._seen |= in_view
        if now < self._next_check:
            return
        self._next_check = now + self._interval
        with self._memory.database.read(patience=0):
            due = self._period and store.unseen_since(store.clock.now() - self._period)
            periods = (_periods(store) | self._promised).values()
        if not (self._period or self._paused or periods):
            self._seen = set()
        elif due or now >= self._next_save:
            if gone := self._memory.apply(Expire(self._period, self._seen, self._promised), patience=0):
                log.info("Forgot %d people who had not been seen for %g days", gone, self._period / DAY)
            self._seen, self._next_save = set(), now + min([SAVE_SECONDS, *(days * DAY * SLACK for days in periods)])

    def close(self) -> None:
        self.promise()
        if self._paused and self._next_save:
            self._memory.apply(Expire(0.0), patience=0)

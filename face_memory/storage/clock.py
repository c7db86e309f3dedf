"""The memory's own time, which retention counts. No jump of the wall clock moves it."""

from __future__ import annotations

import math
import time

from face_memory.storage.database import Database

DAY = 86400.0
MAX_GAP = 31 * DAY  # between two runs; a longer one cannot be told from a wrong clock, and counts for nothing


class Clock:
    """While a process runs, its monotonic clock counts. The wall clock only measures the gap since the last run."""

    def __init__(self, database: Database, paused: bool = False) -> None:
        """While a `paused` clock's process runs, no time counts."""
        self._database, self.paused = database, paused
        self._saved, self._offset = math.inf, 0.0
        self.now()

    def now(self) -> float:
        """Seconds. Never behind what another process has saved."""
        with self._database.read() as db:
            saved, wall = db.execute("SELECT total(elapsed), total(wall) FROM clock").fetchone()
        running, gap = 0.0 if self.paused else time.monotonic(), time.time() - wall
        if saved < self._saved:  # at the start, and when another file has taken this one's place
            self._offset = saved + (gap if wall and 0 <= gap <= MAX_GAP else 0) - running
        self._saved, self._offset = saved, max(self._offset, saved - running)
        return self._offset + running

    def save(self) -> float:
        with self._database.write() as db:
            now = self.now()
            db.execute("UPDATE clock SET elapsed = ?, wall = ?", [now, time.time()])
        return now

"""The memory's own time, which retention counts. No jump of the wall clock moves it."""

from __future__ import annotations

import time

from face_memory.storage.database import Database

DAY = 86400.0
MAX_GAP = 31 * DAY  # between two runs; a longer one cannot be told from a wrong clock, and counts for nothing


class Clock:
    """While a process runs, its monotonic clock counts. The wall clock only measures the gap since the last run."""

    def __init__(self, database: Database) -> None:
        self._database = database
        elapsed, wall = self._stored()
        gap = time.time() - wall
        self._offset = elapsed + (gap if wall and 0 <= gap <= MAX_GAP else 0) - time.monotonic()

    def _stored(self) -> tuple[float, float]:
        with self._database.read() as db:
            return db.execute("SELECT total(elapsed), total(wall) FROM clock").fetchone()

    def now(self) -> float:
        """Seconds. Never behind what another process has saved."""
        self._offset = max(self._offset, self._stored()[0] - time.monotonic())
        return self._offset + time.monotonic()

    def save(self) -> float:
        with self._database.write() as db:
            now = self.now()
            db.execute("UPDATE clock SET elapsed = ?, wall = ?", [now, time.time()])
        return now

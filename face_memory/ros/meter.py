"""Rates, drops and latency, for /diagnostics."""

from __future__ import annotations

import statistics
import time
from typing import Any

from face_memory.ros.messages import seconds


class Meter:
    def __init__(self, clock: Any) -> None:
        self._clock = clock
        self.frames = self.dropped = 0
        self._since, self._frames_then = time.monotonic(), 0
        self._latencies: list[float] = []

    def count(self, stamp: Any) -> None:
        self.frames += 1
        latency = self._clock.now().nanoseconds * 1e-9 - seconds(stamp)
        if 0 <= latency < 60:  # otherwise the stamp is from another clock, or from none
            self._latencies.append(latency)

    def read(self) -> dict[str, Any]:
        """The rate and the latency are since the last reading; the counts are totals."""
        now, latencies = time.monotonic(), self._latencies
        rate = (self.frames - self._frames_then) / max(now - self._since, 1e-3)
        self._since, self._frames_then, self._latencies = now, self.frames, []
        return {
            "rate_hz": round(rate, 1),
            "frames": self.frames,
            "dropped": self.dropped,
            "latency_median_ms": round(1000 * statistics.median(latencies), 1) if latencies else "unknown",
            "latency_max_ms": round(1000 * max(latencies), 1) if latencies else "unknown",
        }

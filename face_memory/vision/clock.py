"""Turns a camera's stamps into time that only goes forward."""

from __future__ import annotations

NOMINAL_STEP = 1 / 30
MAX_STAMP = 1e12  # seconds; a leap to a larger one would leave `now` too coarse to count frames


class StreamClock:
    """Stamps may be zero, repeat, or jump back when a bag loops; each such frame counts as one ordinary step."""

    def __init__(self) -> None:
        self.now = 0.0
        self.rewound = False  # the last stamp went back: the scene may be another one
        self._stamp: float | None = None

    def advance(self, stamp: float) -> float:
        stamp = stamp if abs(stamp) < MAX_STAMP else self._stamp or 0.0  # NaN too counts as a repeat
        step = 0.0 if self._stamp is None else stamp - self._stamp
        self._stamp, self.rewound = stamp, step < 0
        self.now += step if step > 0 else NOMINAL_STEP
        return self.now

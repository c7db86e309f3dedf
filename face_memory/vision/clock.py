"""Turns a camera's stamps into time that only goes forward."""

from __future__ import annotations

NOMINAL_STEP = 1 / 30


class StreamClock:
    """Stamps may be zero, repeat, or jump back when a bag loops; each such frame counts as one ordinary step."""

    def __init__(self) -> None:
        self.now = 0.0
        self.rewound = False  # the last stamp went back: the scene may be another one
        self._stamp: float | None = None

    def advance(self, stamp: float) -> float:
        step = 0.0 if self._stamp is None else stamp - self._stamp
        self._stamp, self.rewound = stamp, step < 0
        self.now += step if step > 0 else NOMINAL_STEP
        return self.now

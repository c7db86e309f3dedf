"""Whether a camera's frames get lost on their way."""

from __future__ import annotations

from collections import deque
from itertools import pairwise

WINDOW = 30  # frames
_UNEVEN = 1.4  # between two gaps. A lost frame turns a gap of one period into two, or one of two into three


class Losses:
    """Frames missed while we were busy are our own doing. A gap counts only if we `waited` through most of it."""

    def __init__(self) -> None:
        self._missed: deque[int] = deque(maxlen=WINDOW)
        self._gaps: deque[float] = deque(maxlen=WINDOW)
        self._stamp = 0.0

    def add(self, stamp: float, missed: int | None, waited: bool) -> None:
        """`missed` is None where messages have no numbers. Then a steady camera's uneven stamps give losses away."""
        gap, self._stamp = stamp - self._stamp, stamp
        if missed is not None:
            self._missed.append(missed if waited else 0)
        elif waited and gap > 0:
            self._gaps.append(gap)
        elif self._gaps:
            self._gaps.popleft()

    @property
    def heavy(self) -> bool:
        uneven = sum(max(pair) > _UNEVEN * min(pair) for pair in pairwise(self._gaps))
        return sum(self._missed) >= max(len(self._missed), 10) or uneven >= WINDOW / 3

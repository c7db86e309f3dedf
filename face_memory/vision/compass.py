"""Which way is up in a camera's frames."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator

from face_memory.vision import upright
from face_memory.vision.face import Detection
from face_memory.vision.scene import Scene

SCANS_A_SECOND = 3.0  # at other angles, while the view keeps changing and shows no clear face
RETRY = 20.0  # seconds after which an angle is tried again though nothing has changed
_BURST = len(upright.other_angles(0))  # scans that may be saved up, so that a turn of the camera is noticed at once


class Compass:
    """Goes by the faces. While it sees no clear one, it asks for scans at other angles, on a budget."""

    def __init__(self, rotation: str, scan_cost: int) -> None:
        self.rotation, self._rate = rotation, SCANS_A_SECOND / scan_cost
        self.up = 0 if rotation == "auto" else -int(rotation) % 360  # the angle at which an upright face is seen
        self._budget, self._budgeted = float(_BURST), 0.0
        self._tried: dict[int, tuple[float, Scene]] = {}

    def angles_to_try(self, scene: Scene, now: float) -> Iterator[int]:
        """The longest untried first. One that is not taken costs nothing."""
        self._budget, self._budgeted = min(self._budget + self._rate * (now - self._budgeted), _BURST), now
        angles = [angle for angle in upright.other_angles(self.up) if self.rotation == "auto" or angle % 90]
        for angle in sorted(angles, key=lambda each: self._tried.get(each, (-math.inf,))[0]):
            if self._budget < 1:
                return
            when, seen = self._tried.get(angle, (-math.inf, scene))
            if now - when > RETRY or scene.differs(seen):
                self._budget -= 1
                self._tried[angle] = now, scene
                yield angle

    def follow(self, faces: list[Detection]) -> None:
        """Up is the way that most of the clear faces stand. It takes a majority to change it."""
        votes = Counter(each.quarter for each in faces if each.score >= upright.CLEAR)
        if votes and self.rotation == "auto":
            self.up = max((self.up, *votes), key=votes.__getitem__)

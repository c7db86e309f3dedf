"""Positions and labels as they are stored. A wild one must cost nothing but itself."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from face_memory.vision.face import Point3

MAX_METRES = 1e8  # a map frame may be centred on the Earth
MAX_LABEL = 1000


def point(values: Sequence[float] | None) -> Point3 | None:
    if values is None or len(values) != 3 or not all(abs(value) <= MAX_METRES for value in values):
        return None
    return float(values[0]), float(values[1]), float(values[2])


def label(text: str) -> str:
    """The name of a camera, a frame or a robot."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text[:MAX_LABEL])


def encode(position: Point3 | None) -> str | None:
    return json.dumps(sound) if (sound := point(position)) else None


def decode(text: str | None) -> Point3 | None:
    try:
        return point(json.loads(text or "null"))
    except (ValueError, TypeError, KeyError):
        return None

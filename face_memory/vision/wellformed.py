"""What the numbers of a face may be. Faces come from topics, programs and files, and none of them is trusted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.vision.face import Array, Crop, Face, Point3, Quality

MAX_PIXELS, MAX_METRES = 1e6, 1e3
CROP_SIDES = (8, 512)
_SHARE, _ANGLE = (0.0, 1.0), (-2 * math.pi, 2 * math.pi)
_RANGES = {each.name: _SHARE for each in fields(Quality)}
_RANGES.update(size=(1.0, MAX_PIXELS), yaw=_ANGLE, pitch=_ANGLE, roll=_ANGLE)
_LOW, _HIGH = np.transpose(list(_RANGES.values()))
_POOREST = Quality(1.0, 0.0, 0.0, 1.0, math.pi / 2, 0.0, 0.0, 0.0).values
_ROUNDING = 1e-4


def mended_qualities(rows: Array) -> Array:
    """For what is stored, which must stay readable: a number that is out of range counts as the poorest."""
    return np.where((rows >= _LOW - _ROUNDING) & (rows <= _HIGH + _ROUNDING), rows, _POOREST)


def sound_landmarks(landmarks: Array, reach: float) -> bool:
    """Five points within `reach` pixels of the origin, and not all in one place."""
    if landmarks.shape != (5, 2):
        return False
    xs, ys = landmarks.T.tolist()
    return all(abs(value) <= reach for value in xs + ys) and max(max(xs) - min(xs), max(ys) - min(ys)) >= 1


def sound_point(point: Sequence[float] | None) -> Point3 | None:
    if point is None or len(point) != 3 or not all(abs(value) <= MAX_METRES for value in point):
        return None
    return float(point[0]), float(point[1]), float(point[2])


def _crop_fault(crop: Crop) -> str:
    pixels, (least, most) = crop.pixels, CROP_SIDES
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not all(least <= n <= most for n in pixels.shape[:2]):
        return f"a crop of {pixels.dtype} {pixels.shape}, not BGR of {least} to {most} pixels a side"
    return "" if sound_landmarks(crop.landmarks, 4 * most) else "impossible landmarks in its crop"


def _fault(face: Face) -> str:
    for (name, (low, high)), value in zip(_RANGES.items(), face.quality.values, strict=True):
        if not low - _ROUNDING <= value <= high + _ROUNDING:
            return f"a quality.{name} of {value:g}"
    if not (all(abs(value) <= MAX_PIXELS for value in face.box) and face.box.w > 0 and face.box.h > 0):
        return f"the box {tuple(face.box)}"
    return _crop_fault(face.crop) if sound_landmarks(face.landmarks, MAX_PIXELS) else "impossible landmarks"


def checked(face: Face) -> Face:
    """Raises if the face cannot be what it says. A position that cannot be is only left out."""
    if fault := _fault(face):
        raise FaceMemoryError(Code.INVALID, f"a face has {fault}")
    if any(point is not None and not sound_point(point) for point in (face.bearing, face.position)):
        return replace(face, bearing=None, position=None, from_depth=False)
    return face

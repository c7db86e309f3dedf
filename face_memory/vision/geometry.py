"""Where a face is, in the camera's optical frame: x right, y down, z forward."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.vision.face import Array, Face

# From eye to eye is about as far as from eyes to mouth. Turning the head shortens the first and nodding the second, so
# the longer of the two changes little with pose. This is it in metres, as benchmarks/position.py fits it for an adult.
FACE_SPAN = 0.065
MIN_DEPTH_COVER = 0.25  # the share of a face that must have a measured depth
NEAREST, FARTHEST = 0.05, 50.0  # metres. Any other depth is a sensor's way to say that it measured nothing
HUMAN_SPANS = (0.032, 0.11)  # metres: from less than a baby's to more than any adult's, with the landmarks' error
FLAT = 0.012  # metres that a picture strays from a plane, for each metre of distance, as sensors' noise grows with it
MAX_FLAT = 0.03  # and at most; a head stands out much farther, even from a pillow
MIN_FLAT_SHARE = 0.85  # of the face and its rim, that lies in that plane

# The numbers of coefficients that OpenCV takes.
_PINHOLE, _FISHEYE = (4, 5, 8, 12, 14), (4,)
_MODELS = {"plumb_bob": _PINHOLE, "rational_polynomial": _PINHOLE, "equidistant": _FISHEYE, "fisheye": _FISHEYE}
_UNTIL_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 0.01)
_STILL = np.zeros(3)
_DEPTH_SAMPLES = 8  # a side, at least
# Where flatness is tested, in spans from the middle of the face: out to its ears, and past them at the corners.
_GRID = (np.linspace(-1.4, 1.4, 7) + 1j * np.linspace(-1.5, 1.5, 7)[:, None]).ravel()
_PLANE = np.column_stack([_GRID.real, _GRID.imag, np.ones(len(_GRID))])


class CameraModel:
    """A calibration, as in sensor_msgs/CameraInfo. An all-zero `k` means that there is none."""

    def __init__(
        self, k: Sequence[float] | Array, d: Sequence[float] | Array, distortion_model: str, width: int, height: int
    ) -> None:
        self._k, self._size = np.array(k, float).reshape(3, 3), (width, height)
        self._d = np.trim_zeros(np.array(d, float).ravel(), "b")
        finite = np.isfinite(self._k).all() and np.isfinite(self._d).all()
        self.calibrated = bool(finite and self._k[0, 0] > 0 and self._k[1, 1] > 0)
        lengths = _MODELS.get(distortion_model or "plumb_bob", ())
        self._fisheye = lengths == _FISHEYE
        if self.calibrated and (self._d.size or self._fisheye):
            length = next((length for length in lengths if length >= self._d.size), None)
            if length is None:
                found = f"{distortion_model!r} with {len(d)} coefficients"
                raise FaceMemoryError(Code.INVALID, f"the distortion model {found} is not one of {', '.join(_MODELS)}")
            self._d = np.pad(self._d, (0, length - self._d.size))

    @classmethod
    def from_info(cls, info: Any, rectified: bool = False) -> CameraModel:
        """From a CameraInfo message. `rectified` says that the images have had their distortion removed."""
        k = np.array(info.p, float).reshape(3, 4)[:, :3] if rectified else np.array(info.k, float).reshape(3, 3)
        k[:2, 2] -= info.roi.x_offset, info.roi.y_offset  # binning is just another resolution
        size = info.roi.width or info.width, info.roi.height or info.height
        return cls(k, (), "", *size) if rectified else cls(k, info.d, info.distortion_model, *size)

    def describes(self, image_shape: Sequence[int]) -> bool:
        """A resized image keeps its calibration. One of other proportions was cropped, and nothing says where."""
        return self.calibrated and (0 in self._size or _same_proportions(self._size[::-1], image_shape))

    def locate(self, face: Face, image_shape: Sequence[int], depth: Array | None = None) -> None:
        """Fill in the face's bearing and position, or None, and whether its depth is that of a picture.

        `depth` is in metres, and aligned with the image.
        """
        face.bearing, face.position, face.from_depth, face.pictured_in_depth = None, None, False, None
        if not self.describes(image_shape):
            return
        left, right, _, mouth_left, mouth_right = (complex(x, y) for x, y in face.landmarks.tolist())
        rays = self._rays([(left + right) / 2, (mouth_left + mouth_right) / 2, left, right], image_shape)
        span = max(math.dist(rays[0], rays[1]), math.dist(rays[2], rays[3])) if rays else 0.0  # radians
        if not span > 0:
            return
        x, y, z = face.bearing = rays[0]
        measured = None if depth is None else _depth_of(face, image_shape, depth)
        distance = FACE_SPAN / span if measured is None else measured / z
        face.position, face.from_depth = (x * distance, y * distance, z * distance), measured is not None
        if depth is not None and face.from_depth:
            human = HUMAN_SPANS[0] < span * distance < HUMAN_SPANS[1]
            face.pictured_in_depth = not human or _flat(face, image_shape, depth)

    def _rays(self, pixels: list[complex], image_shape: Sequence[int]) -> list[tuple[float, float, float]]:
        """Unit vectors through these pixels, or none where the calibration cannot be inverted."""
        scale_x, scale_y = self._size[0] / image_shape[1] or 1, self._size[1] / image_shape[0] or 1
        seen = np.array([[((p.real + 0.5) * scale_x - 0.5, (p.imag + 0.5) * scale_y - 0.5)] for p in pixels])
        if self._fisheye:
            ideal = cv2.fisheye.undistortPoints(seen, self._k, self._d)
            again = cv2.fisheye.distortPoints(ideal, self._k, self._d)
        elif self._d.size:
            ideal = cv2.undistortPointsIter(seen, self._k, self._d, np.eye(3), np.eye(3), _UNTIL_CONVERGED)
            again = cv2.projectPoints(cv2.convertPointsToHomogeneous(ideal), _STILL, _STILL, self._k, self._d)[0]
        else:
            ideal, again = cv2.undistortPoints(seen, self._k, self._d), seen
        if not cv2.norm(seen, again) < 0.01 * self._k[0, 0]:
            return []
        return [(x / (n := math.hypot(x, y, 1)), y / n, 1 / n) for x, y in ideal[:, 0].tolist()]


def _same_proportions(a: Sequence[int], b: Sequence[int]) -> bool:
    return math.isclose(a[0] * b[1], a[1] * b[0], rel_tol=0.02)


def _depth_of(face: Face, image_shape: Sequence[int], depth: Array) -> float | None:
    """The median between eyes and mouth, which holes, glasses and the background behind a profile do not move."""
    if not _same_proportions(depth.shape, image_shape):
        return None
    xs, ys = (face.landmarks.T * (depth.shape[0] / image_shape[0])).tolist()
    left, right, top, bottom = (max(round(edge), 0) for edge in (min(xs), max(xs) + 1, min(ys), max(ys) + 1))
    step = max((bottom - top) // _DEPTH_SAMPLES, 1)
    samples = depth[top:bottom:step, left:right:step].ravel().tolist()
    valid = sorted(sample for sample in samples if NEAREST < sample < FARTHEST)
    return valid[len(valid) // 2] if len(valid) > MIN_DEPTH_COVER * len(samples) else None


def _flat(face: Face, image_shape: Sequence[int], depth: Array) -> bool:
    """Whether the face and its rim lie in one plane. A nose is too small to measure from afar, but a head is not."""
    left, right, _, mouth_left, mouth_right = face.landmarks @ (1, 1j) * (depth.shape[0] / image_shape[0])
    down = (mouth_left + mouth_right - left - right) / 2
    across = np.exp(1j * np.angle(down / 1j)) * max(abs(down), abs(right - left))
    points = (left + right + down) / 2 + _GRID * across
    rows, columns = np.round([points.imag, points.real]).astype(int)
    inside = (rows >= 0) & (rows < depth.shape[0]) & (columns >= 0) & (columns < depth.shape[1])
    samples = depth[rows[inside], columns[inside]]
    valid = (samples > NEAREST) & (samples < FARTHEST)
    needed, plane, samples = MIN_FLAT_SHARE * len(_GRID), _PLANE[inside][valid], samples[valid].astype(float)
    if len(samples) < needed:
        return False
    distance = float(np.median(samples))
    close = np.argsort(np.abs(samples - distance))[: math.ceil(needed)]  # a finger on the print must not tilt the plane
    # Over a plane, it is the inverse of the depth that is linear in the pixels.
    errors = (plane @ np.linalg.lstsq(plane[close], 1 / samples[close], rcond=None)[0] - 1 / samples) * samples**2
    return bool((np.abs(errors) < min(FLAT * max(distance, 0.5), MAX_FLAT)).sum() >= needed)

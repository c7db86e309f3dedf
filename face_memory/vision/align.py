"""Cutting faces out of frames, and turning them upright."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np

from face_memory.vision.face import Array, Box, Crop, Detection

SIDE = 112
# Where SFace expects the five landmarks in its SIDE x SIDE input.
CANONICAL = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
MAX_CROP_SIDE = 160
MARGIN = 1.5
_QUARTER_TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}

_TARGET = CANONICAL[:, 0] + 1j * CANONICAL[:, 1]
_TARGET_CENTRE = _TARGET.mean()


def cut(image: Array, x: int, y: int, w: int, h: int, border: int = cv2.BORDER_REPLICATE) -> Array:
    """A copy of that rectangle, filled with `border` where it leaves the image."""
    height, width = image.shape[:2]
    if 0 <= x <= width - w and 0 <= y <= height - h:
        return image[y : y + h, x : x + w].copy()
    left, top = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
    inside = image[top : max(y + h, top + 1), left : max(x + w, left + 1)]
    above, before = min(max(-y, 0), h - 1), min(max(-x, 0), w - 1)
    below, after = h - above - inside.shape[0], w - before - inside.shape[1]
    return cv2.copyMakeBorder(inside, above, below, before, after, border)


def shrink(image: Array, width: int, height: int) -> Array:
    """Resize without aliasing. Halving is much quicker than INTER_AREA at other ratios."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return image if image.shape[:2] == (height, width) else cv2.resize(image, (width, height))


def cut_square(image: Array, x: int, y: int, side: int, size: int, border: int = cv2.BORDER_REPLICATE) -> Array:
    """A square of the image, resized to `size`. Of a huge one, only some pixels are read."""
    step = max(side // (4 * size), 1)
    sparse = image[y % step :: step, x % step :: step]
    return shrink(cut(sparse, x // step, y // step, round(side / step), round(side / step), border), size, size)


class View(NamedTuple):
    """An image or a part of it, turned so that a face that leans clockwise by `angle` degrees stands upright."""

    pixels: Array
    angle: int
    middle: complex  # of the view, as x + iy in the image
    scale: float  # pixels of the image in one of the view

    @classmethod
    def around(cls, image: Array, centre: tuple[float, float], side: float, largest: int, angle: int) -> View:
        """A square, at the image's own resolution or shrunk to `largest` pixels."""
        side = max(round(side), 8)
        x, y = (round(each - side / 2) for each in centre)
        size = min(side, largest)
        pixels = _turn(cut_square(image, x, y, side, size), angle, size, size, cv2.BORDER_REPLICATE)
        return cls(pixels, angle, complex(x + side / 2, y + side / 2), side / size)

    @classmethod
    def whole(cls, image: Array, angle: int, scale: float = 1.0) -> View:
        middle = complex(image.shape[1], image.shape[0]) / 2
        small = shrink(image, max(round(image.shape[1] / scale), 1), max(round(image.shape[0] / scale), 1))
        (height, width), turn = small.shape[:2], cmath.rect(1, math.radians(angle))
        along, across = abs(turn.real), abs(turn.imag)
        size = round(width * along + height * across), round(width * across + height * along)
        return cls(_turn(small, angle, *size, cv2.BORDER_CONSTANT), angle, middle, scale)

    @property
    def _mapping(self) -> tuple[complex, complex]:
        """A point p of the view is p * step + origin in the image, both measured from the corner of the first pixel."""
        step = cmath.rect(self.scale, math.radians(self.angle))
        return step, self.middle - step * complex(self.pixels.shape[1], self.pixels.shape[0]) / 2

    def in_view(self, landmarks: Array) -> Array:
        step, origin = self._mapping
        return _mapped(landmarks, 1 / step, -origin / step)

    def in_image(self, found: Detection) -> Detection:
        """The box keeps the face's own width and height, which trade places when it lies on its side."""
        step, origin = self._mapping
        centre, w, h = complex(*found.box.centre) * step + origin, found.box.w * self.scale, found.box.h * self.scale
        w, h = (h, w) if round(self.angle / 90) % 2 else (w, h)
        box = Box(centre.real - w / 2, centre.imag - h / 2, w, h)
        return Detection(box, _mapped(found.landmarks, step, origin), found.score, self.angle % 360, found.doubtful)


def _mapped(landmarks: Array, step: complex, origin: complex) -> Array:
    """Landmarks are measured from the middle of the first pixel."""
    points = np.ascontiguousarray(landmarks, np.float32).view(np.complex64)
    moved: Array = points * step + (origin + (step - 1) * (0.5 + 0.5j))
    return moved.view(np.float32)


def _turn(image: Array, angle: int, width: int, height: int, border: int) -> Array:
    """Turned anticlockwise about its middle, which becomes the middle of an image of that size."""
    if angle % 90 == 0:
        return cv2.rotate(image, _QUARTER_TURNS[angle % 360]) if angle % 360 else image
    transform = cv2.getRotationMatrix2D(((image.shape[1] - 1) / 2, (image.shape[0] - 1) / 2), angle, 1)
    transform[:, 2] += (width - image.shape[1]) / 2, (height - image.shape[0]) / 2
    return cv2.warpAffine(image, transform, (width, height), borderMode=border)


def crop_face(image: Array, detection: Detection) -> Crop:
    """The face upright, at the frame's own resolution, or less if it is large."""
    view = View.around(image, detection.box.centre, MARGIN * detection.box.side, MAX_CROP_SIDE, detection.angle)
    return Crop(view.pixels, view.in_view(detection.landmarks))


def similarity_transform(landmarks: Array) -> Array:
    """The 2x3 rotation, scale and shift that brings the landmarks closest to CANONICAL."""
    points = landmarks[:, 0] + 1j * landmarks[:, 1]
    centre = points.sum() / 5
    points = points - centre
    a = np.vdot(points, _TARGET - _TARGET_CENTRE) / max(np.vdot(points, points).real, 1e-6)
    b = _TARGET_CENTRE - a * centre
    return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])


def align(crop: Crop, side: int = SIDE) -> Array:
    """The face upright, with its landmarks at CANONICAL scaled to `side`."""
    transform = similarity_transform(crop.landmarks) * (side / SIDE)
    return cv2.warpAffine(crop.pixels, transform, (side, side), borderMode=cv2.BORDER_REPLICATE)

"""Cutting faces out of frames, and turning them upright."""

from __future__ import annotations

import cv2
import numpy as np

from face_memory.vision.face import Array, Crop, Detection

SIDE = 112
# Where SFace expects the five landmarks in its SIDE x SIDE input.
CANONICAL = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
MAX_CROP_SIDE = 160
_MARGIN = 1.5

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


def crop_face(image: Array, detection: Detection) -> Crop:
    """The face at the frame's own resolution, or less if it is large."""
    cx, cy = detection.box.centre
    side = max(round(_MARGIN * max(detection.box.w, detection.box.h)), 8)
    x, y = round(cx - side / 2), round(cy - side / 2)
    kept = min(side, MAX_CROP_SIDE)
    landmarks = (detection.landmarks - (x - 0.5, y - 0.5)) * (kept / side) - 0.5
    return Crop(cut_square(image, x, y, side, kept), landmarks.astype(np.float32))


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

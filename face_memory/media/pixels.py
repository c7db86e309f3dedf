"""The limits and the sample depth that every image is held to, wherever it comes from."""

from __future__ import annotations

import cv2

from face_memory.errors import Code, FaceMemoryError
from face_memory.vision.face import Array

MAX_PIXELS = 80_000_000
MAX_SIDE = 30_000
SIZE_LIMIT = f"the limit is {MAX_PIXELS // 1_000_000} megapixels and {MAX_SIDE} pixels a side"


def check_size(width: int, height: int) -> None:
    """Raise for an empty or oversized image. Call it before any pixel is decoded."""
    if width < 1 or height < 1:
        raise FaceMemoryError(Code.BAD_IMAGE, f"the image is empty ({width}x{height})")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise FaceMemoryError(Code.TOO_LARGE, f"the image is too large ({width}x{height}): {SIZE_LIMIT}")


def to_8_bits(samples: Array) -> Array:
    """Scale wide samples to bytes. Sensors put 10, 12 or 14 bits in 16 without saying so: the brightest one tells."""
    brightest = int(samples.max())
    bits = next((bits for bits in (8, 10, 12, 14) if brightest < 1 << bits), 16)
    return cv2.convertScaleAbs(samples, alpha=255 / ((1 << bits) - 1))

"""A view's face as the JPEG that is stored, and back."""

from __future__ import annotations

import cv2
import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.vision.face import Array, Crop

JPEG_QUALITY = 95


def encode_crop(pixels: Array) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def decode_crop(jpeg: bytes, landmarks: Array) -> Crop:
    pixels = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    if pixels is None:
        raise FaceMemoryError(Code.BAD_IMAGE, "the picture of a view is damaged; nothing was changed")
    return Crop(pixels, landmarks)

"""Finds the faces in a photo, whichever way up it is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.vision import lookalikes, upright
from face_memory.vision.align import shrink
from face_memory.vision.face import Array, Box, Detection, Detector, Face, distinct, largest
from face_memory.vision.quality import make_face
from face_memory.vision.tracker import START_SCORE

SMALLEST, SMALLEST_IF_LARGE = 30.0, 40.0  # pixels of face that are looked for; the second from 1,920 pixels a side
_SHARE = 48  # and in between, this share of the longer side
SETTLED = 0.78  # a face that scores this, and less in every turned view, shows that the photo is upright


def as_bgr(image: Array) -> Array:
    if not isinstance(image, np.ndarray):
        raise FaceMemoryError(Code.BAD_IMAGE, f"an image must be a NumPy array, not {type(image).__name__}")
    channels = image.shape[2] if image.ndim == 3 else 1
    if image.dtype != np.uint8 or image.ndim not in (2, 3) or channels not in (1, 3, 4) or not image.size:
        found = f"{image.dtype} of shape {image.shape}"
        raise FaceMemoryError(Code.BAD_IMAGE, f"an image must be BGR, BGRA or grey uint8, not {found}")
    return image if channels == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR)


def find_in_photo(detector: Detector, image: Array) -> list[Face]:
    """The faces, largest first."""
    image = as_bgr(image)
    found, up = _search(detector, image, 0), 0
    if _best(found, 0) < SETTLED:
        for angle in upright.other_angles(0):
            if angle % 90 and _best(found, up) >= upright.CLEAR:
                break
            turned = _search(detector, image, angle)
            if angle % 90:
                found = distinct(found + [each for each in turned if each.score >= upright.CLEAR])
            elif _best(turned, angle) >= max(upright.CLEAR, _best(found, up)):
                found, up = turned, angle
                if _best(found, up) >= upright.SURE:
                    break
    # A face that stands another way than the photo is believed only if it is clear.
    found = [each for each in found if each.quarter == up or each.score >= upright.CLEAR]
    return [make_face(image, each) for each in _human(detector, image, largest(found))]


def _human(detector: Detector, image: Array, found: list[Detection]) -> Iterator[Detection]:
    """Without what is surely no person's face. What may be none gets a score with which it cannot be enrolled."""
    for each in found:
        log_odds = lookalikes.humanity(detector, image, each)
        if log_odds >= lookalikes.NOT_HUMAN:
            yield each if log_odds >= lookalikes.HUMAN else replace(each, score=START_SCORE)


def _best(found: list[Detection], quarter: int) -> float:
    return max((each.score for each in found if each.quarter == quarter), default=0.0)


def _search(detector: Detector, image: Array, angle: int) -> list[Detection]:
    min_size = max(SMALLEST, max(image.shape) / _SHARE)
    if angle % 90 == 0:  # tilted views are large, and a head that is found only in one of them is the photo's subject
        min_size = min(min_size, SMALLEST_IF_LARGE)
    found = _upright_faces(detector, image, min_size, angle)
    return found if found or angle % 90 else _search_tight(detector, image, angle)


def _upright_faces(detector: Detector, image: Array, min_size: float, angle: int) -> list[Detection]:
    found = [each for each in upright.scan(detector, image, min_size, angle) if each.score >= START_SCORE]
    return distinct([upright.righted(detector, image, each, 0) for each in largest(found)])


def _search_tight(detector: Detector, image: Array, angle: int) -> list[Detection]:
    """Detectors want some background around a face; give it to one that fills its picture."""
    scale, pad = 96 / max(image.shape), 32
    small = shrink(image, max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1))
    padded = cv2.copyMakeBorder(small, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
    return [
        replace(
            each, box=Box(*(np.array(each.box.moved(-pad, -pad)) / scale)), landmarks=(each.landmarks - pad) / scale
        )
        for each in _upright_faces(detector, padded, 40, angle)
    ]

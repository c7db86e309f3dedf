"""Finds the faces in a photo or a stream, searching no more of each frame than it must."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.settings import Settings
from face_memory.vision.align import cut, shrink
from face_memory.vision.clock import NOMINAL_STEP, StreamClock
from face_memory.vision.face import MAX_FACES, Array, Box, Detection, Detector, Face, distinct
from face_memory.vision.quality import make_face
from face_memory.vision.tracker import START_SCORE, Tracker

THUMBNAIL = 24
STILL = 12  # grey levels, root mean square, that a white face may change by and be the same; a darker one, less


class _Found(NamedTuple):
    detection: Detection
    face: Face
    thumbnail: Array


def as_bgr(image: Array) -> Array:
    if not isinstance(image, np.ndarray):
        raise FaceMemoryError(Code.BAD_IMAGE, f"an image must be a NumPy array, not {type(image).__name__}")
    channels = image.shape[2] if image.ndim == 3 else 1
    if image.dtype != np.uint8 or image.ndim not in (2, 3) or channels not in (1, 3, 4) or not image.size:
        found = f"{image.dtype} of shape {image.shape}"
        raise FaceMemoryError(Code.BAD_IMAGE, f"an image must be BGR, BGRA or grey uint8, not {found}")
    return image if channels == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR)


def _largest(detections: list[Detection]) -> list[Detection]:
    return sorted(detections, key=lambda each: -each.box.w * each.box.h)[:MAX_FACES]


def find_in_photo(detector: Detector, image: Array) -> list[Face]:
    """The faces, largest first."""
    image = as_bgr(image)
    found = detector.detect(image, max(30.0, max(image.shape) / 48))
    if not any(each.score >= START_SCORE for each in found):
        found = _detect_tight(detector, image)
    return [make_face(image, each) for each in _largest(found) if each.score >= START_SCORE]


def _detect_tight(detector: Detector, image: Array) -> list[Detection]:
    """Detectors want some background around a face; give it to one that fills its picture."""
    scale, pad = 96 / max(image.shape), 32
    small = shrink(image, max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1))
    found = detector.detect(cv2.copyMakeBorder(small, pad, pad, pad, pad, cv2.BORDER_REPLICATE), 40)
    return [
        Detection(Box(*((np.array(each.box) - (pad, pad, 0, 0)) / scale)), (each.landmarks - pad) / scale, each.score)
        for each in found
    ]


def _thumbnail(image: Array, box: Box) -> Array:
    return shrink(cut(image, *(round(value) for value in box)), THUMBNAIL, THUMBNAIL)


class FaceFinder:
    """One camera's faces, tracked. A face whose pixels have not changed is not searched for again."""

    def __init__(self, detector: Detector, settings: Settings) -> None:
        self._detector = detector
        self.settings = settings  # may be replaced between frames
        self._tracker, self._clock = Tracker(), StreamClock()
        self._shape: tuple[int, ...] = ()
        self._frames_to_scan, self._next_scan = 0, 0.0
        self._last: dict[str, _Found] = {}  # by track, for those in view

    def process(self, image: Array, stamp: float) -> list[Face]:
        image, now = as_bgr(image), self._clock.advance(stamp)
        if image.shape != self._shape:
            self._shape, self._tracker.tracks, self._frames_to_scan = image.shape, [], 0
        tracked = self._tracker.update(_largest(self._detect(image, now)), now)
        last, self._last, faces = self._last, {}, []
        for detection, track_id, jumped in tracked:
            found = last.get(track_id)
            if not found or found.detection is not detection:
                found = _Found(detection, make_face(image, detection), _thumbnail(image, detection.box))
            self._last[track_id] = found
            faces.append(replace(found.face, track_id=track_id, jumped=jumped or self._clock.rewound))
        return faces

    def _detect(self, image: Array, now: float) -> list[Detection]:
        self._frames_to_scan -= 1
        due = self._frames_to_scan <= 0 or now >= self._next_scan or self._clock.rewound
        found, just_lost = self._scan(image, now) if due else [], False
        for track in self._tracker.tracks:
            expected = track.expected
            if not any(each.box.overlap(expected) > 0.5 for each in found):
                near = self._unchanged(image, track.id) or self._detector.detect_near(image, expected)
                near.sort(key=lambda each: -each.box.overlap(expected))
                # A neighbour that the window cuts through is left to its own search.
                found += near[:1] + [each for each in near[1:] if each.box.overlap(expected) > 0.1]
                just_lost |= not near and not track.missed
        if just_lost and not due and self._detector.scan_cost == 1:  # it may have leapt
            found += self._scan(image, now)
        return distinct(found)

    def _scan(self, image: Array, now: float) -> list[Detection]:
        interval = self.settings.scan_interval * self._detector.scan_cost
        self._frames_to_scan, self._next_scan = interval, now + (interval + 0.5) * NOMINAL_STEP
        min_size = min(self.settings.min_face_size, max(len(image) / 6, 20))  # small frames are cheap
        return self._detector.detect(image, min_size)

    def _unchanged(self, image: Array, track_id: str) -> list[Detection]:
        last = self._last.get(track_id)
        if last:
            change = cv2.norm(_thumbnail(image, last.detection.box), last.thumbnail) / math.sqrt(last.thumbnail.size)
            if change < STILL * last.face.quality.brightness:
                return [last.detection]
        return []

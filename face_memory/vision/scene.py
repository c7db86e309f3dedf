"""A frame in miniature: enough to tell whether the view has changed, and how far the camera has panned."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from face_memory.vision.align import shrink
from face_memory.vision.face import Array

WIDTH, HEIGHT = 64, 48
CHANGE = 0.12  # of the mean brightness. One pixel of the miniature changes by more when a small face comes into it
MIN_CHANGE = 8  # grey levels, which the noise of a dim frame stays under
MIN_PEAK = 0.2  # of the phase correlation. Below it, two frames are not the same view moved
_TAPER = cv2.createHanningWindow((WIDTH, HEIGHT), cv2.CV_32F)


def colourfulness(image: Array) -> float:
    """Grey levels by which the pixels stray from shades of one tint: 0 for a grey or an infrared camera."""
    return float(np.sqrt(abs(np.linalg.eigvalsh(np.cov(image.reshape(-1, 3).T))[1])))


class Scene:
    def __init__(self, image: Array, previous: Scene | None = None) -> None:
        self._step = image.shape[1] / WIDTH, image.shape[0] / HEIGHT
        self.pixels = shrink(cv2.resize(image, (2 * WIDTH, 2 * HEIGHT), interpolation=cv2.INTER_NEAREST), WIDTH, HEIGHT)
        # Pixel for pixel, as no camera's frames are.
        self.repeated = previous is not None and not cv2.norm(self.pixels, previous.pixels, cv2.NORM_INF)

    @cached_property
    def _grey(self) -> Array:
        return cv2.cvtColor(self.pixels, cv2.COLOR_BGR2GRAY).astype(np.float32)

    @cached_property
    def colour(self) -> float:
        return colourfulness(shrink(self.pixels, WIDTH // 2, HEIGHT // 2))

    def differs(self, other: Scene) -> bool:
        change = np.abs(cv2.blur(self._grey - other._grey, (3, 3))).max()
        return bool(change > max(CHANGE * self._grey.mean(), MIN_CHANGE))

    def pan_since(self, earlier: Scene) -> tuple[float, float]:
        """The pixels of the frame by which most of the view has moved, right and down."""
        (right, down), peak = cv2.phaseCorrelate(earlier._grey * _TAPER, self._grey * _TAPER)
        return (right * self._step[0], down * self._step[1]) if peak > MIN_PEAK else (0.0, 0.0)

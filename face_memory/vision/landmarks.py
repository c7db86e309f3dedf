"""Five landmarks and a box from a rough guess, by a few linear steps on gradient histograms (supervised descent)."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from face_memory.vision.align import cut, shrink
from face_memory.vision.face import Array, Box, Detection

FITTED = Path(__file__).parents[1] / "fitted" / "landmarks.npz"

# A shape is nine complex points x + iy: the five landmarks, then the middles of the box's left, right, top and bottom.
# This is a typical one, centred on a box of height 1.
MEAN_SHAPE = np.array(
    [-0.176 - 0.128j, 0.176 - 0.128j, 0.072j, -0.149 + 0.23j, 0.149 + 0.23j, -0.38, 0.38, -0.5j, 0.5j], np.complex128
)
_CENTRED = MEAN_SHAPE - MEAN_SHAPE.mean()
_PROJECTION = _CENTRED.conj() / np.vdot(_CENTRED, _CENTRED).real

# Each step sees the face this many pixels high, and in all but the first two also the surroundings of each landmark.
STEPS = ((32, False), (40, False), (48, True), (64, True), (80, True))
FACE, WINDOW = 64, 128  # the steps work on a grey window of this side, in which the face is about that high
_WHOLE, _LOCAL = 48, 24  # sides of the windows, pixels
TEMPER = 3  # spreads scores as YuNet's are: a clear face gets over 0.9, and a partly covered one less
START = MEAN_SHAPE * FACE + (WINDOW - 1) * (0.5 + 0.5j)


def _histograms(side: int, block: int, stride: int) -> cv2.HOGDescriptor:
    cell = block // 2
    return cv2.HOGDescriptor(
        (side, side), (block, block), (stride, stride), (cell, cell), 12, 1, -1, 0, 0.2, True, 64, True
    )


_whole, _local = _histograms(_WHOLE, 16, 8), _histograms(_LOCAL, 12, 12)


def pose_of(shape: Array) -> tuple[complex, complex]:
    """The `scale` (with rotation) and `centre` for which MEAN_SHAPE * scale + centre is closest to the shape."""
    scale = complex(_PROJECTION @ shape)
    return scale, complex(shape.sum() - scale * MEAN_SHAPE.sum()) / len(shape)


def shape_of(detection: Detection) -> Array:
    x, y, w, h = detection.box
    edges = complex(x + w / 2, y + h / 2) + np.array([-w, w, -1j * h, 1j * h]) / 2
    return np.concatenate([detection.landmarks @ (1, 1j), edges])


def window_around(image: Array, box: Box) -> tuple[Array, float, complex]:
    """The grey window for a box in a BGR image. A point p in it is p * scale + origin in the image."""
    side = max(round(box.h * WINDOW / FACE), 8)
    x, y = (round(centre - side / 2) for centre in box.centre)
    scale = side / WINDOW
    grey = shrink(cv2.cvtColor(cut(image, x, y, side, side), cv2.COLOR_BGR2GRAY), WINDOW, WINDOW)
    return grey, scale, complex(x, y) + (scale - 1) * (0.5 + 0.5j)


def _upright(grey: Array, step: complex, centre: complex, side: int) -> Array:
    """A square around `centre` whose pixels are `step` apart."""
    corner = centre - step * (1 + 1j) * (side - 1) / 2
    transform = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(grey, transform, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def features(grey: Array, shape: Array, step: int) -> Array:
    """What that step sees of the face in a window."""
    height, local = STEPS[step]
    scale, centre = pose_of(shape)
    parts = [np.ravel(_whole.compute(_upright(grey, scale / min(height, _WHOLE), centre, _WHOLE)))]
    if local:
        strip = np.vstack([_upright(grey, scale / height, point, _LOCAL) for point in shape[:5]])
        parts.append(np.ravel(_local.compute(strip, (_LOCAL, _LOCAL))))
    return np.concatenate([*parts, np.ones(1, np.float32)])


@dataclass
class LandmarkModel:
    """`python -m tools.fit_classic` fits the one that ships."""

    steps: list[Array]  # features -> the move of each point, as (x, y) in face heights
    judge: Array  # the last step's features -> the log odds that this is a face

    @classmethod
    def load(cls, path: Path = FITTED) -> LandmarkModel:
        with np.load(path) as file:
            *steps, judge = (file[name].astype(np.float32) for name in file.files)
        return cls(steps, judge)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, *(each.astype(np.float16) for each in (*self.steps, self.judge)))

    def descend(self, grey: Array, shape: Array) -> tuple[Array, Array]:
        """The fitted shape, and the features that the last step saw."""
        for step, weights in enumerate(self.steps):
            seen = features(grey, shape, step)
            shape = shape + pose_of(shape)[0] * (seen @ weights).view(np.complex64)
        return shape, seen

    def locate(self, image: Array, box: Box, evidence: float = 0.0) -> Detection:
        """The face that `box` roughly covers in a BGR image. It scores over 0.5 if it is likelier a face than not.

        `evidence` is what else speaks for a face there, in log odds.
        """
        grey, scale, origin = window_around(image, box)
        shape, seen = self.descend(grey, START)
        log_odds = float(seen @ self.judge) + evidence
        return detection_of(shape * scale + origin, float(1 / (1 + np.exp(-log_odds / TEMPER))))


def detection_of(shape: Array, score: float) -> Detection:
    left, right, top, bottom = shape[5:]
    centre, w, h = shape[5:].mean(), float(abs(right - left)), float(abs(bottom - top))
    box = Box(float(centre.real) - w / 2, float(centre.imag) - h / 2, w, h)
    return Detection(box, np.column_stack([shape[:5].real, shape[:5].imag]).astype(np.float32), score)

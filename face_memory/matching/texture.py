"""What the classic engine measures of a face: a grid of Gabor jets and an ARENA template, under even light."""

from __future__ import annotations

import cv2
import numpy as np

from face_memory.matching import arena, gabor
from face_memory.vision.align import align
from face_memory.vision.face import Array, Crop

SIDE = 96  # of the aligned face; the eyes are 30 pixels apart
ROWS = (30, 38, 45, 52, 60, 68, 75, 82)
COLUMNS = (22, 28, 34, 40, 46, 50, 56, 62, 68, 74)
WAVELENGTHS = (4.5, 6.5, 9.4, 13.5)  # finer ones see the camera more than the face
ORIENTATIONS = 8
INNER = np.s_[26:90, 16:80]  # what the template covers: no hair, and little background
TEMPLATE_WEIGHT = 0.06

POINTS = len(ROWS) * len(COLUMNS) // 2  # once the halves are folded together
JETS = POINTS * len(WAVELENGTHS) * ORIENTATIONS
LENGTH = JETS + arena.SIDE**2 // 2

_sample = gabor.JetSampler(
    [(x, y) for y in ROWS for x in COLUMNS], gabor.kernels(WAVELENGTHS, 17, ORIENTATIONS, spread=0.65), SIDE
)
_MIRRORED = -np.arange(ORIENTATIONS) % ORIENTATIONS
_LOG = np.log(np.arange(256, dtype=np.float32) + 4)


def even_light(grey: Array) -> Array:
    """Log intensity less its local mean, over its local contrast, with glints and shadow edges squashed: -1 to 1."""
    unit = min(grey.shape) / SIDE
    detail: Array = cv2.LUT(grey, _LOG)
    detail -= cv2.GaussianBlur(detail, (0, 0), 3.75 * unit)
    contrast = np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 6 * unit))
    return np.tanh(detail / (1.5 * (contrast + 0.1 * contrast.mean() + np.float32(1e-3))))


def root_jets(responses: Array) -> Array:
    """Unit jets along the last axis. The root keeps one strong edge from ruling a jet."""
    magnitudes = np.abs(responses) + np.float32(1e-3)
    return np.sqrt(magnitudes / magnitudes.sum(axis=-1, keepdims=True))


def measure(crop: Crop) -> Array:
    """float32 (LENGTH,). The right half is mirrored onto the left, so a turn or lamp to either side looks alike."""
    even = even_light(cv2.cvtColor(align(crop, SIDE), cv2.COLOR_BGR2GRAY))
    jets = root_jets(_sample(even)).reshape(len(ROWS), len(COLUMNS), len(WAVELENGTHS), ORIENTATIONS)
    jets = (jets + jets[:, ::-1, :, _MIRRORED])[:, : len(COLUMNS) // 2]
    template = arena.template(even[INNER]).reshape(arena.SIDE, arena.SIDE)
    template = (template + template[:, ::-1])[:, : arena.SIDE // 2]
    return np.concatenate([jets.ravel(), np.float32(TEMPLATE_WEIGHT) * template.ravel()])

"""Gabor jets, as in Huang et al., "Face Recognition by Incremental Learning"."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from face_memory.vision.face import Array

SIDE = 64  # of the aligned grey face that `jets` takes
ORIENTATIONS = 6
WAVELENGTHS = (4.0, 6.0, 9.0)  # pixels; the eyes are 20 apart

# Alignment puts the eyes at (22, 29) and (42, 29), so these (x, y) are fixed relative to them.
POINTS = (
    *((20, 23), (32, 24), (44, 23)),  # brows
    *((15, 30), (22, 29), (32, 31), (42, 29), (49, 30)),  # eyes
    *((26, 42), (32, 40), (38, 42)),  # nose
    *((24, 52), (32, 49), (40, 52), (32, 55)),  # mouth
    *((14, 39), (50, 39), (17, 48), (47, 48)),  # cheeks
)


def kernels(wavelengths: Sequence[float], radius: int, orientations: int = ORIENTATIONS, spread: float = 0.5) -> Array:
    """Complex kernels of equal energy that ignore brightness, one a column. Sigma is `spread` wavelengths."""
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1)
    columns = []
    for wavelength in wavelengths:
        envelope = np.exp(-(x**2 + y**2) / (2 * (spread * wavelength) ** 2))
        for angle in np.arange(orientations) * np.pi / orientations:
            wave = np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength)
            kernel = envelope * (wave - np.average(wave, weights=envelope))
            columns.append(kernel / np.linalg.norm(kernel))
    return np.ascontiguousarray(np.transpose(columns), np.complex64)


class JetSampler:
    """Gabor responses at fixed points: their patches times one kernel matrix, with no filtering of the image."""

    def __init__(self, points: Sequence[tuple[int, int]], bank: Array, side: int = SIDE) -> None:
        self._side, self._radius = side, round(len(bank) ** 0.5) // 2
        self._bank = bank.view(np.float32)
        self._x, self._y = np.transpose(points)

    def __call__(self, grey: Array) -> Array:
        """Complex (points, kernels)."""
        if grey.shape != (self._side, self._side):
            raise ValueError(f"expected a grey face of {self._side}x{self._side} pixels, not of shape {grey.shape}")
        r = self._radius
        padded = cv2.copyMakeBorder(grey, r, r, r, r, cv2.BORDER_REPLICATE)
        windows = np.ndarray((*grey.shape, 2 * r + 1, 2 * r + 1), padded.dtype, padded.data, strides=padded.strides * 2)
        patches = windows[self._y, self._x].reshape(len(self._x), -1).astype(np.float32)
        return (patches @ self._bank).view(np.complex64)


_sample = JetSampler(POINTS, kernels(WAVELENGTHS, radius=10))


def jets(grey: Array) -> Array:
    """Eq. 5 at each of the 19 points: float32 (19, 18), each row of unit length."""
    # The floor gives a featureless patch a flat jet instead of amplified rounding noise.
    magnitudes = np.abs(_sample(grey)) + np.float32(0.05)
    return magnitudes / np.sqrt(np.einsum("ij,ij->i", magnitudes, magnitudes))[:, None]


def similarity(a: Array, b: Array) -> Array:
    """Eq. 6 and 7: the mean cosine of corresponding jets, 0 to 1. Broadcasts over leading axes."""
    return np.einsum("...ij,...ij->...", a, b) / np.float32(a.shape[-2])

"""Prepares a face for SFace, which was trained on well-lit photos and takes a sensor's noise for detail."""

from __future__ import annotations

import cv2
import numpy as np

from face_memory.vision.align import align
from face_memory.vision.face import Array, Crop

NOISY = (0.1, 0.45)  # noise over contrast: a face is left as it is up to the first, and fully treated from the second
BLUR, COLOUR_BLUR = 1.3, 4.0  # sigmas, in pixels of the aligned face. Colour has the most noise and the least detail
DIM = 60.0  # the grey level that a darker face is raised to. More gain would raise the noise with it

_SECOND_DIFFERENCE = np.outer((1, -2, 1), (1, -2, 1)).astype(np.float32) / 6  # unit gain for noise, none for shading
_MEDIAN_TO_SIGMA = 1.48


def noisiness(crop: Crop) -> float:
    """The noise in the middle of the crop, as a share of the contrast there."""
    margin = len(crop.pixels) // 4
    green = crop.pixels[margin:-margin, margin:-margin, 1].astype(np.float32)
    noise = _MEDIAN_TO_SIGMA * np.median(np.abs(cv2.filter2D(green, -1, _SECOND_DIFFERENCE)))
    return float(noise / max(green.std(), 1.0))


def conditioned(crop: Crop) -> Array:
    """The aligned face in BGR, smoothed and brightened as far as its noise calls for."""
    strength = float(np.interp(noisiness(crop), NOISY, (0, 1)))
    if not strength:
        return align(crop)
    face = cv2.cvtColor(align(Crop(crop.pixels.astype(np.float32), crop.landmarks)), cv2.COLOR_BGR2YCrCb)
    smooth = cv2.GaussianBlur(face, (0, 0), COLOUR_BLUR * strength**0.5)
    smooth[..., 0] = cv2.GaussianBlur(face[..., 0], (0, 0), BLUR * strength**0.5)
    gain = max(DIM / max(float(smooth[35:100, 30:82, 0].mean()), 1.0), 1.0) ** strength
    return (cv2.cvtColor(smooth, cv2.COLOR_YCrCb2BGR) * gain).round().clip(0, 255).astype(np.uint8)

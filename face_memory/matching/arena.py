"""ARENA, as in Sim et al., "High-Performance Memory-based Face Recognition for Visitor Identification"."""

from __future__ import annotations

import cv2
import numpy as np

from face_memory.vision.face import Array

SIDE = 16
DELTA = 10  # L0* takes pixels that differ by no more than this as equal
VARIANTS = 10


def template(grey: Array, side: int = SIDE) -> Array:
    """Local averages of a grey uint8 image: uint8 (side * side,)."""
    return cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA).ravel()


def distance(a: Array, b: Array, p: float = 0) -> Array:
    """Lp* of uint8 templates, the sum of |a - b| ** p; L0* counts differences over DELTA. Broadcasts."""
    if p < 0:
        raise ValueError(f"p must be 0 or more, not {p}")
    difference = np.maximum(a, b) - np.minimum(a, b)
    if p == 0:
        return (difference > DELTA).sum(axis=-1)
    if p == 1:
        return difference.sum(axis=-1, dtype=np.int64)
    return (np.arange(256.0) ** p)[difference].sum(axis=-1)


def stretch(grey: Array) -> Array:
    """Intensities scaled and shifted to span 0 to 255."""
    return cv2.normalize(grey, np.empty_like(grey), 0, 255, cv2.NORM_MINMAX)


def equalise(grey: Array) -> Array:
    """Intensities spread evenly over 0 to 255."""
    return cv2.equalizeHist(grey)


def variants(grey: Array, rng: np.random.Generator, count: int = VARIANTS) -> list[Array]:
    """Synthetic images: turned up to 5 degrees, scaled up to 5% and moved up to 2 pixels, with replicated borders."""
    height, width = grey.shape
    images = []
    for angle, scale, dx, dy in rng.uniform((-5, 0.95, -2, -2), (5, 1.05, 2, 2), (count, 4)):
        transform = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, scale)
        transform[:, 2] += dx, dy
        images.append(cv2.warpAffine(grey, transform, (width, height), borderMode=cv2.BORDER_REPLICATE))
    return images

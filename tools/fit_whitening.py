"""Fits the whitening that ships with the classic matcher."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
from tqdm import tqdm

from face_memory.matching.fused import Basis
from face_memory.matching.texture import measure
from face_memory.matching.whitening import Damping
from face_memory.vision.align import crop_face
from face_memory.vision.face import Array, Crop
from face_memory.vision.landmarks import LandmarkModel, detection_of
from tools.fit_samples import Sample, degrade, smooth_noise

SHARES = {"orl": 0.6, "pointing04": 0.32, "clips": 0.08}
DIRECTIONS = 384
FLOOR = 0.15  # added to each direction's variance, in units of the mean variance
SHADE, DIM, SMEAR, JPEG, TIGHT = 0.35, 0.15, 0.4, 0.3, 0.1  # how often a face is treated so


def _shade(grey: Array, rng: np.random.Generator) -> Array:
    """As if lit from one side."""
    y, x = np.mgrid[: len(grey), : len(grey)] / len(grey) - 0.5
    angle = rng.normal(0, 0.6) + np.pi * rng.integers(2)
    across = x * np.cos(angle) + y * np.sin(angle) + rng.normal(0, 0.06) + 0.04 * smooth_noise(rng, len(grey), 8)
    dark = rng.uniform(0.05, 0.6)
    return (grey * (dark + (1 - dark) / (1 + np.exp(-across / rng.uniform(0.01, 0.08))))).astype(np.uint8)


def _smear(grey: Array, rng: np.random.Generator) -> Array:
    """Blurred or sharpened along one direction, as by motion or a camera's scan lines."""
    angle = rng.uniform(0, np.pi) if rng.random() < 0.4 else rng.integers(2) * np.pi / 2
    y, x = np.mgrid[-3:4, -3:4]
    place = (x + 1j * y) * np.exp(-1j * angle)
    kernel = np.exp(-((place.real / rng.uniform(0.5, 2.2)) ** 2) / 2 - place.imag**2 / 0.4)
    blurred = cv2.filter2D(grey, -1, kernel / kernel.sum())
    return blurred if rng.random() < 0.65 else cv2.addWeighted(grey, 2.2, blurred, -1.2, 0)


def _varied(crop: Crop, rng: np.random.Generator) -> Crop:
    grey = cv2.cvtColor(crop.pixels, cv2.COLOR_BGR2GRAY)
    side = len(grey)
    if rng.random() < SHADE:
        grey = _shade(grey, rng)
    if rng.random() < DIM:
        grey = (grey * rng.uniform(0.05, 0.4)).astype(np.uint8)
    grey = degrade(grey, rng, cover=0.1)
    if rng.random() < SMEAR:
        grey = _smear(grey, rng)
    if rng.random() < JPEG:
        small = round(min(side, rng.uniform(60, 160)))
        packed = cv2.imencode(
            ".jpg",
            cv2.resize(grey, (small, small), interpolation=cv2.INTER_AREA),
            (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))),
        )[1]
        grey = cv2.resize(np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE)), (side, side))
    if rng.random() < TIGHT:  # cut off by the picture's edges
        top, bottom, left, right = (rng.uniform(0.15, 0.3, 4) * side).astype(int).tolist()
        grey = cv2.copyMakeBorder(grey[top:-bottom, left:-right], top, bottom, left, right, cv2.BORDER_REPLICATE)
    return Crop(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), crop.landmarks + rng.normal(0, 0.008 * side, (5, 2)))


def fit_whitening(samples: Sequence[Sample], landmarks: LandmarkModel, count: int) -> Basis:
    rng = np.random.default_rng(0)
    samples = [each for each in samples if each.turn <= 45]
    crops = [crop_face(each.image, landmarks.locate(each.image, detection_of(each.shape, 1).box)) for each in samples]
    sizes = Counter(each.source for each in samples)
    odds = np.array([SHARES[each.source] / sizes[each.source] for each in samples])
    people = defaultdict(list)
    for i in tqdm(rng.choice(len(samples), count, p=odds / odds.sum()), "Fitting the whitening", disable=None):
        people[samples[i].person].append(measure(crops[i] if rng.random() < 0.15 else _varied(crops[i], rng)))
    # Damping what sets people apart damps those very people, and the more so the fewer they are: only ORL has enough.
    orl = {each.person for each in samples if each.source == "orl"}
    measured = np.vstack([views for person, views in people.items() if person in orl or not orl])
    mean = measured.mean(axis=0)
    # Variation within a person counts twice, and between people once: what many faces share says little.
    rows = np.vstack([measured - mean, *(views - np.mean(views, axis=0) for views in people.values())])
    floor = FLOOR * np.square(rows).sum() / rows.shape[1]
    return Basis(mean, Damping.fit(rows, lambda e: np.sqrt((e[-1] / 2 + floor) / (e + floor)), DIRECTIONS))

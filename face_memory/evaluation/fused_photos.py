"""Gabor and ARENA fused for tightly cropped photos without landmarks, as in the ARENA paper's experiments.

Nothing here is fitted. In place of alignment, each jet may move a little to find its counterpart.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from face_memory.matching import arena, gabor
from face_memory.matching.texture import root_jets
from face_memory.vision.face import Array

SIZE = (46, 56)  # half of ORL's
RADIUS = 7
STEP = 2  # pixels between jets
GRID = 3  # every third jet, across and down, looks for its counterpart
REACH = (2, 3)  # so many jets away, down and across
ARENA_WEIGHT = 0.15

_BANK = gabor.kernels((3, 4.5, 7), RADIUS, orientations=8).view(np.float32)


def _dense_jets(grey: Array) -> Array:
    small = cv2.resize(grey, SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
    patches = sliding_window_view(np.pad(small, RADIUS, "edge"), (2 * RADIUS + 1,) * 2)[::STEP, ::STEP]
    return root_jets((patches.reshape(*patches.shape[:2], -1) @ _BANK).view(np.complex64))


def gabor_likeness(images: Sequence[Array]) -> Array:
    """(n, n): eq. 7, with each jet matched to the best one near its place in the other photo or its mirror image."""
    jets = np.array([[_dense_jets(grey), _dense_jets(grey[:, ::-1])] for grey in images])
    count, _, rows, columns, length = jets.shape
    total = np.zeros((count, count), np.float32)
    places = [(y, x) for y in range(GRID // 2, rows, GRID) for x in range(GRID // 2, columns, GRID)]
    for y, x in places:
        near = jets[:, :, max(y - REACH[0], 0) : y + REACH[0] + 1, max(x - REACH[1], 0) : x + REACH[1] + 1]
        best = np.zeros_like(total)
        for candidate in near.reshape(count, -1, length).transpose(1, 0, 2):
            np.maximum(best, candidate @ jets[:, 0, y, x].T, out=best)
        total += best
    return (total + total.T) / (2 * len(places))


def arena_likeness(images: Sequence[Array]) -> Array:
    """(n, n): minus L0* from each photo to the nearest of the other, its mirror image and their synthetic variants."""
    rng = np.random.default_rng(0)
    queries = np.array([arena.template(grey) for grey in images])[:, None]
    columns = []
    for grey in images:
        shown = [each for side in (grey, cv2.flip(grey, 1)) for each in (side, *arena.variants(side, rng))]
        columns.append(arena.distance(queries, np.array([arena.template(each) for each in shown])).min(axis=1))
    return -np.transpose(columns).astype(np.float32)


def against_cohort(likeness: Array, train: Array, test: Array, labels: Array) -> Array:
    """(test, train): how far each likeness stands out from that training photo's to other people's training photos."""
    strangers = labels[train][:, None] != labels[train]
    if not strangers.any():
        raise ValueError("the training photos must show two people or more")
    cohort = np.where(strangers, likeness[np.ix_(train, train)], np.nan)
    # A small cohort gives a noisy spread, so each photo's own is averaged with that of all.
    spread = np.sqrt(np.nanstd(cohort, axis=0) * np.nanstd(cohort))
    return (likeness[np.ix_(test, train)] - np.nanmean(cohort, axis=0)) / np.where(spread > 1e-6, spread, 1)


class FusedPhotos:
    """Compares all pairs of grey photos once. A score depends only on the training photos and the one tested."""

    def __init__(self, images: Sequence[Array]) -> None:
        self._gabor, self._arena = gabor_likeness(images), arena_likeness(images)

    def scores(self, train: Array, test: Array, labels: Array, arena_weight: float = ARENA_WEIGHT) -> Array:
        """(test, train), higher for more alike. `train` and `test` are indices into the photos and their `labels`."""
        jets, templates = (against_cohort(each, train, test, labels) for each in (self._gabor, self._arena))
        return (1 - arena_weight) * jets + arena_weight * templates

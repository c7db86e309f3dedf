"""The YuNet face detector."""

from __future__ import annotations

import itertools
import math
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from face_memory.inference import Network, ops
from face_memory.vision.align import cut_square, shrink
from face_memory.vision.face import Array, Box, Detection, distinct

STRIDES = (8, 16, 32)
MIN_SCORE = 0.5
HUMAN = 0.9  # dogs and drawings score up to this
SMALLEST = 20  # pixels of face that the network finds reliably
LARGEST = 256
TILE = 960  # the longest side that the network is given at once, which bounds its memory
OVERLAP = 128  # between tiles. A larger face, which they may cut, is found at the next coarser scale
WINDOW = 96  # the side of the input for a search near a known face
WINDOW_FACES = 1.7  # and how many faces high that window is


def _join(model: Any) -> Any:
    """One row an anchor: squared score, box, landmarks."""

    def head(name: str) -> Any:
        return ops.concat([model.output(f"{name}_{stride}").node.input_value(0) for stride in STRIDES], 1)

    return ops.concat([ops.multiply(head("cls"), head("obj")), head("bbox"), head("kps")], 2)


@lru_cache(maxsize=8)
def _anchors(height: int, width: int) -> Array:
    """Column, row and stride, in the order of the network's output."""
    grids = [np.mgrid[: height // s, : width // s, s : s + 1].reshape(3, -1).T[:, [1, 0, 2]] for s in STRIDES]
    return np.concatenate(grids).astype(np.float32)


def _tiles(length: int) -> list[slice]:
    """Overlapping spans of one size that cover a side."""
    count = max(math.ceil((length - OVERLAP) / (TILE - OVERLAP)), 1)
    size = math.ceil((length + (count - 1) * OVERLAP) / count)
    return [slice(start, start + size) for start in np.linspace(0, length - size, count).round().astype(int).tolist()]


def _run(network: Network, image: Array, scale: float, origin: tuple[float, float]) -> list[Detection]:
    """`image` is the frame from `origin` on, at `scale`."""
    output = network(image)
    hits = np.flatnonzero(output[:, 0] > MIN_SCORE**2)
    if not hits.size:
        return []
    rows, anchors = output[hits], _anchors(*image.shape[:2])[hits]
    cell, step = anchors[:, :2], anchors[:, 2:] / scale
    sizes = np.exp(rows[:, 3:5]) * step
    boxes = np.concatenate([(cell + rows[:, 1:3]) * step + origin - sizes / 2, sizes], 1).tolist()
    scores = np.sqrt(rows[:, 0]).tolist()
    return [
        Detection(
            Box(*boxes[i]),
            (rows[i, 5:].reshape(5, 2) + cell[i]) * step[i] + origin,
            scores[i],
            doubtful=scores[i] < HUMAN,
        )
        for i in np.ravel(cv2.dnn.NMSBoxes(boxes, scores, 0.0, 0.3))
    ]


class YuNet:
    scan_cost = 1

    def __init__(self, path: Path, threads: int = 1) -> None:
        self._any_size = Network(path, threads, join=_join)
        self._window = Network(path, 1, WINDOW, _join, full_precision=True)

    def detect(self, image: Array, min_size: float) -> list[Detection]:
        """A coarse scan, then a close look at each hit, which sharpens its landmarks and drops false ones."""
        scale = min(1.0, SMALLEST / min_size)
        hits = self._scan(image, scale)
        while min(image.shape[:2]) * scale > (LARGEST if max(image.shape) * scale <= TILE else OVERLAP):
            scale /= 4  # a face may be too large at the last one
            hits += self._scan(image, scale)
        return distinct([found for hit in distinct(hits) for found in self._closest(image, hit.box)])

    def _scan(self, image: Array, scale: float) -> list[Detection]:
        small = shrink(image, max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1))
        hits = []
        for rows, columns in itertools.product(*map(_tiles, small.shape[:2])):
            tile = small[rows, columns]
            padded = cv2.copyMakeBorder(tile, 0, -tile.shape[0] % 32, 0, -tile.shape[1] % 32, cv2.BORDER_CONSTANT)
            hits += _run(self._any_size, padded, scale, (columns.start / scale, rows.start / scale))
        return hits

    def _closest(self, image: Array, box: Box) -> list[Detection]:
        return [found for found in self.detect_near(image, box) if found.box.overlap(box) > 0.3]

    def detect_near(self, image: Array, box: Box) -> list[Detection]:
        side = max(round(WINDOW_FACES * max(box.w, box.h)), 8)
        x, y = (round(centre - side / 2) for centre in box.centre)
        window = cut_square(image, x, y, side, WINDOW, cv2.BORDER_CONSTANT)
        return _run(self._window, window, WINDOW / side, (x, y))

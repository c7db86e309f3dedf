"""ARENA's memory: nearest-neighbour search over labelled templates, which come and go without any training."""

from __future__ import annotations

import cv2
import numpy as np

from face_memory.matching import arena
from face_memory.vision.face import Array

_FEW = 2000  # templates; below this, a few large NumPy calls beat three a pixel
_LINE = 64  # bytes; vector instructions are quicker on whole cache lines


def _aligned_zeros(rows: int, columns: int) -> Array:
    width = columns + -columns % _LINE
    block = np.zeros(rows * width + _LINE, np.uint8)
    return block[-block.ctypes.data % _LINE :][: rows * width].reshape(rows, width)[:, :columns]


class ArenaSearch:
    """Keeps one row a pixel, so that L0* is three passes of byte arithmetic with one constant a row."""

    def __init__(self, side: int = arena.SIDE) -> None:
        self._pixels = np.empty((side * side, 0), np.uint8)
        self._labels = np.empty(0, np.int64)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def labels(self) -> Array:
        """One for each template, in the order of `distances`."""
        return self._labels[: self._count]

    def add(self, label: int, templates: Array) -> None:
        """Remember one template, or several as rows."""
        templates = self._checked(np.atleast_2d(templates))
        end = self._count + len(templates)
        if end > len(self._labels):
            grown = _aligned_zeros(len(self._pixels), end + end // 2)
            grown[:, : self._count] = self._pixels[:, : self._count]
            self._pixels, self._labels = grown, np.resize(self._labels, grown.shape[1])
        for start in range(0, len(templates), _FEW):  # in pieces that fit the cache
            piece = cv2.transpose(templates[start : start + _FEW])
            self._pixels[:, self._count + start :][:, : piece.shape[1]] = piece
        self._labels[self._count : end] = label
        self._count = end

    def remove(self, label: int) -> None:
        """Forget every template with this label. The last ones move into the gaps."""
        gone = self.labels == label
        end = self._count - int(gone.sum())
        gaps, movers = np.flatnonzero(gone[:end]), end + np.flatnonzero(~gone[end:])
        self._pixels[:, gaps], self._labels[gaps] = self._pixels[:, movers], self._labels[movers]
        self._pixels[:, end : self._count] = 0
        self._count = end

    def distances(self, query: Array, p: float = 0) -> Array:
        """Lp* from the query to every template."""
        pixels = self._pixels[:, : self._count]
        self._checked(query[None])
        if p != 0 or self._count < _FEW:
            return arena.distance(pixels.T, query, p)
        low = np.maximum(query, arena.DELTA) - np.uint8(arena.DELTA)
        span = np.minimum(query, 255 - arena.DELTA) + np.uint8(arena.DELTA) - low
        total = np.zeros(self._count, np.int32)
        work, counts = _aligned_zeros(2, self._count)
        differs = work.view(bool)
        for index, row in enumerate(pixels):
            # A pixel below `low` wraps around to a large byte, so one comparison tests both ends.
            np.subtract(row, low[index], work)
            np.greater(work, span[index], differs)
            counts += work
            if (len(pixels) - 1 - index) % 255 == 0:  # before a count outgrows its byte, and at the end
                total += counts
                counts[:] = 0
        return total

    def nearest(self, query: Array, p: float = 0) -> tuple[int, float] | None:
        """The label of the closest template and its distance, or None if there are none."""
        if not self._count:
            return None
        distances = self.distances(query, p)
        best = distances.argmin()
        return int(self._labels[best]), float(distances[best])

    def _checked(self, templates: Array) -> Array:
        if templates.dtype != np.uint8 or templates.shape[1:] != (len(self._pixels),):
            raise ValueError(f"a template is {len(self._pixels)} uint8, not {templates.shape[1:]} {templates.dtype}")
        return templates

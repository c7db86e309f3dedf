"""ARENA's memory: nearest-neighbour search over labelled templates, which come and go without any training."""

from __future__ import annotations

import numpy as np

from face_memory.descriptors import arena
from face_memory.vision.face import Array

_CHUNK = 1 << 18  # bytes worked on at a time, which stay in the CPU's cache between the passes
_MOST_ROWS = 128  # a count over this many pixels fits a byte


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
            more = end + end // 2 - len(self._labels)
            self._pixels, self._labels = np.pad(self._pixels, ((0, 0), (0, more))), np.pad(self._labels, (0, more))
        self._pixels[:, self._count : end], self._labels[self._count : end] = templates.T, label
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
        if p != 0:
            return arena.distance(pixels.T, query, p)
        low = np.maximum(query, arena.DELTA) - np.uint8(arena.DELTA)
        span = np.minimum(query, 255 - arena.DELTA) + np.uint8(arena.DELTA) - low
        rows = min(max(_CHUNK // max(self._count, 1), 1), _MOST_ROWS)
        total = np.zeros(self._count, np.int32)
        scratch = np.empty((rows, self._count), np.uint8)
        for first in range(0, len(query), _MOST_ROWS):
            last = min(first + _MOST_ROWS, len(query))
            counts = np.zeros_like(scratch)
            for start in range(first, last, rows):
                end = min(start + rows, last)
                work = scratch[: end - start]
                # A pixel below `low` wraps around to a large byte, so one comparison tests both ends.
                np.subtract(pixels[start:end], low[start:end, None], out=work)
                np.greater(work, span[start:end, None], out=work.view(bool))
                counts[: end - start] += work
            total += counts.sum(axis=0, dtype=np.uint8)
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

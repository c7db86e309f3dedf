"""Linear maps that play down the directions in which faces vary for reasons other than who they are."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from face_memory.vision.face import Array


def unit(rows: Array) -> Array:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + np.float32(1e-9))


class Damping(NamedTuple):
    """Scales a few orthonormal `directions` (rows) by `gains`, and leaves all others as they are."""

    directions: Array
    gains: Array

    def __call__(self, rows: Array) -> Array:
        return rows - (rows @ self.directions.T * (1 - self.gains)) @ self.directions

    @classmethod
    def fit(cls, rows: Array, gain: Callable[[Array], Array], most: int) -> Damping:
        """Damps the `most` strongest directions of `rows`; `gain` maps their sums of squares to their gains."""
        few = len(rows) < rows.shape[1]  # the smaller of the two Gram matrices is enough
        energies, vectors = np.linalg.eigh(rows @ rows.T if few else rows.T @ rows)
        energies, vectors = np.maximum(energies[::-1][:most], 1e-9), vectors.T[::-1][:most]
        gains = gain(energies)
        damped = gains < 0.99
        directions = unit(vectors[damped] @ rows) if few else vectors[damped]
        return cls(directions.astype(np.float32), gains[damped].astype(np.float32))

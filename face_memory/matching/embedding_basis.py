"""What is known of SFace's signatures before anyone is enrolled. `python -m tools.fit_embedding` fits it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_memory.matching.whitening import Damping, unit
from face_memory.vision.face import Array

FITTED = Path(__file__).parents[1] / "fitted" / "embedding.npz"


class EmbeddingBasis(NamedTuple):
    centre: Array  # what all faces share
    damping: Damping  # of the directions in which pose, covers, blur and noise move a face
    overturned: Array  # unit rows: where faces end up that are upside down or sideways. Animals end up there too
    smeared: Array  # the same for heavy motion blur, along several lines
    states: Array  # unit rows: how a mask, sunglasses, infrared dots, noise, blur or a tight crop moves any face

    def keys(self, signatures: Array) -> Array:
        return unit(self.damping(unit(signatures) - self.centre))

    @classmethod
    def load(cls, path: Path = FITTED) -> EmbeddingBasis:
        with np.load(path) as file:
            damping = Damping(file["directions"], file["gains"])
            return cls(file["centre"], damping, file["overturned"], file["smeared"], file["states"])

    def save(self, path: Path) -> None:
        arrays = self._asdict() | self.damping._asdict()
        del arrays["damping"]
        np.savez_compressed(path, **{name: array.astype(np.float32) for name, array in arrays.items()})

"""The papers' descriptors as published, as nearest-neighbour recognizers over the views that a memory holds."""

from __future__ import annotations

import cv2
import numpy as np

from face_memory.descriptors import arena, gabor
from face_memory.evaluation.metrics import Answer
from face_memory.evaluation.rig import Session, Shot
from face_memory.vision.align import align
from face_memory.vision.face import Array, Crop
from face_memory.vision.finder import find_in_photo

DESCRIPTORS = ("gabor", "arena")


def _grey(crop: Crop) -> Array:
    return cv2.cvtColor(align(crop, gabor.SIDE), cv2.COLOR_BGR2GRAY)


class PlainForms:
    """They have no threshold, so they rank and never name."""

    def __init__(self, session: Session) -> None:
        self._detector, rng = session.memory.engine.detector, np.random.default_rng(0)
        views = [(name, _grey(session.crop(view))) for name, views in session.views().items() for view in views]
        self._names = [name for name, _ in views]
        self._jets = np.array([gabor.jets(grey) for _, grey in views])
        self._templates = np.array(
            [[arena.template(each) for each in (grey, *arena.variants(grey, rng))] for _, grey in views]
        )

    def answer(self, shot: Shot, descriptor: str) -> Answer:
        faces = find_in_photo(self._detector, shot.image)
        if (subject := shot.subject([face.box for face in faces])) is None or not self._names:
            return Answer()
        grey = _grey(faces[subject].crop)
        if descriptor == "gabor":
            scores = gabor.similarity(self._jets, gabor.jets(grey))
        else:
            scores = 1 - arena.distance(self._templates, arena.template(grey)).min(axis=1) / arena.SIDE**2
        return Answer(None, self._names[int(scores.argmax())], float(scores.max()))

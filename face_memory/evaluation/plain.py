"""Each half of the papers engine alone, as a nearest-neighbour recognizer over the views that a memory holds."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from face_memory.evaluation.metrics import Answer
from face_memory.evaluation.rig import Session, Shot
from face_memory.matching import arena
from face_memory.matching.papers import KEY, Published, key_of
from face_memory.vision.face import Array
from face_memory.vision.finder import find_in_photo


def _equal_pixels(stored: Published, key: Array) -> Array:
    return 1 - stored.distance(key) / arena.SIDE**2


def _ranker(score: Callable[[Published, Array], Array], session: Session) -> Callable[[Shot], Answer]:
    """It has no threshold, so it ranks and never names."""
    views = [(name, key_of(session.crop(view))) for name, views in session.views().items() for view in views]
    stored = Published(np.array([key for _, key in views], KEY))

    def answer(shot: Shot) -> Answer:
        faces = find_in_photo(session.memory.engine.detector, shot.image)
        if (subject := shot.subject([face.box for face in faces])) is None or not views:
            return Answer()
        scores = score(stored, key_of(faces[subject].crop))
        return Answer(None, views[scores.argmax()][0], float(scores.max()))

    return answer


PLAIN = {"gabor": partial(_ranker, Published.similarity), "arena": partial(_ranker, _equal_pixels)}

"""The papers' descriptors as published, as nearest-neighbour recognizers over the views that a memory holds."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from face_memory.evaluation.metrics import Answer
from face_memory.evaluation.rig import Session, Shot
from face_memory.matching import arena, gabor
from face_memory.matching.arena_search import ArenaSearch
from face_memory.vision.align import align
from face_memory.vision.face import Array, Crop
from face_memory.vision.finder import find_in_photo

Scorer = Callable[[Array], Array]  # from an aligned grey face to its similarity to each view


def _gabor(views: list[Array]) -> Scorer:
    stored = np.array([gabor.jets(grey) for grey in views])
    return lambda grey: gabor.similarity(stored, gabor.jets(grey))


def _arena(views: list[Array]) -> Scorer:
    rng, search = np.random.default_rng(0), ArenaSearch()
    for label, grey in enumerate(views):
        search.add(label, np.array([arena.template(each) for each in (grey, *arena.variants(grey, rng))]))
    return lambda grey: 1 - search.distances(arena.template(grey)).reshape(len(views), -1).min(axis=1) / arena.SIDE**2


def _grey(crop: Crop) -> Array:
    return cv2.cvtColor(align(crop, gabor.SIDE), cv2.COLOR_BGR2GRAY)


def _ranker(make_scorer: Callable[[list[Array]], Scorer], session: Session) -> Callable[[Shot], Answer]:
    """It has no threshold, so it ranks and never names."""
    views = [(name, _grey(session.crop(view))) for name, views in session.views().items() for view in views]
    score = make_scorer([grey for _, grey in views])

    def answer(shot: Shot) -> Answer:
        faces = find_in_photo(session.memory.engine.detector, shot.image)
        if (subject := shot.subject([face.box for face in faces])) is None or not views:
            return Answer()
        scores = score(_grey(faces[subject].crop))
        return Answer(None, views[scores.argmax()][0], float(scores.max()))

    return answer


PLAIN = {"gabor": partial(_ranker, _gabor), "arena": partial(_ranker, _arena)}

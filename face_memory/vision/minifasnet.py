"""Minivision's two MiniFASNets, which tell a live face from a print or a screen by the face and what surrounds it."""

from __future__ import annotations

import math
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import cv2

from face_memory import models
from face_memory.settings import Settings
from face_memory.vision.align import View, cut
from face_memory.vision.face import Array, Detection

SIDE = 80
ZOOMS = (2.7, 4.0)  # each network sees a square this many faces wide, or as much as the frame has
MIN_ZOOM = 2.0  # a frame that has less is extended, since a face without surroundings looks like a print
CONVINCED = 1.5  # log odds. The first network hardly ever says this of a print, so the second is not asked


class MiniFasNets:
    def __init__(self, folder: Path) -> None:
        from face_memory.inference import Network
        from face_memory.vision.ncnn import read_ncnn

        files = [folder / each.name for each in models.PICTURE_FILES]
        self._networks = [
            Network(partial(read_ncnn, param, weights), 1, SIDE, full_precision=True)
            for param, weights in (files[:2], files[2:])
        ]

    def warm_up(self) -> None:
        for network in self._networks:
            network.compile()

    def log_odds(self, image: Array, face: Detection) -> float:
        """That the face is live."""
        odds: list[float] = []
        for network, zoom in zip(self._networks, ZOOMS, strict=True):
            printed, live, shown = network(_surroundings(image, face, zoom)).ravel().tolist()
            odds.append(math.log((live + 1e-6) / (printed + shown + 1e-6)))
            if odds[0] > CONVINCED:
                break
        return sum(odds) / len(odds)


def _surroundings(image: Array, face: Detection, zoom: float) -> Array:
    """Upright, and shifted to stay inside the frame. Shrunk without smoothing, as the networks were trained."""
    size, (height, width) = math.sqrt(face.box.w * face.box.h), image.shape[:2]
    side = max(min(zoom * size, height, width), MIN_ZOOM * size)
    x, y = (
        min(max(centre, side / 2), length - side / 2) if side <= length else length / 2
        for centre, length in zip(face.box.centre, (width, height), strict=True)
    )
    square = cut(image, round(x - side / 2), round(y - side / 2), round(side), round(side))
    return View.whole(cv2.resize(square, (SIDE, SIDE)), face.quarter).pixels


def picture_networks(settings: Settings) -> MiniFasNets | None:
    """The networks, shared by all cameras, if the engine may use networks and their files are there."""
    usable = settings.engine in ("auto", "neural") and settings.pictures == "ignore" and find_spec("openvino")
    if usable and models.present(settings.model_dir, models.PICTURE_FILES):
        return _loaded(models.locate(settings.model_dir))
    return None


@cache
def _loaded(folder: Path) -> MiniFasNets:
    return MiniFasNets(folder)

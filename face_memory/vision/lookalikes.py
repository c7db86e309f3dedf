"""Tells a human face from an animal's or a drawn skull, which YuNet finds with the score of a profile or a mask."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from face_memory.vision.align import View
from face_memory.vision.face import MIN_SHARPNESS, Array, Box, Detection, Detector
from face_memory.vision.quality import make_face
from face_memory.vision.scene import colourfulness

# A logistic regression on `features`, from `python -m tools.fit_lookalikes`.
WEIGHTS = np.array([3.56, 1.37, 0.47, -21.92, 4.3, 5.33, 6.78, -10.54, 7.65])
HUMAN = 1.0  # log odds from which a face in a photo may be enrolled
LIKELY_HUMAN = 0.0  # from which one in a video may start a track
NOT_HUMAN = -5.0  # and under which it is left out of a photo, which gives no second look
SKIN = (0.19, 0.09)  # a typical face's colour, which stands in where the camera shows none
MEMORY, FORGOTTEN = 3, 1.5  # looks over which a face in a video is judged, and seconds after which it is judged anew

_FACE, _VIEW = 56, 168  # pixels: a face's height in the view in which it is examined, and that view's side
_MISSED = 0.4  # stands for the score of a face that is not found, which is under 0.5
_FILLING = 0.6  # a face with this share of its picture was cut out as a face, and has no outline to judge
_COLOURLESS = 3.0  # grey levels from shades of one tint
_MAX_TINT = 0.5  # log ratio of two channels. Beyond it, the colour is the lamp's


def features(detector: Detector, image: Array, face: Detection) -> Array:
    """A human face keeps its score when it is mirrored or sharpened, is narrow, and is redder than fur."""
    view = View.around(image, face.box.centre, face.box.side * _VIEW / _FACE, _VIEW, face.angle).pixels
    view = cv2.resize(view, (_VIEW, _VIEW))
    sharpened = cv2.addWeighted(view, 2.5, cv2.GaussianBlur(view, (0, 0), 2), -1.5, 0)
    scores = np.array([face.score, _score(detector, cv2.flip(view, 1)), _score(detector, sharpened)])
    width = face.box.w * face.box.h / face.height**2
    quality = make_face(image, face).quality
    smear = max(1 - quality.sharpness / (2 * MIN_SHARPNESS), 0.0)  # which widens a face, and lowers its scores
    return np.array([*np.log(scores / (1 - scores)), width, abs(quality.yaw), smear, *_colour(view), 1.0])


def _score(detector: Detector, view: Array) -> float:
    middle = Box((_VIEW - _FACE) / 2, (_VIEW - _FACE) / 2, _FACE, _FACE)
    found = detector.detect_near(view, middle)
    return max((each.score for each in found if each.box.overlap(middle) > 0.3), default=_MISSED)


def _colour(view: Array) -> tuple[float, float]:
    """Red over green and green over blue around the eyes, which a mask leaves bare. Brightness plays no part."""
    blue, green, red = view[62:84, 70:98].mean(axis=(0, 1)) + 1
    if colourfulness(view[::4, ::4]) < _COLOURLESS * green / 128:
        return SKIN
    redness, yellowness = np.clip([math.log(red / green), math.log(green / blue)], -_MAX_TINT, _MAX_TINT).tolist()
    return redness, yellowness


def humanity(detector: Detector, image: Array, face: Detection) -> float:
    """The log odds that this is a person's face."""
    if not face.doubtful or face.box.w * face.box.h > _FILLING * image.shape[0] * image.shape[1]:
        return math.inf
    return float(features(detector, image, face) @ WEIGHTS)


@dataclass
class _Suspect:
    box: Box
    log_odds: float
    seen: float


class Screening:
    """Which faces of a video may start a track. It remembers those that it refused, or one lucky look would do."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._refused: list[_Suspect] = []

    def admits(self, image: Array, face: Detection, now: float) -> bool:
        log_odds = humanity(self._detector, image, face)
        recent = [each for each in self._refused if now - each.seen < FORGOTTEN]
        self._refused = [each for each in recent if each.box.overlap(face.box) < 0.3]
        if earlier := [each.log_odds for each in recent if each.box.overlap(face.box) >= 0.3]:
            log_odds = earlier[0] + (log_odds - earlier[0]) / MEMORY
        if log_odds < LIKELY_HUMAN:
            self._refused.append(_Suspect(face.box, log_odds, now))
        return log_odds >= LIKELY_HUMAN

"""Looks for faces at any angle with a detector that knows only upright ones."""

from __future__ import annotations

import math
from collections.abc import Iterable

from face_memory.vision.align import View
from face_memory.vision.face import Array, Box, Detection, Detector
from face_memory.vision.quality import head_pose

# YuNet also finds faces that are upside down or on their side, and places upright landmarks on them. Only the score
# tells: it is higher in the view in which the face really is upright.
SURE = 0.915  # no face that is upside down scores this
NOT_SIDEWAYS = 0.87  # nor one on its side this
CLEAR = 0.85  # a face that stands another way than expected must score this to be believed
TILT = 30  # degrees. The detectors cope with half of this to either side, so views this far apart cover a tilting head
LEANING = 6  # degrees of roll from which a tilted view is worth a try. YuNet reports less than half of a true roll
GAIN = 0.01  # of score, which is more than a turn of the view changes by chance
_SURROUNDINGS, _VIEW_SIDE = 2.4, 192  # a view near a face, in face heights and at most in pixels
_TILTED_FACE = 24  # pixels. A tilted scan is shrunk until the smallest face is this high, which makes it cheap to turn
_TILTED_COARSER = 1.5  # its canvas is twice the image, so it starts from larger faces


def scan(detector: Detector, image: Array, min_size: float, angle: int) -> list[Detection]:
    """The faces in the whole image that lean by about `angle`."""
    if angle == 0:
        return detector.detect(image, min_size)
    min_size *= _TILTED_COARSER if angle % 90 else 1.0
    view = View.whole(image, angle, max(min_size / _TILTED_FACE, 1.0) if angle % 90 else 1.0)
    found = [view.in_image(each) for each in detector.detect(view.pixels, min_size / view.scale)]
    return found if view.scale == 1 else [sharp for each in found for sharp in _again(detector, image, each, 0)]


def near(detector: Detector, image: Array, box: Box, angle: int) -> list[Detection]:
    """The faces around `box` that lean by about `angle`, the best fitting first."""
    if angle % 360 == 0:
        found = detector.detect_near(image, box)
    else:
        view = View.around(image, box.centre, _SURROUNDINGS * box.side, _VIEW_SIDE, angle)
        w, h, side = min(box.w, box.h) / view.scale, box.side / view.scale, len(view.pixels)
        inside = detector.detect_near(view.pixels, Box((side - w) / 2, (side - h) / 2, w, h))
        found = [view.in_image(each) for each in inside]
    return sorted(found, key=lambda each: -each.box.overlap(box))


def _again(detector: Detector, image: Array, face: Detection, turn: int) -> list[Detection]:
    found = near(detector, image, face.box, face.angle + turn)
    return [each for each in found[:1] if each.box.overlap(face.box) > 0.25]


def _best_of(detector: Detector, image: Array, face: Detection, turns: Iterable[int]) -> Detection:
    others = (each for turn in turns for each in _again(detector, image, face, turn))
    return max([face, *others], key=lambda each: each.score)


def lean(face: Detection) -> float:
    """Degrees clockwise by which the face leans in the view in which it was found."""
    return math.remainder(math.degrees(head_pose(face.landmarks)[2]) - face.angle, 360)


def next_angle(face: Detection) -> int:
    """The view in which to look for this face again. A tilted one turns with the head, until that is nearly level."""
    if face.angle % 90 == 0:
        return face.angle
    angle = round(face.angle + lean(face))
    return (round(angle / 90) * 90 if abs(math.remainder(angle, 90)) < TILT / 2 else angle) % 360


def righted(detector: Detector, image: Array, face: Detection, up: int) -> Detection:
    """The face as it is found in the view in which it is upright. `up` is the quarter in which it is expected."""
    if face.score >= SURE:
        return face
    turns = (180,) if face.score >= NOT_SIDEWAYS else (180, 90, 270)
    best = _best_of(detector, image, face, turns)
    if best.quarter != up and best.score < SURE:  # a surprising claim is weighed against every other view
        return _best_of(detector, image, best, range(TILT, 360, TILT))
    if best.score < CLEAR:  # perhaps tilted too far for the landmarks to show it
        tilted = _best_of(detector, image, best, (TILT, -TILT))
        return tilted if tilted.score >= max(CLEAR, best.score + GAIN) else best
    return levelled(detector, image, best)


def levelled(detector: Detector, image: Array, face: Detection) -> Detection:
    """The face as it is found in a tilted view, if its landmarks lean and that view bears them out."""
    leaning = lean(face)
    beyond_doubt = abs(leaning) > 2 * TILT / 3
    if beyond_doubt or (abs(leaning) > LEANING and face.score < SURE):
        for tilted in _again(detector, image, face, int(math.copysign(TILT, leaning))):
            if tilted.score > face.score + (-GAIN if beyond_doubt else GAIN):
                return tilted
    return face


def other_angles(up: int) -> list[int]:
    """Where to look when no clear face stands the way of `up`: the camera may be turned, or a head tilted."""
    return [(up + turn) % 360 for turn in (180, 90, 270, TILT, -TILT)]

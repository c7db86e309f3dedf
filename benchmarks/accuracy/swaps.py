"""Tracks that pass from one person to another."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from face_memory.evaluation.protocol import rotations
from face_memory.evaluation.rig import fingerprint
from face_memory.vision.finder import find_in_photo

CUT = 12  # the frame of a walk at which the other person takes over
MANNERS = ("cut", "in place", "dissolve")
DISSOLVE = 10  # frames
SECOND_FACE = 405  # the frame of `crossing` before which there is only one person


@dataclass
class Swaps:
    swaps: int = 0
    taught: int = 0  # swaps after which the known person had new views
    learned: int = 0
    wrong_views: int = 0
    named_anyway: int = 0  # strangers who are named without a swap too
    named_by_swap: list = field(default_factory=list)  # (known, stranger, frames named)


def moved_onto(frames, joint, target, detector):
    """The frames, shifted and scaled so that the face in `joint` lies exactly on the face in `target`."""
    found = [find_in_photo(detector, image) for image in (joint, target)]
    if not all(found):
        return list(frames)
    source, goal = (faces[0].box for faces in found)
    scale = goal.h / source.h
    transform = np.column_stack([scale * np.eye(2), np.subtract(goal.centre, np.multiply(scale, source.centre))])
    return [cv2.warpAffine(each, transform, target.shape[1::-1], borderMode=cv2.BORDER_REPLICATE) for each in frames]


def pairs(data, detector, in_place, stranger_first):
    """For each half of the people: the known, and a swap for each as (known, stranger, their frames, the other's)."""
    walks = data.walks()
    halves = rotations(list(walks), len(walks) // 2, 2)
    for known, strangers in (halves, halves[::-1]):
        cases = []
        for name, other in zip(known, strangers, strict=True):
            early, late = (walks[each] for each in ((other, name) if stranger_first else (name, other)))
            early, late = early[3:CUT], late[CUT:]
            own, theirs = (late, early) if stranger_first else (early, late)
            if in_place:
                joints = (theirs[-1], own[0]) if stranger_first else (theirs[0], own[-1])
                theirs = moved_onto(theirs, *joints, detector)
            cases.append((name, other, list(own), list(theirs)))
        yield {name: walks[name][:3] for name in known}, cases


def _frames_named(results):
    return sum(any(face.name for face in faces) for faces in results)


def _dissolve(a, b):
    return [cv2.addWeighted(a, 1 - share, b, share, 0) for share in (np.arange(DISSOLVE) + 0.5) / DISSOLVE]


def swap(rig, data, manner="cut", stranger_first=False):
    """faces96: a stranger replaces a known person, or the reverse. A blended frame is theirs who has most of it."""
    tally = Swaps()
    for known, cases in pairs(data, rig.engine.detector, manner != "cut", stranger_first):
        with rig.open() as session:
            for name, images in known.items():
                session.enroll(name, images)
            shown = {}
            for name, other, own, theirs in cases:
                alone = _frames_named(session.watch(theirs, learn=False))
                first, second = (theirs, own) if stranger_first else (own, theirs)
                between = _dissolve(first[-1], second[0]) if manner == "dissolve" else []
                results = session.watch(first + between + second)
                order = slice(None, None, -1 if stranger_first else 1)
                own_results, their_results = (
                    results[order][: len(own) + len(between) // 2],
                    results[order][-len(theirs) :],
                )
                shown[name] = {fingerprint(face.face.crop) for faces in own_results for face in faces}
                tally.swaps += 1
                tally.named_anyway += bool(alone)
                if not alone and (frames := _frames_named(their_results)):
                    tally.named_by_swap.append((name, other, frames))
            for name, views in session.views().items():
                learned = [view for view in views if not view.anchor]
                tally.taught += bool(learned)
                tally.learned += len(learned)
                tally.wrong_views += sum(fingerprint(view) not in shown[name] for view in learned)
    return tally


def is_hers(face, box, frame):
    """The true box stays on the first person while the second covers her. His eyes are then low in it, or outside."""
    x, y = (face.landmarks[:2].mean(axis=0) - (box.x, box.y)) / (box.w, box.h)
    return face.box.overlap(box) > 0.1 if frame < SECOND_FACE else 0.2 < x < 0.8 and 0.2 < y < 0.58


@dataclass
class Crossing:
    refusal: str
    her_faces: int
    her_named: int
    his_faces: int
    his_named: list  # frames
    learned: int
    wrong_views: int


def crossing(rig, data):
    frames, boxes = data.crossing()
    with rig.open() as session:
        refusal = session.enroll("first", frames[:25:5])
        results = session.watch(frames, rate=30)
        learned = [view for views in session.views().values() for view in views if not view.anchor]
    faces = [(i, face, is_hers(face.face, boxes[i], i)) for i, found in enumerate(results) for face in found]
    hers, his = ([(i, face) for i, face, own in faces if own == wanted] for wanted in (True, False))
    own = {fingerprint(face.face.crop) for _, face in hers}
    return Crossing(
        refusal,
        len(hers),
        sum(bool(face.name) for _, face in hers),
        len(his),
        [i for i, face in his if face.name],
        len(learned),
        sum(fingerprint(view) not in own for view in learned),
    )

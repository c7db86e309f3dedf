"""Fit the weights in vision/lookalikes.py: python -m tools.fit_lookalikes DATA

benchmarks.vision reports on other animals, profiles and masks than these. The door and the skull are in both.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.vision import footage
from benchmarks.vision.footage import dim, padded, smeared
from face_memory.engine import make_detector
from face_memory.settings import Settings
from face_memory.vision.face import Array, Detector
from face_memory.vision.lookalikes import features
from face_memory.vision.tracker import START_SCORE

LAMPS = ((0.65, 0.85, 1.0), (0.9, 1.0, 0.9))  # gains for blue, green and red: tungsten and fluorescent


def _animals(data: Path, detector: Detector) -> Iterator[Array]:
    for photo in footage.animals(data)[::2]:
        if detector.detect(photo, 30) or detector.detect(photo, 40):
            for side in (photo, cv2.flip(photo, 1)):
                yield from footage.held(side, 6).frames


def _people(data: Path) -> Iterator[Array]:
    stills = [
        padded(photo)
        for pattern, step, photos in (("cfp/*", 4, "profile*"), ("masks/*", 2, "masked*"))
        for person in sorted(data.glob(pattern))[::step]
        for photo in footage.photos(person, photos)
    ]
    yield from stills
    yield from (cv2.transform(photo, np.diag(lamp)) for lamp in LAMPS for photo in stills[::3])
    for frame in footage.photos(data, "pointing04/Person?[13579]/*.jpg", 13) + footage.photos(data, "door/img/*", 16):
        yield from (frame, dim(frame), smeared(frame))


def _signers(data: Path) -> Iterator[Array]:
    for video in footage.videos(data, "clips", slice(0, None, 2)):
        for frame in video.frames[::10]:
            yield from (dim(frame), smeared(frame), smeared(frame, 20, 90))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pets, cfp, masks, pointing04, door and clips")
    data, detector = parser.parse_args().data, make_detector("neural", Settings())
    rows, human = [], []
    for images, is_human in (
        (_animals(data, detector), lambda face: False),
        (_people(data), lambda face: True),
        (_signers(data), lambda face: not footage.is_skull(face)),
    ):
        for image in images:
            for face in detector.detect(image, 40):
                if face.doubtful and face.score >= START_SCORE:
                    rows.append(features(detector, image, face)[:-1])
                    human.append(is_human(face))
    seen, labels = np.array(rows), np.array(human)
    mean, spread = seen.mean(axis=0), seen.std(axis=0)
    model = LogisticRegression(class_weight="balanced").fit((seen - mean) / spread, labels)
    weights = model.coef_[0] / spread
    print(f"WEIGHTS = np.array({np.append(weights, model.intercept_ - weights @ mean).round(2).tolist()})")
    print(f"SKIN = {tuple(np.median(seen[labels, -2:], axis=0).round(2).tolist())}")
    odds = model.decision_function((seen - mean) / spread)
    for bar in range(-3, 3):
        refused, passed = np.mean(odds[labels] < bar), np.mean(odds[~labels] >= bar)
        print(f"At {bar:2}: {refused:.0%} of doubtful people's faces are refused, and {passed:.0%} of the others pass")


if __name__ == "__main__":
    main()

"""What the classic engine is fitted on: faces of ORL, Pointing'04 and the clips, model-labelled by YuNet."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from face_memory.media.photos import read_photo
from face_memory.vision.align import cut
from face_memory.vision.face import Array, Box, Detector
from face_memory.vision.landmarks import shape_of

SOURCES = ("orl", "pointing04", "clips")
MIRRORED = [1, 0, 2, 4, 3, 6, 5, 7, 8]  # a shape's points, as they trade places in a mirror
_CLIP_STEP = 3
_ORL_PADDED = (-40, -40, 172, 192)  # x, y, w, h


@dataclass
class Sample:
    source: str  # orl, pointing04 or clips
    person: str
    turn: int  # the larger of pan and tilt in degrees, where that is known
    image: Array  # BGR
    shape: Array
    faces: list[Box]  # all in the image, bystanders too


def _pictures(data: Path) -> Iterator[tuple[str, str, int, Array]]:
    for path in sorted(data.glob("orl/*/*.pgm")):
        yield "orl", path.parent.name, 0, cut(read_photo(path), *_ORL_PADDED)
    for path in sorted(data.glob("pointing04/*/*.jpg")):
        turn = max(int(angle) for angle in re.findall(r"[+-](\d+)", path.stem))
        if turn <= 60:
            yield "pointing04", path.parent.name, turn, read_photo(path)
    for path in sorted(data.glob("clips/*/*.mkv")):
        video = cv2.VideoCapture(str(path))
        while all(video.grab() for _ in range(_CLIP_STEP)):
            yield "clips", path.parent.name, 0, video.retrieve()[1]


def steady_shape(detector: Detector, image: Array, box: Box) -> Array | None:
    """The mean of several looks, plain and mirrored, which is much less noisy than one."""
    shapes, mirror, last = [], cv2.flip(image, 1), image.shape[1] - 1
    for zoom, shift in ((0.85, 0.04), (0.92, -0.04), (1.0, 0.0), (1.1, 0.02)):
        (x, y), side = np.add(box.centre, shift * box.h), zoom * box.h
        for flipped in (False, True):
            guess = Box((last - x if flipped else x) - side / 2, y - side / 2, side, side)
            found = detector.detect_near(mirror if flipped else image, guess)
            if found:
                shape = shape_of(max(found, key=lambda each: each.box.overlap(guess)))
                shapes.append(last - shape[MIRRORED].conj() if flipped else shape)
    return np.mean(shapes, axis=0) if len(shapes) >= 6 else None


def load_samples(data: Path, detector: Detector, without: Collection[str] = ()) -> list[Sample]:
    samples = []
    for source, person, turn, image in tqdm(_pictures(data), "Labelling", unit=" pictures", disable=None):
        if source in without or person in without:
            continue
        boxes = [each.box for each in detector.detect(image, 30)]
        shape = steady_shape(detector, image, max(boxes, key=lambda box: box.h)) if boxes else None
        if shape is not None:
            samples.append(Sample(source, person, turn, image, shape, boxes))
    return samples


def smooth_noise(rng: np.random.Generator, side: int, cells: int) -> Array:
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)


def degrade(grey: Array, rng: np.random.Generator, cover: float = 0.0) -> Array:
    """A square picture as another camera might see it in another light; covered in part with chance `cover`."""
    side = len(grey)
    light = rng.uniform(0, 0.45) * smooth_noise(rng, side, int(rng.integers(2, 7))) + rng.uniform(-0.7, 0.15)
    picture: Array = 255 * (grey.astype(np.float32) / 255) ** float(np.exp(rng.normal(0, 0.25))) * np.exp(light)
    if rng.random() < cover:
        hand = np.zeros((side, side), np.uint8)
        centre, axes = rng.uniform(0.25, 0.75, 2) * side, rng.uniform((0.06, 0.15), (0.2, 0.4)) * side
        cv2.ellipse(hand, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), (1,), -1)
        picture = np.where(hand, picture.mean() * rng.uniform(0.3, 1.6) + 15 * smooth_noise(rng, side, 24), picture)
    if rng.random() < 0.5:
        small = round(side * rng.uniform(0.4, 1))
        picture = cv2.resize(cv2.resize(picture, (small, small), interpolation=cv2.INTER_AREA), (side, side))
    noise = rng.uniform(0, 3) * smooth_noise(rng, side, round(side * rng.uniform(0.5, 1)))
    return np.clip(picture + noise, 0, 255).astype(np.uint8)

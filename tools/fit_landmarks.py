"""Fits the classic detector's landmark model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy.linalg import solve
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from face_memory.vision.cascade import CascadeDetector
from face_memory.vision.face import Array, Box
from face_memory.vision.landmarks import (
    FACE,
    START,
    STEPS,
    WINDOW,
    LandmarkModel,
    detection_of,
    features,
    pose_of,
    window_around,
)
from tools.fit_samples import MIRRORED, Sample, degrade, smooth_noise

SHARES = {"orl": 0.5, "pointing04": 0.38, "clips": 0.12}
RIDGE = 2e-3  # a sample
LOST = 0.15  # face heights of mean error, from which a fit counts as no face
_MIDDLE = (WINDOW - 1) * (0.5 + 0.5j)


def _posed(sample: Sample, rng: np.random.Generator) -> tuple[Array, Array]:
    """A window as a rough box would give it, with the face's proportions changed a little, and the true shape in it."""
    grey, scale, origin = window_around(sample.image, detection_of(sample.shape, 1).box)
    shape = (sample.shape - origin) / scale
    if rng.random() < 0.5:
        grey, shape = cv2.flip(grey, 1), WINDOW - 1 - shape[MIRRORED].conj()
    roughness = rng.uniform(0.2, 1.4)
    turn = np.exp(complex(rng.normal(0, 0.14 * roughness), rng.normal(0, 0.17)))
    squeeze, shift = complex(*rng.normal(0, 0.025, 2)), complex(*rng.normal(0, 0.09 * roughness * FACE, 2))
    # The face bends as well, so that a few dozen people stand for many more.
    bend = 1.1 * (smooth_noise(rng, WINDOW, 7) + 1j * smooth_noise(rng, WINDOW, 7))
    y, x = np.mgrid[:WINDOW, :WINDOW]
    source = (x + 1j * y + bend - _MIDDLE - shift) / turn
    source = (source + squeeze * source.conj() + _MIDDLE).astype(np.complex64)
    grey = cv2.remap(grey, source.real.copy(), source.imag.copy(), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    shape = shape - _MIDDLE
    shape = (shape - squeeze * shape.conj()) / (1 - abs(squeeze) ** 2) * turn + shift + _MIDDLE
    row, column = np.clip(np.round([shape.imag, shape.real]), 0, WINDOW - 1).astype(int)
    return degrade(grey, rng, cover=0.3), shape - bend[row, column]


def _backgrounds(samples: Sequence[Sample], count: int, rng: np.random.Generator) -> Iterator[Array]:
    """Windows without an upright face: the cascade's false hits first, and then any."""
    proposer = CascadeDetector(LandmarkModel([], np.empty(0)))
    scenes = [[each for each in samples if each.source == source] for source in sorted({s.source for s in samples})]
    for index in range(count // 8):
        scene = scenes[index % len(scenes)]
        sample, quarters = scene[rng.integers(len(scene))], int(rng.integers(4))
        image = np.ascontiguousarray(np.rot90(sample.image, quarters))
        boxes = [box for box, _ in proposer.propose(image, rng.uniform(25, 50))][:4] if index % 2 else []
        for side in rng.uniform(24, 140, 8 - len(boxes)):
            x, y = rng.uniform((0, 0), image.shape[1::-1]) - side / 2
            boxes.append(Box(x, y, side, side))
        for box in boxes:
            if quarters or all(box.overlap(face) < 0.1 for face in sample.faces):
                yield degrade(window_around(image, box)[0], rng)


def fit_landmarks(samples: Sequence[Sample], count: int) -> LandmarkModel:
    rng = np.random.default_rng(0)
    sizes = Counter(each.source for each in samples)
    odds = np.array([SHARES[each.source] / sizes[each.source] / (1 + 2 * (each.turn > 45)) for each in samples])
    chosen = rng.choice(len(samples), count, p=odds / odds.sum())
    windows, shapes = zip(*(_posed(samples[i], rng) for i in tqdm(chosen, "Posing", disable=None)), strict=True)
    truth, guesses = np.array(shapes), np.tile(START, (count, 1))
    model = LandmarkModel([], np.empty(0))
    for step in tqdm(range(len(STEPS)), "Fitting landmarks", disable=None):
        seen = np.array([features(grey, guess, step) for grey, guess in zip(windows, guesses, strict=True)])
        scales = np.array([[pose_of(guess)[0]] for guess in guesses])
        moves = ((truth - guesses) / scales).astype(np.complex64)
        # A face that the earlier steps have lost must not pull the later, finer ones.
        errors = np.abs(moves).mean(axis=1, keepdims=True)
        weighted = seen * np.minimum(1, 1.5 * np.median(errors) / errors) ** 2
        gram = (weighted.T @ seen).astype(float) + RIDGE * count * np.diag([1.0] * (seen.shape[1] - 1) + [0])
        model.steps.append(solve(gram, weighted.T @ moves.view(np.float32), assume_a="sym").astype(np.float32))
        guesses += scales * (seen @ model.steps[-1]).view(np.complex64)
    errors = np.abs(truth - guesses)[:, :5].mean(axis=1) / FACE
    others = [model.descend(grey, START)[1] for grey in _backgrounds(samples, count // 2, rng)]
    faces, others = seen[errors < LOST / 2], [*others, *seen[errors > LOST]]
    judge = LogisticRegression(C=0.1, max_iter=300)
    judge.fit(np.vstack([faces, others])[:, :-1], np.arange(len(faces) + len(others)) < len(faces))
    model.judge = np.append(judge.coef_, judge.intercept_).astype(np.float32)
    return model

"""The ARENA paper's experiments on tightly cropped photos, with its baselines, plain Gabor jets and our fusion."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any

import cv2
import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.evaluation.extra import require
from face_memory.evaluation.fused_photos import FusedPhotos
from face_memory.evaluation.splits import exact_accuracy, random_splits
from face_memory.matching import arena, gabor
from face_memory.matching.arena_search import ArenaSearch
from face_memory.vision.face import Array

SIZES = (1, 3, 5)  # training photos a person
POWERS = (0, 0.5, 1, 1.5, 2, 3)
SIDES = (1, 2, 4, 8, 16, 32)
SPLITS = 100  # drawn for the methods whose distances depend on the training set
MOST_EIGENFACES = 160
MOST_PHOTOS = 2000  # every pair is compared
MOST_PIXELS = 256 * 384  # the paper's largest photos


class Experiments:
    """Each method gives its accuracy for each of `sizes`. Photos are grey, and are scaled to the first one's shape."""

    def __init__(self, people: Sequence[Iterable[Array]], sizes: Sequence[int] = SIZES, splits: int = SPLITS) -> None:
        self.photos: list[Array] = []
        labels: list[int] = []
        for label, photos in enumerate(people):
            for photo in photos:
                if len(labels) == MOST_PHOTOS:
                    raise FaceMemoryError(Code.TOO_LARGE, f"these experiments take at most {MOST_PHOTOS} photos")
                self.photos.append(self._fitted(photo))
                labels.append(label)
        if len(set(labels)) < 2:
            raise FaceMemoryError(Code.INVALID, "these experiments need photos of two people or more, a folder each")
        self.labels, self.splits = np.array(labels), splits
        self.sizes = [n for n in sizes if n < np.bincount(labels).max()]
        if not self.sizes:
            raise FaceMemoryError(Code.INVALID, f"nobody has more than {min(sizes)} photo, so none is left to test")
        self._components: dict[bytes, tuple[Array, Array]] = {}

    def _fitted(self, photo: Array) -> Array:
        height, width = (self.photos[0] if self.photos else photo).shape
        scale = min(1, (MOST_PIXELS / (height * width)) ** 0.5)
        return cv2.resize(
            photo, (max(int(width * scale), 1), max(int(height * scale), 1)), interpolation=cv2.INTER_AREA
        )

    def _exact(self, distances: Array) -> dict[int, float]:
        return {n: exact_accuracy(distances, self.labels, n) for n in self.sizes}

    def _sampled(self, predict: Callable[[Array, Array], Array]) -> dict[int, float]:
        def accuracy(n: int) -> float:
            splits = random_splits(self.labels, n, self.splits)
            return float(np.mean([predict(train, test) == self.labels[test] for train, test in splits]))

        return {n: accuracy(n) for n in self.sizes}

    def arena(
        self, p: float, side: int = arena.SIDE, variants: int = 0, prepare: Callable[[Array], Array] = np.asarray
    ) -> dict[int, float]:
        rng, search, photos = np.random.default_rng(0), ArenaSearch(side), [prepare(each) for each in self.photos]
        for label, photo in zip(self.labels, photos, strict=True):
            shown = [photo, *arena.variants(photo, rng, variants)]
            search.add(label, np.array([arena.template(each, side) for each in shown]))
        rows = (search.distances(arena.template(photo, side), p) for photo in photos)
        return self._exact(np.array([row.reshape(len(photos), -1).min(axis=1) for row in rows]))

    def arena_unreduced(self) -> dict[int, float]:
        pixels = np.array([photo.ravel() for photo in self.photos])
        return self._exact(np.array([arena.distance(pixels, row) for row in pixels]))

    def gabor(self) -> dict[int, float]:
        """PMIL's 19 jets, placed by the photo's frame, since these photos come without eye positions."""
        size = gabor.SIDE, gabor.SIDE
        jets = np.array([gabor.jets(cv2.resize(photo, size, interpolation=cv2.INTER_AREA)) for photo in self.photos])
        return self._exact(1 - gabor.similarity(jets[:, None], jets))

    @cached_property
    def _fusion(self) -> FusedPhotos:
        return FusedPhotos(self.photos)

    def fused(self, **weight: float) -> dict[int, float]:
        def predict(train: Array, test: Array) -> Array:
            return self.labels[train][self._fusion.scores(train, test, self.labels, **weight).argmax(axis=1)]

        return self._sampled(predict)

    @cached_property
    def _points(self) -> Array:
        """The photos in the span of them all: no distance changes, and each split's PCA is far quicker."""
        pixels = np.array([photo.ravel() for photo in self.photos], np.float32)
        return np.transpose(np.linalg.qr(pixels.T, mode="r"))

    def _weights(self, train: Array) -> tuple[Array, Array]:
        """Eq. 1 for every photo, and each eigenface's spread."""
        if train.tobytes() not in self._components:
            pca = require("sklearn.decomposition").PCA(svd_solver="full")
            with np.errstate(invalid="ignore"):  # the photos may all be the same
                pca.fit(self._points[train])
            count = min(len(train) - 1, MOST_EIGENFACES)
            spreads = np.sqrt(pca.explained_variance_[:count]) + 1e-6
            self._components[train.tobytes()] = pca.transform(self._points)[:, :count].copy(), spreads
        return self._components[train.tobytes()]

    def pca(self, centroids: bool, m: int = 40, mahalanobis: bool = False, drop: int = 0) -> dict[int, float]:
        """PCA-1 keeps each person's centroid, and PCA-2 every photo. `m` is cut to the training set's rank."""
        from scipy.spatial.distance import cdist

        def predict(train: Array, test: Array) -> Array:
            weights, spreads = self._weights(train)
            weights = (weights / spreads if mahalanobis else weights)[:, drop : drop + m]
            stored, labels = weights[train], self.labels[train]
            if centroids:
                people = np.unique(labels)
                stored, labels = np.array([stored[labels == label].mean(axis=0) for label in people]), people
            return labels[cdist(weights[test], stored).argmin(axis=1)]

        return self._sampled(predict)


_PCA: dict[str, dict[str, Any]] = {
    "": {},
    "-m10": {"m": 10},
    "-m160": {"m": 160},
    "-mahalanobis": {"mahalanobis": True},
    "-drop3": {"drop": 3},
}
_published = partial(Experiments.arena, variants=arena.VARIANTS)

METHODS: dict[str, Callable[[Experiments], dict[int, float]]] = {
    "arena-l0": partial(_published, p=0),
    "arena-l1": partial(_published, p=1),
    "arena-l0-stretched": partial(_published, p=0, prepare=arena.stretch),
    "arena-l0-equalised": partial(_published, p=0, prepare=arena.equalise),
    "gabor": Experiments.gabor,
    "fused": Experiments.fused,
    "fused-gabor-only": partial(Experiments.fused, arena_weight=0),
    "fused-arena-only": partial(Experiments.fused, arena_weight=1),
    **{
        f"pca-{kind}{suffix}": partial(Experiments.pca, centroids=kind == 1, **options)
        for kind in (1, 2)
        for suffix, options in _PCA.items()
    },
    **{f"sweep-p{p}": partial(Experiments.arena, p=p) for p in POWERS},
    **{f"sweep-s{side}": partial(Experiments.arena, p=0, side=side) for side in SIDES},
    "sweep-sfull": Experiments.arena_unreduced,
}

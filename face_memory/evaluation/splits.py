"""Closed-set accuracy with n training photos a person, and the rest tested. Someone with no more than n only trains."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from face_memory.vision.face import Array


def random_splits(labels: Array, n: int, count: int) -> Iterator[tuple[Array, Array]]:
    """The indices to train on and to test. Every caller gets the same splits."""
    rng, people = np.random.default_rng(n), [np.flatnonzero(labels == label) for label in np.unique(labels)]
    for _ in range(count):
        train = np.concatenate([rng.permutation(photos)[:n] for photos in people])
        yield train, np.setdiff1d(np.arange(len(labels)), train)


def exact_accuracy(distances: Array, labels: Array, n: int) -> float:
    """Nearest-neighbour accuracy averaged over every split (the ARENA paper's footnote 2). Ties fall at random.

    Walk a test photo's neighbours, nearest first. Given that none so far is in the training set, the next is with
    chance n over its owner's photos not yet passed. The photo is right if the walk stops at its own person.
    """
    rng, sizes = np.random.default_rng(0), np.bincount(labels)
    right = tested = 0.0
    for photo in np.flatnonzero(sizes[labels] > n):
        order = np.lexsort((rng.random(len(labels)), distances[photo]))
        owners = labels[order[order != photo]]
        own = owners == labels[photo]
        by_owner = np.argsort(owners, kind="stable")
        passed = np.empty_like(owners)
        passed[by_owner] = np.arange(len(owners)) - np.searchsorted(owners[by_owner], owners[by_owner])
        stops = np.minimum(n / (sizes[owners] - own - passed), 1)
        reached = np.cumprod(np.concatenate([[1], 1 - stops[:-1]]))
        chance_of_being_tested = 1 - n / sizes[labels[photo]]
        right += chance_of_being_tested * (reached * stops)[own].sum()
        tested += chance_of_being_tested
    return float(right / tested)

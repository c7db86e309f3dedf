"""The part of the memory that is searched, in RAM: each person's medoids and anchors, and their anchors' mean."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from face_memory.gallery.records import DISTRACTORS
from face_memory.matching.matcher import Matcher
from face_memory.matching.sample import Keyed, Sample
from face_memory.matching.whitening import unit
from face_memory.vision.face import Array

SHORTLIST = 96  # rows whose scores are calibrated
CANDIDATES = 4
BATCH = 256  # people
# Reading many long keys is what a search costs. Their signs alone, 1/32 of the bytes, pick the rows worth reading.
LONG_KEY, MANY_ROWS, ROWS_READ = 512, 8192, 512


class Searched(NamedTuple):
    """One person's searched views, a row each."""

    signatures: Array
    qualities: Array
    anchors: Array  # bool


class Match(NamedTuple):
    person_id: str
    surprise: float  # of the best of the person's views
    evidence: float  # -log10 of the chance that a stranger matches anyone in this memory so well
    anchored: float  # the same, for the person's anchors alone


class Index:
    """People come and go without touching the others' rows. Safe to use from any thread."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self._lock = threading.Lock()
        self._keys = self._traits = np.zeros((0, 0), np.float32)
        self._signs = np.zeros((0, 0), np.uint8)  # of the keys, a bit each
        self._owners: list[str | None] = []  # a row each
        self._free: list[int] = []
        self._rows: dict[str, list[int]] = {}
        self._anchor_rows: dict[str, list[int]] = {}

    def __len__(self) -> int:
        """People."""
        return len(self._rows)

    def put(self, people: Iterable[tuple[str, Searched]]) -> None:
        """Add or replace people. They are keyed in batches, which is much quicker at start-up."""
        people = iter(people)
        while batch := dict(islice(people, BATCH)):
            signatures, qualities, _ = map(np.concatenate, zip(*batch.values(), strict=True))
            ends = np.cumsum([len(views.anchors) for views in batch.values()])[:-1]
            tables = (np.split(table, ends) for table in Keyed.of(self.matcher, signatures, qualities))
            for (person_id, views), keys, traits in zip(batch.items(), *tables, strict=True):
                self._put(person_id, keys, traits, np.flatnonzero(views.anchors).tolist())

    def _put(self, person_id: str, keys: Array, traits: Array, anchors: list[int]) -> None:
        if len(anchors) < len(keys):
            # Two people's profiles can match by chance, but a true profile matches the rest of the person too.
            drawn = unit(keys + self.matcher.pull * unit(keys.sum(axis=0)))
            drawn[anchors] = keys[anchors]
            keys = drawn
        if len(anchors) > 1 and person_id != DISTRACTORS:  # the mean of several views is nearer a new one than any is
            keys = np.vstack([keys, unit(keys[anchors].sum(axis=0))])
            traits = np.vstack([traits, traits[anchors].sum(axis=0) / len(anchors)])
            anchors.append(len(keys) - 1)
        signs = np.packbits(keys > 0, axis=1)
        with self._lock:
            self._release(person_id)
            rows = [self._claim(person_id) for _ in keys]
            self._keys, self._traits = self._grown(self._keys, keys), self._grown(self._traits, traits)
            self._signs = self._grown(self._signs, signs)
            self._keys[rows], self._traits[rows], self._signs[rows] = keys, traits, signs
            self._rows[person_id], self._anchor_rows[person_id] = rows, [rows[i] for i in anchors]

    def remove(self, person_id: str) -> None:
        with self._lock:
            self._release(person_id)

    def _claim(self, person_id: str) -> int:
        if not self._free:
            self._free.append(len(self._owners))
            self._owners.append(None)
        self._owners[self._free[-1]] = person_id
        return self._free.pop()

    def _release(self, person_id: str) -> None:
        self._anchor_rows.pop(person_id, None)
        for row in self._rows.pop(person_id, ()):
            self._keys[row], self._traits[row], self._signs[row], self._owners[row] = 0, 0, 0, None
            self._free.append(row)

    def _grown(self, table: Array, like: Array) -> Array:
        if len(self._owners) <= len(table):
            return table
        grown = np.zeros((2 * len(self._owners), like.shape[1]), table.dtype)
        grown[: len(table), : table.shape[1]] = table
        return grown

    def _shortlist(self, key: Array) -> tuple[Array, Array]:
        """The rows that score best, and their scores."""
        used = len(self._owners)
        if len(key) >= LONG_KEY and used >= MANY_ROWS:
            signs = np.packbits(key > 0)[None]
            rows = cv2.batchDistance(signs, self._signs[:used], cv2.CV_32S, normType=cv2.NORM_HAMMING, K=ROWS_READ)[1][
                0
            ]
            scores = self._keys[rows] @ key
        else:
            rows, scores = np.arange(used), self._keys[:used] @ key
        best = np.argpartition(scores, -min(SHORTLIST, len(rows)))[-SHORTLIST:]
        return rows[best], scores[best]

    def search(self, look: Sample) -> list[Match]:
        """The best few people, best first. Nobody matches through learned views while contradicting their anchors."""
        (key,), (probe,) = look.keyed(self.matcher)
        with self._lock:
            if not self._rows:
                return []
            rows, scores = self._shortlist(key)
            surprises = self.matcher.surprise(scores, probe, self._traits[rows])
            best: dict[str, float] = {}
            for i in np.lexsort((-scores, -surprises)).tolist():
                if (owner := self._owners[rows[i]]) and len(best) < CANDIDATES:
                    best.setdefault(owner, float(surprises[i]))
            people = max(len(self._rows) - (DISTRACTORS in self._rows), 1)
            matches = []
            for person_id, surprise in best.items():
                anchors = self._anchor_rows[person_id]
                pairs = self._keys[anchors] @ key, probe, self._traits[anchors]
                anchored = float(self.matcher.surprise(*pairs).max())
                surprise = anchored if self.matcher.contradicts(*pairs) else max(surprise, anchored)
                views = np.array([len(self._rows[person_id]), len(anchors)])
                evidence = (surprise, anchored) - self.matcher.handicap(people, views)
                matches.append(Match(person_id, surprise, *evidence.tolist()))
        return sorted(matches, key=lambda match: -match.surprise)

    def contradicts(self, look: Sample, person_id: str) -> bool:
        """Whether the face is too unlike this person's anchors to be theirs."""
        with self._lock:
            rows = self._anchor_rows.get(person_id, [])
            anchors = Keyed(self._keys[rows], self._traits[rows])
        return not rows or self.matcher.contradicts(*look.against(self.matcher, anchors))

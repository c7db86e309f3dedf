"""The part of the memory that is searched, in RAM: each person's medoids and anchors, and their anchors' mean."""

from __future__ import annotations

import threading
from typing import NamedTuple

import numpy as np

from face_memory.descriptors.look import Keyed, Look
from face_memory.descriptors.matcher import Matcher
from face_memory.memory.records import STRANGERS
from face_memory.vision.face import Array

SHORTLIST = 96  # rows whose scores are calibrated
CANDIDATES = 4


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
        self._owners: list[str | None] = []  # a row each
        self._free: list[int] = []
        self._rows: dict[str, list[int]] = {}
        self._anchor_rows: dict[str, list[int]] = {}

    def __len__(self) -> int:
        return len(self._owners) - len(self._free)

    def put(self, person_id: str, views: Searched) -> None:
        keys, traits = Keyed.of(self.matcher, views.signatures, views.qualities)
        anchors = np.flatnonzero(views.anchors).tolist()
        if len(anchors) > 1 and person_id != STRANGERS:  # the mean of several views is nearer a new one than any is
            mean = keys[anchors].mean(axis=0)
            mean *= np.linalg.norm(keys[anchors], axis=1).mean() / np.linalg.norm(mean)
            keys, traits = np.vstack([keys, mean]), np.vstack([traits, traits[anchors].mean(axis=0)])
            anchors.append(len(keys) - 1)
        with self._lock:
            self._release(person_id)
            rows = [self._claim(person_id) for _ in keys]
            self._keys, self._traits = self._grown(self._keys, keys), self._grown(self._traits, traits)
            self._keys[rows], self._traits[rows] = keys, traits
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
            self._keys[row], self._traits[row], self._owners[row] = 0, 0, None
            self._free.append(row)

    def _grown(self, table: Array, like: Array) -> Array:
        if len(self._owners) <= len(table):
            return table
        grown = np.zeros((2 * len(self._owners), like.shape[1]), np.float32)
        grown[: len(table), : table.shape[1]] = table
        return grown

    def search(self, look: Look) -> list[Match]:
        """The best few people, best first. Nobody matches through learned views while contradicting their anchors."""
        (key,), (probe,) = look.keyed(self.matcher)
        with self._lock:
            if not self._rows:
                return []
            scores = self._keys[: len(self._owners)] @ key
            scores[self._free] = -np.inf
            count = min(SHORTLIST, len(self))
            rows = np.argpartition(scores, -count)[-count:]
            surprises = self.matcher.surprise(scores[rows], probe, self._traits[rows])
            best: dict[str, float] = {}
            for i in np.lexsort((-scores[rows], -surprises)):
                if len(best) < CANDIDATES:
                    best.setdefault(self._owners[rows[i]] or "", float(surprises[i]))
            people = max(len(self._rows) - (STRANGERS in self._rows), 1)
            matches = []
            for person_id, surprise in best.items():
                anchors = self._anchor_rows[person_id]
                pairs = scores[anchors], probe, self._traits[anchors]
                anchored = float(self.matcher.surprise(*pairs).max())
                surprise = anchored if self.matcher.contradicts(*pairs) else max(surprise, anchored)
                views = np.array([len(self._rows[person_id]), len(anchors)])
                evidence = (surprise, anchored) - self.matcher.handicap(people, views)
                matches.append(Match(person_id, surprise, *evidence.tolist()))
        return sorted(matches, key=lambda match: -match.surprise)

    def contradicts(self, look: Look, person_id: str) -> bool:
        """Whether the face is too unlike this person's anchors to be theirs."""
        with self._lock:
            rows = self._anchor_rows.get(person_id, [])
            anchors = Keyed(self._keys[rows], self._traits[rows])
        return not rows or self.matcher.contradicts(*look.against(self.matcher, anchors))

"""The papers engine's matcher: ARENA's nearest neighbour and the PMIL paper's 19 Gabor jets, as published."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from face_memory.matching import arena, gabor
from face_memory.matching.arena_search import ArenaSearch
from face_memory.matching.matcher import Keyed, Lookup, Matcher, highest
from face_memory.vision.align import align
from face_memory.vision.face import Array, Crop

JETS = len(gabor.POINTS), len(gabor.WAVELENGTHS) * gabor.ORIENTATIONS
TEMPLATES = 1 + arena.VARIANTS, arena.SIDE**2  # the face's own comes first
KEY = np.dtype([("jets", np.float32, JETS), ("templates", np.uint8, TEMPLATES)])

# About what a camera's noise leaves between two frames of a still face. They keep a perfect match's score finite.
JET_NOISE, TEMPLATE_NOISE = 0.003, 8

VIEW_SHARE = 0.5  # a person's views are much alike, so n of them give a stranger only n to this power chances

# Each flaw is 0 at the first value, about that of a clear face, and 1 from the second.
NARROW = (0.77, 0.67)  # how evenly the jets' kernels answer: few do to a blurred face, or at the edge of a cover
FLAT = (0.06, 0.5)  # the share of the inner face's template pixels that equal their neighbour: a mask or sunglasses
PLAIN = (0.15, 0.35)  # the share of the template's pairs of pixels that L0* takes as equal: deep shadow or glare
INNER_FACE = np.s_[:, 5:15, 3:13]


class Calibration(NamedTuple):
    """All that is fitted. `python -m tools.fit_papers` prints it."""

    arena_weight: float = 0.885  # of ARENA's score, beside the jets'
    onset: float = 2.794  # the score up to which a match between clear faces is no surprise
    decade: float = 0.207  # each such step beyond it is ten times rarer between strangers
    allowances: tuple[float, ...] = (0.192, 1.032, 0.606)  # what each flaw adds to the onset when both faces have it
    own_floor: float = 1.738  # 99 in 100 faces score more than this against their own enrolled views
    odds: float = -0.209  # log10 odds that a name is right, at no evidence

    def score(self, similarity: Array, distance: Array) -> Array:
        """The two published scores as one. Halving either distance counts the same wherever it starts."""
        differing = (distance + TEMPLATE_NOISE) / TEMPLATES[1]
        return -np.log(1 - similarity + JET_NOISE) - self.arena_weight * np.log(differing)

    def surprise(self, scores: Array, probe: Array, stored: Array) -> Array:
        return np.maximum(scores - self.onset - np.sqrt(probe * stored) @ self.allowances, 0) / self.decade


def key_of(crop: Crop) -> Array:
    """Both papers' descriptors of a face, as one KEY."""
    small, full = (cv2.cvtColor(face, cv2.COLOR_BGR2GRAY) for face in (align(crop, gabor.SIDE), align(crop)))
    full = arena.stretch(full)  # ARENA section 2
    shown = [full, *arena.variants(full, np.random.default_rng(0))]  # section 6, with the same draw for every face
    return np.array((gabor.jets(small), [arena.template(each) for each in shown]), KEY)


class Published:
    """Stored faces, ready to be compared with others as each paper does."""

    def __init__(self, keys: Array) -> None:
        self._jets, self._search = keys["jets"], ArenaSearch()
        self._search.add(0, keys["templates"].reshape(-1, TEMPLATES[1]))

    def similarity(self, key: Array) -> Array:
        """PMIL eq. 6 and 7, to each."""
        return gabor.similarity(self._jets, key["jets"])

    def distance(self, key: Array) -> Array:
        """ARENA section 3: L0* from the face's own template to the nearest of each one's, variants included."""
        return self._search.distances(key["templates"][0]).reshape(-1, TEMPLATES[0]).min(axis=1)


def flaws(keys: Array) -> Array:
    """(n, 3), from 0 to 1: how narrow, flat and plain each face is. Strangers who share a flaw look alike."""
    templates = keys["templates"][:, 0]
    inner = templates.reshape(-1, arena.SIDE, arena.SIDE)[INNER_FACE].astype(np.int16)
    measures = (
        (keys["jets"].mean(axis=(1, 2)) * np.sqrt(JETS[1]), NARROW),
        ((np.abs(np.diff(inner)) <= 1).mean(axis=(1, 2)), FLAT),
        ([_plainness(template) for template in templates], PLAIN),
    )
    return np.column_stack([np.subtract(values, none) / (full - none) for values, (none, full) in measures]).clip(0, 1)


def _plainness(template: Array) -> float:
    shares = np.bincount(template, minlength=256) / len(template)
    return float(shares @ np.convolve(shares, np.ones(2 * arena.DELTA + 1), "same"))


class PapersMatcher(Matcher):
    version = "papers-1"
    stranger_rate = 0.01
    teacher_margin = 1.0

    def __init__(self, calibration: Calibration | None = None) -> None:
        self.calibration = calibration or Calibration()
        self.odds = self.calibration.odds, 1.0

    def describe(self, crop: Crop) -> Array:
        """The jets, then the templates at two pixels a number, which float32 holds exactly."""
        key = key_of(crop)
        return np.concatenate([key["jets"].ravel(), key["templates"].ravel().view("<u2")], dtype=np.float32)

    def keyed(self, signatures: Array, qualities: Array) -> Keyed:
        jets, templates = np.hsplit(signatures, [JETS[0] * JETS[1]])
        keys = np.empty(len(signatures), KEY)
        keys["jets"] = jets.reshape(-1, *JETS)
        keys["templates"] = templates.astype("<u2", order="C").view(np.uint8).reshape(-1, *TEMPLATES)
        return Keyed(keys, flaws(keys))

    def scores(self, key: Array, keys: Array) -> Array:
        return self._scores(key, Published(keys))

    def lookup(self, keys: Array) -> Lookup:
        stored = Published(keys)

        def best(key: Array, count: int) -> tuple[Array, Array]:
            scores = self._scores(key, stored)
            rows = highest(scores, count)
            return rows, scores[rows]

        return best

    def _scores(self, key: Array, stored: Published) -> Array:
        return self.calibration.score(stored.similarity(key), stored.distance(key))

    def surprise(self, scores: Array, probe: Array, stored: Array) -> Array:
        return self.calibration.surprise(scores, probe, stored)

    def handicap(self, people: int, views: Array) -> Array:
        """One more is counted, because in a small memory a single look-alike decides the rate."""
        return np.log10(people + 1) + VIEW_SHARE * np.log10(views)

    def faintness(self, traits: Array) -> Array:
        return traits.max(axis=-1)

    def contradicts(self, scores: Array, probe: Array, enrolled: Array) -> bool:
        return bool(np.all(scores < self.calibration.own_floor))

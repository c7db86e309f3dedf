"""The samples that one tracklet has given: bounded in number, and as varied as they can be."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from face_memory.gallery import pmil
from face_memory.matching import gabor
from face_memory.matching.matcher import Matcher
from face_memory.matching.sample import Probe, Sample
from face_memory.vision.face import Array, Quality

MAX_SAMPLES, KEPT_SAMPLES = 40, 8  # while the tracklet lasts, and after
RECENT = 3
POOLED = 16  # the latest so many are averaged


def varied(samples: Sequence[Sample], count: int = pmil.FIRST_VIEWS) -> list[Sample]:
    merits = [each.quality.score for each in samples]
    return [samples[i] for i in pmil.varied([each.jets for each in samples], merits, count)] if samples else []


class Samples:
    def __init__(self) -> None:
        self._held: list[Sample] = []
        self._jets = np.zeros((0, 0, 0), np.float32)
        self.recent: deque[Sample] = deque(maxlen=RECENT)
        self._unbroken: deque[Probe] = deque(maxlen=POOLED)  # since the track was last unsure

    def __len__(self) -> int:
        return len(self._held)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self._held)

    def likeness(self, jets: Array) -> float:
        """To the nearest of them."""
        return float(gabor.similarity(self._jets, jets).max()) if self._held else 0.0

    def in_order(self) -> list[Sample]:
        """Ending with the latest."""
        return [*(each for each in self._held if each not in self.recent), *self.recent]

    def clearest(self, matcher: Matcher) -> Sample:
        return max(self._held, key=lambda each: each.quality.score - each.faintness(matcher))

    def pooled(self, matcher: Matcher) -> Probe | None:
        """The latest samples as one, in which their noise has averaged out."""
        if len(self._unbroken) < 2:
            return None
        signature = matcher.pool(np.array([each.signature for each in self._unbroken]))
        quality = Quality(*np.abs([each.quality.values for each in self._unbroken]).mean(axis=0).tolist())
        return None if signature is None else Probe(signature, quality)

    def restart_pool(self) -> None:
        self._unbroken.clear()

    def add(self, sample: Sample) -> Sample | None:
        """Past the limit, the poorer of the two most alike goes, and is returned."""
        self.recent.append(sample)
        self._unbroken.append(Probe(sample.signature, sample.quality))
        self._hold([*self._held, sample])
        if len(self._held) <= MAX_SAMPLES:
            return None
        flat = self._jets.reshape(len(self._held), -1)
        pair = divmod(int(np.triu(flat @ flat.T, 1).argmax()), len(self._held))
        dropped = min((self._held[i] for i in pair), key=lambda each: each.quality.score)
        self._hold([each for each in self._held if each is not dropped])
        return dropped

    def thin(self) -> None:
        """Keep only enough to be enrolled, corrected or met again."""
        self._hold(varied(self._held, KEPT_SAMPLES))

    def _hold(self, samples: list[Sample]) -> None:
        self._held, self._jets = samples, np.array([each.jets for each in samples])

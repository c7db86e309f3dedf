"""What a recognizer answered, against the truth, and the rates that follow."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from face_memory.vision.face import Array


class Answer(NamedTuple):
    """The default is that of a face that was not detected."""

    name: str | None = None  # as given, at the recognizer's own threshold
    best: str | None = None  # the first candidate, named or not
    score: float = -math.inf  # of that candidate


class Trial(NamedTuple):
    person: str
    known: bool  # whether the protocol meant to enroll them
    answer: Answer


def share(flags: Iterable[bool]) -> float:
    """NaN if there are none."""
    counted = list(flags)
    return sum(counted) / len(counted) if counted else math.nan


class Trials(list[Trial]):
    """Open-set identification. A known face that is undetected, unnamed or misnamed is a miss."""

    @property
    def known(self) -> list[Trial]:
        return [trial for trial in self if trial.known]

    @property
    def strangers(self) -> list[Trial]:
        return [trial for trial in self if not trial.known]

    @property
    def detected(self) -> float:
        return share(trial.answer.best is not None for trial in self)

    @property
    def named(self) -> float:
        return share(trial.answer.name == trial.person for trial in self.known)

    @property
    def misnamed(self) -> float:
        return share(trial.answer.name not in (None, trial.person) for trial in self.known)

    @property
    def strangers_named(self) -> float:
        return share(trial.answer.name is not None for trial in self.strangers)

    @property
    def rank1(self) -> float:
        return share(trial.answer.best == trial.person for trial in self.known)

    def curves(self) -> tuple[Array, Array, Array]:
        """Rising thresholds, and the FAR and FRR of naming every first candidate who scores at least that."""
        right = np.sort([each.answer.score for each in self.known if each.answer.best == each.person])
        strangers = np.sort([each.answer.score for each in self.strangers if each.answer.best is not None])
        thresholds = np.unique(np.concatenate([right, strangers, [math.inf]]))
        far = (len(strangers) - np.searchsorted(strangers, thresholds)) / (len(self.strangers) or math.nan)
        frr = 1 - (len(right) - np.searchsorted(right, thresholds)) / (len(self.known) or math.nan)
        return thresholds, far, frr

    @property
    def eer(self) -> float:
        """Where FAR and FRR cross. If misses outnumber false names at every threshold, the fewest misses."""
        _, far, frr = self.curves()
        gap = frr - far
        return math.nan if np.isnan(gap).any() else float(np.interp(0, gap, frr))

    def named_at(self, stranger_rate: float) -> float:
        """The share of known faces named at the threshold, chosen in hindsight, that keeps to this rate."""
        _, far, frr = self.curves()
        return float(1 - frr[far <= stranger_rate].min()) if self.strangers else math.nan


def weighted(trials: Trials) -> tuple[Array, Array, Array]:
    """Each detected face's score, whether its candidate is right, and a weight that makes strangers half of all."""
    found = [trial for trial in trials if trial.answer.best is not None]
    right = np.array([trial.answer.best == trial.person for trial in found])
    known = np.array([trial.known for trial in found])
    return np.array([trial.answer.score for trial in found]), right, 0.5 / np.where(known, known.sum(), (~known).sum())


def reliability(trials: Trials, edges: Sequence[float]) -> list[tuple[float, float, int, float, float]]:
    """For each band of confidence: its edges, its count, its mean confidence, and how often the candidate is right."""
    scores, right, weights = weighted(trials)
    bands, rows = np.digitize(scores, edges[1:-1]), []
    for band in np.unique(bands):
        inside = bands == band
        stated, observed = (float(np.average(each[inside], weights=weights[inside])) for each in (scores, right))
        rows.append((edges[band], edges[band + 1], int(inside.sum()), stated, observed))
    return rows

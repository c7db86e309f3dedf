"""python -m tools.fit_papers: fits the papers engine's Calibration, on the tuning people only.

It names as many known faces as it can while, in every situation and size of memory, strangers are named at no more
than a share of the tolerated rate.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import differential_evolution, minimize_scalar
from scipy.special import expit

from benchmarks.accuracy.data import Data, add_data_options, kept_memo
from benchmarks.accuracy.tables import percent, table
from benchmarks.papers import situations
from face_memory.engine import Engine
from face_memory.evaluation.protocol import Subject
from face_memory.evaluation.rig import Rig, Shot
from face_memory.matching.matcher import Keyed
from face_memory.matching.papers import VIEW_SHARE, Calibration, Published
from face_memory.settings import Settings
from face_memory.vision.face import Array
from face_memory.vision.finder import find_in_photo

RATES = (0.05, 0.01)  # tolerated; the tuning people are too few to measure a smaller one
AIM = 0.5  # of the tolerated rate, which leaves room for people unlike the tuning ones
LEAST_ERRORS = 1  # in a situation that is too small to measure its rate, this many matches may still pass
VISIT_STEP = 3  # every third face of a visit stands for a learned view
TAIL = 600  # of a situation's pairs of strangers, only the most alike can decide anything
ENOUGH_PAIRS = 3000  # to measure how the tail thins out


class Pairs(NamedTuple):
    """Tested faces against stored views, a row a pair."""

    similarity: Array
    distance: Array
    probe: Array  # flaws
    stored: Array
    views: Array  # of the stored view's person
    match: Array  # the same for the pairs of one face and one person; ascending

    def rows(self, which: Array) -> Pairs:
        return Pairs(*(column[which] for column in self))

    def scores(self, calibration: Calibration) -> Array:
        return calibration.score(self.similarity, self.distance)

    def best(self, values: Array) -> Array:
        """The highest value in each match."""
        return np.maximum.reduceat(values, np.flatnonzero(np.diff(self.match, prepend=-1))) if len(values) else values

    def evidence(self, calibration: Calibration) -> Array:
        """Of each match, before the number of people is counted."""
        surprise = calibration.surprise(self.scores(calibration), self.probe, self.stored)
        return self.best(surprise - VIEW_SHARE * np.log10(self.views))


class Case(NamedTuple):
    """One situation, before or after learning."""

    name: str
    sizes: Sequence[int]
    own: Pairs
    others: Pairs  # the TAIL
    matches: int  # between strangers, in all

    def excess(self, calibration: Calibration) -> float:
        """How far the evidence must drop for strangers to keep to the aim.

        A memory of n people is taken to name n times the strangers that one person does, which is the most it can.
        """
        evidence = -np.sort(-self.others.evidence(calibration))
        chances = np.divide.outer(RATES, self.sizes).ravel()
        allowed = np.clip((AIM * chances * self.matches).astype(int), LEAST_ERRORS, len(evidence) - 1)
        return float(np.max(evidence[allowed] + np.log10(chances)))

    def margins(self, calibration: Calibration) -> Array:
        """The known faces' evidence in the largest memory, beyond what naming takes."""
        return self.own.evidence(calibration) + np.log10(RATES[-1] / max(self.sizes))


def described(rig: Rig, subject: Subject, images: Iterable[Array]) -> list[Keyed]:
    """The subject's faces, however poor."""
    matcher, faces = rig.engine.matcher, []
    for image in images:
        seen = find_in_photo(rig.engine.detector, image)
        if (i := Shot("", image, subject.centred).subject([face.box for face in seen])) is not None:
            faces.append(matcher.keyed(matcher.describe(seen[i].crop)[None], np.array([seen[i].quality.values])))
    return faces


def compared(people: Sequence[list[Keyed]], tests: Sequence[list[Keyed]]) -> tuple[Pairs, Pairs]:
    """Every tested face against its own person's views, and against everyone else's. Both list people in one order."""
    stored, probes = (Keyed.join([face for faces in part for face in faces]) for part in (people, tests))
    owners, truth = (np.repeat(np.arange(len(part)), list(map(len, part))) for part in (people, tests))
    published = Published(stored.keys)
    face, view = np.indices((len(truth), len(owners))).reshape(2, -1)
    pairs = Pairs(
        np.concatenate([published.similarity(key) for key in probes.keys]),
        np.concatenate([published.distance(key) for key in probes.keys]),
        probes.traits[face],
        stored.traits[view],
        np.bincount(owners)[owners[view]],
        face * len(people) + owners[view],
    )
    own = truth[face] == owners[view]
    return pairs.rows(own), pairs.rows(~own)


def cases(rig: Rig, data: Data) -> Iterator[Case]:
    """With every pair of strangers. Learning is played by a teacher who is never wrong, and never refuses."""
    for situation in situations(data):
        seeing = Rig(replace(rig.parts, detector=situation.detector or rig.parts.detector), rig.memo)
        subjects = situation.subjects
        tests = [described(seeing, each, each.tests) for each in (*subjects, *situation.strangers)]
        enrolled = [described(seeing, each, each.enrolled) for each in subjects]
        stages = {situation.name: enrolled}
        if subjects[0].visits:
            seen = [described(seeing, each, list(each.visits[0])[::VISIT_STEP]) for each in subjects]
            stages[f"{situation.name}, learned"] = [[*a, *b] for a, b in zip(enrolled, seen, strict=True)]
        for name, people in stages.items():
            if sum(map(bool, people)) > 2 and sum(map(bool, tests)) > 2:  # else the detector finds too few
                own, others = compared(people, tests)
                own = own.rows(np.full(len(own.match), not situation.repeats))
                yield Case(name, situation.sizes, own, others, len(np.unique(others.match)))


def tail(case: Case) -> Case:
    """Only the pairs of strangers that are among the most alike by either descriptor, or by both."""
    kept = np.zeros(len(case.others.match), bool)
    for weight in (0, 0.5, 1.5):
        kept[np.argsort(-case.others.scores(Calibration(arena_weight=weight)))[:TAIL]] = True
    return case._replace(others=case.others.rows(kept))


def decade(every: Sequence[Case], calibration: Calibration) -> float:
    """The mean step from the score that one stranger in 100 reaches to that of one in 1,000."""
    best = (case.others.best(case.others.scores(calibration)) for case in every if case.matches >= ENOUGH_PAIRS)
    return float(np.mean([np.diff(np.quantile(scores, (0.99, 0.999))) for scores in best]))


def fit(every: Sequence[Case]) -> Calibration:
    tails = [tail(case) for case in every]
    weights = np.linspace(0.2, 1.2, 6)
    decades = [decade(every, Calibration(arena_weight=weight)) for weight in weights]

    def completed(free: Array) -> Calibration:
        """The hardest case sets the onset."""
        weight, *allowances = free.tolist()
        trial = Calibration(weight, 0, float(np.interp(weight, weights, decades)), tuple(allowances))
        return trial._replace(onset=trial.decade * max(case.excess(trial) for case in tails))

    def missed(free: Array) -> float:
        trial = completed(free)
        return -float(np.mean([expit(2 * case.margins(trial)).mean() for case in tails if len(case.own.match)]))

    bounds = [(weights[0], weights[-1]), *[(0, 1.5)] * len(Calibration().allowances)]
    fitted = completed(differential_evolution(missed, bounds, seed=0, popsize=8, maxiter=40, tol=0, polish=False).x)
    own = np.concatenate([case.own.best(case.own.scores(fitted)) for case in every if "learned" not in case.name])
    fitted = fitted._replace(own_floor=np.quantile(own, 0.01), odds=fit_odds(every, fitted))
    rounded = Calibration._make(np.round(value, 3).tolist() for value in fitted)
    return rounded._replace(allowances=tuple(rounded.allowances))


def fit_odds(every: Sequence[Case], calibration: Calibration) -> float:
    """Logistic regression of a match's being right on its evidence, with a slope of 1 and half of all faces known."""
    known = [case for case in every if len(case.own.match)]
    right = [case.own.evidence(calibration) for case in known]
    wrong = [case.others.evidence(calibration) for case in known]

    def loss(offset: float) -> float:
        signed = [*(-offset - each for each in right), *(offset + each for each in wrong)]
        return float(sum(np.logaddexp(0, each * np.log(10)).mean() for each in signed))

    return float(minimize_scalar(loss).x)


def report(every: Sequence[Case], calibration: Calibration) -> str:
    lines = []
    for case in every:
        named = percent((case.margins(calibration) >= 0).mean()) if len(case.own.match) else ""
        lines.append([case.name, max(case.sizes), f"{case.matches:,}", named, f"{-case.excess(calibration):.2f}"])
    return str(table(["Situation", "People", "Strangers' matches", "Named", "Evidence to spare"], lines))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.fit_papers", description=__doc__)
    add_data_options(parser)
    args = parser.parse_args()
    with kept_memo(args.cache) as memo:
        every = list(cases(Rig(Engine.build(Settings(engine="papers")), memo), Data(args.data, "tune")))
    fitted = fit(every)
    print(f"{report(every, fitted)}\n\nShipped: {Calibration()}\nFitted:  {fitted}")


if __name__ == "__main__":
    main()

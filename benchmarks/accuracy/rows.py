"""The open-set protocols. Each gives its subjects and, for each fold, whom to enroll."""

from dataclasses import replace
from typing import NamedTuple

from benchmarks.accuracy.data import YaleLandmarks
from benchmarks.accuracy.recipe import Recipe
from face_memory.evaluation import protocol
from face_memory.evaluation.metrics import Trials
from face_memory.evaluation.protocol import rotations
from face_memory.evaluation.rig import Rig

POSES = {"wide": (60, 90), "near": (30, 30)}


class Plan(NamedTuple):
    subjects: list
    folds: list
    detector: object = None  # in place of the engine's

    def run(self, rig, rivals=None):
        if self.detector:
            rig = Rig(replace(rig.parts, detector=self.detector), rig.memo, **rig.settings)
        return protocol.run(rig, self.subjects, self.folds, rivals)

    def recipe(self, memo):
        return Recipe(memo, self.detector).run(self.subjects, self.folds)


def lfw(data, damage=None, enrolled_damage=None):
    regulars = data.regulars(damage, enrolled_damage)
    return Plan(regulars + data.singles(damage), [regulars])


def lfw_of_size(data, size, folds=10):
    """Plans for memories of `size` people. Past the regulars, people with one photo fill it, and are not tested."""
    regulars, singles = data.regulars(), data.singles()
    if size <= len(regulars):
        groups = [regulars[i * size : (i + 1) * size] for i in range(min(folds, len(regulars) // size))]
        return [Plan(group + singles, [group]) for group in groups]
    count = min(size - len(regulars), len(singles) * 2 // 3)
    parts = (singles[:count], singles[count:]), (singles[-count:], singles[:-count])
    return [Plan(regulars + strangers, [regulars + fill]) for fill, strangers in parts[:folds]]


def pooled(results):
    return Trials(trial for trials in results for trial in trials)


def pointing(data, poses, folds=None):
    """Five known people, or all but one. Everyone is a stranger in turn."""
    subjects = data.pointing(*POSES[poses])
    return Plan(subjects, rotations(subjects, min(5, len(subjects) - 1), folds or len(subjects)))


def yale(data, folds=3):
    subjects = data.yale()
    return Plan(subjects, rotations(subjects, len(subjects) * 2 // 3, folds), YaleLandmarks())


def same_camera(data, folds=4, known=None):
    subjects = data.same_camera()
    return Plan(subjects, rotations(subjects, known or len(subjects) * 3 // 4, folds))


def profiles(data, folds=3):
    """CFP, with two thirds of the people known: 100 of those reported on."""
    subjects = data.profiles()
    return Plan(subjects, rotations(subjects, len(subjects) * 2 // 3, folds))


def _halves(subjects):
    return Plan(subjects, rotations(subjects, len(subjects) // 2, 2))


def masks(data):
    return _halves(data.masks())


def london(data):
    return _halves(data.london())

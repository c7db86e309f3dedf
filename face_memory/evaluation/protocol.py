"""The open-set protocol: enroll some people, test, let the system watch everyone unlabelled, and test again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from face_memory.evaluation.metrics import Answer, Trial, Trials
from face_memory.evaluation.rig import Rig, Session, Shot, fingerprint
from face_memory.vision.face import Array

T = TypeVar("T")

SYSTEM = "system"  # beside the names of its rivals


@dataclass
class Subject:
    """One person's pictures. They are gone through several times."""

    name: str
    enrolled: Iterable[Array]
    tests: Iterable[Array]
    visits: Sequence[Iterable[Array]] = ()
    centred: bool = False  # as in Shot


@dataclass
class Outcome:
    """Summed over folds."""

    before: dict[str, Trials] = field(default_factory=lambda: defaultdict(Trials))
    after: dict[str, Trials] = field(default_factory=lambda: defaultdict(Trials))  # empty if there are no visits
    tracks: Trials = field(default_factory=Trials)  # a visit each; a wrong name in any frame is its answer
    learned: int = 0  # views
    wrong_views: int = 0  # of those, how many came from someone else's visit
    refused: dict[str, str] = field(default_factory=dict)  # why, by name


def rotations(people: Sequence[T], known: int, folds: int) -> list[list[T]]:
    """The known people of each fold: a window that moves around the ring, so that everyone takes both roles."""
    starts = (fold * len(people) // folds for fold in range(folds))
    return [[people[(start + i) % len(people)] for i in range(known)] for start in starts]


def examine(answer: Callable[[Shot], Answer], subjects: Iterable[Subject], known: Collection[str]) -> Trials:
    return Trials(
        Trial(each.name, each.name in known, answer(Shot(each.name, image, each.centred)))
        for each in subjects
        for image in each.tests
    )


def run(
    rig: Rig,
    subjects: Sequence[Subject],
    folds: Iterable[Sequence[Subject]],
    rivals: Mapping[str, Callable[[Session], Callable[[Shot], Answer]]] | None = None,
    progress: Callable[[Sequence[Subject]], Iterable[Subject]] = iter,
) -> Outcome:
    """Each fold lists whom to enroll. The rest of `subjects` are its strangers. `rivals` use the memory's views."""
    outcome = Outcome()

    def test(session: Session, known: Collection[str], results: dict[str, Trials]) -> None:
        results[SYSTEM] += examine(session.answer, progress(subjects), known)
        for name, make in (rivals or {}).items():
            results[name] += examine(make(session), progress(subjects), known)

    for fold in folds:
        with rig.open() as session:
            for subject in progress(fold):
                if reason := session.enroll(subject.name, subject.enrolled):
                    outcome.refused[subject.name] = reason
            known = {subject.name for subject in fold}
            test(session, known, outcome.before)
            if any(subject.visits for subject in subjects):
                _watch(session, progress(subjects), known, outcome)
                test(session, known, outcome.after)
    return outcome


def _watch(session: Session, subjects: Iterable[Subject], known: Collection[str], into: Outcome) -> None:
    """The labels only keep the score."""
    shown: dict[bytes, set[str]] = defaultdict(set)
    for subject in subjects:
        for frames in subject.visits:
            faces = [face for frame in session.watch(frames) for face in frame]
            for face in faces:
                shown[fingerprint(face.face.crop)].add(subject.name)
            names = sorted({face.name for face in faces if face.name}, key=lambda name: (name == subject.name, name))
            into.tracks.append(Trial(subject.name, subject.name in known, Answer(names[0] if names else None)))
    for name, views in session.views().items():
        learned = [view for view in views if not view.anchor]
        into.learned += len(learned)
        into.wrong_views += sum(name not in shown[fingerprint(view)] for view in learned)

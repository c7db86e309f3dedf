"""Many situations, as described faces, from which memories of any size can be drawn without a database."""

import csv
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.accuracy.damage import DAMAGE, OVERTURNED, STATES, dim, find_unrighted
from benchmarks.accuracy.data import Images, YaleLandmarks
from face_memory.evaluation.protocol import Subject
from face_memory.evaluation.rig import Rig, Shot
from face_memory.gallery.index import Searched
from face_memory.matching.sample import Probe
from face_memory.recognition.samples import POOLED
from face_memory.vision.face import Box, Quality
from face_memory.vision.photo import find_in_photo
from face_memory.vision.quality import make_face

DUPLICATES = ("Takahiro_Mori_0001", "Uday_Hussein_0001")  # each is in LFW under another name too
POOR_STRANGERS = 400


class Situation(NamedTuple):
    name: str
    people: dict  # Searched, by name
    tests: dict  # the same. Whoever is not in a memory is a stranger to it
    sizes: tuple  # of the memories
    weight: float = 1.0  # of its known faces, in the fit


def _searched(rig, faces):
    signatures = np.array([rig.engine.matcher.describe(face.crop) for face in faces])
    return Searched(signatures, np.array([face.quality.values for face in faces]), np.ones(len(faces), bool))


def probes(views):
    return list(map(Probe, views.signatures, (Quality(*row) for row in views.qualities)))


def subject_face(rig, image, centred=False, find=find_in_photo):
    seen = find(rig.engine.detector, image)
    i = Shot("", image, centred).subject([face.box for face in seen])
    return None if i is None else seen[i]


def described(rig, subjects, part, find=find_in_photo):
    """The faces in each subject's `enrolled` or `tests`, however poor."""
    found = {
        each.name: [subject_face(rig, image, each.centred, find) for image in getattr(each, part)] for each in subjects
    }
    return {name: _searched(rig, list(filter(None, faces))) for name, faces in found.items() if any(faces)}


def _learned(rig, subjects):
    with rig.open() as session:
        for subject in subjects:
            session.enroll(subject.name, subject.enrolled)
        for subject in subjects:
            session.watch(subject.visits[0])
        return {person.name: session.memory.memory.store.searched(person.id) for person in session.memory.people()}


def _pooled(rig, tests):
    """As a track pools its samples: neighbouring faces, with their mean quality."""

    def pool(views):
        runs = np.array_split(np.arange(len(views.anchors)), -(-len(views.anchors) // POOLED))
        signatures = np.array([rig.engine.matcher.pool(views.signatures[run]) for run in runs])
        qualities = np.array([np.abs(views.qualities[run]).mean(axis=0) for run in runs])
        return Searched(signatures, qualities, np.ones(len(runs), bool))

    return {name: pool(views) for name, views in tests.items()}


def _plain(rig, name, subjects, sizes, weight=1.0, find=find_in_photo):
    return Situation(name, *(described(rig, subjects, part, find) for part in ("enrolled", "tests")), sizes, weight)


def _with_pooled(rig, situation):
    yield situation
    yield situation._replace(name=f"{situation.name}, pooled", tests=_pooled(rig, situation.tests), weight=1.0)


def visits(rig, data):
    aligned = Rig(replace(rig.parts, detector=YaleLandmarks()), rig.memo)
    for name, each, subjects, sizes, weight in (
        ("turned", rig, data.pointing(60, 90), (1, 2, 3), 5),
        ("side light", aligned, data.yale(), (1, 3, 7), 1),
        ("one camera", rig, data.same_camera(), (1, 3, 10, 27), 1),
    ):
        enrolled = _plain(each, name, subjects, sizes)
        yield from _with_pooled(rig, enrolled)
        yield from _with_pooled(
            rig, Situation(f"{name}, learned", _learned(each, subjects), enrolled.tests, sizes, weight)
        )


def photos(rig, data):
    yield _plain(rig, "studio", data.orl(), (3, 30))
    press, singles = _plain(rig, "press", data.regulars(), ()), described(rig, data.singles(), "tests")
    singles = {name: views for name, views in singles.items() if name not in DUPLICATES}
    yield press._replace(tests=press.tests | singles, sizes=(1, 10, len(press.people)), weight=10)
    yield Situation("press, one photo", singles, singles, (3, 10, 400))
    yield _plain(rig, "portraits", data.frontals(), (1, 10, 70))
    yield _plain(rig, "profiles", data.profiles(), (1, 10, 70), 5)
    yield _plain(rig, "real masks", data.masks(), (1, 5), 3)
    yield _plain(rig, "real masks, enrolled", data.masks("masked"), (1, 5))


def poor_photos(rig, data):
    clean = described(rig, data.regulars(), "enrolled")
    for damage in DAMAGE:
        subjects = [replace(each, tests=each.tests[:1]) for each in data.regulars(damage, damage)]
        poor = described(rig, subjects, "enrolled")
        tests = described(rig, subjects + data.singles(damage)[:POOR_STRANGERS], "tests")
        both = {
            name: Searched(*map(np.concatenate, zip(clean[name], views._replace(anchors=~views.anchors), strict=True)))
            for name, views in poor.items()
        }
        yield Situation(damage, clean, tests, (5, len(clean)))
        yield Situation(f"{damage}, enrolled", poor, tests, (1, 5, len(poor)))
        yield Situation(f"{damage}, learned", both, tests, (len(both),))


def shared_states(rig, data):
    clean = described(rig, data.in_state(None), "enrolled")
    for state in STATES:
        find = find_unrighted if state in OVERTURNED else find_in_photo
        alike = _plain(rig, f"{state}, enrolled", data.in_state(state), (1, 5, 18), find=find)
        yield alike._replace(name=state, people=clean, sizes=(5,))
        yield from _with_pooled(rig, alike)


def fitted_on(rig, data):
    for group in (visits, photos, poor_photos, shared_states):
        yield from group(rig, data)


def _crowd(rig, data):
    """Every third frame of door/, with each person's best face as their portrait."""
    frames, faces = Images(sorted((data.root / "door" / "img").iterdir())), {}
    with (data.root / "door" / "boxes.csv").open() as file:
        for row in csv.DictReader(file):
            if int(row["frame"]) % 3 == 0 and int(row["person"]) <= 12:
                image, box = frames[int(row["frame"])], Box(*(float(row[side]) for side in "xywh"))
                near = [each for each in rig.engine.detector.detect_near(image, box) if each.box.overlap(box) > 0.3]
                faces.setdefault(row["person"], []).extend(make_face(image, each) for each in near[:1])
    ranked = {name: sorted(seen, key=lambda face: -face.quality.score) for name, seen in faces.items()}
    people, tests = ({name: _searched(rig, seen[part]) for name, seen in ranked.items()} for part in np.s_[:1, 1:])
    return Situation("a crowd at a door", people, tests, (1, 5))


def clip_frames(path, step):
    capture, count = cv2.VideoCapture(str(path)), 0
    while (read := capture.read())[0]:
        if (count := count + 1) % step == 1:
            yield read[1]


def _dim_clips(rig, data):
    subjects = []
    for folder in sorted((data.root / "clips").glob("signer*")):
        first, *others = sorted(folder.iterdir())
        tests = [dim(frame) for path in others for frame in clip_frames(path, 8)]
        subjects.append(Subject(folder.name, list(clip_frames(first, 20)), tests))
    return _plain(rig, "the clips, dim and noisy", subjects, (1, 3))


def _other_days(rig, data):
    subjects = []
    for folder in sorted((data.root / "nuaa" / "live").iterdir()):
        first, *others = (sorted(sitting.iterdir()) for sitting in sorted(folder.iterdir()))
        tests = [path for sitting in others or [first[20:]] for path in sitting[::2]]
        subjects.append(Subject(folder.name, Images(first[:15:5]), Images(tests)))
    return _plain(rig, "a webcam on other days", subjects, (1, 4))


def never_fitted(rig, data):
    """Sets of too few people to split."""
    for make in (_crowd, _dim_clips, _other_days):
        yield from _with_pooled(rig, make(rig, data))


def reported(rig, data):
    """Without the poor press photos, which have a table of their own."""
    for group in (photos, visits, shared_states, never_fitted):
        yield from group(rig, data)

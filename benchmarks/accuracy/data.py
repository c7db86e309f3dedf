"""The labelled sets, each split into people to tune on and people to report on."""

import math
import os
import pickle
import re
from collections.abc import Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.accuracy.damage import ALTERATIONS
from face_memory.evaluation.protocol import Subject
from face_memory.evaluation.rig import Memo
from face_memory.vision.face import Box, Detection

DEFAULT = Path(os.environ.get("FACE_MEMORY_DATA_DIR") or Path(__file__).resolve().parents[3] / "shared" / "data")

TUNE = {
    "lfw/regulars": slice(100, None),
    "lfw/strangers": slice(2000, None),
    "pointing04": slice(4),
    "faces96": slice(36),
    "yaleb": slice(10),
    "cfp": slice(100),
    "masks": slice(8),
    "pets": slice(None, None, 2),
}


def add_data_options(parser):
    parser.add_argument("--data", type=Path, default=DEFAULT, help="the labelled sets (default: FACE_MEMORY_DATA_DIR)")
    parser.add_argument(
        "--cache", type=Path, help="keep detections and signatures in this pickle; delete it when their code changes"
    )


@contextmanager
def kept_memo(path):
    memo = Memo(pickle.loads(path.read_bytes()) if path and path.exists() else {})
    try:
        yield memo
    finally:
        if path:
            path.write_bytes(pickle.dumps(dict(memo)))


@lru_cache(maxsize=3200)
def read(path, damage=None):
    image = cv2.imread(str(path))
    return ALTERATIONS[damage](image) if damage else image


class Images(Sequence):
    def __init__(self, paths, damage=None):
        self.paths, self.damage = list(paths), damage

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, i):
        return Images(self.paths[i], self.damage) if isinstance(i, slice) else read(self.paths[i], self.damage)


class YaleLandmarks:
    """Stands in for the detector on Yale B, whose crops are already aligned. The points are YuNet's mean on them."""

    scan_cost = 1
    POINTS = np.array([(29.8, 50.2), (128.8, 49.4), (73.5, 107.1), (44.1, 150.4), (121.5, 150.3)])

    def detect(self, image, _):
        return [Detection(Box(0, 0, *image.shape[1::-1]), self.POINTS, 0.92)]

    detect_near = detect


def _angles(path):
    return tuple(map(int, re.findall(r"[+-]\d+", path.stem)))


def _tight(folder, pattern):
    return Images(sorted(folder.glob(pattern)), "padded")


class Data:
    """`people` is tune, report or all. `limit` keeps only the first so many of each set's."""

    def __init__(self, root=DEFAULT, people="report", limit=None):
        self.root, self.people, self.limit = Path(root), people, limit or {}

    def members(self, name):
        everyone = sorted(path for path in (self.root / name).iterdir() if path.suffix != ".csv")
        tune = set(everyone[TUNE[name]])
        chosen = [path for path in everyone if self.people in ("all", "tune" if path in tune else "report")]
        return chosen[: self.limit.get(name)]

    def regulars(self, damage=None, enrolled_damage=None):
        """Three photos to enroll, and the rest to test."""
        photos = {folder.name: sorted(folder.iterdir()) for folder in self.members("lfw/regulars")}
        return [
            Subject(name, Images(paths[:3], enrolled_damage), Images(paths[3:], damage), centred=True)
            for name, paths in photos.items()
        ]

    def singles(self, damage=None):
        """LFW's people with one photo, which is either enrolled or a stranger's."""
        paths = self.members("lfw/strangers")
        return [Subject(path.stem, Images([path]), Images([path], damage), centred=True) for path in paths]

    def pointing(self, tilt, pan):
        """Series 1 gives the frontal photo and the visit, row by row and back and forth. Series 2 is tested."""
        subjects = []
        for folder in self.members("pointing04"):
            first, second = ({_angles(path): path for path in sorted(folder.glob(f"person??{n}*"))} for n in "12")
            tilts = sorted({t for t, _ in first})
            sweep = sorted(first, key=lambda pose: (pose[0], pose[1] * (-1) ** tilts.index(pose[0])))
            tests = [path for (t, p), path in second.items() if abs(t) <= tilt and abs(p) <= pan]
            subjects.append(Subject(folder.name, Images([first[0, 0]]), Images(tests), [Images(map(first.get, sweep))]))
        return subjects

    def yale(self):
        """In order of angle: the frontal light is enrolled, and the rest go by turns to the visit and the test."""
        subjects = []
        for folder in self.members("yaleb"):
            paths = sorted(sorted(folder.iterdir()), key=lambda p: -math.prod(np.cos(np.radians(_angles(p)))))
            subjects.append(Subject(folder.name, Images(paths[:1]), Images(paths[2::2]), [Images(paths[1::2])]))
        return subjects

    def walks(self):
        """faces96: the 20 frames of each person."""
        return {folder.name: Images(sorted(folder.iterdir())) for folder in self.members("faces96")}

    def same_camera(self):
        return [Subject(name, walk[:3], walk[12:], [walk[3:12]]) for name, walk in self.walks().items()]

    def in_state(self, state):
        """faces96, with everyone altered in the same way: one frame to enroll, and three later ones to test."""
        walks = {name: Images(walk.paths, state) for name, walk in self.walks().items()}
        return [Subject(name, walk[8:9], walk[11::3]) for name, walk in walks.items()]

    def profiles(self):
        """CFP: three frontal photos to enroll, and the four profiles to test."""
        return [
            Subject(folder.name, _tight(folder, "frontal*")[:3], _tight(folder, "profile*"))
            for folder in self.members("cfp")
        ]

    def frontals(self):
        """CFP: three frontal photos to enroll, and the other two to test."""
        photos = {folder.name: _tight(folder, "frontal*") for folder in self.members("cfp")}
        return [Subject(name, images[:3], images[3:]) for name, images in photos.items()]

    def masks(self, enrolled="bare"):
        """Real masks are tested. If a masked photo is enrolled, it is the first, and is not tested."""
        subjects = []
        for folder in self.members("masks"):
            bare, masked = _tight(folder, "bare*"), _tight(folder, "masked*")
            subjects.append(Subject(folder.name, *((bare, masked) if enrolled == "bare" else (masked[:1], masked[1:]))))
        return subjects

    def london(self, damage=None, enrolled_damage=None):
        """The neutral photo to enroll, and the smiling one to test."""
        return [
            Subject(each.name, Images([each / "neutral.jpg"], enrolled_damage), Images([each / "smiling.jpg"], damage))
            for each in sorted((self.root / "london").glob("p???"))[: self.limit.get("london")]
        ]

    def orl(self):
        """One photo to enroll, and nine to test."""
        photos = {folder.name: Images(sorted(folder.iterdir())) for folder in sorted((self.root / "orl").iterdir())}
        return [Subject(name, images[:1], images[1:]) for name, images in photos.items()]

    def pets(self):
        return Images(self.members("pets"))

    def crossing(self):
        """The frames, and the first person's true box in each."""
        boxes = np.loadtxt(self.root / "crossing" / "groundtruth_rect.txt")
        return Images(sorted((self.root / "crossing" / "img").iterdir())), [Box(*row) for row in boxes]

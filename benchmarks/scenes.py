"""The videos that we and the peers are timed on, all made from the clips and the crossing sequence."""

import os
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from face_memory.vision.face import Box

DATA = Path(os.environ.get("FACE_MEMORY_DATA_DIR") or Path(__file__).resolve().parents[2] / "shared" / "data")
ENROLLED = {"a": "again", "b": "bird", "c": "book"}  # signer d is the stranger
HEAD = Box(230, 0, 180, 200)  # where every signer's head stays
MOSAIC_FRAMES = 100


@dataclass
class Take:
    """One unbroken video. `places` says where each enrolled person may be named; a name elsewhere is wrong."""

    frames: list
    places: dict


def read(path):
    capture, frames = cv2.VideoCapture(str(path)), []
    while (result := capture.read())[0]:
        frames.append(result[1])
    return frames


def enrollment():
    """Five frames, evenly spaced, of each enrolled signer."""
    clips = {name: read(DATA / "clips" / f"signer_{name}" / f"{word}.mkv") for name, word in ENROLLED.items()}
    return {name: frames[:: len(frames) // 4][:5] for name, frames in clips.items()}


def _paths(unseen=True):
    paths = sorted(DATA.glob("clips/*/*.mkv"))
    return [path for path in paths if not unseen or path.stem not in ENROLLED.values()]


def _places(tiles):
    places = {}
    for path, box in tiles:
        if (name := path.parent.name[-1]) in ENROLLED:
            places.setdefault(name, []).append(box)
    return places


def clips():
    return [Take(read(path), _places([(path, HEAD)])) for path in _paths()]


def _mosaic(paths, columns):
    """Signers side by side at their own size, each clip played forth and back."""
    width = 640 // columns
    videos = [(frames := read(path)) + frames[-2:0:-1] for path in paths]
    left = 305 - width // 2
    frames = []
    for i in range(MOSAIC_FRAMES):
        tiles = [video[i % len(video)][:240, left : left + width] for video in videos]
        frames.append(np.vstack([np.hstack(tiles[:columns]), np.hstack(tiles[columns:])]))
    boxes = [Box(i % columns * width, i // columns * 240, width, 240) for i in range(len(paths))]
    return [Take(frames, _places(zip(paths, boxes, strict=True)))]


def four_faces():
    return _mosaic(list({path.parent: path for path in _paths()}.values()), 2)


def ten_faces():
    """There are four signers, so each is here more than once, and counts as named if any copy is."""
    return _mosaic(_paths(unseen=False)[1:], 5)


def full_hd():
    def enlarge(frame):
        return cv2.copyMakeBorder(cv2.resize(frame, (1440, 1080)), 0, 0, 0, 480, cv2.BORDER_REPLICATE)

    head = Box(*(2.25 * value for value in HEAD))
    return [Take([enlarge(frame) for frame in read(path)], _places([(path, head)])) for path in _paths()[::3]]


def empty():
    """The wall and screen to the left of the signers."""
    return [Take([cv2.resize(frame[:, :170], (640, 480)) for frame in read(path)], {}) for path in _paths()[:3]]


def crossing():
    """A stranger who spins round and is covered by another, enlarged to 640x480. The worst case: never still."""
    return [Take([cv2.resize(cv2.imread(str(path)), (640, 480)) for path in sorted(DATA.glob("crossing/img/*"))], {})]


SCENES = {scene.__name__: scene for scene in (clips, four_faces, ten_faces, full_hd, empty, crossing)}

"""Prints that pass for people, and people who are taken for pictures."""

from collections import defaultdict

import cv2
import numpy as np

from benchmarks.measure import table
from benchmarks.vision import footage
from benchmarks.vision.footage import Video, follow, is_skull, padded, photos
from face_memory.vision.face import Liveness

SPOILS = {"as filmed": np.asarray, "grey": footage.grey, "dim": footage.dim, "blurred": footage.smeared}


def tracks(detector, video, keep=lambda face: True):
    """The liveness of each track, frame by frame."""
    found = defaultdict(list)
    for faces in follow(detector, video):
        for face in filter(keep, faces):
            found[face.track_id].append(face.liveness)
    return list(found.values())


def print_takes(detector, data, spoil=np.asarray):
    """The liveness of the largest face in each frame of each take. People stand behind some prints."""
    for video in footage.prints(data):
        results = follow(detector, video.changed(spoil))
        faces = [max(faces, key=lambda face: face.quality.size) for faces in results if faces]
        yield [face.liveness for face in faces if face.quality.size > 120]


def _people(detector, data):
    for name in footage.SETS:
        found = defaultdict(list)
        for video in footage.videos(data, name):
            for spoiled, spoil in SPOILS.items():
                keep = (lambda face: not is_skull(face)) if name == "clips" else bool
                found[spoiled] += tracks(detector, video.changed(spoil), keep)
        cells = [f"{sum(Liveness.PICTURE in each for each in found[key])} of {len(found[key])}" for key in SPOILS]
        prompt = [np.mean([Liveness.LIVE in each[:3] for each in found[key]]) for key in ("as filmed", "blurred")]
        yield name, *cells, *(f"{each:.0%}" for each in prompt)


def _repeated(detector, data):
    def pasted(photo):
        return cv2.copyMakeBorder(photo, 140, 144, 220, 224, cv2.BORDER_CONSTANT, value=(120, 120, 120))

    chosen = {
        "london": photos(data, "london/*/neutral.jpg"),
        "cfp frontal": photos(data, "cfp/*/frontal1.jpg", 2),
        "masks": map(padded, photos(data, "masks/*/*")),
        "faces96": photos(data, "faces96/*/10.jpg"),
        "faces96, pasted on a grey frame": map(pasted, photos(data, "faces96/*/10.jpg")),
        "nuaa prints": photos(data, "nuaa/prints/*/*/*", 5),
    }
    for name, images in chosen.items():
        found = [each for image in images for each in tracks(detector, Video([image] * 4))[:1]]
        yield name, f"{sum(Liveness.PICTURE in each for each in found)} of {len(found)}"


def report(detector, data, engine):
    rows = []
    for name, spoil in SPOILS.items():
        takes = list(print_takes(detector, data, spoil))
        rows.append((name, len(takes), *(sum(state in each for each in takes) for state in Liveness if state != 1)))
    table("NUAA prints", ["", "Takes", "Ever LIVE", "Ever PICTURE"], rows)
    header = ["Set", *SPOILS, "LIVE within 3 frames", "the same, blurred"]
    table("Real people's tracks that were ever called a picture", header, list(_people(detector, data)))
    table("One photo, repeated", ["Set", "Called a picture"], list(_repeated(detector, data)))

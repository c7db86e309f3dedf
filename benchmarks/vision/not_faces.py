"""Animals and a printed skull, and what refusing them costs real faces."""

from unittest.mock import patch

import cv2
import numpy as np

from benchmarks.measure import table
from benchmarks.vision import footage
from benchmarks.vision.footage import Video, follow, held, is_skull, padded, photos
from face_memory.vision import lookalikes
from face_memory.vision.face import Liveness
from face_memory.vision.finder import find_in_photo

SPOILS = {"as filmed": np.asarray, "dim": footage.dim, "blurred": footage.smeared}


def live(results):
    return [face for faces in results for face in faces if face.liveness is Liveness.LIVE]


def _animals(detector, data, engine):
    for name, images in (("Fitted on", footage.animals(data)[::2]), ("Held out", footage.animals(data)[1::2])):
        found = [find_in_photo(detector, image) for image in images]
        enrollable = sum(any(not face.quality.problem for face in faces) for faces in found)
        tracked = sum(bool(live(follow(detector, held(image, 6), engine=engine))) for image in images)
        yield name, len(images), sum(map(bool, found)), enrollable, tracked


def _skull(detector, data, engine):
    frames = [frame for video in footage.videos(data, "clips", slice(4)) for frame in video.frames]
    for name, spoil in SPOILS.items():
        video = Video(frames).changed(spoil)
        found = [face for frame in video.frames[::2] for face in find_in_photo(detector, frame) if is_skull(face)]
        tracked = sum(map(is_skull, live(follow(detector, video, engine=engine))))
        yield name, len(frames[::2]), len(found), sum(not face.quality.problem for face in found), len(frames), tracked


def _kept(count):
    """With the screening, and without."""
    with patch.object(lookalikes, "humanity", lambda *_: np.inf):
        without = count()
    return f"{count()} of {without}"


def _people(detector, data):
    def stills(pattern, start, step, names):
        return [padded(photo) for each in sorted(data.glob(pattern))[start::step] for photo in photos(each, names)]

    profiles, masks = stills("cfp/*", 1, 6, "profile*"), stills("masks/*", 1, 2, "masked*")
    green = [cv2.multiply(each, (0.85, 1, 0.85, 0)) for each in masks]
    for name, images in (("Profiles", profiles), ("Masks", masks), ("Masks in greenish light", green)):
        in_photos = _kept(lambda images=images: sum(bool(find_in_photo(detector, each)) for each in images))
        tracked = _kept(lambda images=images: sum(any(follow(detector, held(each, 4))) for each in images))
        yield name, in_photos, tracked
    for name in ("door", "crossing"):
        for spoiled, spoil in SPOILS.items():
            (video,) = (each.changed(spoil) for each in footage.videos(data, name))
            faces = _kept(lambda video=video: sum(map(len, follow(detector, video, pictures="count"))))
            yield f"{name}, {spoiled}", "", faces


def report(detector, data, engine):
    header = ["", "Animals", "Found in the photo", "Fit to enroll", "Tracked as live"]
    table(f"Animals, {engine}", header, list(_animals(detector, data, engine)))
    header = ["", "Photos", "Found", "Fit to enroll", "Frames", "Tracked as live"]
    table(f"The skull, {engine}", header, list(_skull(detector, data, engine)))
    if engine == "neural":
        table("People's faces that the screening keeps", ["", "In photos", "In video"], list(_people(detector, data)))

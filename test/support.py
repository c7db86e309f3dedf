"""What several tests need."""

from contextlib import contextmanager
from functools import cache

import cv2
import numpy as np
import pytest

from face_memory.errors import FaceMemoryError


@cache
def read_clip(path):
    capture, frames = cv2.VideoCapture(str(path)), []
    while (result := capture.read())[0]:
        frames.append(result[1])
    assert frames, path
    return frames


def clip(data, name):
    """The frames of a clip such as "a/again"."""
    return read_clip(data / "clips" / f"signer_{name}.mkv")


def photo(data, person, number=1):
    """One of the 20 frames of a faces96 person."""
    return cv2.imread(str(data / "faces96" / f"p{person:02}" / f"{number:02}.jpg"))


def walk(data, person, numbers=range(1, 21)):
    return [photo(data, person, number) for number in numbers]


def side_by_side(*images):
    return np.hstack(images)


def play(stream, frames, start=0.0, rate=30):
    """The identities of each frame."""
    return [stream.process(frame, start + i / rate) for i, frame in enumerate(frames)]


def names(results):
    """Every name given in the results of `play`."""
    return {face.name for faces in results for face in faces if face.name}


@contextmanager
def refused(code, text=""):
    with pytest.raises(FaceMemoryError) as caught:
        yield
    assert caught.value.code == code, caught.value
    assert text in str(caught.value)

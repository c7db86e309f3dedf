"""Sequences of frames: a video file, a folder of photos, a webcam or a bag."""

from __future__ import annotations

import itertools
import logging
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from face_memory.errors import Code, FaceMemoryError
from face_memory.media.photos import find_photos, is_photo, read_photo
from face_memory.media.pixels import check_size
from face_memory.vision.face import Array

log = logging.getLogger(__name__)

Frames = Iterator[tuple[Array, float]]
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".3gp", ".mts")
BAG_SUFFIXES = (".mcap", ".db3")
FOLDER_FPS = 10.0
_USUAL_FPS = 30.0


@dataclass
class Source:
    """Iterate once for (BGR image, stamp in seconds). The end, `close` or leaving a `with` block releases it."""

    frames: Frames
    fps: float
    total: int | None  # as the container states it
    live: bool = False  # frames come at the camera's pace
    close: Callable[[], None] = lambda: None

    def __iter__(self) -> Frames:
        with self:
            yield from self.frames

    def __enter__(self) -> Source:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return any(".mcap" in file.suffixes or ".db3" in file.suffixes for file in path.iterdir())
    return path.suffix in BAG_SUFFIXES


def open_source(spec: str | int | Path, topic: str = "") -> Source:
    """`spec` is a path or a webcam's number. `topic` chooses among a bag's cameras."""
    path = Path(str(spec)).expanduser()
    if topic and path.exists() and not is_bag(path):
        raise FaceMemoryError(Code.INVALID, f"a topic was given, but {spec} is not a bag")
    if str(spec).isdecimal() and not path.exists():
        path = Path(f"/dev/video{int(str(spec))}")
        if not path.exists():
            raise FaceMemoryError(Code.NOT_FOUND, f"there is no webcam {spec} ({path})")
    if not str(spec) or not path.exists():
        raise FaceMemoryError(Code.NOT_FOUND, f"{spec}: no such file or folder")
    if is_bag(path):
        return _open_bag(path, topic)
    if path.is_dir() or is_photo(path):
        photos = find_photos(path) if path.is_dir() else [path]
        return Source(_at_least_one(_read_photos(photos), path), FOLDER_FPS, len(photos))
    return _open_capture(path)


def _at_least_one(frames: Frames, path: Path) -> Frames:
    first = next(frames, None)
    if first is None:
        raise FaceMemoryError(Code.BAD_IMAGE, f"{path} holds no image that can be read")
    yield first
    yield from frames


def _read_photos(photos: list[Path]) -> Frames:
    for index, path in enumerate(photos):
        try:
            yield read_photo(path), index / FOLDER_FPS
        except FaceMemoryError as error:
            log.warning("skipped %s: %s", path, error)


def opencv_path(path: Path) -> str:
    """Absolute, so that FFmpeg takes no part of it for a protocol. OpenCV crashes on a name that is not UTF-8."""
    name = os.path.abspath(path)
    if any("\ud800" <= letter <= "\udfff" for letter in name):
        raise FaceMemoryError(Code.INVALID, f"the path of a video must be valid UTF-8: rename {name!a}")
    return name


def _open_capture(path: Path) -> Source:
    live = path.is_char_device()
    capture = cv2.VideoCapture(opencv_path(path), cv2.CAP_V4L2 if live else cv2.CAP_FFMPEG)
    if not capture.isOpened():
        cause = "it is busy, not a camera, or not yours to read" if live else "it is damaged, or not a video"
        raise FaceMemoryError(Code.BAD_IMAGE, f"{path} cannot be opened: {cause}")
    check_size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # phones record sideways, and say so in the file
    fps = capture.get(cv2.CAP_PROP_FPS)
    fps = fps if 0 < fps < 1000 else _USUAL_FPS
    count = capture.get(cv2.CAP_PROP_FRAME_COUNT)
    total = int(count) if 0 < count < 1e9 else None

    def read() -> Frames:
        for index in itertools.count():
            ok, image = capture.read()
            if not ok:
                break
            yield image, time.time() if live else index / fps
        if live:
            raise FaceMemoryError(Code.BAD_IMAGE, f"the camera {path} stopped sending frames")
        if total and 0 < index < 0.9 * total - fps:  # the count is an estimate in some containers
            log.warning("%s ended after %d of %d frames: it may be truncated", path, index, total)

    return Source(_at_least_one(read(), path), fps, total, live, capture.release)


def _open_bag(path: Path, topic: str) -> Source:
    try:
        from face_memory.media.bags import Bag
    except ImportError as error:
        raise FaceMemoryError(Code.INVALID, f"reading a bag needs `pip install rosbags` ({error})") from None
    bag = Bag(path, topic)
    return Source(_at_least_one(bag.frames(), path), bag.fps or _USUAL_FPS, bag.total, close=bag.close)

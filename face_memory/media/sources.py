"""Sequences of frames: a video file, a folder of photos, a webcam, a network camera or a bag."""

from __future__ import annotations

import itertools
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from face_memory.errors import Code, FaceMemoryError
from face_memory.media.address import Address, is_address
from face_memory.media.network import NetworkCamera, connect
from face_memory.media.photos import find_photos, is_photo, open_photo, read_photo
from face_memory.media.pixels import check_size
from face_memory.vision.face import Array

log = logging.getLogger(__name__)

Frames = Iterator[tuple[Array, float]]
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".qt", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".3gp", ".3g2", ".flv", ".f4v", ".ogv"),
    *(".mpg", ".mpeg", ".m2v", ".vob", ".ts", ".mts", ".m2ts", ".mxf", ".dv", ".dav", ".y4m", ".nut", ".ivf"),
    *(".h264", ".264", ".h265", ".265", ".hevc", ".mjpg", ".mjpeg"),
)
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
    # Only a network camera, which is waited for while it is away, is ever unready or in trouble.
    ready: Callable[[float], bool] = lambda seconds: True  # waits that long for the next frame
    trouble: Callable[[], str] = lambda: ""

    def __iter__(self) -> Frames:
        with self:
            yield from self.frames

    def until(self, stop: threading.Event) -> Frames:
        """As iterating, but it ends once `stop` is set, even while a camera is away."""
        with self:
            while not stop.is_set():
                if self.ready(0.1):
                    if (frame := next(self.frames, None)) is None:
                        return
                    yield frame

    def __enter__(self) -> Source:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def holds_video(path: Path) -> bool:
    """For a file that was asked for by name. If its extension does not tell, its content does."""
    if is_video(path) or is_bag(path):
        return True
    if is_photo(path) or not path.is_file():
        return False
    try:
        with open_photo(path):
            return False
    except FaceMemoryError:
        pass
    try:
        _open_capture(path).close()
    except FaceMemoryError:
        return False
    return True


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return any(".mcap" in file.suffixes or ".db3" in file.suffixes for file in path.iterdir())
    return path.suffix in BAG_SUFFIXES


def open_source(spec: str | int | Path, topic: str = "", *, patient: bool = False) -> Source:
    """`spec` is a path, a webcam's number or a camera's address. `topic` chooses among a bag's cameras.

    A network camera that cannot be opened is an error, unless `patient`: then it is waited for, as after a failure.
    """
    if is_address(str(spec)):
        address = Address(str(spec))
        if topic:
            raise FaceMemoryError(Code.INVALID, f"a topic was given, but {address} is not a bag")
        return _open_address(address, patient)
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


def _at_least_one(frames: Frames, path: Path | Address) -> Frames:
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
    return _play(capture, path, live)


def _open_address(address: Address, patient: bool) -> Source:
    try:
        capture = connect(address)
    except FaceMemoryError as error:
        if not patient:
            raise
        log.warning("%s; trying again", error)
        camera, fps = NetworkCamera(address, None, str(error)), _USUAL_FPS
    else:
        if address.scheme.startswith("http") and (_total(capture) or 0) > 1:  # a file on a web server
            return _play(capture, address, live=False)
        fps = _fps(capture)
        camera = NetworkCamera(address, capture)
    return Source(camera.frames(), fps, None, True, camera.close, camera.ready, lambda: camera.trouble)


def _fps(capture: cv2.VideoCapture) -> float:
    fps = capture.get(cv2.CAP_PROP_FPS)
    return fps if 0 < fps < 1000 else _USUAL_FPS


def _total(capture: cv2.VideoCapture) -> int | None:
    count = capture.get(cv2.CAP_PROP_FRAME_COUNT)
    return int(count) if 0 < count < 1e9 else None


def _play(capture: cv2.VideoCapture, path: Path | Address, live: bool) -> Source:
    check_size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # phones record sideways, and say so in the file
    fps, total = _fps(capture), _total(capture)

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

"""Writing frames to a video file."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.media.sources import opencv_path
from face_memory.vision.align import shrink
from face_memory.vision.face import Array

# The encoders that every build of OpenCV has.
CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
_LONGEST_SIDE = 4096


class Recording:
    """The first frame sets the video's size, and frames of another size are fitted into it."""

    def __init__(self, path: Path, fps: float) -> None:
        if path.suffix.lower() not in CODECS:
            raise FaceMemoryError(Code.INVALID, f"{path}: the name of a video must end in {', '.join(CODECS)}")
        if not path.parent.is_dir():
            raise FaceMemoryError(Code.NOT_FOUND, f"{path} cannot be written: there is no folder {path.parent}")
        self._path, self._name, self._fps = path, opencv_path(path), min(max(round(fps, 2), 1.0), 240.0)
        self._writer: cv2.VideoWriter | None = None
        self._size, self._count = (0, 0), 0

    def add(self, image: Array) -> None:
        if self._writer is None:
            scale = min(_LONGEST_SIDE / max(image.shape), 1)
            height, width = (max(int(side * scale) // 2 * 2, 2) for side in image.shape[:2])  # codecs need even sides
            self._size = width, height
            codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
            self._writer = cv2.VideoWriter(self._name, cv2.CAP_FFMPEG, codec, self._fps, self._size)
            if not self._writer.isOpened():
                raise FaceMemoryError(Code.INVALID, f"{self._path} cannot be written")
        self._writer.write(_fit(image, *self._size))
        self._count += 1

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._writer is None:
            return
        self._writer.release()
        # OpenCV reports no failed write. The count of frames is written last, so it tells whether all went in.
        written = cv2.VideoCapture(self._name, cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FRAME_COUNT)
        if error is None and abs(written - self._count) >= min(self._count, 2):
            raise FaceMemoryError(Code.STORE_FAILED, f"{self._path} is incomplete; is the disk full?")


def _fit(image: Array, width: int, height: int) -> Array:
    if image.shape[:2] == (height, width):
        return image
    scale = min(width / image.shape[1], height / image.shape[0])
    h, w = (max(round(side * scale), 1) for side in image.shape[:2])
    canvas = np.zeros((height, width, 3), np.uint8)
    top, left = (height - h) // 2, (width - w) // 2
    canvas[top : top + h, left : left + w] = shrink(image, w, h)
    return canvas

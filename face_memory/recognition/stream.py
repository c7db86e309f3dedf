"""One camera, from frames to identities."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from face_memory.errors import Code, FaceMemoryError
from face_memory.recognition.identity import Identity
from face_memory.recognition.recognizer import Camera, Recognizer
from face_memory.vision.face import Array, Face
from face_memory.vision.finder import FaceFinder


class Stream:
    """Feed it from one thread. Stamps are in seconds."""

    def __init__(
        self, recognizer: Recognizer, camera: Camera, make_finder: Callable[[], FaceFinder], flush: Callable[[], None]
    ) -> None:
        self._recognizer, self.camera, self._make_finder, self._flush = recognizer, camera, make_finder, flush

    @cached_property
    def _finder(self) -> FaceFinder:
        return self._make_finder()

    def process(self, frame: Array, stamp: float) -> list[Identity]:
        """Who is in this BGR frame."""
        return self.observe(self._finder.process(frame, stamp), stamp)

    def observe(self, faces: list[Face], stamp: float) -> list[Identity]:
        """The same, for faces that were found and tracked elsewhere."""
        if self.camera not in self._recognizer.cameras:
            raise FaceMemoryError(Code.INVALID, "the stream is closed")
        return self._recognizer.observe(self.camera, faces, stamp)

    def close(self, wait: bool = True) -> None:
        """End its tracks and visits, and `wait` until what they taught is committed."""
        self._recognizer.close(self.camera)
        if wait:
            self._flush()

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

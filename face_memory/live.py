"""The scene that all threads share, and its lock."""

from __future__ import annotations

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.teaching import Posted
from face_memory.matching.sample import Sample
from face_memory.recognition.scene import Scene
from face_memory.recognition.sitting import Progress, Sitting
from face_memory.recognition.tracklet import Tracklet

PROGRESS_SECONDS = 0.2  # between two reports to whoever enrolls
_LOOK_SECONDS = 0.05  # between two looks at the view, while enrolling


class Live:
    """The lock is held for bookkeeping alone: never while a network runs, and never while waiting for the database."""

    def __init__(self, scene: Scene, post: Callable[[Sequence[Posted]], None] = lambda _: None) -> None:
        self._scene, self._post = scene, post
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self.enrolling: Counter[str] = Counter()  # how many callers wait for each tracklet; under the lock too

    @contextmanager
    def scene(self) -> Iterator[Scene]:
        """What the scene has to tell the memory is posted before the lock is let go, and so in order."""
        with self._lock:
            try:
                yield self._scene
            finally:
                if changes := self._scene.changes():
                    self._post(changes)

    def gather(
        self,
        sitting: Sitting,
        timeout: float,
        progress: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> tuple[Tracklet, list[Sample]]:
        """Watch until the sitting has seen enough, or the time is up."""
        if not 0 <= timeout < math.inf:
            raise FaceMemoryError(Code.INVALID, f"timeout must be a number of seconds, not {timeout}")
        end, due = time.monotonic() + timeout, 0.0
        watched: Counter[str] = Counter()
        try:
            while not (cancel and cancel.is_set()):
                now = time.monotonic()
                with self.scene() as scene:
                    samples = sitting.look(scene, now, last=now >= end or self._closed.is_set())
                    self.enrolling -= watched
                    watched = Counter([sitting.tracklet.id] if sitting.tracklet else [])
                    self.enrolling += watched
                if progress and (now >= due or samples):
                    progress(sitting.progress)
                    due = now + PROGRESS_SECONDS
                if samples and sitting.tracklet and not (cancel and cancel.is_set()):
                    return sitting.tracklet, samples
                self._closed.wait(_LOOK_SECONDS)
            raise FaceMemoryError(Code.CANCELLED, "the enrollment was cancelled, and nothing was stored")
        finally:
            with self._lock:
                self.enrolling -= watched

    def close(self) -> None:
        self._closed.set()
        with self.scene() as scene:
            for camera in list(scene.heard):
                scene.close(camera)

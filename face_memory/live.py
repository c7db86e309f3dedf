"""The scene that all threads share, and its lock."""

from __future__ import annotations

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from face_memory.errors import Code, FaceMemoryError
from face_memory.matching.sample import Sample
from face_memory.recognition import choosing
from face_memory.recognition.scene import Scene
from face_memory.recognition.tracklet import Tracklet
from face_memory.storage.backlog import Posted

GATHER_SECONDS = 1.0  # how long a live face is watched for varied views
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

    def gather(self, track_id: str, camera: str, timeout: float) -> tuple[Tracklet, list[Sample]]:
        """Watch a track, or the one face in view, until it has shown well for a moment."""
        if not 0 <= timeout < math.inf:
            raise FaceMemoryError(Code.INVALID, f"timeout must be a number of seconds, not {timeout}")
        end, since = time.monotonic() + timeout, 0.0
        watched: Counter[str] = Counter()
        try:
            while True:
                now = time.monotonic()
                with self.scene() as scene:
                    try:
                        meant = scene.find(track_id) if track_id else choosing.the_one_in_view(scene, camera, now)
                        if meant.id not in watched:
                            self.enrolling += Counter([meant.id])
                            self.enrolling -= watched
                            watched, since = Counter([meant.id]), now
                        samples = choosing.to_enroll(meant, scene.judge.gallery.matcher)
                        enough = meant.missed or meant.seen.now - meant.started.now >= GATHER_SECONDS
                        if enough or now >= min(end, since + GATHER_SECONDS):
                            return meant, samples
                    except FaceMemoryError as error:
                        if now >= end or error.code == Code.NOT_FOUND or self._closed.is_set():
                            raise
                self._closed.wait(_LOOK_SECONDS)
        finally:
            with self._lock:
                self.enrolling -= watched

    def close(self) -> None:
        self._closed.set()
        with self.scene() as scene:
            for camera in list(scene.heard):
                scene.close(camera)

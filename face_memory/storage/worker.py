"""The thread that commits what was learned, so that frames never wait for the disk, and watches for other writers."""

from __future__ import annotations

import logging
import queue
import threading
import time
from collections.abc import Callable

from face_memory.errors import FaceMemoryError

log = logging.getLogger(__name__)

POLL_SECONDS = 0.4
QUIET_SECONDS = 600.0  # before the same error is logged again
BACKLOG = 64  # jobs; past that, on a disk that has stalled, lessons are dropped to bound memory


class Worker:
    def __init__(self, poll: Callable[[], None]) -> None:
        self._poll = poll
        self._jobs: queue.Queue[Callable[[], object] | None] = queue.Queue()
        self._quiet_until: dict[str, float] = {}  # by error
        self._thread = threading.Thread(target=self._run, name="face_memory", daemon=True)
        self._thread.start()

    def submit(self, job: Callable[[], object]) -> None:
        if self._thread.is_alive() and self._jobs.qsize() < BACKLOG:
            self._jobs.put(job)

    def flush(self) -> None:
        """Wait for the jobs submitted so far."""
        done = threading.Event()
        self._jobs.put(done.set)
        while self._thread.is_alive() and not done.wait(POLL_SECONDS):
            pass

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _run(self) -> None:
        next_poll = time.monotonic() + POLL_SECONDS
        while True:
            if time.monotonic() >= next_poll:
                self._attempt(self._poll)
                next_poll = time.monotonic() + POLL_SECONDS
            try:
                job = self._jobs.get(timeout=max(next_poll - time.monotonic(), 0))
            except queue.Empty:
                continue
            if job is None:
                return
            self._attempt(job)
            del job  # it holds faces

    def _attempt(self, job: Callable[[], object]) -> None:
        try:
            job()
        except Exception as error:  # recognition goes on, whatever happens to the disk
            now = time.monotonic()
            self._quiet_until = {text: until for text, until in self._quiet_until.items() if until > now}
            if str(error) not in self._quiet_until:
                self._quiet_until[str(error)] = now + QUIET_SECONDS
                log.error("The memory could not be updated: %s", error, exc_info=not isinstance(error, FaceMemoryError))

"""Moves a program that `auto` left on the classic engine to the neural one, once the models can be had."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Generic, TypeVar

from face_memory import models
from face_memory.errors import FaceMemoryError
from face_memory.settings import Settings

log = logging.getLogger(__name__)
T = TypeVar("T")

LOOK_SECONDS = 2.0  # between looks into the models' folder
RETRY_SECONDS = 120.0  # between tries to download them, or to start on them


class Upgrade(Generic[T]):
    """Waits for the models on a thread of its own, and then calls `build` there, so that frames go on meanwhile."""

    def __init__(self, settings: Settings, engine: str, build: Callable[[], T]) -> None:
        """`engine` is the one in use. Nothing is done unless it is a fallback."""
        self._model_dir, self._build = settings.model_dir, build
        self._built: T | None = None
        self._cancelled = threading.Event()
        if settings.engine == "auto" and engine != "neural":
            threading.Thread(target=self._wait, name="upgrade", daemon=True).start()

    def take(self) -> T | None:
        """What `build` gave, once."""
        if (built := self._built) is not None:
            self._built = None
        return built

    def cancel(self) -> None:
        self._cancelled.set()

    def _wait(self) -> None:
        retry, failed = time.monotonic() + RETRY_SECONDS, False
        while not self._cancelled.wait(LOOK_SECONDS):
            due = time.monotonic() >= retry
            try:
                if find_spec("openvino") and (due or (not failed and models.present(self._model_dir))):
                    failed, retry = False, time.monotonic() + RETRY_SECONDS
                    models.download(self._model_dir)
                    failed = True
                    self._built = self._build()
                    return
            except (FaceMemoryError, OSError) as error:
                log.log(logging.WARNING if failed else logging.DEBUG, "Staying on the classic engine: %s", error)

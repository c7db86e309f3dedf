"""An RTSP or HTTP camera: always its newest frame, and a new connection whenever the old one fails."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator

import cv2

from face_memory.errors import Code, FaceMemoryError
from face_memory.media.address import Address
from face_memory.media.pixels import check_size
from face_memory.media.quiet import silence_decoders
from face_memory.vision.face import Array

log = logging.getLogger(__name__)

OPEN_SECONDS = 10.0  # long enough to wait for a key frame
SILENT_SECONDS = 5.0  # without a frame, after which the connection is given up
RETRY_SECONDS = 1.0
_SNAPSHOT_SECONDS = 0.2  # between connections that work: some cameras give one photo a request


def connect(address: Address) -> cv2.VideoCapture:
    silence_decoders()
    limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, int(OPEN_SECONDS * 1000)]
    limits += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, int(SILENT_SECONDS * 1000)]
    capture = cv2.VideoCapture(address.secret, cv2.CAP_FFMPEG, limits)
    if not capture.isOpened():
        cause = address.why_closed(RETRY_SECONDS * 2)
        raise FaceMemoryError(Code.BAD_IMAGE, f"the camera {address} cannot be opened: {cause}")
    return capture


class NetworkCamera:
    """A thread reads at the camera's pace, so a slow consumer misses frames and does not fall behind."""

    def __init__(self, address: Address, capture: cv2.VideoCapture | None, trouble: str = "") -> None:
        self.trouble = trouble  # why no frames come, if that is known
        self._address = address
        self._newest: tuple[Array, float] | None = None
        self._changed = threading.Condition()
        self._closed = threading.Event()
        # Not a daemon: Python aborts if it exits while a thread is inside OpenCV.
        threading.Thread(target=self._work, args=(capture,), name="network camera", daemon=False).start()

    def ready(self, seconds: float | None) -> bool:
        """Wait for a frame that has not been taken, or for `close`."""
        with self._changed:
            return self._changed.wait_for(lambda: self._newest is not None or self._closed.is_set(), seconds)

    def frames(self) -> Iterator[tuple[Array, float]]:
        while self.ready(None) and not self._closed.is_set():
            with self._changed:
                frame, self._newest = self._newest, None
            if frame is not None:
                yield frame

    def close(self) -> None:
        """Returns at once. The thread ends when its read does."""
        with self._changed:
            self._closed.set()
            self._changed.notify_all()

    def _wanted(self) -> bool:
        return not self._closed.is_set() and threading.main_thread().is_alive()

    def _work(self, capture: cv2.VideoCapture | None) -> None:
        try:
            while self._wanted():
                try:
                    self._drain(connect(self._address) if capture is None else capture)
                except (FaceMemoryError, cv2.error) as error:
                    known = isinstance(error, FaceMemoryError)
                    self._report(str(error) if known else f"the video of the camera {self._address} cannot be decoded")
                capture = None
                self._closed.wait(RETRY_SECONDS if self.trouble else _SNAPSHOT_SECONDS)
        finally:
            self.close()

    def _drain(self, capture: cv2.VideoCapture) -> None:
        """Pass frames on until the connection ends. One that ends without any is a failure."""
        try:
            ok, image = capture.read()
            if not ok:
                raise FaceMemoryError(Code.BAD_IMAGE, f"the camera {self._address} sends no frames")
            while ok and self._wanted():
                check_size(image.shape[1], image.shape[0])
                self._report("")
                with self._changed:
                    self._newest = image, time.time()
                    self._changed.notify_all()
                ok, image = capture.read()
        finally:
            capture.release()

    def _report(self, trouble: str) -> None:
        if trouble != self.trouble and self._wanted():
            log.warning("%s", f"{trouble}; trying again" if trouble else f"the camera {self._address} is back")
            self.trouble = trouble

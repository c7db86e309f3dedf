"""video_publisher: a video file, a webcam or a network camera on `image`, without a camera driver."""

from __future__ import annotations

import time

from sensor_msgs.msg import Image
from std_msgs.msg import Header

from face_memory.errors import FaceMemoryError
from face_memory.media.sources import open_source
from face_memory.ros.images import to_message
from face_memory.ros.meter import Meter
from face_memory.ros.node import ERROR, OK, PATIENCE, Diagnosis, WorkerNode


class VideoPublisher(WorkerNode):
    def __init__(self) -> None:
        super().__init__("video_publisher")
        self._images = self.create_publisher(Image, "image", 1)

    def begin(self) -> None:
        self._rewind()
        self._meter, self._due = Meter(self.get_clock()), 0.0
        self._state = OK, "Publishing"

    def end(self) -> None:
        self._source.close()

    def _rewind(self) -> None:
        self._source = open_source(self.settings.source, patient=True)
        self._frames = iter(self._source)

    def step(self) -> None:
        # A file waits for its audience, so that nobody misses its start.
        if not self._source.live and not self._images.get_subscription_count():
            self.stopping.wait(PATIENCE)
            return
        if not self._source.ready(PATIENCE):
            if trouble := self._source.trouble():
                self._state = ERROR, trouble
            return
        try:
            self._publish_next()
        except FaceMemoryError as error:  # an unplugged webcam is tried again
            self._state = ERROR, str(error)
            self.stopping.wait(1.0)
            raise

    def _publish_next(self) -> None:
        frame = next(self._frames, None)
        if frame is None:
            if self.settings.loop or self._source.live:
                self._rewind()
            else:
                self._state = OK, "Finished"
                self.stopping.wait(PATIENCE)
            return
        if not self._source.live:
            self._due = max(self._due + 1 / self._source.fps, time.monotonic())
            self.stopping.wait(self._due - time.monotonic())
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id="camera")
        self._images.publish(to_message(frame[0], header))
        self._meter.count(header.stamp)
        self._state = OK, "Publishing"

    def diagnose(self) -> Diagnosis:
        return *self._state, self._meter.read()

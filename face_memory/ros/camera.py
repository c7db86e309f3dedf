"""A camera's topics: its frames, why they do not come, and the calibration and depth that place a face."""

from __future__ import annotations

import time
from collections import deque
from typing import Any

from rclpy.utilities import get_rmw_implementation_identifier
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from face_memory.errors import FaceMemoryError
from face_memory.media.frames import decode_depth
from face_memory.ros.dds import cure_for_lost_frames
from face_memory.ros.inbox import Follower
from face_memory.ros.losses import Losses
from face_memory.ros.messages import seconds
from face_memory.ros.node import PATIENCE, WorkerNode
from face_memory.vision.face import Array, Face
from face_memory.vision.geometry import CameraModel

IMAGES = (Image, CompressedImage)
_PACKED = ("/compressed", "/zstd")  # image_transport's topics of CompressedImage
SILENCE = 3.0  # seconds without a frame before the log says why
DEPTH_SKEW = 0.15  # seconds by which a depth image may differ from its frame


class Camera:
    def __init__(self, node: WorkerNode) -> None:
        self._node = node
        self.topic: str = node.resolve_topic_name("image")
        self._images = Follower(node, self.topic, IMAGES)
        self._images.follow()
        if not self._images.inbox:  # some cameras and bridges publish only once someone subscribes, so guess
            self._images.subscribe(CompressedImage if self.topic.endswith(_PACKED) else Image, reliable=True)
        self._info = Follower(node, self._info_topic(), (CameraInfo,))
        self._depth = Follower(node, node.resolve_topic_name("depth"), IMAGES, depth=3)
        self._depths: deque[Any] = deque(maxlen=3)
        self.model: CameraModel | None = None
        self._calibration: Any = None
        self._size: tuple[int, ...] = ()
        self._last_frame, self._next_look = time.monotonic(), 0.0
        self._waited = 0.0  # seconds since the last frame that we were ready for the next
        self._losses = Losses()
        self._cure = f"DDS is probably losing large frames. {cure_for_lost_frames(get_rmw_implementation_identifier())}"
        self.missed = 0

    def _info_topic(self) -> str:
        """Beside the image topic, as image_transport has it, unless `camera_info` is remapped."""
        remapped: str = self._node.resolve_topic_name("camera_info")
        if remapped != self._node.resolve_topic_name("camera_info", only_expand=True):
            return remapped
        return self.topic.rsplit("/", 1 + self.topic.endswith(_PACKED))[0] + "/camera_info"

    def take(self) -> Any:
        """The newest frame, or None after a short wait."""
        start = time.monotonic()
        if start >= self._next_look or start - self._last_frame > 2 * PATIENCE:
            self._next_look = start + 1
            for follower in (self._images, self._info, self._depth):
                follower.follow()
            self._calibrate()
        message = self._images.take() or self._images.take(PATIENCE)
        now = time.monotonic()
        self._waited += now - start
        if message is not None and self._images.inbox:
            missed, waited = self._images.inbox.missed, self._waited > (now - self._last_frame) / 2
            if len(self._images.publishers) == 1:  # the numbers of several publishers cannot be compared
                self.missed += missed or 0
                if missed is not None or not self._images.reliable:  # uneven but reliable is the camera's own doing
                    self._losses.add(seconds(message.header.stamp), missed, waited)
            self._last_frame, self._waited = now, 0.0
        return message

    def locate(self, faces: list[Face], image: Array, stamp: float) -> None:
        if self.model is None or image.shape != self._size:
            self._size = image.shape
            self._calibrate()
        if self.model is not None and faces:
            if not self.model.describes(image.shape):
                fault = "has other proportions than the image" if self.model.calibrated else "holds no calibration"
                self._node.complain(f"Positions are unknown: {self._info.topic} {fault}", error=False)
            depth = self._depth_at(stamp)
            for face in faces:
                self.model.locate(face, image.shape, depth)

    def trouble(self) -> str:
        """Why frames do not come, or an empty string if they do."""
        publishers, silence = self._images.publishers, time.monotonic() - self._last_frame
        if silence < SILENCE:
            return f"Many frames on {self.topic} never arrive. {self._cure}." if self._losses.heavy else ""
        if not publishers:
            others = [
                name
                for name, kinds in self._node.get_topic_names_and_types()
                if self._images.kinds.keys() & set(kinds)
                and self._node.count_publishers(name)
                and not name.endswith("/debug_image")
            ]
            return f"{self.topic} has no publisher. Image topics that have one: {', '.join(sorted(others)) or 'none'}."
        if not any(each.topic_type in self._images.kinds for each in publishers):
            return f"{self.topic} has the type {publishers[0].topic_type}, not {' or '.join(self._images.kinds)}."
        quiet = f"{self.topic} has a publisher ({publishers[0].node_name}), but no frame has come for {silence:.0f} s."
        return f"{quiet} If the camera is running, {self._cure}."

    def describe(self) -> dict[str, Any]:
        return {
            "topic": self.topic,
            "reliable": self._images.reliable,
            "camera_info": self._info.topic if self.model and self.model.calibrated else "none",
            "depth": self._depth.topic if self._depth.publishers else "none",
        }

    def close(self) -> None:
        for follower in (self._images, self._info, self._depth):
            follower.close()

    def _calibrate(self) -> None:
        info = self._info.take()
        if info is None:
            return
        numbers = (*info.k, *info.d, *info.p, info.width, info.height, info.binning_x, info.binning_y)
        if (calibration := (numbers, info.distortion_model, info.roi)) != self._calibration:
            self._calibration, self.model = calibration, None
            try:
                self.model = CameraModel.from_info(info, rectified="image_rect" in self.topic)
            except FaceMemoryError as error:
                self._node.complain(f"Positions are unknown, because of {self._info.topic}: {error}")

    def _depth_at(self, stamp: float) -> Array | None:
        for _ in range(3):
            if (message := self._depth.take()) is not None:
                self._depths.append((message, time.monotonic()))
        # The time of arrival counts too, since a depth camera that has stopped may have stamped everything zero.
        fresh = [message for message, arrived in reversed(self._depths) if time.monotonic() - arrived < 1]
        nearest = min(fresh, key=lambda each: abs(seconds(each.header.stamp) - stamp), default=None)
        if nearest is None or abs(seconds(nearest.header.stamp) - stamp) > DEPTH_SKEW:
            return None
        try:
            return decode_depth(nearest)
        except FaceMemoryError as error:
            self._node.complain(f"Distances come from face size, because of {self._depth.topic}: {error}")
            return None

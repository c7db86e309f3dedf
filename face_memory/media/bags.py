"""One camera topic of a rosbag2, MCAP or SQLite, read without ROS."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from face_memory.errors import Code, FaceMemoryError
from face_memory.media.frames import decode_image
from face_memory.vision.face import Array

log = logging.getLogger(__name__)

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


class Bag:
    def __init__(self, path: Path, topic: str) -> None:
        self._path = path
        with self._explaining_damage(), ExitStack() as stack:
            # Bags from before Iron carry no message definitions.
            reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
            self._reader = stack.enter_context(reader)
            images = [each for each in reader.connections if each.msgtype in IMAGE_TYPES and each.msgcount]
            self._topic = choose_topic(sorted({each.topic for each in images}), topic)
            self._connections = [each for each in images if each.topic == self._topic]
            self.total = sum(each.msgcount for each in self._connections)
            self.fps = (self.total - 1) / max(reader.duration / 1e9, 1e-3)
            self.close = stack.pop_all().close

    def frames(self) -> Iterator[tuple[Array, float]]:
        """Stamped with the time of recording, which runs forward whatever the camera's own stamps do."""
        skipped = 0
        with self._explaining_damage():
            for connection, nanoseconds, data in self._reader.messages(self._connections):
                try:
                    yield decode_image(self._reader.deserialize(data, connection.msgtype)), nanoseconds / 1e9
                except FaceMemoryError as error:
                    skipped += 1
                    if skipped == 1:
                        log.warning("skipped a frame on %s: %s", self._topic, error)
        if skipped > 1:
            log.warning("skipped %d of %d frames on %s", skipped, self.total, self._topic)

    @contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except FaceMemoryError:
            raise
        except Exception as error:  # rosbags passes on whatever SQLite, the decompressors and its parsers raise
            raise FaceMemoryError(Code.BAD_IMAGE, f"the bag {self._path} cannot be read: {error}") from error


def choose_topic(topics: list[str], wanted: str) -> str:
    """The topic asked for, or else the bag's one camera: depth does not count, nor a compressed twin."""
    if not topics:
        raise FaceMemoryError(Code.NOT_FOUND, "the bag has no image topic")
    if wanted:
        matches = [topic for topic in topics if topic.strip("/") == wanted.strip("/")]
        if not matches:
            raise FaceMemoryError(Code.NOT_FOUND, f"the bag has no images on {wanted}, only on {', '.join(topics)}")
        return matches[0]
    twins = {f"{topic}/{transport}" for topic in topics for transport in ("compressed", "zstd")}
    cameras = [topic for topic in topics if "depth" not in topic.lower() and topic not in twins] or topics
    if len(cameras) > 1:
        raise FaceMemoryError(Code.INVALID, f"the bag has several cameras; choose a --topic: {', '.join(cameras)}")
    return cameras[0]

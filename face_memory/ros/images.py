"""Where images enter and leave the nodes, and the only module that imports cv_bridge.

Builds of cv_bridge disagree: they misread padded rows without an error, lack YUY2 and NV12, or fail on big-endian data.
So cv_bridge unpacks the ordinary frames that all builds read alike. The checks, the other layouts and the colour
conversion are `media.frames`, which bags use too.
"""

from __future__ import annotations

import array
from typing import Any

from cv_bridge import CvBridge
from sensor_msgs.msg import CompressedImage, Image

from face_memory.media.frames import Layout, decode_image, unpack
from face_memory.vision.face import Array

_BRIDGE = CvBridge()
_ORDINARY = ("bgr8", "rgb8", "bgra8", "rgba8", "mono8")


def to_bgr(message: Image | CompressedImage) -> Array:
    """A BGR array, which may share the message's memory. Raises FaceMemoryError with the cause."""
    return decode_image(message, _unpack)


def to_message(image: Array, header: Any = None) -> Image:
    """A `bgr8` message. rclpy takes an array.array as it is, and checks any other sequence byte by byte."""
    height, width = image.shape[:2]
    message = Image(height=height, width=width, encoding="bgr8", step=3 * width)
    message.data = array.array("B", image.tobytes())
    if header is not None:
        message.header = header
    return message


def _unpack(message: Image, layout: Layout) -> Array:
    if message.encoding in _ORDINARY and message.step == message.width * layout.channels and not message.is_bigendian:
        return _BRIDGE.imgmsg_to_cv2(message, "passthrough")
    return unpack(message, layout)

"""What the nodes are compared with, as minimal rclpy nodes: `plain MODEL_DIR NAME=PHOTO...`, or `empty`."""

import sys

import cv2
import numpy as np
import rclpy
from face_memory.msg import Box, Identity, IdentityArray
from sensor_msgs.msg import Image

from benchmarks.peers import Plain


def main() -> None:
    rclpy.init()
    kind, *rest = rclpy.utilities.remove_ros_args()[1:]
    node = rclpy.create_node(kind)
    publisher = node.create_publisher(IdentityArray, "identities", 10)

    def recognise(message: Image) -> None:
        image = np.frombuffer(message.data, np.uint8).reshape(message.height, message.width, 3)
        found = [
            Identity(name=name or "", box=Box(**dict(zip("xywh", map(float, box), strict=True))))
            for box, name in plain.process(image)
        ]
        publisher.publish(IdentityArray(header=message.header, identities=found))

    if kind == "plain":
        cv2.setNumThreads(1)
        plain = Plain(rest[0])
        for name, _, path in (each.partition("=") for each in rest[1:]):
            plain.enroll(name, cv2.imread(path))
    node.create_subscription(Image, "image", recognise if kind == "plain" else lambda _: None, 1)
    try:
        rclpy.spin(node)
    except rclpy.executors.ExternalShutdownException:
        sys.exit(0)


if __name__ == "__main__":
    main()

"""Identities in the ecosystem's own messages: RViz markers, TF and vision_msgs."""

from __future__ import annotations

import math
from importlib import import_module
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Quaternion, TransformStamped
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from face_memory.errors import Code, FaceMemoryError
from face_memory.media.drawing import KNOWN_COLOUR, OTHER_COLOUR, Label
from face_memory.recognition.identity import Identity
from face_memory.ros.messages import xyz
from face_memory.vision.face import Face

# REP-155's gaze frame in the face frame: z out of the face, x right and y down. The eyes' own turn is not measured.
GAZE = Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5)


class Output:
    def __init__(self, node: Any, kind: type, topic: str, depth: int = 10) -> None:
        self._node, self._kind = node, kind
        self._publisher = node.create_publisher(kind, topic, depth)

    def publish(self, frame: Any, identities: list[Identity]) -> None:
        """`frame` is the FaceArray that the identities answer."""
        if self._publisher.get_subscription_count() and (message := self.build(frame, identities)) is not None:
            self._publisher.publish(message)

    def build(self, frame: Any, identities: list[Identity]) -> Any:
        raise NotImplementedError

    def drop(self, source: str) -> None:
        """That detector has gone silent."""

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)


def head_pose(face: Face) -> Pose:
    """REP-155's face frame in the optical frame: between the eyes, x out of the face, z up."""
    assert face.bearing and face.position
    toward_camera = -np.array(face.bearing)
    left = np.cross(toward_camera, (0.0, 1.0, 0.0))
    left /= np.linalg.norm(left)
    rotation = np.column_stack([toward_camera, left, np.cross(toward_camera, left)])
    for turn in (
        (-face.quality.roll, 0, 0),
        (0, 0, face.quality.yaw),
        (0, -face.quality.pitch, 0),
    ):  # of the upright face
        rotation = rotation @ cv2.Rodrigues(np.array(turn, float))[0]
    axis = cv2.Rodrigues(rotation)[0].ravel()
    angle = float(np.linalg.norm(axis))
    (x, y, z), w = (axis * np.sinc(angle / 2 / np.pi) / 2).tolist(), math.cos(angle / 2)
    return Pose(position=xyz(Point, face.position), orientation=Quaternion(x=x, y=y, z=z, w=w))


class Markers(Output):
    """A head, the way it points, and a name. They expire by themselves."""

    def __init__(self, node: Any) -> None:
        super().__init__(node, MarkerArray, "markers")

    def build(self, frame: Any, identities: list[Identity]) -> Any:
        markers = [marker for each in identities if each.face.position for marker in self._draw(frame.header, each)]
        return MarkerArray(markers=markers) if markers else None

    def _draw(self, header: Header, identity: Identity) -> list[Marker]:
        pose, label = head_pose(identity.face), Label.of(identity)
        blue, green, red = (each / 255 for each in (KNOWN_COLOUR if label.known else OTHER_COLOUR))
        above = Pose(position=Point(x=pose.position.x, y=pose.position.y - 0.2, z=pose.position.z))
        parts = [
            (Marker(type=Marker.SPHERE, pose=pose), (0.18, 0.15, 0.22)),
            (Marker(type=Marker.ARROW, pose=pose), (0.3, 0.02, 0.02)),
            (Marker(type=Marker.TEXT_VIEW_FACING, pose=above, text=label.text), (0.0, 0.0, 0.1)),
        ]
        for index, (marker, scale) in enumerate(parts):
            marker.header, marker.ns, marker.id = header, identity.track_id, index
            marker.scale.x, marker.scale.y, marker.scale.z = scale
            marker.color, marker.lifetime = ColorRGBA(r=red, g=green, b=blue, a=0.9), Duration(nanosec=500_000_000)
        return [marker for marker, _ in parts]


class Transforms(Output):
    def __init__(self, node: Any) -> None:
        super().__init__(node, messages_of("tf2_msgs", "publish_tf").TFMessage, "/tf", 100)

    def build(self, frame: Any, identities: list[Identity]) -> Any:
        transforms = []
        for identity in identities:
            if identity.face.position and frame.header.frame_id:
                pose = head_pose(identity.face)
                stamped = TransformStamped(header=frame.header, child_frame_id=f"face_{identity.track_id}")
                shift, stamped.transform.rotation = stamped.transform.translation, pose.orientation
                shift.x, shift.y, shift.z = pose.position.x, pose.position.y, pose.position.z
                gaze = TransformStamped(child_frame_id=f"gaze_{identity.track_id}")
                gaze.header = Header(stamp=frame.header.stamp, frame_id=stamped.child_frame_id)
                gaze.transform.rotation = GAZE
                transforms += [stamped, gaze]
        return self._kind(transforms=transforms) if transforms else None


class Detections(Output):
    def __init__(self, node: Any) -> None:
        self._messages = messages_of("vision_msgs", "publish_vision_msgs")
        super().__init__(node, self._messages.Detection2DArray, "detections")

    def build(self, frame: Any, identities: list[Identity]) -> Any:
        return self._kind(header=frame.header, detections=[self._detection(frame.header, each) for each in identities])

    def _detection(self, header: Header, identity: Identity) -> Any:
        result = self._messages.ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = identity.name or "", float(identity.confidence)
        if identity.face.position:
            result.pose.pose = head_pose(identity.face)
        detection = self._messages.Detection2D(header=header, id=identity.track_id, results=[result])
        box, centre = detection.bbox, detection.bbox.center.position
        centre.x, centre.y, box.size_x, box.size_y = map(float, (*identity.box.centre, identity.box.w, identity.box.h))
        return detection


def messages_of(package: str, parameter: str) -> Any:
    try:
        return import_module(f"{package}.msg")
    except ImportError:
        raise FaceMemoryError(Code.INVALID, f"{parameter} needs the package {package}, which is missing") from None

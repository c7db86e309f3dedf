"""Brings the positions of faces into `target_frame`, with the transform of the moment that their image was taken."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from face_memory.errors import Code, FaceMemoryError
from face_memory.ros.inbox import Inbox
from face_memory.vision.face import Face, Place, Point3

MAX_LAG = 1.0  # seconds that TF may be behind the images, and so the age that a place can have
_LAG = int(MAX_LAG * 1e9)
_MOST_WAITING = 256  # frames of one camera
_TF_DEPTH = 1000  # messages that are held between two frames


class Sight(NamedTuple):
    """The positions in one image."""

    stamp: int  # nanoseconds
    frame_id: str
    points: dict[str, Point3]  # by track


@dataclass
class Trail:
    """What is known of one detector's images."""

    waiting: deque[Sight] = field(default_factory=lambda: deque(maxlen=_MOST_WAITING))  # for their transform
    placed: Sight | None = None  # the latest that had one, in the target frame
    missing_since: int | None = None
    fault: str = ""

    def forget(self, track_id: str) -> None:
        for sight in filter(None, (*self.waiting, self.placed)):
            sight.points.pop(track_id, None)


def moved(point: Point3, transform: Any) -> Point3:
    shift, turn = transform.translation, transform.rotation
    axis = np.array([turn.x, turn.y, turn.z])
    twice = 2 * np.cross(axis, point) / (axis @ axis + turn.w**2)
    x, y, z = (point + turn.w * twice + np.cross(axis, twice)).tolist()
    return x + shift.x, y + shift.y, z + shift.z


class Places:
    """No frame waits for TF. While TF is behind, a face has the place of its latest image that TF has reached.

    It belongs to the thread that handles frames, which also reads /tf: the executor would spend about a millisecond on
    each of a robot's hundreds of messages a second.
    """

    def __init__(self, node: Any, target: str) -> None:
        if target.startswith("/") or target != target.strip():
            raise FaceMemoryError(Code.INVALID, f"target_frame must be a TF frame such as 'map', not {target!r}")
        try:
            import tf2_ros
            from tf2_msgs.msg import TFMessage
        except ImportError:
            raise FaceMemoryError(Code.INVALID, "target_frame needs the package tf2_ros_py, which is missing") from None
        self._target, self._buffer, self._error = target, tf2_ros.Buffer(), tf2_ros.TransformException
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._inboxes = {
            Inbox(node, TFMessage, "/tf", _TF_DEPTH): self._buffer.set_transform,
            Inbox(node, TFMessage, "/tf_static", latched): self._buffer.set_transform_static,
        }
        self._trails: defaultdict[str, Trail] = defaultdict(Trail)  # by source
        self._stamps: dict[str, int] = {}  # of each camera's last image, however long ago

    @property
    def fault(self) -> str:
        """Why some camera's faces have no place, if so."""
        return next((trail.fault for trail in self._trails.values() if trail.fault), "")

    def listen(self) -> None:
        """Take in the transforms that have come."""
        for inbox, keep in self._inboxes.items():
            for _ in range(_TF_DEPTH):
                if (message := inbox.take()) is None:
                    break
                for transform in message.transforms:
                    keep(transform, "unknown")

    def give(self, frame: Any, faces: Sequence[Face]) -> None:
        """Set the `place` of the faces of this FaceArray, where it can be known."""
        stamp = frame.header.stamp.sec * 10**9 + frame.header.stamp.nanosec
        self.listen()
        if 0 < stamp < self._stamps.get(frame.camera, 0) - _LAG:  # a bag or a simulation has started again
            self._buffer.clear()
            self._trails.clear()
            self._stamps.clear()
        self._stamps[frame.camera], trail = stamp, self._trails[frame.source]
        for face in faces:
            if face.jumped:  # its earlier places may be someone else's
                trail.forget(face.track_id)
        points = {face.track_id: face.position for face in faces if face.position}
        trail.waiting.append(Sight(stamp, frame.header.frame_id.lstrip("/"), points))
        self._catch_up(trail, frame.camera)
        if faces and not any(face.bearing for face in faces):
            trail.fault = trail.fault or f"No places in {self._target}: the camera {frame.camera} has no camera_info"
        if trail.placed and abs(stamp - trail.placed.stamp) <= _LAG:
            for face in faces:
                if face.position and (point := trail.placed.points.get(face.track_id)):
                    face.place = Place(point, self._target)

    def _catch_up(self, trail: Trail, camera: str) -> None:
        """Place the latest sight that TF has reached."""
        newest = trail.waiting[-1]
        while abs(newest.stamp - trail.waiting[0].stamp) > _LAG:
            trail.waiting.popleft()
        try:
            sight, transform = self._reached(trail.waiting)
        except (self._error, ValueError) as error:
            trail.missing_since = newest.stamp if trail.missing_since is None else trail.missing_since
            if newest.stamp <= 0 or newest.stamp - trail.missing_since >= _LAG:
                between = f"from '{newest.frame_id}' to '{self._target}'"
                trail.fault = f"No transform {between}, so the camera {camera} gives no places: {str(error).strip()}"
            return
        while trail.waiting.popleft() is not sight:
            pass
        points = {track_id: moved(point, transform) for track_id, point in sight.points.items()}
        trail.placed, trail.missing_since, trail.fault = Sight(sight.stamp, self._target, points), None, ""

    def _reached(self, sights: Sequence[Sight]) -> tuple[Sight, Any]:
        newest = sights[-1]
        if not newest.frame_id:
            raise ValueError("its images have no frame_id")
        latest = self._buffer.lookup_transform_core(self._target, newest.frame_id, Time())
        reach = latest.header.stamp.sec * 10**9 + latest.header.stamp.nanosec
        if not reach:  # the camera is fixed
            return newest, latest.transform
        if newest.stamp <= 0:  # which tf2 would take for "the latest"
            raise ValueError("its images have no stamp")
        sight = next((each for each in reversed(sights) if 0 < each.stamp <= reach), newest)
        found = self._buffer.lookup_transform_core(self._target, sight.frame_id, Time(nanoseconds=sight.stamp))
        return sight, found.transform

    def drop(self, source: str) -> None:
        self._trails.pop(source, None)

    def close(self) -> None:
        for inbox in self._inboxes:
            inbox.close()

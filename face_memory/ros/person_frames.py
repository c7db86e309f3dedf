"""The TF frame `person_<person_id>`, whose name stays while track ids come and go."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import Transform, TransformStamped, Vector3
from std_msgs.msg import Header

from face_memory.recognition.identity import Identity
from face_memory.ros.messages import seconds, xyz
from face_memory.ros.outputs import Transforms

_HANDOVER = 0.5  # seconds after which another camera takes over a person's frame


class PersonFrames(Transforms):
    """Adds them to the message that has the faces' frames."""

    def __init__(self, node: Any) -> None:
        super().__init__(node)
        self._sent: dict[str, tuple[str, float]] = {}  # each frame's last camera and stamp

    def build(self, frame: Any, identities: list[Identity]) -> Any:
        message = super().build(frame, identities)
        faces = message.transforms if message else []
        if target := self._node.settings.target_frame:
            header, poses = Header(stamp=frame.header.stamp, frame_id=target), self._in_the_world(identities)
        else:
            by_name = {each.child_frame_id: each.transform for each in faces}
            header, poses = frame.header, {each.person_id: by_name.get(f"face_{each.track_id}") for each in identities}
        people = [
            TransformStamped(header=header, child_frame_id=f"person_{person_id}", transform=pose)
            for person_id, pose in poses.items()
            if person_id and pose and self._claim(person_id, frame)
        ]
        if people:
            message = message or self._kind()
            message.transforms = faces + people
        return message

    def _in_the_world(self, identities: list[Identity]) -> dict[str | None, Any]:
        """Until their visit is over, someone who is out of sight stays where they were."""
        places = {each.person_id: each.face.place for each in (*self._node.memory.present(), *identities)}
        return {who: Transform(translation=xyz(Vector3, at.point)) for who, at in places.items() if who and at}

    def _claim(self, person_id: str, frame: Any) -> bool:
        """A TF frame has one parent at a time, so one camera at a time sends it."""
        now = seconds(frame.header.stamp)
        self._sent = {who: sent for who, sent in self._sent.items() if abs(now - sent[1]) < _HANDOVER}
        if self._sent.get(person_id, (frame.camera,))[0] != frame.camera:
            return False
        self._sent[person_id] = frame.camera, now
        return True

"""Draws a detector's frames with the recognizer's names, only while someone watches."""

from __future__ import annotations

from collections import deque
from typing import Any

from sensor_msgs.msg import Image

from face_memory.media.drawing import Label, annotate
from face_memory.msg import Face, Identity, IdentityArray
from face_memory.ros.images import to_message
from face_memory.ros.inbox import Inbox
from face_memory.vision.face import Array

_WAITING = 8  # frames that wait for their names
_WORDS = {Identity.PENDING: "pending", Identity.PICTURE: "picture"}


def label(identity: Identity) -> Label:
    box, word = identity.box, _WORDS.get(identity.state, "unknown")
    return Label((box.x, box.y, box.w, box.h), identity.name or word, identity.state == Identity.KNOWN)


def _unanswered(face: Face) -> Label:
    box = face.box
    return Label((box.x, box.y, box.w, box.h), "picture" if face.liveness == Face.PICTURE else "", False)


class DebugImage:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._publisher = node.create_publisher(Image, "debug_image", 1)
        self._identities: Inbox | None = None
        self._frames: deque[tuple[Any, Array]] = deque()

    def add(self, faces: Any, image: Array) -> None:
        """Keep a frame, with its FaceArray, until its identities come."""
        if self._identities:
            self._frames.append((faces, image))
            if len(self._frames) > _WAITING:  # no recognizer answers
                faces, image = self._frames.popleft()
                self._draw(faces, image, [_unanswered(each) for each in faces.faces])

    def update(self) -> None:
        if not self._publisher.get_subscription_count():
            self.close()
            return
        self._identities = self._identities or Inbox(self._node, IdentityArray, "identities", 50)
        while (answer := self._identities.take()) is not None:
            keys = [(faces.camera, faces.frame, faces.header) for faces, _ in self._frames]
            if (key := (answer.camera, answer.frame, answer.header)) in keys:
                answered = [self._frames.popleft() for _ in range(keys.index(key) + 1)][-1]
                self._draw(*answered, [label(each) for each in answer.identities])

    def close(self) -> None:
        if self._identities:
            self._identities.close()
            self._identities = None
            self._frames.clear()

    def _draw(self, faces: Any, image: Array, labels: list[Label]) -> None:
        self._publisher.publish(to_message(annotate(image, labels), faces.header))

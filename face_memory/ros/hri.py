"""REP-155: what hri_face_detect and hri_face_identification publish for hri_person_manager."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import Image

from face_memory.recognition.identity import Identity
from face_memory.ros.images import to_message
from face_memory.ros.outputs import Output, messages_of
from face_memory.vision.align import MARGIN, align
from face_memory.vision.face import Array, Face

SIDE = 128
_REPEAT = 0.5  # seconds; the person manager drops a match for a face that it has not seen yet
_LINGER = 0.5  # seconds that a face stays tracked unseen, so that one missed detection does not end it


@dataclass
class _Tracked:
    source: str
    publishers: dict[str, Any]
    seen: float = 0.0
    person_id: str | None = None
    matched: float = 0.0


def cropped(face: Face) -> Array:
    """The face's box, upright, scaled to fit SIDE x SIDE and padded with zeros. The crop is centred on that box."""
    box, pixels = face.box, face.crop.pixels
    width, height = (box.h, box.w) if round(face.quality.roll / (np.pi / 2)) % 2 else (box.w, box.h)
    width, height = (max(round(each * SIDE / box.side), 1) for each in (width, height))
    scale = SIDE * MARGIN / len(pixels)
    shift = (np.array([width, height]) - scale * len(pixels)) / 2
    image, left, top = np.zeros((SIDE, SIDE, 3), np.uint8), (SIDE - width) // 2, (SIDE - height) // 2
    transform = np.column_stack([scale * np.eye(2), shift])
    image[top : top + height, left : left + width] = cv2.warpAffine(pixels, transform, (width, height))
    return image


class Humans(Output):
    def __init__(self, node: Any) -> None:
        self._messages = messages_of("hri_msgs", "publish_hri")
        super().__init__(node, self._messages.IdsList, "/humans/faces/tracked", 1)
        self._matches = node.create_publisher(self._messages.IdsMatch, "/humans/candidate_matches", 50)
        self._faces: dict[str, _Tracked] = {}

    def publish(self, frame: Any, identities: list[Identity]) -> None:
        now = time.monotonic()
        for identity in identities:
            if identity.track_id not in self._faces:
                self._faces[identity.track_id] = _Tracked(frame.source, self._advertise(identity.track_id))
            self._faces[identity.track_id].seen = now
        self._retire([key for key, f in self._faces.items() if f.source == frame.source and now - f.seen > _LINGER])
        self._publisher.publish(self._kind(header=frame.header, ids=list(self._faces)))
        for identity in identities:
            self._describe(frame, identity.face, self._faces[identity.track_id].publishers)
            self._match(identity, self._faces[identity.track_id], now)

    def drop(self, source: str) -> None:
        self._retire([key for key, tracked in self._faces.items() if tracked.source == source])
        remaining = self._kind(ids=list(self._faces))
        remaining.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(remaining)

    def close(self) -> None:
        self._node.destroy_publisher(self._matches)
        super().close()

    def _advertise(self, track_id: str) -> dict[str, Any]:
        kinds = {"roi": self._messages.NormalizedRegionOfInterest2D, "cropped": Image, "aligned": Image}
        create = self._node.create_publisher
        return {name: create(kind, f"/humans/faces/{track_id}/{name}", 1) for name, kind in kinds.items()}

    def _retire(self, track_ids: list[str]) -> None:
        for track_id in track_ids:
            for publisher in self._faces.pop(track_id).publishers.values():
                self._node.destroy_publisher(publisher)

    def _describe(self, frame: Any, face: Face, publishers: dict[str, Any]) -> None:
        x, y, w, h = face.box
        corners = np.array([x, y, x + w, y + h]) / ((frame.image_width, frame.image_height) * 2)
        roi = self._messages.NormalizedRegionOfInterest2D(header=frame.header, c=float(face.quality.detection))
        roi.xmin, roi.ymin, roi.xmax, roi.ymax = corners.clip(0, 1).tolist()
        publishers["roi"].publish(roi)
        if publishers["cropped"].get_subscription_count():
            publishers["cropped"].publish(to_message(cropped(face), frame.header))
        if publishers["aligned"].get_subscription_count():
            publishers["aligned"].publish(to_message(align(face.crop, SIDE), frame.header))

    def _match(self, identity: Identity, tracked: _Tracked, now: float) -> None:
        changed = identity.person_id != tracked.person_id
        if changed and tracked.person_id:
            self._send_match(identity.track_id, tracked.person_id, 0.0)  # zero withdraws a match
        if identity.person_id and (changed or now - tracked.matched >= _REPEAT):
            self._send_match(identity.track_id, identity.person_id, float(identity.confidence))
            tracked.matched = now
        tracked.person_id = identity.person_id

    def _send_match(self, track_id: str, person_id: str, confidence: float) -> None:
        match = self._messages.IdsMatch
        self._matches.publish(
            match(id1=track_id, id1_type=match.FACE, id2=person_id, id2_type=match.PERSON, confidence=confidence)
        )

"""The core's objects as messages, and back."""

from __future__ import annotations

import array
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Vector3

from face_memory import msg
from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.records import LoggedVisit, Person
from face_memory.recognition.identity import Identity, Visit
from face_memory.vision.face import Box, Crop, Face, Liveness, Point3, Quality

_QUALITIES = [each.name for each in fields(Quality)]


def seconds(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def time_message(unix_time: float) -> Time:
    whole, part = divmod(min(max(unix_time, 0.0), 2.0**31 - 1), 1)
    return Time(sec=int(whole), nanosec=int(part * 1e9))


def _box(box: Box) -> msg.Box:
    return msg.Box(x=float(box.x), y=float(box.y), w=float(box.w), h=float(box.h))


def xyz(kind: type, point: Point3) -> Any:
    return kind(x=float(point[0]), y=float(point[1]), z=float(point[2]))


def face_message(face: Face) -> msg.Face:
    pixels = face.crop.pixels
    return msg.Face(
        track_id=face.track_id,
        jumped=bool(face.jumped),
        liveness=int(face.liveness),
        box=_box(face.box),
        landmarks=face.landmarks.astype(np.float32).ravel(),
        quality=msg.Quality(**{name: float(getattr(face.quality, name)) for name in _QUALITIES}),
        crop_width=pixels.shape[1],
        crop_height=pixels.shape[0],
        crop=array.array("B", pixels.tobytes()),
        crop_landmarks=face.crop.landmarks.astype(np.float32).ravel(),
        bearing=array.array("f", face.bearing or ()),
        position=array.array("f", face.position or ()),
        from_depth=bool(face.from_depth),
    )


def face_of(message: msg.Face) -> Face:
    box, shape = message.box, (message.crop_height, message.crop_width, 3)
    if not len(message.crop) or len(message.crop) != shape[0] * shape[1] * 3:
        raise FaceMemoryError(Code.BAD_IMAGE, f"a {shape[1]}x{shape[0]} crop on `faces` has {len(message.crop)} bytes")
    return Face(
        Box(box.x, box.y, box.w, box.h),
        message.landmarks.reshape(5, 2),
        Crop(np.frombuffer(message.crop, np.uint8).reshape(shape), message.crop_landmarks.reshape(5, 2)),
        Quality(*(getattr(message.quality, name) for name in _QUALITIES)),
        message.track_id,
        message.jumped,
        _point(message.bearing),
        _point(message.position),
        message.from_depth,
        Liveness(min(message.liveness, Liveness.PICTURE)),
    )


def _point(values: Any) -> Point3 | None:
    return (values[0], values[1], values[2]) if len(values) == 3 else None


def identity_message(identity: Identity, frame_id: str, candidates: bool = False) -> msg.Identity:
    """`frame_id` is the camera's."""
    face, quality, problem = identity.face, identity.face.quality, identity.problem
    more: dict[str, Any] = {"bearing": xyz(Vector3, face.bearing)} if face.bearing else {}
    if face.place:
        source = msg.Identity.POSITION_FROM_DEPTH if face.from_depth else msg.Identity.POSITION_FROM_SIZE
        more.update(position_source=source, position=xyz(Point, face.place.point))
    if candidates:
        more["candidates"] = [
            msg.Candidate(person_id=each.person_id, name=each.name, confidence=float(each.confidence))
            for each in identity.candidates
        ]
    return msg.Identity(
        track_id=identity.track_id,
        state=getattr(msg.Identity, identity.state.name),
        person_id=identity.person_id or "",
        name=identity.name or "",
        visitor_id=identity.visitor_id or "",
        confidence=float(identity.confidence),
        box=_box(face.box),
        camera=identity.camera,
        problem=problem.value if problem else "",
        yaw=float(quality.yaw),
        pitch=float(quality.pitch),
        roll=float(quality.roll),
        facing_camera=bool(quality.facing),
        frame_id=face.place.frame_id if face.place else frame_id,
        camera_frame_id=frame_id,
        **more,
    )


def attribute_messages(attributes: Mapping[str, str]) -> list[msg.Attribute]:
    return [msg.Attribute(key=key, value=value) for key, value in sorted(attributes.items())]


def person_message(person: Person) -> msg.Person:
    message = msg.Person(
        id=person.id,
        name=person.name,
        clusters=int(person.clusters),
        views=int(person.views),
        learn=bool(person.learn),
        created=time_message(person.created),
        attributes=attribute_messages(person.attributes),
    )
    if seen := person.last_seen:
        message.seen, message.last_seen, message.last_camera = True, time_message(seen.time), seen.camera
        message.last_robot = seen.robot
        if seen.position:
            message.has_position, message.last_position = True, xyz(Point, seen.position)
            message.last_frame_id = seen.frame_id
    return message


def logged_visit_message(visit: LoggedVisit) -> msg.LoggedVisit:
    message = msg.LoggedVisit(
        id=visit.id,
        person_id=visit.person_id,
        name=visit.name,
        running=visit.present,
        arrived=time_message(visit.arrived),
        last_seen=time_message(visit.left),
        cameras=list(visit.cameras),
        robot=visit.robot,
    )
    if visit.position:
        message.has_position, message.frame_id, message.position = True, visit.frame_id, xyz(Point, visit.position)
    return message


def visit_message(visit: Visit, frame_id: str) -> msg.Visit:
    message = msg.Visit(
        id=visit.id,
        identity=identity_message(visit.identity, frame_id),
        running=visit.left is None,
        arrived=time_message(visit.arrived),
        left=time_message(visit.left or 0.0),
    )
    message.face.format = "jpeg"
    message.face.data = array.array("B", cv2.imencode(".jpg", visit.identity.face.crop.pixels)[1].tobytes())
    return message

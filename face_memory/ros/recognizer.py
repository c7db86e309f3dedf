"""face_recognizer: the faces of any number of detectors in; identities, events and the memory's services out."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, field, fields
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.qos import DurabilityPolicy, QoSProfile

from face_memory.api import FaceMemory
from face_memory.errors import FaceMemoryError
from face_memory.msg import FaceArray, IdentityArray, IdentityEvent
from face_memory.recognition.identity import Event, Identity
from face_memory.ros.enrolling import EnrollAction
from face_memory.ros.hri import Humans
from face_memory.ros.inbox import Inbox
from face_memory.ros.messages import attribute_messages, face_of, identity_message, seconds, time_message
from face_memory.ros.meter import Meter
from face_memory.ros.node import ERROR, OK, PATIENCE, WARN, Diagnosis, WorkerNode
from face_memory.ros.outputs import Detections, Markers, Output
from face_memory.ros.person_frames import PersonFrames
from face_memory.ros.places import Places
from face_memory.ros.services import Services
from face_memory.settings import Settings
from face_memory.upgrade import Upgrade
from face_memory.vision.face import MAX_FACES, Face, Place
from face_memory.vision.wellformed import checked

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_PAUSE = 0.5  # seconds between two frames, in which one person may have taken another's place
_DUPLICATES_SHOWN = 10  # pairs


@dataclass
class Feed:
    """One run of one detector."""

    stream: Any
    frame: int
    heard: float
    identities: list[Identity] = field(default_factory=list)


class FaceRecognizer(WorkerNode):
    def __init__(self) -> None:
        super().__init__("face_recognizer")
        self._identities = self.create_publisher(IdentityArray, "identities", 30)
        self._present = self.create_publisher(IdentityArray, "present", LATCHED)
        self._events = self.create_publisher(IdentityEvent, "events", 200)
        self._memory: FaceMemory | None = None
        self._feeds: dict[str, Feed] = {}
        self._frame_ids: dict[str, str] = {}
        self._outputs: list[Output] = []
        self._announcing = threading.Lock()
        self._announced: Any = None
        self._upgrade: Upgrade[FaceMemory] | None = None
        self._places: Places | None = None
        Services(self)
        self._action = EnrollAction(self)

    def deliver(self) -> None:
        self._action.finish()
        super().deliver()

    def destroy_node(self) -> None:
        self._action.close()
        super().destroy_node()

    @property
    def memory(self) -> FaceMemory:
        assert self._memory is not None
        return self._memory

    def open(self) -> None:
        settings = self.settings
        wanted = {
            PersonFrames: settings.publish_tf,
            Detections: settings.publish_vision_msgs,
            Humans: settings.publish_hri,
        }
        self._outputs.extend(kind(self) for kind in (Markers, *filter(wanted.get, wanted)))
        self._places = Places(self, settings.target_frame) if settings.target_frame else None
        self._memory = self._open_memory(settings.engine)
        self._upgrade = Upgrade(settings, self._memory.engine.name, lambda: self._open_memory("neural"))

    def _open_memory(self, engine: str) -> FaceMemory:
        memory = FaceMemory(**self.settings.of_core() | {"engine": engine})
        memory.warm_up(frames=False)
        return memory

    def _move_to(self, memory: FaceMemory) -> None:
        """Everyone in view gets their LEFT, and arrives again under the other engine."""
        for source in list(self._feeds):
            self._drop(source)
        self.announce()
        with self._announcing:
            old, self._memory = self.memory, memory
        self.settings_changed()
        old.close()
        self.get_logger().info(f"The models are here: now using the {memory.engine.name} engine")

    def close(self) -> None:
        if self._upgrade:
            self._upgrade.cancel()
        for output in self._outputs:
            output.close()
        if self._places:
            self._places.close()
            self._places = None
        with self._announcing:
            memory, self._memory, self._outputs = self._memory, None, []
        if memory is not None:
            memory.close()

    def settings_changed(self) -> None:
        live = (each.name for each in fields(Settings) if each.metadata["live"])
        self.memory.configure(**{name: getattr(self.settings, name) for name in live})

    def begin(self) -> None:
        self._inbox, self._meter = Inbox(self, FaceArray, "faces", 30), Meter(self.get_clock())
        self._fault = ""
        self.announce()
        health = self.memory.health()
        self.get_logger().info(
            f"People enrolled: {health.people}, in {self.settings.database_path}. Using the {health.engine} engine"
        )

    def end(self) -> None:
        self._inbox.close()
        for source in list(self._feeds):
            self._drop(source)
        self.announce()

    def step(self) -> None:
        if self._upgrade and (memory := self._upgrade.take()):
            self._move_to(memory)
        message = self._inbox.take(PATIENCE)
        now = time.monotonic()
        if message is not None:
            self._process(message, now)
        elif self._places:
            self._places.listen()
        for source in [key for key, feed in self._feeds.items() if now - feed.heard > self.settings.camera_timeout]:
            self._drop(source)
        self.announce()

    def _process(self, message: FaceArray, now: float) -> None:
        faces = self._wellformed(message)
        if (feed := self._feeds.get(message.source)) is None:
            feed = self._feeds[message.source] = Feed(self.memory.stream(camera=message.camera), message.frame - 1, now)
        lost = message.frame - feed.frame - 1
        if lost or now - feed.heard > _PAUSE:
            self._meter.dropped += max(lost, 0)
            for face in faces:  # a lost message may have been the one that said so
                face.jumped = True
        feed.frame, feed.heard = message.frame, now
        frame_id = self._frame_ids[message.camera] = message.header.frame_id
        self._place(message, faces)
        feed.identities = feed.stream.observe(faces, seconds(message.header.stamp), message.engine)
        identities = [identity_message(each, frame_id) for each in feed.identities]
        self._identities.publish(
            IdentityArray(header=message.header, camera=message.camera, frame=message.frame, identities=identities)
        )
        self._meter.count(message.header.stamp)
        for output in self._outputs:
            output.publish(message, feed.identities)

    def _place(self, message: FaceArray, faces: list[Face]) -> None:
        if self._places:
            self._places.give(message, faces)
            return
        for face in faces:
            face.place = Place(face.position, message.header.frame_id) if face.position else None

    def _wellformed(self, message: FaceArray) -> list[Face]:
        """One bad face does not cost the others their frame."""
        faces: dict[str, Face] = {}
        for each in message.faces[:MAX_FACES]:
            try:
                faces.setdefault(each.track_id, checked(face_of(each)))
            except FaceMemoryError as error:
                self._fault = f"Skipped a face from the camera {message.camera}: {error}"
                self.complain(self._fault)
        return list(faces.values())

    def _drop(self, source: str) -> None:
        self._feeds.pop(source).stream.close(wait=False)
        for output in self._outputs:
            output.drop(source)
        if self._places:
            self._places.drop(source)

    def frame_id(self, identity: Identity) -> str:
        return self._frame_ids.get(identity.camera, "")

    def in_view(self) -> list[Identity]:
        """The faces of each camera's last frame, under their visit's name, which follows a change at once."""
        present = {each.track_id: each for each in self.memory.present()}
        seen = [present.get(each.track_id, each) for feed in list(self._feeds.values()) for each in feed.identities]
        return sorted(seen, key=lambda each: -each.box.w * each.box.h)

    def announce(self) -> None:
        """Publish new events, and `present` if it has changed. Services call this too, before they reply."""
        with self._announcing:
            if self._memory is None:
                return
            for event in self._memory.events():
                identity = identity_message(event.identity, self.frame_id(event.identity))
                message = IdentityEvent(visit_id=event.visit_id, identity=identity)
                message.attributes = attribute_messages(event.attributes)
                message.kind = getattr(IdentityEvent, event.kind.name)
                message.header.stamp, message.header.frame_id = self._stamp(event), identity.frame_id
                self._events.publish(message)
            present = self._memory.present()
            who = {(each.track_id, each.state, each.remembered_as, each.name) for each in present}
            if who != self._announced:
                self._announced = who
                message = IdentityArray(identities=[identity_message(each, self.frame_id(each)) for each in present])
                message.header.stamp = self.get_clock().now().to_msg()
                self._present.publish(message)

    def _stamp(self, event: Event) -> Time:
        """When the face was last seen, by this node's clock. Another machine's camera may run on another."""
        return time_message(event.stamp if self.get_parameter("use_sim_time").value else event.time)

    def diagnose(self) -> Diagnosis:
        health = self.memory.health()
        # Ids alone, since diagnostics are logged.
        pairs = ", ".join(f"{first.id} and {second.id}" for first, second in health.duplicates[:_DUPLICATES_SHOWN])
        unplaced = self._places.fault if self._places else ""
        if unplaced:
            self.complain(unplaced, error=False)
        values = {
            "engine": health.engine,
            "cameras": len(self._feeds),
            **self._meter.read(),
            "people": health.people,
            "visitors": health.visitors,
            "duplicates": len(health.duplicates),
            "views": health.views,
            "learning": self.settings.learning and not (health.frozen or self.settings.read_only),
            "store": health.store_error or ("read only" if self.settings.read_only else "ok"),
        }
        if pairs:
            values["duplicate_ids"] = pairs
        fault, self._fault = self._fault, ""
        findings = (
            (fault, ERROR, fault),
            (health.store_error, ERROR, f"The database cannot be written: {health.store_error}"),
            (health.frozen, ERROR, "The models are missing, and this database was built with them: learning is frozen"),
            (unplaced, WARN, unplaced),
            (pairs, WARN, f"One face seems to have two names, and then gets neither. Merge them if so: {pairs}"),
            (health.fallback, WARN, "The models are missing, so the classic engine is in use and retention is paused"),
            (not self._feeds, WARN, f"No detector is sending on {self.resolve_topic_name('faces')}"),
        )
        level, text = next(((level, text) for found, level, text in findings if found), (OK, "Recognizing"))
        return level, text, values

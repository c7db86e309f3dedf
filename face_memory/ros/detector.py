"""face_detector: one camera's frames in, tracked face crops out."""

from __future__ import annotations

import secrets
import time
from dataclasses import replace
from typing import Any

from face_memory import models
from face_memory.engine import choose_engine, make_detector
from face_memory.errors import FaceMemoryError
from face_memory.msg import FaceArray
from face_memory.ros.camera import Camera
from face_memory.ros.debug_image import DebugImage
from face_memory.ros.images import to_bgr
from face_memory.ros.messages import face_message, seconds
from face_memory.ros.meter import Meter
from face_memory.ros.node import ERROR, OK, PATIENCE, WARN, Diagnosis, WorkerNode
from face_memory.upgrade import Upgrade
from face_memory.vision.face import Detector, Liveness
from face_memory.vision.finder import FaceFinder

PICTURE_SEEN = "A face on {} is taken for a print or a screen, and gets no name. With pictures:=count it would."


class FaceDetector(WorkerNode):
    def __init__(self) -> None:
        super().__init__("face_detector")
        self._faces = self.create_publisher(FaceArray, "faces", 10)
        self._debug = DebugImage(self)
        self._upgrade: Upgrade[Detector] | None = None

    def open(self) -> None:
        self._engine = choose_engine(self.settings)
        self._detector = self._warm_detector(self._engine)
        self._upgrade = Upgrade(self.settings, self._engine, lambda: self._warm_detector("neural"))

    def close(self) -> None:
        if self._upgrade:
            self._upgrade.cancel()

    def _warm_detector(self, engine: str) -> Detector:
        detector = make_detector(engine, self.settings)
        FaceFinder(detector, replace(self.settings, engine=engine)).warm_up()
        return detector

    def begin(self) -> None:
        self._camera, self._meter = Camera(self), Meter(self.get_clock())
        self._turn = 0.0  # when max_rate last allowed a frame
        self._bad_frames, self._last_fault = 0, ""
        self._start_finding()

    def _start_finding(self) -> None:
        self._finder = FaceFinder(self._detector, replace(self.settings, engine=self._engine))
        self._source, self._frame = secrets.token_hex(8), 0
        self.get_logger().info(f"Looking for faces on {self._camera.topic} with the {self._engine} engine")
        if self._engine == "neural" and self.settings.pictures == "ignore" and not self._finder.judges_pictures:
            self.get_logger().warning(f"{models.NO_PICTURE_FILES}.")

    def end(self) -> None:
        self._camera.close()
        self._debug.close()

    def step(self) -> None:
        if self._upgrade and (detector := self._upgrade.take()):
            self._engine, self._detector = "neural", detector
            self._start_finding()
        self._finder.settings = self.settings
        self._debug.update()
        period = 1 / self.settings.max_rate if self.settings.max_rate else 0.0
        if (early := self._turn + period - time.monotonic()) > 0:
            self.stopping.wait(min(early, PATIENCE))  # frames that come meanwhile are never even unpacked
        elif (message := self._camera.take()) is not None:
            self._turn = max(self._turn + period, time.monotonic() - period / 2)
            self._process(message)

    def _process(self, message: Any) -> None:
        try:
            image = to_bgr(message)
        except FaceMemoryError as error:
            self._bad_frames += 1
            self._last_fault = f"Skipped a frame on {self._camera.topic}: {error}"
            self.complain(self._last_fault)
            return
        stamp = seconds(message.header.stamp)
        faces = self._finder.process(image, stamp)
        self._camera.locate(faces, image, stamp)
        self._finder.weigh_depth(faces)
        if any(face.liveness is Liveness.PICTURE for face in faces):
            self.complain(PICTURE_SEEN.format(self._camera.topic), error=False)
        self._frame += 1
        found = FaceArray(
            header=message.header,
            camera=self.settings.camera or self._camera.topic,
            source=self._source,
            frame=self._frame,
            engine=self._engine,
            image_width=image.shape[1],
            image_height=image.shape[0],
            faces=[face_message(face) for face in faces],
        )
        self._faces.publish(found)
        self._meter.count(message.header.stamp)
        self._debug.add(found, image)

    def diagnose(self) -> Diagnosis:
        self._meter.dropped = self._camera.missed
        values = {"engine": self._engine, **self._camera.describe(), **self._meter.read()}
        values.update(bad_frames=self._bad_frames, rotation=self._finder.rotation)
        fault, self._last_fault = self._last_fault, ""
        if trouble := self._camera.trouble():
            self.complain(trouble, error=False)
            return WARN, trouble, values
        if fault:
            return WARN if values["rate_hz"] else ERROR, fault, values
        return OK, "Detecting" if self._meter.frames else "Waiting for the first frame", values

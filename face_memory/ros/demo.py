"""`make demo`: the real nodes on a throwaway database, with made-up visitors or with a webcam or video."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import Any

import cv2
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from face_memory import models
from face_memory.engine import choose_engine
from face_memory.errors import FaceMemoryError
from face_memory.media.sources import open_source
from face_memory.msg import Identity, IdentityArray, IdentityEvent
from face_memory.ros import demo_scene as scene
from face_memory.ros.client import Client
from face_memory.ros.dds import this_machine_only
from face_memory.ros.images import to_bgr, to_message
from face_memory.ros.local import command, dds_profile, stop, wait_for
from face_memory.ros.messages import time_message
from face_memory.ros.plans import PLANS, dds_environment
from face_memory.settings import Settings
from face_memory.srv import Enroll, ListPeople
from face_memory.vision.face import Array

ALAN, BEN, STRANGER = 14, 15, 38  # ORL subjects, chosen because the classic engine too follows them as they turn
_VERBS = {IdentityEvent.ARRIVED: "arrived", IdentityEvent.LEFT: "left", IdentityEvent.IDENTIFIED: "is in view"}


class Demo:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.events: list[IdentityEvent] = []
        self.latest = IdentityArray()
        self.picture: Image | None = None
        self._most_faces = (0, 0)
        client.subscribe(IdentityEvent, "events", self._on_event)
        client.subscribe(IdentityArray, "identities", lambda message: setattr(self, "latest", message))
        client.subscribe(Image, "debug_image", self._on_picture, 1)

    def _on_event(self, event: IdentityEvent) -> None:
        self.events.append(event)
        confidence = min(event.identity.confidence, 0.999)  # rounding must not claim certainty
        sure = f" ({confidence:.1%} sure)" if event.identity.name and event.kind != event.LEFT else ""
        print(f"  {event.identity.name or 'A stranger'} {_VERBS[event.kind]}{sure}", flush=True)

    def _on_picture(self, picture: Image) -> None:
        states = [each.state for each in self.latest.identities]
        faces = (states.count(Identity.KNOWN), states.count(Identity.UNKNOWN))
        if faces >= self._most_faces:
            self._most_faces, self.picture = faces, picture

    def enroll(self, name: str, **fields: Any) -> bool:
        reply = self.client.call(Enroll, "enroll", name=name, **fields)
        print(f"  enroll: {reply.message}", flush=True)
        return bool(reply.success)

    def views(self) -> dict[str, int]:
        return {each.name: each.views for each in self.client.call(ListPeople, "list_people").people}

    def report_learning(self, before: dict[str, int]) -> int:
        after = self.views()
        for name, views in after.items():
            print(f"  {name}: from {before[name]} to {views} views")
        return sum(after.values()) - sum(before.values())

    def made_up_visitors(self) -> None:
        camera = self.client.node.create_publisher(Image, "image", 1)
        wait_for(camera.get_subscription_count, "the detector")

        stamps = count(time.time(), 1 / 30)

        def send(frame: Array) -> Header:
            header = Header(stamp=time_message(next(stamps)))
            camera.publish(to_message(frame, header))
            time.sleep(1 / 30)
            return header

        def show(frames: Iterable[Array]) -> None:
            """Each frame waits for its answer, so that a slow machine sees the same visits."""
            for header in map(send, frames):
                wait_for(lambda: self.latest.header == header, "the identities of a frame")  # noqa: B023

        def all_left() -> bool:
            show([scene.room()])
            kinds = [each.kind for each in self.events]
            return not self.latest.identities and kinds.count(IdentityEvent.LEFT) == kinds.count(IdentityEvent.ARRIVED)

        wait_for(lambda: send(scene.room()) and self.latest.frame, "the first answer")
        print("Two faces from the ORL database are enrolled under made-up names, from two photos each:")
        for name, subject, photos in (("Alan", ALAN, (1, 2)), ("Ben", BEN, (2, 3))):
            self.enroll(name, images=[to_message(scene.room((scene.photo(subject, k), 320))) for k in photos])
        enrolled = self.views()
        for title, subjects, numbers in (
            ("Alan walks past, turning his head:", [ALAN], range(2, 11)),
            ("Someone who was never enrolled walks past:", [STRANGER], range(1, 6)),
            ("Ben walks past:", [BEN], range(2, 11)),
            ("All three come together:", [ALAN, STRANGER, BEN], range(1, 5)),
        ):
            print(title, flush=True)
            show(scene.visit(subjects, numbers))
            wait_for(all_left, "everyone to leave")
        print("What the visits taught:")
        learned = self.report_learning(enrolled)
        if {each.identity.name for each in self.events} != {"Alan", "Ben", ""} or learned <= 0:
            sys.exit("The demo failed: both people should have been named, and some views learned.")

    def own_source(self, seconds: float) -> None:
        print(f"The first face that shows clearly is enrolled as Guest. Ctrl-C, or {seconds:g} s, ends the demo.")
        wait_for(lambda: self.latest.frame, "the first frame")
        end, enrolled = time.monotonic() + seconds, None
        with suppress(KeyboardInterrupt):
            while time.monotonic() < end:
                if enrolled is None and self.enroll("Guest"):
                    enrolled = self.views()
                time.sleep(0.5)
        if enrolled:
            self.report_learning(enrolled)


def run(source: str, picture: Path, seconds: float) -> None:
    if source:
        open_source(source).close()
    if not models.present():
        os.environ.setdefault("FACE_MEMORY_MODEL_DIR", str(Path(sys.prefix, "models")))
    engine, namespace = choose_engine(Settings()), f"face_memory_demo_{os.getpid()}"
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ.update(this_machine_only() | dds_environment(dds_profile()), ROS_LOG_DIR=folder)
        plan = PLANS["demo"].processes(source=source, engine=engine, namespace=namespace, database=f"{folder}/demo.db")
        demo = Demo(stack.enter_context(Client(namespace)))
        for process in plan if source else plan[:-1]:
            stack.callback(stop, subprocess.Popen(command(process), start_new_session=True))
        demo.client.meet("face_recognizer", 60)
        if source:
            demo.own_source(seconds)
        else:
            demo.made_up_visitors()
        picture.parent.mkdir(parents=True, exist_ok=True)
        cv2.imencode(".png", to_bgr(wait_for(lambda: demo.picture, "a picture")))[1].tofile(picture)
        print(f"Saved {picture}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", default="", help="a webcam's number or a video file")
    parser.add_argument("--seconds", type=float, default=20.0, help="how long to watch a source")
    parser.add_argument("--picture", type=Path, default=Path("build/demo.png"), help="where to save the PNG")
    arguments = parser.parse_args()
    try:
        run(arguments.source, arguments.picture, arguments.seconds)
    except (FaceMemoryError, TimeoutError) as error:
        sys.exit(f"The demo failed: {error}")


if __name__ == "__main__":
    main()

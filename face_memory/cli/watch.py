"""`watch`: who comes and goes in a video, a folder of frames, a webcam or a bag."""

from __future__ import annotations

import argparse
import json
import signal
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from face_memory.cli.common import add_command, count, identity_json, open_memory, progress, say, warn
from face_memory.errors import Code, FaceMemoryError
from face_memory.settings import Settings

if TYPE_CHECKING:
    from face_memory.recognition.identity import Event, Identity

OVER_TIME = ("history_days", "remember_visitors_days", "robot")


def add_commands(subparsers: Any) -> None:
    parser = add_command(subparsers, "watch", watch, "name the people in a video, folder, webcam or bag", json=True)
    parser.add_argument(
        "source", metavar="SOURCE", help="a video, a folder, a rosbag2, or a camera's number or address"
    )
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="write a video with boxes and names")
    parser.add_argument("--topic", default="", help="the camera, in a bag that has several")
    parser.add_argument("--learn", action="store_true", help="learn new views; otherwise the database is not changed")
    parser.add_argument(
        "--min-face-size",
        type=int,
        default=Settings.min_face_size,
        metavar="PIXELS",
        help="the smallest face to look for (default: %(default)s)",
    )
    for each in fields(Settings):
        if each.name in ("rotation", "pictures"):
            text = f"{each.metadata['description']} (default: %(default)s)"
            parser.add_argument(f"--{each.name}", choices=each.metadata["choices"], default=each.default, help=text)
        elif each.name in OVER_TIME:
            kind, metavar = type(each.default), "DAYS" if each.name.endswith("days") else "NAME"
            option, text = f"--{each.name.replace('_', '-')}", each.metadata["description"]
            parser.add_argument(option, type=kind, default=each.default, metavar=metavar, help=text)


def watch(args: argparse.Namespace) -> None:
    from face_memory.media.drawing import Label, annotate
    from face_memory.media.recording import Recording
    from face_memory.media.sources import open_source
    from face_memory.models import NO_PICTURE_FILES, PICTURE_FILES, present

    if args.history_days and not args.learn:
        raise FaceMemoryError(Code.INVALID, "--history-days needs --learn, without which the database is not changed")
    if args.remember_visitors_days and not args.learn:
        warn("without --learn, the visitors who are stored are recognized but no new one is remembered")
    report = Report(args.json)
    with ExitStack() as stack:
        source = stack.enter_context(open_source(args.source, args.topic))
        if args.output and args.output.exists() and Path(args.source).exists() and args.output.samefile(args.source):
            raise FaceMemoryError(Code.INVALID, f"--output would overwrite the source, {args.source}")
        recording = stack.enter_context(Recording(args.output, source.fps)) if args.output else None
        settings = {"read_only": not args.learn, "min_face_size": args.min_face_size}
        settings |= {"rotation": args.rotation, "pictures": args.pictures}
        settings |= {name: getattr(args, name) for name in OVER_TIME}
        create = bool(args.learn and args.remember_visitors_days)
        memory = stack.enter_context(open_memory(args, create, **settings))
        if args.pictures == "ignore" and memory.engine.name == "neural" and not present(args.model_dir, PICTURE_FILES):
            warn(NO_PICTURE_FILES)
        views_before = memory.health().views
        with memory.stream(learn=args.learn) as camera, _stop_requests() as stop:
            for image, stamp in progress(source.until(stop), source.total, "frame"):
                identities = camera.process(image, stamp)
                report.frame(stamp, identities, memory.events())
                if recording:
                    recording.add(annotate(image, map(Label.of, identities)))
        health = memory.health()
        report.end(memory.events(), health.views - views_before if args.learn else None)
        if args.learn and health.store_error:
            raise FaceMemoryError(Code.STORE_FAILED, f"what was learned could not be saved: {health.store_error}")


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C ends the run between frames, so that the video is whole. A second one works as usual."""
    stop = threading.Event()

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler)

    def request(*_: object) -> None:
        stop.set()
        restore()

    previous = {number: signal.signal(number, request) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        restore()


class Report:
    """Text has a line an event and a summary. JSON has a line a frame, and a last one with the totals."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._frames = 0
        self._pictured = False
        self._start = self._time = 0.0
        self._named: Counter[tuple[str | None, str | None]] = Counter()

    def frame(self, stamp: float, identities: list[Identity], events: list[Event]) -> None:
        if self._frames == 0:
            self._start = stamp
        self._time = round(stamp - self._start, 3)
        self._named.update((each.person_id, each.name) for each in identities if each.name)
        if not self._pictured and any(each.state.value == "PICTURE" for each in identities):
            self._pictured = True
            warn("a face is taken for a print or a screen, and gets no name. With --pictures count it would")
        faces = [_tracked_json(identity) for identity in identities]
        self._print({"frame": self._frames, "time": self._time, "faces": faces}, events)
        self._frames += 1

    def end(self, events: list[Event], views_gained: int | None) -> None:
        named = [{"person_id": id, "name": name, "frames": frames} for (id, name), frames in self._named.most_common()]
        self._print({"frames": self._frames, "time": self._time, "named": named, "views_gained": views_gained}, events)
        if not self._as_json:
            people = ", ".join(f"{each['name']} in {each['frames']}" for each in named) or "nobody was named"
            learned = "" if views_gained is None else f"; the memory gained {count(views_gained, 'view')}"
            say(f"{count(self._frames, 'frame')}: {people}{learned}")

    def _print(self, record: dict[str, Any], events: list[Event]) -> None:
        if self._as_json:
            happened = [{"kind": e.kind.value, "visit_id": e.visit_id, **_tracked_json(e.identity)} for e in events]
            say(json.dumps({**record, "events": happened}, ensure_ascii=False))
            return
        for event in events:
            stranger = f"visitor {event.identity.visitor_id}" if event.identity.visitor_id else "unknown"
            say(f"{self._time:8.2f} s  {event.kind.value:<10}  {event.identity.name or stranger}")


def _tracked_json(identity: Identity) -> dict[str, Any]:
    return {"track_id": identity.track_id, **identity_json(identity)}

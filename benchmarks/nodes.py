"""Both nodes on a 30 Hz VGA topic, against plain in one rclpy node; their memory; the services; many cameras."""

from __future__ import annotations

import argparse
import copy
import itertools
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil
from face_memory.msg import FaceArray, IdentityArray
from rclpy.serialization import serialize_message
from sensor_msgs.msg import Image

from benchmarks.scenes import DATA
from face_memory import models
from face_memory.media.sources import open_source
from face_memory.ros.client import Client
from face_memory.ros.dds import this_machine_only
from face_memory.ros.images import to_message
from face_memory.ros.inbox import Inbox
from face_memory.ros.local import command, dds_profile, stop, wait_for
from face_memory.ros.messages import seconds, time_message
from face_memory.ros.plans import PLANS, dds_environment
from face_memory.ros.services import SERVICES

RATE = 30
SIGNERS = ("signer_a", "signer_b", "signer_c")
Child = subprocess.Popen[bytes]


def row(*cells: Any) -> None:
    print(
        "| " + " | ".join(f"{each:.1f}" if isinstance(each, float) else str(each) for each in cells) + " |", flush=True
    )


def table(title: str, *heads: str) -> None:
    print(f"\n{title}\n")
    row(*heads)
    row(*["---"] * len(heads))


def megabytes(children: list[Child]) -> tuple[int, int]:
    """Resident memory with the pages of a library that both map counted once, and the plain sum of RSS."""
    own, mapped, total = 0, {}, 0
    for area in (area for child in children for area in psutil.Process(child.pid).memory_maps()):
        own, total = own + area.anonymous, total + area.rss
        mapped[area.path] = max(mapped.get(area.path, 0), area.rss - area.anonymous)
    return round((own + sum(mapped.values())) / 1e6), round(total / 1e6)


class Bench:
    def __init__(self, stack: ExitStack, data: Path, duration: float) -> None:
        self.stack, self.data, self.duration = stack, data, duration
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ.update(this_machine_only(), ROS_LOG_DIR=str(self.folder))
        self.environment = dict(os.environ)
        os.environ.update(dds_environment(dds_profile()))  # for this process alone, which is the camera
        self.namespace = f"/bench_{os.getpid()}"
        self.client = stack.enter_context(Client(self.namespace))
        self.camera = self.client.node.create_publisher(Image, "image", 1)
        clips = {path: [frame for frame, _ in open_source(path)] for path in sorted(data.glob("clips/*/*.mkv"))}
        self.frames = [to_message(frame) for frames in clips.values() for frame in frames]
        self.photos = {path.parent.name: frames[0] for path, frames in clips.items() if path.parent.name in SIGNERS}

    def start(self, words: list[str]) -> Child:
        child = subprocess.Popen(words, env=self.environment, stderr=subprocess.DEVNULL)
        self.stack.callback(stop, child)
        return child

    def call(self, service: str, /, **fields: Any) -> Any:
        return self.client.call(SERVICES[service], service, **fields)

    def load(self, children: list[Child], send: Callable[[int], int], duration: float) -> tuple[int, Any, float]:
        """Calls `send` at RATE. Returns the frames sent, the answers' latencies in ms, and the children's CPU in ms."""
        inbox, latencies, done = Inbox(self.client.node, IdentityArray, "identities", 1000), [], threading.Event()

        def listen() -> None:
            while not done.is_set():
                if (answer := inbox.take(0.1)) is not None:
                    latencies.append(1000 * (time.time() - seconds(answer.header.stamp)))

        def cpu() -> float:
            return 1000 * sum(sum(psutil.Process(each.pid).cpu_times()[:2]) for each in children)

        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        time.sleep(1)  # discovery
        before, start, sent = cpu(), time.monotonic(), 0
        for index in range(round(duration * RATE)):
            time.sleep(max(start + index / RATE - time.monotonic(), 0))
            sent += send(index)
        time.sleep(0.3)
        used = cpu() - before
        done.set()
        listener.join()
        inbox.close()
        return sent, np.array(latencies), used

    def send_frame(self, index: int) -> int:
        frame = self.frames[index % len(self.frames)]
        frame.header.stamp = time_message(time.time())
        self.camera.publish(frame)
        return 1

    def video(self, name: str, children: list[Child]) -> None:
        wait_for(self.camera.get_subscription_count, name, 60)
        self.load(children, self.send_frame, 1)
        sent, latencies, cpu = self.load(children, self.send_frame, self.duration)
        times = np.percentile(latencies, (50, 95)).tolist() if len(latencies) else ("", "")
        answered = f"{len(latencies)} of {sent}" if len(latencies) else ""
        row(name, answered, cpu / self.duration / 10, cpu / (len(latencies) or sent), *times, *megabytes(children))

    def peers(self) -> None:
        for name, photo in self.photos.items():
            cv2.imwrite(str(self.folder / f"{name}.png"), photo)
        enrolled = [f"{name}={self.folder / name}.png" for name in self.photos]
        for name, words in (("Empty subscriber", ["empty"]), ("Plain", ["plain", str(models.locate()), *enrolled])):
            module = [sys.executable, "-m", "benchmarks.peer_node"]
            child = self.start([*module, *words, "--ros-args", "-r", f"__ns:={self.namespace}"])
            self.video(name, [child])
            stop(child)
            wait_for(lambda: not self.camera.get_subscription_count(), "the peer to go")

    def ours(self) -> list[Child]:
        given = {"namespace": self.namespace, "database": str(self.folder / "people.db"), "engine": "neural"}
        children = [self.start(command(each)) for each in PLANS["face_memory"].processes(image="image", **given)]
        self.call("list_people")
        return children

    def enroll_a_hundred(self) -> None:
        crowd = ((each.name, map(cv2.imread, sorted(map(str, each.iterdir()))[:3])) for each in self.regulars())
        everyone = itertools.chain(((name, [photo]) for name, photo in self.photos.items()), crowd)
        done = (self.call("enroll", name=name, images=list(map(to_message, photos))) for name, photos in everyone)
        list(itertools.islice((each for each in done if each.success), 100))

    def regulars(self) -> list[Path]:
        return sorted(self.data.glob("lfw/regulars/*"))

    def services(self) -> None:
        times: dict[str, list[float]] = {}

        def timed(label: str, service: str, /, **fields: Any) -> None:
            start = time.perf_counter()
            reply = self.call(service, **fields)
            times.setdefault(label, []).append(1000 * (time.perf_counter() - start))
            if not reply.success:
                raise RuntimeError(f"{label}: {reply.message}")

        stranger = [to_message(frame) for frame, _ in open_source(self.data / "clips/signer_d/want.mkv")]
        large = to_message(cv2.resize(self.photos["signer_a"], (4000, 3000)))
        for _ in range(5):
            timed("`identify`, a VGA image", "identify", image=stranger[0])
            timed("`identify`, 12 megapixels", "identify", image=large)
            timed("`enroll`, one VGA image", "enroll", name="One", images=stranger[:1])
            timed("`enroll`, 20 VGA images", "enroll", name="Two", images=stranger[:20], force=True)
            timed("`rename`", "rename", name="Two", new_name="Three")
            timed("`merge`", "merge", source="Three", target="One")
            timed("`forget`", "forget", name="One")
            wait_for(lambda: not self.call("identify").identities, "the last face to go")
            live = threading.Thread(target=self.load, args=([], self.send_frame, 2.5))
            live.start()
            time.sleep(1)  # as long as `load` waits before its first frame
            timed("`enroll`, from the view, as a face appears", "enroll", name="signer_a")
            timed("`identify`, the view", "identify")
            track = self.call("list_visits").visits[0].identity.track_id
            timed("`correct`", "correct", track_id=track, name="signer_a")
            timed("`list_people`", "list_people")
            timed("`list_visits`", "list_visits")
            live.join()
        table("Services, with 100 people", "Call", "Median of 5, ms")
        for label, each in times.items():
            row(label, float(np.median(each)))

    def cameras(self, detector: Child, recognizer: Child) -> None:
        """One detector's output is recorded, and played back as several cameras, each at another place in it."""
        inbox = Inbox(self.client.node, FaceArray, "faces", 10_000)
        self.load([], self.send_frame, self.duration)
        recorded = list(iter(inbox.take, None))
        inbox.close()
        stop(detector)
        publisher = self.client.node.create_publisher(FaceArray, "faces", 100)
        size = sum(len(serialize_message(each)) for each in recorded) / sum(len(each.faces) for each in recorded)
        title = f"Cameras for one recognizer. A face takes {size / 1e3:.1f} kB a frame, {size * RATE / 1e6:.2f} MB/s"
        table(title, "Cameras", "Frames answered", "CPU, % of a core", "Latency p95, ms")
        for count in (1, 4, 8, 16, 32, 64):
            feeds = [copy.deepcopy(recorded) for _ in range(count)]
            for number, feed in enumerate(feeds):
                for message in feed:
                    message.camera = message.source = f"c{count}_{number}"
                    for face in message.faces:
                        face.track_id += message.camera

            def send(index: int, feeds: list[list[FaceArray]] = feeds) -> int:
                for number, feed in enumerate(feeds):
                    message = feed[(index + 37 * number) % len(feed)]
                    message.frame, message.header.stamp = index, time_message(time.time())
                    publisher.publish(message)
                return len(feeds)

            sent, latencies, cpu = self.load([recognizer], send, self.duration / 2)
            row(count, f"{len(latencies)} of {sent}", cpu / self.duration / 5, float(np.percentile(latencies, 95)))
            if len(latencies) < 0.99 * sent:
                break


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--seconds", type=float, default=24.0, help="of video for each row")
    parser.add_argument("--only-video", action="store_true")
    arguments = parser.parse_args(argv)
    with ExitStack() as stack:
        bench = Bench(stack, arguments.data, arguments.seconds)
        heads = (
            "Frames answered",
            "CPU, % of a core",
            "CPU a frame, ms",
            "Latency p50, ms",
            "p95, ms",
            "RAM, MB",
            "RSS summed",
        )
        table("The clips on a 30 Hz VGA topic", "", *heads)
        bench.peers()
        children = bench.ours()
        bench.enroll_a_hundred()
        for child in children:  # a running robot has loaded its people, not enrolled them a moment ago
            stop(child)
        start = time.monotonic()
        children = bench.ours()
        start_up = time.monotonic() - start
        bench.video("Both nodes, 100 people", children)
        print(f"\nFrom starting both nodes to the first reply: {start_up:.1f} s")
        if not arguments.only_video:
            bench.services()
            bench.cameras(*children)


if __name__ == "__main__":
    main()

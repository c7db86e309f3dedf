"""CPU a frame, latency, memory and accuracy: we and the peers on the same frames."""

import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from benchmarks import peers, scenes
from benchmarks.measure import apart, megabytes, table
from face_memory.api import FaceMemory

PEERS = {"plain": peers.Plain, "tuned": peers.Tuned, "dlib": peers.Dlib, "cascade + LBPH": peers.Lbph}


@contextmanager
def contestant(name, photos):
    """Enrolls the signers. Gives a function that opens a take, and so a function from frame to (box, name) pairs."""
    if name in PEERS:
        cv2.setNumThreads(1)  # their least CPU in all, as for us
        peer = PEERS[name]()
        for person, frames in photos.items():
            for frame in frames:
                peer.enroll(person, frame)
        yield lambda: nullcontext(lambda frame, _: peer.process(frame))
        return
    with tempfile.TemporaryDirectory() as folder, FaceMemory(f"{folder}/people.db", name) as memory:

        @contextmanager
        def take():
            with memory.stream(learn=True) as camera:
                yield lambda frame, stamp: [(face.box, face.name) for face in camera.process(frame, stamp)]

        memory.warm_up()
        for person, frames in photos.items():
            memory.enroll(person, frames)
        yield take


def _inside(box, places):
    x, y = box.centre
    return any(0 <= x - place.x < place.w and 0 <= y - place.y < place.h for place in places)


def run(name, scene):
    video = -megabytes()
    takes, photos = scenes.SCENES[scene](), scenes.enrollment()
    video += megabytes()
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
    latencies, named, wrong = [], [], 0
    with contestant(name, photos) as open_take:
        with open_take() as process:  # warm up on a frame that is enrolled already, at this scene's size
            process(cv2.resize(photos["a"][0], takes[0].frames[0].shape[1::-1]), 0.0)
        cpu = time.process_time()
        for take in takes:
            with open_take() as process:  # leaving it commits what was learned, which is counted
                for i, frame in enumerate(take.frames):
                    start = time.perf_counter()
                    faces = process(frame, i / 30)
                    latencies.append((time.perf_counter() - start) * 1000)
                    right = [who for box, who in faces if who and _inside(box, take.places.get(who, ()))]
                    named += [person in right for person in take.places]
                    wrong += sum(bool(who) for _, who in faces) - len(right)
        cpu = (time.process_time() - cpu) * 1000 / len(latencies)
        share = f"{np.mean(named):.1%}" if named else "-"
        return cpu, *np.percentile(latencies, [50, 95]).tolist(), round(megabytes("VmHWM") - video), share, wrong


def main(only=()):
    header = [
        "Scene",
        "System",
        "CPU ms",
        "Less than the first",
        "Median ms",
        "95% ms",
        "Peak MB",
        "Named",
        "Wrong names",
    ]
    neural = ["plain", "tuned", *(["dlib"] if find_spec("face_recognition") else []), "neural"]
    contests = [(scene, neural) for scene in scenes.SCENES] + [("clips", ["cascade + LBPH", "classic"])]
    rows = []
    for scene, names in contests:
        results = {name: apart(run, name, scene) for name in names if not only or name in only}
        for name, (cpu, *rest) in results.items():
            rows.append([scene, name, cpu, f"{next(iter(results.values()))[0] / cpu:.1f}x", *rest])
    table("A frame, through the Python API", header, rows)


if __name__ == "__main__":
    main(sys.argv[1:])

"""Large memories, filled with synthetic people, and a long run."""

import itertools
import tempfile
import time
from dataclasses import replace

import numpy as np

from benchmarks import scenes
from benchmarks.measure import apart, cpu_ms, megabytes, table
from face_memory.api import FaceMemory
from face_memory.gallery import pmil
from face_memory.gallery.records import Cluster, Origin, Record, Source, new_id
from face_memory.storage.crops import encode_crop

SIZES = ((10, 5, 1), (10_000, 5, 1), (1_000, pmil.MAX_CLUSTERS, pmil.CLUSTER_VIEWS))  # people, clusters, views each
LONG_RUN = 100_000


def fill(path, engine, people, clusters, views):
    """Each synthetic view is one real view, with the numbers of its signature shuffled."""
    rng = np.random.default_rng(0)
    with FaceMemory(path, engine) as memory, memory.memory.database.write():
        face = memory.identify(scenes.enrollment()["c"][0])[0].face
        (real,) = Source("v", "", engine).views([memory.engine.sample(face.crop, face.quality)], Origin.ENROLLED)
        real = replace(real, picture=encode_crop(real.picture))

        def view(enrolled):
            origin = Origin.ENROLLED if enrolled else Origin.LEARNED
            return replace(real, id=new_id("v"), origin=origin, signature=rng.permutation(real.signature))

        for number in range(people):
            made = [Cluster([view(c < pmil.FIRST_VIEWS and not v) for v in range(views)]) for c in range(clusters)]
            memory.memory.store.save(Record(new_id("p"), f"Person {number}", clusters=made))


def _play(memory, takes):
    for take in takes:
        with memory.stream() as camera:
            for i, frame in enumerate(take.frames):
                camera.process(frame, i / 30)


def use(path, engine):
    video = -megabytes()
    takes, photos = scenes.clips(), scenes.enrollment()
    video += megabytes()
    start = time.perf_counter()
    with FaceMemory(path, engine) as memory:
        opened = time.perf_counter() - start
        memory.warm_up()
        _play(memory, scenes.empty()[:1])
        memory.identify(photos["a"][0])
        enroll = np.median([cpu_ms(memory.enroll, name, frames) for name, frames in photos.items()])
        frame = cpu_ms(_play, memory, takes) / sum(len(take.frames) for take in takes)
        rest = [cpu_ms(memory.people), cpu_ms(memory.rename, "a", "z"), cpu_ms(memory.forget, "z")]
        return frame, float(enroll), *rest, opened, round(megabytes() - video)


def long_run(path):
    """One stream that never ends, on which the signers take turns."""
    frames = [frame for take in scenes.clips() for frame in take.frames]
    marks = []
    with FaceMemory(path, "neural") as memory, memory.stream() as camera:
        for name, photos in scenes.enrollment().items():
            memory.enroll(name, photos)
        for i, frame in enumerate(itertools.islice(itertools.cycle(frames), LONG_RUN), 1):
            camera.process(frame, i / 30)
            memory.events()  # as the node does; up to 1,000 would wait otherwise
            if i % (LONG_RUN // 5) == 0:
                marks.append(megabytes())
    return [f"{mark - marks[0]:+.1f}" for mark in marks]


def main():
    rows = []
    for engine, size in itertools.product(("neural", "classic"), SIZES):
        with tempfile.TemporaryDirectory() as folder:
            apart(fill, f"{folder}/people.db", engine, *size)
            rows.append([engine, " x ".join(map(str, size)), *apart(use, f"{folder}/people.db", engine)])
    header = ["Engine", "People x clusters x views", "Frame", "enroll", "people", "rename", "forget", "Opening s", "MB"]
    table("Large memories, CPU ms", header, rows)
    with tempfile.TemporaryDirectory() as folder:
        apart(fill, f"{folder}/people.db", "neural", 100, 5, 1)
        frames = [f"{LONG_RUN * fifth // 5:,}" for fifth in range(1, 6)]
        table("MB gained by so many frames, with 100 people", frames, [apart(long_run, f"{folder}/people.db")])


if __name__ == "__main__":
    main()

"""What the store and the console cost: `python -m benchmarks.store DATA_DIR`. Needs the models and Chromium."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parents[1] / "test"))

from browser import chromium, console
from stored import commits, seconds_until
from support import clip, play, walk

from face_memory.api import FaceMemory
from face_memory.gallery.records import Cluster, Record, new_id
from face_memory.storage.crops import decode_crop


def timed(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def writes(data, path):
    """Each of ten visits is a minute long. The bytes are those that the kernel sends to the disk."""
    clips = [clip(data, f"a/{name}") for name in ("again", "brother", "help", "no")]
    with FaceMemory(path, "neural") as memory:
        memory.enroll("Signer", clips[0][::10])
        for visit in range(10):
            frames = (clips[visit % 4] + clips[visit % 4][::-1]) * 20
            before, written = commits(path), psutil.Process().io_counters().write_bytes
            with memory.stream() as camera:
                play(camera, frames[:1800:3], rate=10)
            written = psutil.Process().io_counters().write_bytes - written
            views = memory.person("Signer").views
            print(f"Visit {visit + 1}: {commits(path) - before} commits, {written / 1e3:.0f} kB, {views} views")


def fill(data, path, count):
    """Copies of twenty real enrollments."""
    with FaceMemory(path, "neural") as memory:
        store = memory.memory.store
        people = [memory.enroll(f"Person {i}", walk(data, i + 1, range(1, 19)), force=True).person for i in range(20)]

        def unstored(view):
            jpeg = store.crop(view.id)
            return replace(
                view, picture=jpeg, signature=memory.engine.matcher.describe(decode_crop(jpeg, view.landmarks))
            )

        originals = [list(map(unstored, store.record(person.id).views)) for person in people]
        with memory.memory.database.write():
            for i in range(20, count):
                views = [replace(view, id=new_id("v")) for view in originals[i % 20]]
                store.save(Record(new_id("p"), f"Person {i}", clusters=[Cluster([view]) for view in views]))


def operations(path):
    print(f"Open: {timed(lambda: FaceMemory(path, 'neural').close()):.2f} s")
    with FaceMemory(path, "neural") as memory, FaceMemory(path, "neural") as other:
        print(f"{memory.health().people} people, {memory.health().views} views, {os.path.getsize(path) / 1e6:.0f} MB")
        print(f"Export: {timed(memory.export, path.with_suffix('.zip')):.2f} s")
        forgets, delays = [], []
        for i in range(20):
            time.sleep(i / 50)
            forgets.append(timed(memory.forget, f"Person {500 + i}"))
            delays.append(seconds_until(lambda: other.health().people == memory.health().people))
        print(f"Forget: {statistics.median(forgets):.2f} s")
        print(f"Forget one of the people whom the matcher is fitted to: {timed(memory.forget, 'Person 0'):.2f} s")
        print(f"Another connection sees it: median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s")
    with FaceMemory(path.with_name("imported.db"), "neural") as memory:
        print(f"Import: {timed(memory.import_archive, path.with_suffix('.zip')):.1f} s")


def page_times(path):
    def load():
        page.open(address)
        page.count("#people a", 30)
        page.pictures_loaded()

    def search():
        page.type("#search", "999")
        page.count("#people a", 1)

    def show():
        page.click("#people a")
        page.find("figure")
        page.pictures_loaded()

    with console(path, engine="neural") as address, chromium() as page:
        rounds = [[timed(step) for step in (load, search, show)] for _ in range(7)]
    for name, times in zip(("Load the page", "Search", "Show a person"), zip(*rounds, strict=True), strict=True):
        print(f"{name}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        writes(data, Path(folder, "writes.db"))
        fill(data, Path(folder, "people.db"), 1000)
        page_times(Path(folder, "people.db"))
        operations(Path(folder, "people.db"))


if __name__ == "__main__":
    main()

"""`make test-arm` runs this under QEMU: each engine enrolls two people, then names them, and not a stranger."""

import platform
import sys
import tempfile
from pathlib import Path

from face_memory.api import FaceMemory
from face_memory.ros.demo_scene import photo
from face_memory.settings import ENGINES

PEOPLE, STRANGER = {"Alan": 6, "Ben": 22}, 27  # ORL subjects


def check(engine, database):
    with FaceMemory(database, engine) as memory:
        for name, subject in PEOPLE.items():
            memory.enroll(name, [photo(subject, 1)])
        probes = [photo(subject, 3) for subject in (*PEOPLE.values(), STRANGER)]
        names = [face.name for probe in probes for face in memory.identify(probe)]
        print(f"{memory.health().engine} on {platform.machine()}: {names}", flush=True)
        assert names == [*PEOPLE, None]


if __name__ == "__main__":
    for engine in sys.argv[1:] or [each for each in ENGINES if each != "auto"]:
        with tempfile.TemporaryDirectory() as folder:
            check(engine, Path(folder, "people.db"))

"""python -m benchmarks.duplicates: whether people who are enrolled twice are found, and what the search costs."""

import argparse
import tempfile
from contextlib import suppress
from pathlib import Path

from benchmarks import scale
from benchmarks.accuracy.data import Data, add_data_options, kept_memo
from benchmarks.measure import measured, table
from face_memory.api import FaceMemory, FaceMemoryError
from face_memory.engine import Engine
from face_memory.evaluation.rig import Rig
from face_memory.settings import ENGINES, Settings


def found(data, rig):
    """Every other one of LFW's regulars is enrolled a second time, from three other photos."""
    with rig.open() as session:
        memory, regulars = session.memory, data.regulars()
        entries = [(each.name, each.enrolled) for each in regulars]
        for name, images in entries + [(each.name, each.tests[:3]) for each in regulars[::2]]:
            with suppress(FaceMemoryError):
                memory.enroll(name, images, new_person=True, force=True)
        names, pairs = [each.name for each in memory.people()], memory.duplicates()
    right = sum(first.name == second.name for first, second in pairs)
    return [len(set(names)), len(names) - len(set(names)), right, len(pairs) - right]


def costs(path, engine):
    scale.fill(path, engine, 10_000, 2, 1)
    with FaceMemory(path, engine) as memory:
        yield "health(), while it is still searching", *measured(memory.health, 9)
        yield "duplicates(), the first time", *measured(memory.duplicates)
        yield "health(), after that", *measured(memory.health, 9)
        memory.rename("Person 5", "Ada")
        yield "duplicates(), after a change", *measured(memory.duplicates)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=ENGINES[1:], default="neural")
    parser.add_argument("--no-costs", action="store_true", help="leave out the large memory, which is slow")
    add_data_options(parser)
    args = parser.parse_args()
    with kept_memo(args.cache) as memo:
        row = found(Data(args.data), Rig(Engine.build(Settings(engine=args.engine)), memo))
    table("LFW", ["People", "Enrolled twice", "Found", "False pairs"], [row])
    if not args.no_costs:
        with tempfile.TemporaryDirectory() as folder:
            rows = [[name, *map(str, times)] for name, *times in costs(Path(folder, "people.db"), args.engine)]
        table("Among 10,000 people", ["", "CPU ms", "Clock ms"], rows)


if __name__ == "__main__":
    main()

"""python -m benchmarks.visitors [PART...]: how well strangers are remembered, and what that costs enrolled people."""

import argparse
import csv
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from benchmarks.accuracy.data import Data, Images, add_data_options, kept_memo
from benchmarks.measure import table
from face_memory.api import FaceMemory, FaceMemoryError
from face_memory.engine import Engine
from face_memory.evaluation.rig import Rig, Shot
from face_memory.settings import ENGINES, Settings
from face_memory.vision.face import Box

ON = {"remember_visitors_days": 30}
LFW_VISITORS, LFW_STRANGERS = 1000, 300


def played(memory, frames, rate):
    """Each frame's identities. A change is committed before the next frame, as it would be at a camera's pace."""
    with memory.stream() as camera:
        for i, frame in enumerate(frames):
            yield camera.process(frame, i / rate)
            memory.flush()


def tally(ids):
    """From the ids that each person was given: how many have one, have several, and share one."""
    holders = Counter(id_ for own in ids.values() for id_ in own)
    return sum(map(bool, ids.values())), sum(len(own) > 1 for own in ids.values()), sum(n > 1 for n in holders.values())


def nuaa(data, engine, path):
    """The memory is opened anew for each sitting. The labelled face is the largest."""
    ids, frames = defaultdict(set), Counter()
    for sitting in sorted(data.root.glob("nuaa/live/*/*"), key=lambda each: each.name):
        own = ids[sitting.parent.name]
        with FaceMemory(path, engine, **ON) as memory:
            for faces in filter(None, played(memory, Images(sorted(sitting.iterdir())), 5)):
                found = max(faces, key=lambda face: face.box.h).visitor_id
                own.update(filter(None, [found]))
                frames[bool(found)] += 1
    header = ["People", "With an id", "With several", "Ids that cover two", "Frames with an id"]
    table("NUAA", header, [[len(ids), *tally(ids), f"{frames[True]} of {frames.total()}"]])


def door(data, engine, path):
    """The ten people who pass whole."""
    boxes = defaultdict(list)
    with (data.root / "door" / "boxes.csv").open() as file:
        for row in csv.DictReader(file):
            boxes[int(row["frame"])].append((int(row["person"]), Box(*(float(row[key]) for key in "xywh"))))
    paths, passes, both = sorted((data.root / "door" / "img").iterdir()), [], defaultdict(set)
    for _ in range(2):
        passes.append(ids := defaultdict(set))
        with FaceMemory(path, engine, **ON) as memory:
            for frame, faces in zip(paths, played(memory, Images(paths), 30), strict=True):
                for person, box in boxes[int(frame.stem)]:
                    ids[person] |= {
                        face.visitor_id for face in faces if face.visitor_id and face.box.overlap(box) > 0.4
                    }
                    both[person] |= ids[person]
            stored = len(memory.visitors())
    whole = [person for person in both if person <= 12]
    same = sum(bool(passes[0][person] & passes[1][person]) for person in whole)
    header = ["People", "With an id", "With several", "Ids that cover two", "Visitors stored", "The same id again"]
    table("The door, twice", header, [[len(both), *tally(both), stored, f"{same} of {len(whole)}"]])


def shown(memory, image, centred=True):
    """The identity of a photo's face after it has stood before a camera for a while."""
    faces = [each.face for each in memory.identify(image)]
    if (subject := Shot("", image, centred).subject([face.box for face in faces])) is None:
        return None
    with memory.stream() as camera:
        for stamp in (0, 0.1, 0.2, 0.5, 1.0, 1.5):
            (identity,) = camera.observe([replace(faces[subject], track_id="t1")], stamp)
    return identity


def lfw(data, engine, path):
    """Every photo is a visit, so a regular who goes unnamed may become a visitor too."""
    regulars, singles = data.regulars(), Images(data.members("lfw/strangers"))

    def row(memory):
        count = len(memory.visitors())
        named = [(each.name, shown(memory, image)) for each in regulars for image in each.tests]
        strangers = [shown(memory, image) for image in singles[-LFW_STRANGERS:]]
        right = sum(bool(found) and found.name == name for name, found in named)
        wrong = sum(bool(found and found.name) and found.name != name for name, found in named)
        mistaken = sum(bool(found and found.visitor_id in before) for found in strangers)
        named_strangers = sum(bool(found and found.name) for found in strangers)
        return [count, f"{right / len(named):.1%} of {len(named)}", wrong, named_strangers, mistaken]

    with FaceMemory(path, engine, learning=False) as memory:
        for each in regulars:
            with suppress(FaceMemoryError):
                memory.enroll(each.name, each.enrolled)
        before = set()
        rows = [row(memory)]
    with FaceMemory(path, engine, learning=False, **ON) as memory:
        for image in singles[:-LFW_STRANGERS]:
            if len(before := {each.id for each in memory.visitors()}) == LFW_VISITORS:
                break
            shown(memory, image)
        rows.append(row(memory))
    header = ["Visitors", "Named rightly", "Wrongly", f"Of {LFW_STRANGERS} strangers, named", "Taken for a visitor"]
    table("LFW", header, rows)


def pets(data, engine, path):
    with FaceMemory(path, engine, **ON) as memory:
        found = sum(shown(memory, image, centred=False) is not None for image in data.pets())
        table(
            "Cats and dogs", ["Photos", "With a face", "Visitors"], [[len(data.pets()), found, len(memory.visitors())]]
        )


def poses(data, engine, path):
    """Each person is enrolled from one frontal photo, and then shows each pose of another sitting as a visit."""
    subjects = data.pointing(60, 90)
    with FaceMemory(path, engine, learning=False, **ON) as memory:
        for each in subjects:
            memory.enroll(each.name, each.enrolled, force=True)
        found = [shown(memory, image, centred=False) for each in subjects for image in each.tests]
        row = [len(subjects), len(found), sum(bool(each and each.name) for each in found), len(memory.visitors())]
    table("Pointing'04", ["People", "Poses", "Named", "Visitors made of them"], [row])


PARTS = {part.__name__: part for part in (nuaa, door, lfw, pets, poses)}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.visitors", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--engine", choices=ENGINES[1:], default="neural")
    add_data_options(parser)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    with kept_memo(args.cache) as memo, tempfile.TemporaryDirectory() as folder:
        engine = Rig(Engine.build(Settings(engine=args.engine)), memo).engine
        for name in args.parts or PARTS:
            PARTS[name](Data(args.data), engine, Path(folder, f"{name}.db"))


if __name__ == "__main__":
    main()

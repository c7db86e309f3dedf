"""python -m benchmarks.papers: the papers engine beside the others on faces96, and its stranger rate elsewhere."""

import argparse
import re
import time
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.accuracy import rows
from benchmarks.accuracy.damage import DAMAGE, STATES
from benchmarks.accuracy.data import Data, Images, YaleLandmarks, add_data_options, kept_memo
from benchmarks.accuracy.tables import RATES, percent, rates, strangers, table
from face_memory.engine import Engine, make_detector
from face_memory.evaluation.protocol import SYSTEM, Subject, rotations
from face_memory.evaluation.rig import Rig
from face_memory.gallery.index import Index, Searched
from face_memory.matching.sample import Sample
from face_memory.settings import Settings
from face_memory.vision.finder import find_in_photo

FOLDS = 12  # at most, for each size of memory
PRESS_STRANGERS = 500
SIDE_LIGHTS = ((35, 60), (70, 95), (-95, -70), (110, 130))  # ranges of azimuth in Yale B


class Situation(NamedTuple):
    name: str
    subjects: list  # who take turns to be known
    sizes: tuple  # of the memories
    detector: object = None  # in place of the engine's
    strangers: tuple = ()  # who are never known
    repeats: bool = False  # enrolled pictures are tested too, so the share of the known who are named means nothing

    def plans(self):
        """A plan for each size that leaves a stranger."""
        count = len(self.subjects)
        for size in sorted({min(size, count - (not self.strangers)) for size in self.sizes}):
            folds = rotations(self.subjects, size, 1 if size == count else min(count, FOLDS if size < 10 else 4))
            yield size, rows.Plan([*self.subjects, *self.strangers], folds, self.detector)


def _half(data, name):
    """The people of a set that has no split of its own: the first half are for tuning."""
    everyone = sorted(path for path in (data.root / name).iterdir() if path.is_dir())
    middle = len(everyone) // 2
    return {"tune": everyone[:middle], "report": everyone[middle:], "all": everyone}[data.people]


def _cover(detector, top, bottom, shade, image):
    """A band across the face, between those shares of its height."""
    covered = image.copy()
    for face in find_in_photo(detector, image)[:1]:
        x, y, w, h = face.box
        cv2.rectangle(covered, (round(x), round(y + top * h)), (round(x + w), round(y + bottom * h)), (shade,) * 3, -1)
    return covered


def _one_room(data):
    yield Situation("faces96", data.same_camera(), (1, 3, 10, 27))
    walks = data.walks()
    yield Situation("faces96, far", [Subject(name, walk[:3], walk[3:8]) for name, walk in walks.items()], (1, 27))
    cover = partial(_cover, make_detector("papers", Settings()))
    for flaw, spoil in {
        "blurred": lambda image: cv2.GaussianBlur(image, (0, 0), 2),
        "mouth covered": partial(cover, 0.7, 1, 200),
        "eyes covered": partial(cover, 0.33, 0.47, 20),
    }.items():
        spoiled = {name: [spoil(image) for image in walk[8::2]] for name, walk in walks.items()}
        subjects = [Subject(name, images[:3], images[3:]) for name, images in spoiled.items()]
        yield Situation(f"faces96, {flaw}", subjects, (1, 27))
    for state in STATES:
        yield Situation(f"faces96, {state}", data.in_state(state), (1, 27))


def lights(data):
    aligned = YaleLandmarks()
    yield Situation("Yale B", data.yale(), (1, 12), aligned)
    for low, high in SIDE_LIGHTS:
        subjects = []
        for folder in data.members("yaleb"):
            lit = [
                path for path in sorted(folder.iterdir()) if low <= int(re.findall(r"[+-]\d+", path.stem)[0]) <= high
            ]
            subjects.append(Subject(folder.name, Images(lit[::2]), Images(lit)))
        yield Situation(f"Yale B, all lit from {low} to {high} degrees", subjects, (1, 12), aligned, repeats=True)
    over = {each.name: [STATES["upside down"](image) for image in each.tests[:8]] for each in data.yale()}
    subjects = [Subject(name, images[:3], images[3:]) for name, images in over.items()]
    yield Situation("Yale B, upside down", subjects, (1, 12), aligned)


def _elsewhere(data):
    yield Situation("Pointing'04 to 30 degrees", data.pointing(30, 30), (1, 5))
    orl = {folder.name: Images(sorted(folder.iterdir()), "padded") for folder in _half(data, "orl")}
    yield Situation("ORL", [Subject(name, photos[:3], photos[3:]) for name, photos in orl.items()], (1, 15))
    nuaa = {folder.name: Images(sorted(folder.glob("*/*"))[::3]) for folder in _half(data, "nuaa/live")}
    yield Situation("NUAA", [Subject(name, seen[:3], seen[7:], [seen[3:7]]) for name, seen in nuaa.items()], (1, 3))
    yield Situation("Real masks", data.masks("masked"), (1, 12))


def _press(data):
    yield Situation("LFW", data.regulars(), (1, 10, 100), strangers=tuple(data.singles()[:PRESS_STRANGERS]))
    for damage in DAMAGE:
        subjects = [replace(each, tests=each.tests[:2]) for each in data.regulars(damage, damage)]
        yield Situation(f"LFW, {damage}", subjects, (1, 50))


def situations(data):
    """Every flaw is in the enrolled pictures as well as the tested ones, which is when strangers look most alike."""
    for group in (_one_room, lights, _elsewhere, _press):
        yield from group(data)


def engines(data, rig, _):
    lines = []
    for name in ("papers", "classic", "neural"):
        outcome = rows.same_camera(data).run(Rig(Engine.build(Settings(engine=name)), rig.memo))
        lines.append([f"{name}, enrolled only", *rates(outcome.before[SYSTEM])])
        lines.append([f"{name}, after learning", *rates(outcome.after[SYSTEM])])
    return table(["Stills", *RATES], lines)


def stranger_rates(data, rig, only):
    lines = []
    for situation in (each for each in situations(data) if only in each.name):
        for size, plan in situation.plans():
            outcome = plan.run(rig)
            before, after = outcome.before[SYSTEM], outcome.after[SYSTEM]
            line = [situation.name, size, percent(before.detected, 0)]
            line += ["" if situation.repeats else percent(before.named), strangers(before)]
            learning = [percent(after.named), strangers(after), strangers(outcome.tracks)] if after else [""] * 3
            lines.append([*line, *learning, f"{outcome.wrong_views} of {outcome.learned}" if after else ""])
    learning = ["Named after learning", "Strangers named then", "Strangers' visits named", "Wrong views learned"]
    return table(["Situation", "People", "Compared", "Named", "Strangers named", *learning], lines)


def speed(data, rig, _):
    """The search takes no short cuts, so copies of one face cost what different ones do."""
    matcher = rig.parts.matcher
    face = find_in_photo(rig.parts.detector, data.same_camera()[0].tests[0])[0]
    probe = Sample(matcher, face.crop, face.quality)

    def median_ms(call):
        times = []
        for _ in range(9):
            start = time.process_time()
            call()
            times.append(time.process_time() - start)
        return f"{1000 * np.median(times):.1f}"

    lines = [["Describe a face", median_ms(partial(matcher.describe, face.crop))]]
    for count in (3, 20):
        views = Searched(*(np.array([each] * count) for each in (probe.signature, face.quality.values, True)))
        index = Index(matcher).updated((str(i), views) for i in range(1000))
        lines.append([f"Search 1,000 people of {count} views", median_ms(partial(index.search, probe))])
        lines.append(["Change one of them", median_ms(partial(index.updated, [("0", views)]))])
    return table(["Step", "CPU ms"], lines)


TABLES = {"engines": engines, "strangers": stranger_rates, "speed": speed}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("--people", choices=("report", "tune", "all"), default="report")
    parser.add_argument("--only", default="", metavar="TEXT", help="the situations with this in their name")
    add_data_options(parser)
    args = parser.parse_args()
    with kept_memo(args.cache) as memo:
        rig = Rig(Engine.build(Settings(engine="papers")), memo)
        print(TABLES[args.table](Data(args.data, args.people), rig, args.only))


if __name__ == "__main__":
    main()

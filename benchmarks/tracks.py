"""python -m benchmarks.tracks [ROW...]: names and visits in real video, as docs/accuracy.md reports them."""

import argparse
import csv
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import cv2
import numpy as np

from benchmarks import scenes
from benchmarks.accuracy.data import Data, Images, add_data_options, kept_memo
from benchmarks.accuracy.swaps import is_hers
from benchmarks.accuracy.tables import percent, table
from face_memory.engine import Engine
from face_memory.evaluation.rig import Rig
from face_memory.settings import Settings
from face_memory.vision.align import cut
from face_memory.vision.face import Box
from face_memory.vision.finder import find_in_photo

DOOR_PEOPLE = 12  # the labels up to this pass whole


@dataclass
class Tally:
    """Over the labelled faces of some videos."""

    known: int = 0  # labelled faces of enrolled people, found or not
    named: int = 0
    wrong: int = 0  # labelled faces with another's name
    visits: Counter = field(default_factory=Counter)  # by passage: who was seen, in which run
    first_as_strangers: int = 0  # of the known
    unlabelled_visits: int = 0

    def row(self):
        visits = f"{sum(count == 1 for count in self.visits.values())} of {len(self.visits)}"
        return [
            percent(self.named / max(self.known, 1)),
            self.wrong,
            visits,
            self.first_as_strangers,
            self.unlabelled_visits,
        ]


HEADER = [
    "Frames named",
    "Wrong names",
    "Passages that were one visit",
    "Known who arrived as strangers",
    "Other visits",
]


def watch(session, frames, label, expected, tally, rate=30.0):
    """`label(frame, face)` says whose a face is, or None. `expected` counts each person's labelled frames."""
    known, whose = {person.name for person in session.memory.people()}, defaultdict(Counter)
    for i, faces in enumerate(session.watch(frames, rate=rate)):
        for face in faces:
            if who := label(i, face):
                whose[face.track_id][who] += 1
                tally.named += face.name == who
                tally.wrong += face.name not in (None, who)
    tally.known += sum(count for who, count in expected.items() if who in known)
    run = object()
    tally.visits.update({(run, who): 0 for who in expected})
    for event in session.memory.events():
        if event.kind.value == "ARRIVED" and (seen := whose[event.identity.track_id].most_common(1)):
            tally.visits[run, seen[0][0]] += seen[0][0] in expected
            tally.first_as_strangers += seen[0][0] in known and not event.identity.name
        else:
            tally.unlabelled_visits += event.kind.value == "ARRIVED"
    tally.visits = Counter(
        {key: count for key, count in tally.visits.items() if key[0] is not run or key[1] in expected}
    )


def _largest_is(who, least):
    return lambda _, face: who if face.face.quality.size >= least else None


def door_labels(root):
    """By frame, each person's box."""
    labels = defaultdict(dict)
    with (root / "door" / "boxes.csv").open() as file:
        for row in csv.DictReader(file):
            labels[int(row["frame"])][row["person"]] = Box(*(float(row[side]) for side in "xywh"))
    return labels


def door(rig, data):
    """Half of the ten are enrolled from one portrait, cut from the video, and then the other half."""
    frames, labels, tally = Images(sorted((data.root / "door" / "img").iterdir())), door_labels(data.root), Tally()
    expected = Counter(who for boxes in labels.values() for who in boxes if int(who) <= DOOR_PEOPLE)

    def portrait(who):
        """Of the larger half of their faces, the one that the detector is surest of, cut to twice its box."""
        seen = [(frames[i], boxes[who]) for i, boxes in labels.items() if who in boxes and i % 3 == 0]
        seen = sorted(seen, key=lambda each: -each[1].h)[: len(seen) // 2]
        cuts = [cut(frame, *map(round, (b.x - b.w / 2, b.y - b.h / 2, 2 * b.w, 2 * b.h))) for frame, b in seen]
        faces = [find_in_photo(rig.engine.detector, image) for image in cuts]
        return cuts[int(np.argmax([found[0].quality.detection if len(found) == 1 else 0 for found in faces]))]

    def label(i, face):
        overlap, who = max(((face.box.overlap(box), who) for who, box in labels[i].items()), default=(0, None))
        return who if overlap > 0.3 else None

    for half in (list(expected)[::2], list(expected)[1::2]):
        with rig.open() as session:
            for who in half:
                session.enroll(who, [portrait(who)])
            watch(session, frames, label, expected, tally)
    return tally


def _dim(frames):
    rng = np.random.default_rng(0)
    for frame in frames:
        move = np.column_stack([np.eye(2), rng.normal(0, 2, 2)])
        shaken = cv2.warpAffine(frame, move, frame.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        yield np.clip(shaken / 4 + 5 * rng.standard_normal(frame.shape, np.float32), 0, 255).astype(np.uint8)


def _clips(rig, data, change):
    """Three signers are enrolled from five frames of one clip each, in good light."""
    tally = Tally()
    with rig.open() as session:
        for name, frames in scenes.enrollment().items():
            session.enroll(name, frames)
        for path in sorted(data.root.glob("clips/*/*.mkv")):
            if path.stem not in scenes.ENROLLED.values():
                who, frames = path.parent.name[-1], scenes.read(path)
                label = lambda _, face, who=who: who if face.box.overlap(scenes.HEAD) > 0.03 else "another"  # noqa: E731
                watch(session, change(frames), label, {who: len(frames)}, tally)
    return tally


def clips(rig, data):
    return _clips(rig, data, iter)


def dim(rig, data):
    """The clips, shaken, at a quarter of the light with noise of sigma 5."""
    return _clips(rig, data, _dim)


def nuaa(rig, data):
    """Those with several sittings are enrolled from five frames of their first. Everyone else is a stranger."""
    sittings = {folder.name: sorted(folder.iterdir()) for folder in sorted((data.root / "nuaa" / "live").iterdir())}
    tally = Tally()
    with rig.open() as session:
        for who, (first, *later) in sittings.items():
            if later:
                session.enroll(who, Images(sorted(first.iterdir())[::8]))
        for who, own in sittings.items():
            for sitting in own[len(own) > 1 :]:
                frames = Images(sorted(sitting.iterdir()))
                watch(session, frames, _largest_is(who, 120), {who: len(frames)}, tally, rate=5)
    return tally


def _crossing(rig, data, enrolled):
    (frames, boxes), tally = data.crossing(), Tally()
    with rig.open() as session:
        if enrolled:
            session.enroll("her", frames[:25:5])
        label = lambda i, face: "her" if is_hers(face.face, boxes[i], i) else "him"  # noqa: E731
        watch(session, frames, label, {"her": len(frames), "him": 0}, tally)
    return tally


def crossing(rig, data):
    return _crossing(rig, data, True)


def crossing_unknown(rig, data):
    return _crossing(rig, data, False)


def pan(rig, data):
    """The clips, under a camera that swings 25 pixels a frame."""

    def swung(frames):
        for i, frame in enumerate(frames):
            move = np.array([[1.0, 0, abs((25 * i + 200) % 800 - 400) - 200], [0, 1, 0]])
            yield cv2.blur(cv2.warpAffine(frame, move, frame.shape[1::-1], borderMode=cv2.BORDER_REPLICATE), (9, 1))

    tally = Tally()
    with rig.open() as session:
        session.enroll("a", scenes.enrollment()["a"])
        for path in sorted(data.root.glob("clips/signer_[acd]/*.mkv")):
            who, frames = path.parent.name[-1], scenes.read(path)
            label = lambda _, face, who=who: who if face.box.centre[1] < scenes.HEAD.h else None  # noqa: E731
            watch(session, swung(frames), label, {who: len(frames)}, tally)
    return tally


ROWS = {each.__name__: each for each in (door, clips, dim, pan, nuaa, crossing, crossing_unknown)}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tracks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--engine", choices=("neural", "classic", "papers"), default="neural")
    add_data_options(parser)
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    with kept_memo(args.cache) as memo:
        rig = Rig(Engine.build(Settings(engine=args.engine)), memo)
        print(table(["Video", *HEADER], [[row, *ROWS[row](rig, Data(args.data)).row()] for row in args.rows or ROWS]))


if __name__ == "__main__":
    main()

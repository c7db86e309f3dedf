"""The tables on profiles, masks, animals, shared states, mixed-up enrollments, groups and the rate that is used."""

import csv
from functools import cached_property

import numpy as np

from benchmarks.accuracy import mixups, rows, situations
from benchmarks.accuracy.damage import OVERTURNED, STATES, find_unrighted
from benchmarks.accuracy.evidence import Evidence
from benchmarks.accuracy.layout import percent, strangers, table
from benchmarks.vision.footage import WITH_PEOPLE
from face_memory.evaluation.metrics import Trials
from face_memory.evaluation.protocol import SYSTEM
from face_memory.gallery.index import Index
from face_memory.vision.photo import find_in_photo


def alone_in_state(rig, data, state):
    """Each person is a memory by themselves, however poor their face, and everyone is seen in the same state.

    Gives the share of faces that are readable, and whether each own face and each stranger's is named.
    """
    find, matcher = find_unrighted if state in OVERTURNED else find_in_photo, rig.engine.matcher
    people, tests = (situations.described(rig, data.in_state(state), part, find) for part in ("enrolled", "tests"))
    probes = [(name, probe) for name, views in tests.items() for probe in situations.probes(views)]
    own, others, needed = [], [], -np.log10(matcher.stranger_rate)
    for name, views in people.items():
        index = Index(matcher.adapt([views.signatures])).updated([(name, views)])
        stored = all(probe.readable(matcher) for probe in situations.probes(views))
        for who, probe in probes:
            named = stored and any(match.evidence >= needed for match in index.search(probe))
            (own if who == name else others).append(named)
    return [probe.readable(matcher) for _, probe in probes], own, others


def enrollable_pets(rig, data):
    """The names of the photos in which a face is found, in which one is readable, and that can be enrolled."""
    pets, found, readable, enrolled = data.pets(), [], [], []
    with rig.open() as session:
        for path, image in zip(pets.paths, pets, strict=True):
            if path.stem not in WITH_PEOPLE and (faces := find_in_photo(rig.engine.detector, image)):
                found.append(path.stem)
                if any(rig.engine.sample(face.crop, face.quality).readable(rig.engine.matcher) for face in faces):
                    readable.append(path.stem)
                if not session.enroll("Rex", [image]):
                    enrolled.append(path.stem)
                    session.memory.forget("Rex")
    return found, readable, enrolled


def _count(flags):
    return f"{sum(flags):,} of {len(flags):,}"


class StillsTables:
    """Needs the `data`, `rigs` and `note` of Tables."""

    @cached_property
    def _situations(self):
        return list(situations.reported(self.rigs["neural"], self.data))

    def pets(self):
        lines = []
        for engine, rig in self.rigs.items():
            found = enrollable_pets(rig, self.data)
            self.note(f"pets, {engine}: {found}")
            lines.append([engine, len(self.data.pets()), *map(len, found)])
        return table(["Engine", "Photos", "With an animal taken for a face", "Readable", "Enrolled"], lines)

    def states(self):
        lines = []
        for state in STATES:
            for engine, rig in self.rigs.items():
                readable, own, others = alone_in_state(rig, self.data, state)
                if readable:
                    lines.append([state, engine, _count(readable), _count(own), _count(others)])
        return table(["State", "Engine", "Readable", "Named", "Strangers named"], lines)

    def mixups(self):
        lines = []
        for title, subjects in ("faces96", self.data.same_camera()), ("LFW", self.data.regulars()):
            for engine, rig in self.rigs.items():
                people, tests = (situations.described(rig, subjects, part) for part in ("enrolled", "tests"))
                *shares, crowd = mixups.measure(rig.engine.matcher, people, tests)
                lines.append([title, engine, *map(percent, shares), "accepted" if crowd else "refused"])
        header = ["Another's photos under a name", "An own photo under it", "A stray kept", "Own photos kept"]
        return table(["Set", "Engine", *header, "One each of two people", "One each of up to 50"], lines)

    def london(self):
        with (self.data.root / "london" / "people.csv").open() as file:
            people = {f"p{row['face_id']}": row for row in csv.DictReader(file)}
        lines = []
        for engine, rig in self.rigs.items():
            trials = rows.london(self.data).run(rig).before[SYSTEM]
            for column in "face_gender", "face_eth":
                groups = {name: "mixed" if "/" in row[column] else row[column] for name, row in people.items()}
                for group in sorted(set(groups.values())):
                    own = Trials(trial for trial in trials if groups[trial.person] == group)
                    count = len({trial.person for trial in own})
                    lines.append([engine, group.replace("_", " "), count, percent(own.named), strangers(own)])
        return table(["Engine", "Group", "People", "Named", "Strangers named"], lines)

    def used(self):
        if "neural" not in self.rigs:
            return ""
        matcher, cells = self.rigs["neural"].engine.matcher, {}
        evidence = Evidence(matcher, self._situations)
        named, used = evidence.rates(matcher.calibration)
        for (name, size), known, lax, strict in zip(evidence.groups, named, *used, strict=True):
            cells.setdefault(name, []).append(
                (size, percent(known, 0) if known else "-", f"{lax:.1f}", f"{strict:.1f}")
            )
        lines = [
            [name, *(" / ".join(map(str, each)) for each in zip(*row, strict=True))] for name, row in cells.items()
        ]
        lines = [line for line in lines if not line[0].startswith(OVERTURNED)]
        return table(["Situation", "People", "Named", "Share of 1% used", "Share of 0.1% used"], lines)

"""Random days of a robot's life, against a model that only knows who was given which name, and in which visit."""

import random

import pytest
from made_up import Room, face, open_memory

from face_memory.errors import Code, FaceMemoryError

PEOPLE = range(5)


class Day:
    def __init__(self, path, seed):
        self.path, self.rng = path, random.Random(seed)
        self.names = {}  # by person; a merge gives two people one name
        self.fresh = set()  # who was first given their name in the visit that is running
        self.here, self.denied, self.visits, self.count = {}, set(), {}, 0
        self.open()

    def open(self):
        self.memory = open_memory(self.path)
        self.room = Room(self.memory)

    def new_name(self):
        self.count += 1
        return f"Name {self.count}"

    def expected(self, person):
        return None if person in self.denied else self.names.get(person)

    def watch(self):
        for _ in range(self.rng.choice([6] * 5 + [55])):
            found = self.room.frame(*(face(p, self.room.frames, f"t{p}", place=p) for p in self.here))
            assert all(each.name in (None, self.expected(p)) for p, each in zip(self.here, found, strict=True))
        self.here = {person: each.track_id for person, each in zip(self.here, found, strict=True)}
        assert [each.name for each in found] == list(map(self.expected, self.here))
        assert sorted(each.name or "" for each in self.memory.present()) == sorted(each.name or "" for each in found)

    def change_company(self):
        self.room.empty()
        by_name = {self.names.get(person, person): person for person in self.rng.sample(PEOPLE, self.rng.randint(1, 3))}
        self.here, self.fresh = dict.fromkeys(by_name.values()), set()

    def enroll(self):
        person, name = self.rng.choice(list(self.here)), self.new_name()
        if person in self.names:
            with pytest.raises(FaceMemoryError) as refusal:
                self.memory.enroll_live(name, self.here[person], timeout=0)
            assert refusal.value.code == Code.ALREADY_ENROLLED
        else:
            self.memory.enroll_live(name, self.here[person], timeout=0)
            self.named(person, name)

    def named(self, person, name):
        self.names[person] = name
        self.fresh.add(person)
        self.denied.discard(person)

    def correct(self):
        person, name = self.rng.choice(list(self.here)), self.new_name()
        if person in self.names and person not in self.fresh:
            with pytest.raises(FaceMemoryError) as refusal:
                self.memory.correct(self.here[person], name)
            assert refusal.value.code == Code.ALREADY_ENROLLED
        else:
            self.memory.correct(self.here[person], name)
            self.named(person, name)

    def deny(self):
        person = self.rng.choice(list(self.here))
        done = self.memory.correct(self.here[person], None)
        if person in self.fresh:
            self.names.pop(person, None)
        assert [each.name for each in done.still_enrolled] == ([self.names[person]] if person in self.names else [])
        self.denied.add(person)

    def rename(self):
        if self.names:
            old, new = self.rng.choice(sorted(self.names.values())), self.new_name()
            self.memory.rename(old, new)
            self.names = {person: new if name == old else name for person, name in self.names.items()}

    def merge(self):
        """Of two who are not both here, and not yet merged: one person holds the views of only two enrollments."""
        single = [p for p, name in self.names.items() if list(self.names.values()).count(name) == 1]
        if away := [person for person in single if person not in self.here]:
            pair = [self.rng.choice(away), self.rng.choice(single)]
            source, target = self.rng.sample(pair, 2)
            if source != target:
                self.memory.merge(self.names[source], self.names[target])
                self.names[source] = self.names[target]

    def forget(self):
        if self.names:
            gone = self.memory.forget(self.rng.choice(sorted(self.names.values()))).name
            self.names = {person: name for person, name in self.names.items() if name != gone}

    def restart(self):
        self.memory.close()
        self.check_events()
        assert set(self.visits.values()) <= {"LEFT"}
        self.fresh, self.denied = set(), set()
        self.open()

    def check_events(self):
        for event in self.memory.events():
            before, self.visits[event.visit_id] = self.visits.get(event.visit_id), event.kind.value
            assert before != "LEFT" and (before is None) == (event.kind.value == "ARRIVED")


@pytest.mark.parametrize("seed", range(6))
def test_everyone_has_the_name_that_they_were_last_given_and_nobody_else_has_one(tmp_path, seed):
    day = Day(tmp_path / "people.db", seed)
    steps = [day.change_company, day.enroll, day.correct] * 2 + [
        day.deny,
        day.rename,
        day.merge,
        day.forget,
        day.restart,
    ]
    try:
        for step in [day.change_company, *day.rng.choices(steps, k=30), day.restart]:
            step()
            day.watch()
            day.check_events()
            assert {person.name for person in day.memory.people()} == set(day.names.values())
    finally:
        day.memory.close()

import logging
import random
import sqlite3
import time
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from stored import ALAN, BEN, CARL, add, commits, named, open_classic, portrait, seconds_until, sql, teach
from support import names, play, walk

from face_memory.api import FaceMemory
from face_memory.storage import backlog
from face_memory.storage.clock import DAY

PIECE = 16


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.db"


def traces(path, person):
    """The person's name and id, and every 16 bytes of their crops, landmarks and descriptors."""
    blobs = sql(
        path,
        """SELECT jpeg, landmarks, signature, jets FROM clusters c JOIN views v ON cluster = c.id
        JOIN crops ON crops.view = v.id JOIN descriptors d ON d.view = v.id WHERE person = ?""",
        person.id,
    )
    blobs = [blob for jpeg, *rest in blobs for blob in (jpeg[jpeg.index(b"\xff\xda") + 14 :], *rest)]
    pieces = {blob[i : i + PIECE] for blob in blobs for i in range(0, len(blob) - PIECE, PIECE)}
    words = {person.id.encode(), person.name.encode(), person.name.lower().encode()}
    return words, {piece for piece in pieces if len(set(piece)) > 11}


def found_in(folder, words, pieces):
    content = b"".join(file.read_bytes() for file in folder.iterdir())
    starts = np.ndarray(len(content) - 7, "<u8", content, strides=1)
    wanted = np.sort(np.frombuffer(b"".join(piece[:8] for piece in pieces), "<u8"))
    hits = np.flatnonzero(wanted[np.searchsorted(wanted, starts) % len(wanted)] == starts)
    return {word for word in words if word in content} | ({content[i : i + PIECE] for i in hits} & pieces)


def test_forget_leaves_no_byte_although_rows_have_moved_between_pages(path, tmp_path):
    rng, words, pieces = random.Random(0), set(), set()
    with open_classic(path) as memory:
        for i in range(45):
            add(memory, f"Name-{rng.getrandbits(40):x}-{'x' * rng.randrange(60)}", i, 1)
            someone = rng.choice(memory.people())
            teach(memory, someone.id, i, f"s{i}", 2)
            if i % 3 == 0:
                memory.reset(rng.choice(memory.people()).id)
        for person in rng.sample(memory.people(), 30):
            own_words, own_pieces = traces(path, person)
            if not words:
                assert len(found_in(tmp_path, own_words, own_pieces)) > 0.9 * len(own_pieces)
            memory.forget(person.id)
            content = path.read_bytes()
            assert not [word for word in own_words if word in content]
            words, pieces = words | own_words, pieces | own_pieces
        assert not found_in(tmp_path, words, pieces)
        assert len(memory.people()) == 15


def test_forget_wipes_a_stale_copy_of_a_row(path, tmp_path):
    """Rebalancing leaves one for a few people in a thousand. Here one is made on purpose."""
    with open_classic(path) as memory:
        person = add(memory, "Stale Name", 1)
        add(memory, "Kept", 2)
        with closing(sqlite3.connect(path)) as db:
            db.executescript(
                "PRAGMA secure_delete = OFF; UPDATE people SET seen_camera = hex(zeroblob(99)) WHERE rowid = 1"
            )
        assert path.read_bytes().count(b"Stale Name") == 2
        own = traces(path, person)
        memory.forget("Stale Name")
        assert not found_in(tmp_path, *own)


def test_no_crop_or_descriptor_lies_in_a_page_that_rebalancing_could_copy(path):
    with open_classic(path) as memory:
        add(memory, "Ada", 1, 8)
    content, table_leaf = path.read_bytes(), 13
    leaves = b"".join(content[i : i + 1024] for i in range(0, len(content), 1024) if content[i] == table_leaf)
    rows = sql(path, "SELECT jpeg, signature, jets FROM crops JOIN descriptors USING (view)")
    assert b"Ada" in leaves and not [blob for row in rows for blob in row if blob[:PIECE] in leaves]


def test_forget_takes_earlier_names_and_merged_entries_along(path, tmp_path):
    with open_classic(path) as memory:
        add(memory, "Kept", 0)
        earlier = [traces(path, add(memory, name, i)) for i, name in enumerate(["First Name", "Double"], 1)]
        memory.rename("First Name", "Second Name")
        memory.merge("Double", "Second Name")
        memory.forget("Second Name")
        assert not any(found_in(tmp_path, *each) for each in earlier)


def test_clear_leaves_nobody_and_no_distractor(path, tmp_path):
    with open_classic(path) as memory:
        everyone = [add(memory, "Someone", 1), memory.add_strangers([portrait(CARL)]).person]
        everyone = [traces(path, person) for person in everyone]
        assert memory.clear() == 1
        assert not len(memory.memory.gallery.index) and not any(found_in(tmp_path, *each) for each in everyone)


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_running_track_cannot_learn_a_forgotten_person_back(path, tmp_path, data, models, elsewhere, caplog):
    caplog.set_level(logging.INFO)
    frames = walk(data, 40)
    with FaceMemory(path, "neural") as memory:
        person = memory.enroll("Ada Secret", frames[:1]).person
        words, pieces = traces(path, person)
        with memory.stream() as camera:
            assert names(play(camera, frames[:10])) == {"Ada Secret"}
            if elsewhere:
                with open_classic(path) as other:
                    other.forget("Ada Secret")
                seconds_until(lambda: not names([memory.present()]))
            else:
                memory.forget("Ada Secret")
            assert not names(play(camera, frames[10:] + frames[::-1], start=1 / 3, rate=4))
            assert person.id not in repr([memory.present(), memory.events(), memory.visits()])
        assert not len(memory.memory.gallery.index)
    assert sql(path, "SELECT count(*) FROM crops") == [(0,)] and not found_in(tmp_path, words, pieces)
    assert "Secret" not in caplog.text


def test_the_matcher_keeps_no_fit_to_a_forgotten_person(path, tmp_path):
    with open_classic(path) as memory, open_classic(tmp_path / "never.db") as never:
        for i in range(4):
            add(memory, f"Person {i}", i)
        for i in range(3):
            add(never, f"Person {i}", i)
        probe = memory.memory.store.searched(memory.person("Person 3").id).signatures
        keys = lambda each: each.memory.gallery.index.matcher.keys(probe)  # noqa: E731
        assert not np.allclose(keys(memory), keys(never), atol=1e-4)
        memory.forget("Person 3")
        assert np.allclose(keys(memory), keys(never), atol=1e-4)


def test_a_passer_by_does_not_change_the_disk(path, tmp_path):
    with open_classic(path) as memory:
        memory.enroll("Alan", [portrait(ALAN)])
        before = path.read_bytes()
        with memory.stream() as camera:
            play(camera, [portrait(BEN, 1 + i // 10) for i in range(40)], rate=5)
        assert memory.visits() and named(memory, BEN) == [None]
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


class Clocks:
    def __init__(self, monkeypatch):
        self.wall = self.running = 0.0
        wall, running = time.time, time.monotonic
        monkeypatch.setattr(time, "time", lambda: wall() + self.wall)
        monkeypatch.setattr(time, "monotonic", lambda: running() + self.running)

    def run(self, memory, days):
        """Let the days pass, and two rounds of housekeeping."""
        for step in (0, days * DAY, 61):
            self.wall, self.running = self.wall + step, self.running + step
            rounds = []
            memory._backlog._chores += (partial(rounds.append, None),)
            seconds_until(lambda rounds=rounds: len(rounds) >= 2)  # one of them began after the step
        return [person.name for person in memory.people()]


@pytest.fixture
def clocks(monkeypatch):
    monkeypatch.setattr(backlog, "POLL_SECONDS", 0.01)
    return Clocks(monkeypatch)


def test_nobody_expires_by_default_or_in_a_read_only_memory(path, clocks):
    with open_classic(path) as memory, open_classic(path, retention_days=1, read_only=True) as reader:
        add(memory, "Ada", 1)
        start = commits(path)
        assert clocks.run(reader, 5000) == clocks.run(memory, 5000) == ["Ada"] and commits(path) == start


def test_retention_forgets_only_those_unseen_for_the_period(path, tmp_path, clocks):
    with open_classic(path, retention_days=10) as memory:
        memory.enroll("Alan", [portrait(ALAN)])
        memory.add_strangers([portrait(CARL)])
        absent = traces(path, add(memory, "Absent", 1))
        assert clocks.run(memory, 6) == ["Alan", "Absent"]
        with memory.stream() as camera:
            play(camera, [portrait(ALAN)] * 10)
        clocks.run(memory, 0.1)
        assert clocks.run(memory, 6) == ["Alan"] and not found_in(tmp_path, *absent)
        assert clocks.run(memory, 6) == []
    assert sql(path, "SELECT id FROM people") == [("strangers",)]


@pytest.mark.parametrize("settings", [{}, {"event_min_face_size": 4000}])
def test_someone_in_view_never_expires(path, clocks, settings):
    with open_classic(path, retention_days=1, **settings) as memory, memory.stream(learn=False) as camera:
        memory.enroll("Alan", [portrait(ALAN)])
        play(camera, [portrait(ALAN)] * 10)
        assert clocks.run(memory, 3) == ["Alan"]


def test_nights_switched_off_count_toward_retention(path, clocks):
    with open_classic(path) as memory:
        add(memory, "Ada", 1)
    for left in (["Ada"], ["Ada"], []):
        clocks.wall += 4 * DAY
        with open_classic(path, retention_days=10) as memory:
            assert [person.name for person in memory.people()] == ["Ada"]  # they may be just walking up
            assert clocks.run(memory, 0) == left


@pytest.mark.parametrize("restart", [False, True])
def test_a_clock_that_starts_in_1970_or_jumps_by_years_forgets_and_prunes_nobody(path, clocks, restart):
    in_1970 = clocks.wall = 100 - time.time()
    memory = open_classic(path, retention_days=2)
    add(memory, "Ada", 1)
    for step, clocks.wall in enumerate([in_1970, 0, 3650 * DAY, in_1970, 0, 365 * DAY]):
        if restart:
            memory.close()
            memory = open_classic(path, retention_days=2)
        assert clocks.run(memory, 0.1) == ["Ada"]
        teach(memory, "Ada", step, f"s{step}", 1)
        assert memory.person("Ada").views == 3 + step
    assert clocks.run(memory, 2) == []
    memory.close()


def test_time_on_the_fallback_engine_does_not_count(path, tmp_path, clocks):
    with open_classic(path) as memory:
        add(memory, "Ada", 1)
    with FaceMemory(path, model_dir=str(tmp_path / "none"), retention_days=10) as memory:
        assert memory.health().fallback and clocks.run(memory, 20) == ["Ada"]
    with open_classic(path, retention_days=10) as memory:
        assert clocks.run(memory, 9) == ["Ada"] and clocks.run(memory, 2) == []


def test_another_file_in_this_ones_place_brings_its_own_time(path, tmp_path, clocks):
    with open_classic(path, retention_days=10) as memory:
        clocks.run(memory, 500)
        with open_classic(tmp_path / "new.db") as other:
            add(other, "Ada", 1)
        (tmp_path / "new.db").replace(path)
        assert clocks.run(memory, 1) == ["Ada"]

"""Crowds, other programs' locks, and files that are moved about under a running memory."""

import json
import logging
import math
import random
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np
import pytest
from made_up import Room, face, open_memory, told, view_ids
from stored import seconds_until, sql
from support import refused

from face_memory.admin import Admin
from face_memory.errors import Code
from face_memory.storage import backlog, database

ADA, BEN = 1, 2


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.db"


@pytest.fixture
def memory(path):
    with open_memory(path) as opened:
        yield opened


@pytest.fixture
def room(memory):
    return Room(memory)


@contextmanager
def locked(path, how="EXCLUSIVE"):
    with closing(sqlite3.connect(path, timeout=30)) as other:
        other.execute(f"BEGIN {how}")
        yield


def everyone(memory):
    return [person.name for person in memory.people()]


def test_nothing_of_a_crowd_is_dropped_while_another_program_holds_the_file(path, memory, room):
    crowd = range(72)
    memory.learning = False
    for person, seen in zip(crowd, room.show(*crowd, seconds=0.2), strict=True):
        memory.enroll_live(f"Person {person}", seen.track_id, timeout=0)
    room.show(*crowd, seconds=0.1)
    room.empty()
    memory.learning, before = True, memory.people()
    memory.events()
    with locked(path):
        assert room.names(*crowd, seconds=0.3) == everyone(memory)
        room.show(seconds=4)
    assert sorted(told(memory)) == sorted((kind, each.name) for each in before for kind in ("ARRIVED", "LEFT"))
    seconds_until(lambda: all(a.views > b.views for a, b in zip(memory.people(), before, strict=True)), 60)
    assert all(a.last_seen.time > b.last_seen.time for a, b in zip(memory.people(), before, strict=True))


def test_a_lesson_that_waits_behind_a_correction_is_withdrawn_with_it(path, memory, room, monkeypatch):
    room.meet(ADA, "Bob")
    before = view_ids(memory, "Bob")
    monkeypatch.setattr(memory._backlog, "_retry", math.inf)  # as after a disk error
    (seen,) = room.show(ADA, seconds=6)
    memory.correct(seen.track_id, None)
    room.empty()
    assert view_ids(memory, "Bob") <= before


def test_a_stalled_disk_drops_only_the_oldest_lessons_and_says_so(path, memory, room, monkeypatch, caplog):
    room.meet(ADA, "Ada")
    before = memory.person("Ada")
    monkeypatch.setattr(backlog, "MAX_VIEWS", 12)
    with locked(path):
        for _ in range(3):
            room.show(ADA)
            room.show(seconds=4)
    room.commit()
    assert "the oldest were dropped" in caplog.text
    assert 0 < memory.person("Ada").views - before.views <= 12 and memory.person("Ada").last_seen != before.last_seen


@pytest.mark.parametrize("how", ["IMMEDIATE", "EXCLUSIVE"])
def test_reads_and_closing_do_not_wait_behind_changes_that_wait_for_a_lock(path, memory, room, monkeypatch, how):
    room.meet(ADA, "Ada")
    monkeypatch.setattr(database, "BUSY_SECONDS", 3600)
    monkeypatch.setattr(backlog, "CLOSING_SECONDS", 0.1)
    with ThreadPoolExecutor() as pool, locked(path, how):
        waiting = [pool.submit(memory.rename, "Ada", name) for name in "ABC"]
        assert room.names(ADA) == everyone(memory) == [memory.person("ada").name] == ["Ada"]
        assert how == "EXCLUSIVE" or memory.views("Ada")
        assert not any(each.done() for each in waiting)
        memory.close()
        assert all("closed" in str(each.exception()) for each in waiting)


def test_changes_that_wait_for_a_lock_wait_side_by_side(path, memory, room, monkeypatch):
    room.meet(ADA, "Ada")
    callers, together, sleep = set(), threading.Event(), database.time.sleep

    def pause(seconds):
        callers.add(threading.get_ident())
        if len(callers) >= 4:
            together.set()
        sleep(seconds)

    monkeypatch.setattr(database.time, "sleep", pause)
    monkeypatch.setattr(database, "BUSY_SECONDS", 3600)
    with ThreadPoolExecutor(4) as pool:
        with locked(path):
            waiting = [pool.submit(memory.reset, "Ada") for _ in range(4)]
            assert together.wait(30)  # so each one's time runs from its own call
        assert all(each.exception() is None for each in waiting)


@pytest.fixture
def backup(path, memory, room, tmp_path):
    """A file with Ada alone, while the memory has Ben alone."""
    room.meet(ADA, "Ada")
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(tmp_path / "backup.db")) as copy:
        source.backup(copy)
    memory.forget("Ada")
    room.meet(BEN, "Ben")
    return tmp_path / "backup.db"


def until_named(room, expected):
    """Only frames are played, so the memory must notice by itself."""
    seconds_until(lambda: room.names(ADA, BEN, seconds=0.2) == expected)


@pytest.mark.parametrize("restore", [shutil.move, shutil.copyfile])
def test_a_backup_that_is_put_in_the_files_place_is_used(path, memory, room, backup, restore):
    memory.learning = False
    restore(backup, path)
    until_named(room, ["Ada", None])
    memory.rename("Ada", "Bea")
    assert sql(path, "SELECT name FROM people") == [("Bea",)]


def test_the_journal_of_the_file_that_took_its_place_is_left_alone(path, memory, backup):
    backup.replace(path)
    with closing(sqlite3.connect(path, timeout=30)) as other:
        other.execute("PRAGMA synchronous = OFF")  # its journal is then valid from the start
        other.execute("UPDATE people SET seen_camera = 'other'")
        seconds_until(lambda: everyone(memory) == ["Ada"])
        assert path.with_name("people.db-journal").exists()


def test_a_slow_copy_is_neither_written_to_nor_held_against_the_file(path, memory, room, backup):
    content = backup.read_bytes()
    with path.open("wb", buffering=0) as copy:
        for start, end in ((0, 0), (0, 100), (100, 5000), (5000, len(content) - 3000)):
            copy.write(content[start:end])
            with refused(Code.STORE_FAILED, "people.db"):
                memory.rename("Ben", "Bo")
            assert memory.health().store_error
        copy.write(content[end:])
    seconds_until(lambda: not memory.health().store_error)
    assert everyone(memory) == ["Ada"] and view_ids(memory, "Ada")
    assert memory.rename("Ada", "Bea").name == "Bea"


def test_a_deleted_file_leaves_nobody_and_a_new_one_is_begun(path, memory, room, backup, caplog):
    with caplog.at_level(logging.WARNING):
        path.unlink()
        until_named(room, [None, None])
    assert "deleted" in caplog.text
    room.empty()
    room.meet(ADA, "New")
    assert sql(path, "SELECT name FROM people") == [("New",)] and path.stat().st_mode & 0o777 == 0o600


def test_people_are_managed_without_an_engine_and_nothing_is_described_for_it(path, memory, room):
    room.meet(ADA, "Ada")
    room.meet(BEN, "Ben")
    cached = sql(path, "SELECT DISTINCT version FROM descriptors")
    with Admin.open(path) as admin:
        admin.reset(admin.merge("Ben", admin.rename("Ada", "Bea").id).id)
        assert everyone(admin) == ["Bea"]
    assert sql(path, "SELECT DISTINCT version FROM descriptors") == cached
    seconds_until(lambda: room.names(BEN) == ["Bea"])


@pytest.mark.parametrize("seed", range(6))
def test_whatever_numbers_are_stored_name_no_stranger_and_what_export_writes_import_reads(path, tmp_path, seed):
    rng, odd = random.Random(seed), [math.nan, math.inf, -math.inf, 1e10, -1e30, 0.0]
    with open_memory(path) as memory:
        room = Room(memory, camera=rng.choice(["", "é" * 2000, "a\nb"]))
        room.meet(ADA, "Ada")
        room.frame(face(ADA, position=(0.0, 0.0, rng.choice(odd))))
    for view, *blobs in sql(path, "SELECT id, quality, landmarks FROM views"):  # as the first release could store
        numbers = [np.frombuffer(each, "<f4").copy() for each in blobs]
        for each in numbers:
            each[rng.randrange(len(each))] = rng.choice(odd)
        sql(path, "UPDATE views SET quality = ?, landmarks = ? WHERE id = ?", *(n.tobytes() for n in numbers), view)
    sql(path, "UPDATE people SET seen_position = ?", json.dumps([rng.choice(odd) for _ in range(3)]))
    with open_memory(path) as memory, open_memory(tmp_path / "other.db") as other:
        memory.export(tmp_path / "people.zip")
        other.import_archive(tmp_path / "people.zip")
        assert view_ids(other, "Ada") == view_ids(memory, "Ada")
        assert [Room(each).names(ADA, BEN) for each in (memory, other)] == [["Ada", None]] * 2

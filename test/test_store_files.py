import random
import sqlite3
import stat
import subprocess
import sys
import unicodedata
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pytest
from stored import (
    ALAN,
    BEN,
    ENV,
    GOOD,
    add,
    all_views,
    command,
    commits,
    contents,
    look,
    named,
    open_classic,
    portrait,
    refused,
    seconds_until,
    sql,
    teach,
)  # fmt: skip
from support import names, photo, play, walk

from face_memory.api import FaceMemory
from face_memory.errors import Code, FaceMemoryError
from face_memory.storage import database
from face_memory.storage.catalog import Catalog
from face_memory.storage.database import Database
from face_memory.storage.transfer import export


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.db"


@pytest.fixture
def filled(path):
    with open_classic(path) as memory:
        for i in range(12):
            add(memory, f"Person {i}", i)
        return contents(memory)


def refused_and_untouched(path, text):
    before = path.read_bytes()
    for read_only in (False, True):
        refused(Code.STORE_FAILED, text, open_classic, path, read_only=read_only)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_only_the_owner_can_read_the_database_its_journal_and_its_new_folder(tmp_path):
    path, touched = tmp_path / "new" / "people.db", tmp_path / "touched.db"
    touched.touch(0o644)
    with open_classic(path) as memory, open_classic(touched), memory.memory.database.write() as db:
        db.execute("UPDATE clock SET wall = 1")
        files = path.parent, path, path.with_name("people.db-journal"), touched
        assert [stat.S_IMODE(each.stat().st_mode) for each in files] == [0o700, 0o600, 0o600, 0o600]


def test_commits_are_synced_and_use_no_write_ahead_log_even_after_a_tool_set_one(path, filled):
    sql(path, "PRAGMA journal_mode = WAL")
    with open_classic(path) as memory:
        memory.forget("Person 0")
        with memory.memory.database.read() as db:
            assert db.execute("PRAGMA synchronous").fetchone() == (3,)
        assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("content", [b"x", b"hello\n", b"a letter\n" * 999, bytes(8192)], ids=len)
def test_another_kind_of_file_is_left_alone(path, content):
    path.write_bytes(content)
    refused_and_untouched(path, "move it away")


@pytest.mark.parametrize("statement", ["CREATE TABLE people (id)", "PRAGMA user_version = 1"])
def test_another_programs_database_is_left_alone(path, statement):
    sql(path, statement)
    refused_and_untouched(path, "not a face_memory database")


def test_a_newer_releases_database_is_left_alone(path, filled):
    sql(path, "PRAGMA user_version = 3")
    refused_and_untouched(path, "newer release; upgrade")


def test_a_folder_is_not_a_database(tmp_path):
    refused(Code.STORE_FAILED, "not a file", open_classic, tmp_path)


@pytest.mark.parametrize("kept", [0.0002, 0.01, 0.5, 0.99])
def test_a_truncated_database_is_left_alone(path, filled, kept):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    refused_and_untouched(path, "Restore a backup")


def test_damage_anywhere_is_reported_or_harmless_and_what_is_left_can_be_salvaged(path, filled, tmp_path):
    sound, rng, reported, saved = path.read_bytes(), random.Random(0), 0, []
    for page in [*range(20), *rng.sample(range(20, len(sound) // 1024), 25)]:
        damaged = sound[: page * 1024] + rng.randbytes(1024) + sound[(page + 1) * 1024 :]
        path.write_bytes(damaged)
        try:
            with open_classic(path) as memory:
                assert contents(memory) == filled
        except FaceMemoryError as error:
            assert "is damaged" in str(error) and "--salvage" in str(error)
            reported += 1
            try:
                with closing(Database(path, salvage=True)) as wreck:
                    saved.append(len(export(Catalog(wreck), tmp_path / "saved.zip", salvage=True).people))
            except FaceMemoryError:
                saved.append(0)
            assert path.read_bytes() == damaged
    assert reported > 25 and np.median(saved) >= 11


def test_the_people_of_a_truncated_file_are_salvaged_into_a_new_one(path, filled, tmp_path):
    path.write_bytes(path.read_bytes()[: -20 * 1024])
    assert "--salvage" in command(path, "export", tmp_path / "saved.zip").stderr
    done = command(path, "export", "--salvage", tmp_path / "saved.zip")
    assert done.returncode == 0 and "could not be read" in done.stderr
    with open_classic(tmp_path / "new.db") as memory:
        memory.import_archive(tmp_path / "saved.zip")
        assert sum(person in filled for person in contents(memory)) >= 8


def test_nothing_is_written_once_damage_shows_while_running(path, filled):
    with open_classic(path) as memory:
        sound = path.read_bytes()
        damaged = sound[:24] + b"\x7f" + sound[25:1024] + b"\xff" * 1024 + sound[2048:]
        path.write_bytes(damaged)
        seconds_until(lambda: "is damaged" in memory.health().store_error)
        refused(Code.STORE_FAILED, "is damaged", add, memory, "New", 99)
        assert named(memory, ALAN) == [None]
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("value", ["x'00'", "zeroblob(length(signature))", "'text'"])
def test_a_damaged_descriptor_is_made_anew_from_its_crop(path, value):
    with open_classic(path) as memory:
        memory.enroll("Alan", [portrait(ALAN)])
    sql(path, f"UPDATE descriptors SET signature = {value}")
    with open_classic(path) as memory:
        assert named(memory, ALAN) == ["Alan"]
    assert sql(path, f"SELECT count(*) FROM descriptors WHERE signature = {value}") == [(0,)]


def test_a_damaged_crop_is_reported_when_it_is_needed_and_can_be_dropped(path, filled, tmp_path):
    with open_classic(path) as memory:
        view = all_views(memory, "Person 3")[0].id
        sql(path, "UPDATE crops SET jpeg = substr(jpeg, 1, 400) WHERE view = ?", view)
        refused(Code.STORE_FAILED, view, memory.thumbnail, view)
        refused(Code.STORE_FAILED, view, memory.export, tmp_path / "people.zip")
        (changed := tmp_path / "other" / "people.db").parent.mkdir()
        changed.write_bytes(path.read_bytes())
        sql(changed, "DELETE FROM descriptors")
        refused_and_untouched(changed, f"{view} fails its checksum")
        memory.drop_view(view)
        assert len(memory.export(tmp_path / "people.zip").people) == 12


def test_a_new_descriptor_version_keeps_everyone_and_is_computed_once(path):
    with open_classic(path) as memory:
        memory.enroll("Alan", [portrait(ALAN)])
        before = contents(memory)
    sql(path, "UPDATE descriptors SET version = 'older', signature = x'00'")
    start = commits(path)
    for read_only, written in ((True, 0), (False, 1), (False, 1)):
        with open_classic(path, read_only=read_only) as memory:
            assert named(memory, ALAN) == ["Alan"] and contents(memory) == before
        assert commits(path) - start == written


@pytest.mark.parametrize("engines", [("classic", "neural"), ("neural", "classic")])
def test_a_change_of_engine_keeps_everyone(path, data, models, engines):
    with FaceMemory(path, engines[0]) as memory:
        for person in (40, 41, 42):
            memory.enroll(f"Person {person}", walk(data, person, range(8, 20, 2)))
        before = contents(memory)
    with FaceMemory(path, engines[1]) as memory:
        assert contents(memory) == before
        found = [memory.identify(photo(data, person, 15))[0].name for person in (40, 41, 42, 43)]
    assert found == ["Person 40", "Person 41", "Person 42", None]


def test_a_running_memory_sees_the_command_lines_changes(path, tmp_path):
    cv2.imwrite(str(tmp_path / "alan.png"), portrait(ALAN))
    with open_classic(path, read_only=True) as early:
        assert early.people() == [] and not path.exists()
        with open_classic(path) as running:
            for words, name in [
                (("enroll", "Alan", tmp_path / "alan.png"), "Alan"),
                (("rename", "Alan", "Al"), "Al"),
                (("forget", "Al"), None),
            ]:
                assert command(path, *words).returncode == 0
                seconds_until(lambda name=name: named(running, ALAN) == named(early, ALAN) == [name])


WRITER = """import sys, stored
with stored.open_classic(sys.argv[1]) as memory:
    for i in range(8):
        seed = 100 * int(sys.argv[2]) + i
        stored.add(memory, f"Person {seed}", seed)
        stored.add(memory, f"Shared {i % 3}", seed + 50, 1)
"""


def test_processes_that_create_and_write_one_file_at_once_lose_nothing(path):
    def write(number):
        subprocess.run([sys.executable, "-c", WRITER, path, str(number)], env=ENV, check=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(3)))
    with open_classic(path) as memory:
        assert len(contents(memory)) == 27 and [memory.person(f"Shared {i}").views for i in range(3)] == [9, 9, 6]


def test_a_program_that_holds_the_file_stops_changes_but_not_recognition(path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.1)
    with open_classic(path) as memory, closing(sqlite3.connect(path)) as other:
        memory.enroll("Alan", [portrait(ALAN)])
        other.execute("BEGIN EXCLUSIVE")
        refused(Code.STORE_FAILED, "another program", memory.forget, "Alan")
        with memory.stream() as camera:
            assert names(play(camera, [portrait(ALAN)] * 10)) == {"Alan"}
        other.rollback()
        memory.enroll("Ben", [portrait(BEN)])
        assert [person.name for person in memory.people()] == ["Alan", "Ben"]


def test_a_minute_in_view_takes_few_commits_and_a_repeated_lesson_none(path, data, models):
    with FaceMemory(path, "neural") as memory:
        frames = walk(data, 40)
        memory.enroll("Ada", frames[:1])
        start = commits(path)
        with memory.stream() as camera:
            play(camera, (frames + frames[::-1]) * 15, rate=10)
        assert memory.person("Ada").views > 1 and commits(path) - start <= 5
        teach(memory, "Ada", 1, "s1")
        start = commits(path)
        teach(memory, "Ada", 1, "s1")
        assert commits(path) == start


@pytest.mark.parametrize(
    "spellings",
    [
        ("Zoë", "zoë ", unicodedata.normalize("NFD", "Zoë"), "\ufeffZOË\u202c"),
        ("Jo Strauß", "jo\u00a0 STRAUSS"),
        ("O'Neil \"/\\%_", "o'neil \"/\\%_"),
        ("ヤマダ", "ﾔﾏﾀﾞ"),
    ],
)
def test_spellings_of_one_name_are_one_person(path, spellings):
    with open_classic(path) as memory:
        add(memory, "Zoe", 99)
        assert len({add(memory, name, i).id for i, name in enumerate(spellings)}) == 1
        assert [person.name for person in memory.people()] == ["Zoe", spellings[0]]
        memory.forget(spellings[-1])
        assert [person.name for person in memory.people()] == ["Zoe"]


@pytest.mark.parametrize("name", ["", " \u200b", "a\0b", "\x1b[2J", "\udcff", "x" * 201, None])
def test_what_cannot_be_a_name_is_refused(path, name):
    with open_classic(path) as memory:
        with pytest.raises(FaceMemoryError, match="name"):
            memory.enroll(name, [portrait(ALAN)])
        assert memory.people() == []


def test_a_forgotten_persons_id_does_not_become_a_name(path):
    with open_classic(path) as memory:
        gone = memory.forget(add(memory, "Ada", 1).id)
        refused(Code.NOT_FOUND, gone.id, add, memory, gone.id, 2)


# As the first release wrote it. Never edit this: a new format gets a test of its own.
FORMAT_1 = """
PRAGMA page_size = 1024;
CREATE TABLE people (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL, learn INTEGER NOT NULL, created REAL NOT NULL,
    last_visit TEXT NOT NULL, revision INTEGER NOT NULL, clusters INTEGER NOT NULL, views INTEGER NOT NULL,
    seen_time REAL, seen_camera TEXT, seen_position TEXT, seen_clock REAL NOT NULL DEFAULT 0, undone_visit TEXT);
CREATE INDEX people_by_name ON people (name_key);
CREATE TABLE clusters (
    id TEXT PRIMARY KEY, person TEXT NOT NULL REFERENCES people,
    medoid TEXT NOT NULL REFERENCES views, matched INTEGER NOT NULL, age INTEGER NOT NULL CHECK (age > 0));
CREATE INDEX clusters_by_person ON clusters (person);
CREATE TABLE views (
    id TEXT PRIMARY KEY, cluster TEXT NOT NULL REFERENCES clusters,
    origin TEXT NOT NULL CHECK (origin IN ('enrolled', 'corrected', 'learned')),
    created REAL NOT NULL, visit TEXT NOT NULL, engine TEXT NOT NULL,
    quality BLOB NOT NULL CHECK (length(quality) = 32), landmarks BLOB NOT NULL CHECK (length(landmarks) = 40));
CREATE INDEX views_by_cluster ON views (cluster);
CREATE TABLE crops (
    view TEXT PRIMARY KEY REFERENCES views, padding BLOB NOT NULL DEFAULT (zeroblob(1024)),
    crc INTEGER NOT NULL, jpeg BLOB NOT NULL);
CREATE TABLE descriptors (
    view TEXT NOT NULL REFERENCES views, version TEXT NOT NULL, padding BLOB NOT NULL DEFAULT (zeroblob(1024)),
    crc INTEGER NOT NULL, signature BLOB NOT NULL, jets BLOB NOT NULL, PRIMARY KEY (view, version));
CREATE TABLE clock (elapsed REAL NOT NULL, wall REAL NOT NULL);
PRAGMA application_id = 1178682181;
PRAGMA user_version = 1;
INSERT INTO clock VALUES (5000, 1800000000);
INSERT INTO people VALUES
    ('p1', 'Zoë', 'zoë', 1, 1700000000, 's1', 7, 1, 2, 1800000000, 'door', '[0.5, 0.0, 2.0]', 5000, NULL);
INSERT INTO clusters VALUES ('c1', 'p1', 'v0', 5, 3);
"""


def test_a_file_of_format_1_opens_and_can_be_changed(path, tmp_path):
    with open_classic(tmp_path / "other.db") as other:
        looks = [look(other, seed) for seed in (1, 2)]
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(FORMAT_1)
        for i, (origin, visit) in enumerate([("enrolled", ""), ("learned", "s1")]):
            jpeg = cv2.imencode(".jpg", looks[i].crop.pixels, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()
            blobs = [
                np.array(each, "<f4").tobytes() for each in ([90, 0.9, 0.5, 0, 0, 0, 0, 0.95], looks[i].crop.landmarks)
            ]
            db.execute(
                "INSERT INTO views VALUES (?, 'c1', ?, 1700000000, ?, 'classic', ?, ?)",
                [f"v{i}", origin, visit, *blobs],
            )
            db.execute("INSERT INTO crops (view, crc, jpeg) VALUES (?, ?, ?)", [f"v{i}", zlib.crc32(jpeg), jpeg])
    with open_classic(path) as memory:
        person, (cluster,) = memory.person("ZOË"), memory.views("p1")
        assert (person.views, person.last_seen.camera, person.last_seen.position) == (2, "door", (0.5, 0.0, 2.0))
        assert (cluster.matches, cluster.visits) == (2, 3)
        assert cluster.views[0].quality.values == pytest.approx(GOOD.values)
        assert memory.memory.gallery.index.search(looks[0])[0].surprise > 5
        assert memory.undo_visit("Zoë", "s1") == 1
        add(memory, "New", 3)
        memory.forget("Zoë")
        assert [person.name for person in memory.people()] == ["New"]

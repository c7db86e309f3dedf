"""The files that each format's release wrote, and the way from one format to the next."""

import hashlib
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest
from stored import ENV, add, open_classic, refused, sql

from face_memory.admin import Admin
from face_memory.errors import Code
from face_memory.storage.schema import FORMAT

FILES = Path(__file__).with_name("stored_files")
FOLDERS = sorted(each.name for each in FILES.glob("format_*"))


def copy_of(folder, tmp_path):
    return Path(shutil.copy(FILES / folder / "people.db", tmp_path))


def described(memory):
    def view(each):
        return [
            each.id,
            each.origin.value,
            each.visit,
            each.created,
            hashlib.sha1(memory.thumbnail(each.id)).hexdigest(),
        ]

    def entry(person):
        clusters = [
            {"matched": each.matched, "visits": each.visits, "views": list(map(view, each.views))}
            for each in memory.views(person.id)
        ]
        history = list(map(asdict, memory.memory.store.history.of(person.id)))
        return {"person": asdict(person), "clusters": clusters, "history": history}

    return json.loads(json.dumps([entry(person) for person in memory.people() + memory.visitors()]))


def expected(folder):
    """What format 1 did not have reads as empty."""
    entries = json.loads((FILES / folder / "contents.json").read_text(encoding="utf-8"))
    for entry in entries:
        entry.setdefault("history", [])
        entry["person"].setdefault("attributes", {})
        if seen := entry["person"]["last_seen"]:
            entry["person"]["last_seen"] = {"frame_id": "", "robot": ""} | seen
    return entries


def schema(path):
    return sorted(sql(path, "SELECT type, name, tbl_name, sql FROM sqlite_master"), key=lambda row: row[1])


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_database_of_any_format_opens_whole_and_ends_up_like_a_new_one(folder, tmp_path):
    path = copy_of(folder, tmp_path)
    with open_classic(path) as memory, open_classic(tmp_path / "new.db"):
        assert described(memory) == expected(folder)
        assert memory.set_attribute("Signer A", "drink", "tea").attributes["drink"] == "tea"
    assert sql(path, "PRAGMA user_version") == [(FORMAT,)] and sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert schema(path) == schema(tmp_path / "new.db")
    assert sql(path, "SELECT views FROM people WHERE id = 'strangers'") == [(2,)]


@pytest.mark.parametrize("folder", FOLDERS)
def test_an_archive_of_any_format_imports_whole(folder, tmp_path):
    with open_classic(tmp_path / "people.db") as memory:
        assert memory.import_archive(FILES / folder / "people.zip").strangers == 2
        found, wanted = described(memory), expected(folder)
    for entry in found + wanted:  # import ranks the clusters anew
        entry["clusters"].sort(key=str)
    assert found == wanted


def test_read_only_reads_format_1_unmigrated_and_follows_a_migration(tmp_path):
    path = copy_of("format_1", tmp_path)
    with open_classic(path, read_only=True) as reader:
        assert described(reader) == expected("format_1")
        refused(Code.HISTORY_OFF, "history_days", reader.history)
        assert len(reader.export(tmp_path / "people.zip").people) == 3
        assert path.read_bytes() == (FILES / "format_1" / "people.db").read_bytes()
        with Admin.open(path) as writer:
            writer.set_attribute("Signer A", "drink", "tea")
        assert reader.person("Signer A").attributes == {"drink": "tea"}


def test_a_backup_of_format_1_that_is_restored_under_a_running_memory_is_migrated(tmp_path):
    with open_classic(tmp_path / "live.db") as memory:
        copy_of("format_1", tmp_path).replace(tmp_path / "live.db")
        assert described(memory) == expected("format_1")
        add(memory, "New", 1)
        assert len(memory.people()) == 4 and sql(tmp_path / "live.db", "PRAGMA user_version") == [(FORMAT,)]


# Dies as the statement with the given number begins. A cache of one page puts the half-done work into the file.
KILLED = """
import itertools, os, sqlite3, sys
from face_memory.storage import migration
db, count = sqlite3.connect(sys.argv[1], isolation_level=None), itertools.count()
db.execute("PRAGMA cache_size = 1")
db.set_trace_callback(lambda text: (next(count) == int(sys.argv[2]) or text == "COMMIT") and os._exit(9))
migration.migrate(db)
"""


@pytest.mark.parametrize("statement", [5, 11, 60, 10**6])
def test_a_kill_during_the_migration_leaves_format_1_whole(tmp_path, statement):
    path, original = copy_of("format_1", tmp_path), FILES / "format_1" / "people.db"
    assert subprocess.run([sys.executable, "-c", KILLED, path, str(statement)], env=ENV).returncode == 9
    assert path.with_name("people.db-journal").exists()
    with Admin.open(path, read_only=True) as reader:
        assert described(reader) == expected("format_1")
    with (
        closing(sqlite3.connect(path)) as db,
        closing(sqlite3.connect(f"{original.as_uri()}?mode=ro", uri=True)) as old,
    ):
        assert list(db.iterdump()) == list(old.iterdump())
    with Admin.open(path) as writer:
        assert described(writer) == expected("format_1") and sql(path, "PRAGMA user_version") == [(FORMAT,)]

"""Real full and read-only disks: each scenario runs in a mount namespace of its own, on a small tmpfs."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from stored import (
    ALAN,
    BEN,
    ENV,
    add,
    contents,
    give_up,
    named,
    open_classic,
    portrait,
    refused,
    seconds_until,
    sql,
    teach,
)
from support import names, play
from test_stored_formats import copy_of, described, expected

from face_memory.admin import Admin
from face_memory.errors import Code


def mount(*words):
    subprocess.run(["mount", *map(str, words)], check=True)


def fill(disk, spare=0):
    with (disk / "filler").open("wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(4096))
        file.truncate(file.tell() - spare)


def two_people(disk):
    memory = open_classic(disk / "people.db")
    memory.enroll("Alan", [portrait(ALAN)])
    add(memory, "Other", 1)
    return memory


def fails_and_carries_on(memory):
    before = contents(memory)
    for call, *arguments in [
        (memory.enroll, "Ben", [portrait(BEN)]),
        (memory.rename, "Alan", "Al"),
        (memory.merge, "Other", "Alan"),
        (memory.forget, "Alan"),
        (teach, memory, "Alan", 2, "s1"),
    ]:
        refused(Code.STORE_FAILED, "people.db.*(permissions|free space)", call, *arguments)
    with memory.stream() as camera:
        assert names(play(camera, [portrait(ALAN)] * 20)) == {"Alan"}
    assert named(memory, BEN) == [None]
    assert "people.db" in memory.health().store_error
    with open_classic(memory.settings.database_path) as fresh:
        assert contents(fresh) == contents(memory) == before
        assert fresh.people() == memory.people()


def full(disk):
    with two_people(disk) as memory:
        fill(disk)
        fails_and_carries_on(memory)
        refused(Code.STORE_FAILED, "No space", memory.export, disk / "people.zip")
        assert sorted(os.listdir(disk)) == ["filler", "people.db"]
        (disk / "filler").unlink()
        seconds_until(lambda: not memory.health().store_error, 30)
        memory.enroll("Ben", [portrait(BEN)])
        assert named(memory, BEN) == ["Ben"] and not memory.health().store_error


def filling_up_in_the_middle_of_a_change(disk):
    with two_people(disk) as memory:
        before, failures = contents(memory), 0
        for spare in range(0, 400_000, 4096):
            fill(disk, spare)
            try:
                add(memory, "New", 3, 4)
                break
            except Exception as error:
                assert error.code == Code.STORE_FAILED
                failures += 1
                with open_classic(disk / "people.db") as fresh:
                    assert contents(fresh) == contents(memory) == before
        assert failures > 5 and memory.person("New").views == 4


def filling_up_during_a_migration(disk):
    path, failures = copy_of("format_1", disk), 0
    for spare in range(0, 400_000, 16_384):
        fill(disk, spare)
        with Admin.open(path) as memory:
            assert described(memory) == expected("format_1")
            if sql(path, "PRAGMA user_version") != [(1,)]:
                break
            failures += 1
            assert "format 2" in memory.memory.database.error
            refused(Code.STORE_FAILED, "free space", memory.rename, "Signer A", "Al")
    assert failures > 5
    (disk / "filler").unlink()
    copy_of("format_1", disk)
    fill(disk)
    with Admin.open(path) as memory:
        (disk / "filler").unlink()
        assert memory.rename("Signer A", "Al").name == "Al" and sql(path, "PRAGMA user_version") == [(2,)]


def read_only_from_the_start(disk):
    two_people(disk).close()
    mount("-o", "remount,ro", disk)
    with open_classic(disk / "people.db") as memory:
        fails_and_carries_on(memory)
    refused(Code.STORE_FAILED, "Read-only file system", open_classic, disk / "new.db")


def read_only_while_running(disk):
    with two_people(disk) as memory:
        mount("--bind", "-o", "ro", disk, disk)
        fails_and_carries_on(memory)


@pytest.mark.parametrize(
    "scenario",
    [
        full,
        filling_up_in_the_middle_of_a_change,
        filling_up_during_a_migration,
        read_only_from_the_start,
        read_only_while_running,
    ],
)
def test_on_a_bad_disk_changes_fail_ram_and_disk_agree_and_recognition_goes_on(tmp_path, scenario):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        give_up("needs a mount namespace (unshare -rm)")
    subprocess.run(["unshare", "-rm", sys.executable, __file__, scenario.__name__, tmp_path], env=ENV, check=True)


if __name__ == "__main__":
    mount("-t", "tmpfs", "-o", "size=2m", "tmpfs", sys.argv[2])
    globals()[sys.argv[1]](Path(sys.argv[2]))

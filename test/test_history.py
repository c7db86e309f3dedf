"""The log of visits: what it holds, what rewrites it, and how it is asked."""

import csv
import io
import json
import random
import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime

import pytest
from made_up import Room, face, open_memory
from stored import commits, refused, sql
from test_store_forgetting import clocks  # noqa: F401

from face_memory.admin import Admin
from face_memory.cli.main import main
from face_memory.errors import Code
from face_memory.gallery.records import LoggedVisit, new_id
from face_memory.gallery.teaching import Log
from face_memory.recognition import visits
from face_memory.storage import file
from face_memory.storage.clock import DAY
from face_memory.storage.schema import shard
from face_memory.vision.face import Place


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.db"


@pytest.fixture
def room(path):
    """Ada and Bo are enrolled, and have no visit in the history."""
    with open_memory(path) as memory:
        earlier = Room(memory)
        earlier.meet(1, "Ada")
        earlier.meet(2, "Bo")
    with open_memory(path, history_days=30, robot="pepper") as memory:
        yield Room(memory, "door")


def log(memory, who, arrived, **fields):
    visit = LoggedVisit(new_id("s"), memory.person(who).id, "", arrived, arrived + 5, **fields)
    memory.memory.apply(Log(visit))
    return visit


def names(page):
    return [visit.name for visit in page]


def test_a_visit_is_kept_with_its_times_cameras_robot_and_last_position(room, path):
    hall, start = Room(room.memory, "hall"), time.time()
    room.show(1, 3)
    for look in range(5):
        hall.frame(replace(face(1, look), place=Place((look, 2, 1.5), "map")))
    (running,) = room.memory.history()
    assert running.present and running.cameras == ("door", "hall")
    room.empty()
    hall.empty()
    with Admin.open(path, read_only=True) as reader:
        (visit,) = reader.history("Ada")
    assert visit == replace(running, present=False) and start <= visit.arrived < visit.left <= time.time()
    assert (visit.name, visit.robot, visit.position, visit.frame_id) == ("Ada", "pepper", (4, 2, 1.5), "map")


def test_when_it_is_off_nothing_is_logged_and_the_answer_says_how_to_turn_it_on(path):
    with open_memory(path) as memory, Admin.open(path) as admin:
        Room(memory).meet(1, "Ada")
        for each in (memory, admin):
            refused(Code.HISTORY_OFF, "history_days", each.history)
    assert sql(path, "SELECT * FROM history") == []
    open_memory(path, history_days=1).close()
    with Admin.open(path) as admin:
        assert admin.history() == []


def test_a_memory_with_the_history_off_still_answers_and_says_that_it_is_off(room, path):
    log(room.memory, "Ada", 100)
    with open_memory(path) as other:
        assert names(page := other.history()) == ["Ada"] and "history_days" in page.notice
    assert not room.memory.history().notice


def test_a_stream_that_does_not_learn_logs_nothing(room):
    room.stream = room.memory.stream(learn=False)
    assert room.names(1) == ["Ada"]
    room.empty()
    assert room.memory.history() == []


def test_the_history_costs_a_short_visit_no_further_commit(room, path):
    room.memory.learning = False
    room.memory._retention.promise()
    before = commits(path)
    room.show(1, seconds=10)
    room.empty()
    assert commits(path) - before <= 2 and len(room.memory.history()) == 1


def test_after_a_crash_a_visit_ends_when_it_was_last_written(room, path, tmp_path, monkeypatch):
    def after_a_crash():
        room.commit()
        with room.memory.memory.database.read():
            shutil.copy(path, tmp_path / "crashed.db")
        with open_memory(tmp_path / "crashed.db", history_days=30) as survivor:
            (visit,) = survivor.history()
        assert not visit.present
        return visit.left - visit.arrived

    room.show(1)
    assert after_a_crash() == 0
    monkeypatch.setattr(visits, "LOG_SECONDS", 0.0)
    room.show(1)
    assert after_a_crash() > 0


@pytest.mark.parametrize("left", [False, True])
@pytest.mark.parametrize(("who", "logged"), [("Bo", ["Bo"]), ("Cy", ["Cy"]), (None, [])])
def test_a_correction_rewrites_the_visit(room, who, logged, left):
    (seen,) = room.show(1)
    (before,) = room.memory.history()
    if left:
        room.empty()
    room.memory.correct(seen.track_id, who, force=True)
    assert names(room.memory.history()) == logged
    room.empty()
    assert [(each.id, each.arrived) for each in room.memory.history()] == [(before.id, before.arrived)] * len(logged)


def test_a_merge_and_a_rename_rewrite_it_even_during_a_visit(room):
    log(room.memory, "Bo", 100)
    log(room.memory, "Ada", 200)
    room.show(1)
    room.commit()
    room.memory.merge("Ada", "Bo")
    room.memory.rename("Bo", "Boris")
    room.show(1)
    room.empty()
    assert names(room.memory.history("Boris")) == names(room.memory.history()) == ["Boris"] * 3


def test_pages_give_each_visit_once_in_order_as_a_plain_filter_would(room):
    rng, memory = random.Random(0), room.memory
    with memory.memory.database.write():
        for _ in range(120):
            visit = LoggedVisit(new_id("s"), memory.person(rng.choice(["Ada", "Bo"])).id, "", rng.randrange(30), 40)
            memory.memory.store.note_visit(visit)
    everything = memory.history(limit=1000)
    assert len(everything) == 120 and everything == sorted(everything, key=lambda v: (v.arrived, v.id), reverse=True)
    for _ in range(30):
        who, (since, until) = rng.choice([None, "Ada", "Bo"]), sorted(rng.choices(range(32), k=2))
        wanted = [each for each in everything if since <= each.arrived < until and who in (None, each.name)]
        found = page = memory.history(who, since, until, limit=(limit := rng.randint(1, 20)))
        assert page.total == (len(wanted) if who else None)
        while page.next_page:
            page = memory.history(who, since, until, limit=limit, page=page.next_page)
            assert 0 < len(page) <= limit
            found = found + page
        assert found == wanted


def test_dates_are_local_and_bad_questions_are_refused(room):
    log(room.memory, "Ada", datetime(2027, 1, 2, 23, 59).timestamp())
    log(room.memory, "Bo", datetime(2027, 1, 3, 0, 1).timestamp())
    assert names(room.memory.history(since=date(2027, 1, 3))) == ["Bo"]
    assert names(room.memory.history(until=datetime(2027, 1, 3))) == ["Ada"]
    refused(Code.NOT_FOUND, "Cy", room.memory.history, "Cy")
    refused(Code.INVALID, "later than", room.memory.history, since=2, until=1)
    for key, value in [("since", "today"), ("until", float("nan")), ("limit", 0), ("limit", 1001), ("page", "2")]:
        refused(Code.INVALID, key, room.memory.history, **{key: value})


def test_visits_expire_even_after_the_setting_is_off_but_not_by_a_wrong_date(path, clocks):  # noqa: F811
    with open_memory(path, history_days=10) as memory:
        Room(memory).meet(1, "Ada")
        clocks.run(memory, 6)
        later = log(memory, "Ada", time.time())
        clocks.wall += 3650 * DAY
        clocks.run(memory, 1)
        assert len(memory.history()) == 2
        clocks.wall -= 3650 * DAY
        clocks.run(memory, 4)
        assert [each.id for each in memory.history()] == [later.id]
    with open_memory(path) as memory:
        assert clocks.run(memory, 6) == ["Ada"]
    assert sql(path, "SELECT * FROM history") == []


@pytest.fixture
def backup(tmp_path):
    """Of Ada, with visits 100 days and one day ago, and of a visitor."""
    with open_memory(tmp_path / "old.db", remember_visitors_days=365) as memory:
        room = Room(memory)
        room.meet(1, "Ada")
        room.show(2, seconds=2)
        room.empty()
        for days in (100, 1):
            log(memory, "Ada", time.time() - days * DAY)
        memory.export(tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_imported_visits_and_visitors_expire_in_a_memory_that_has_no_period(backup, path, clocks):  # noqa: F811
    with open_memory(path) as memory:
        notice = memory.import_archive(backup).notice
        assert all(words in notice for words in ("30 days", "history_days", "remember_visitors_days"))
        clocks.run(memory, 29)
        assert (len(memory.history()), len(memory.visitors())) == (2, 1)
        assert clocks.run(memory, 3) == ["Ada"] and memory.visitors() == []
    assert sql(path, "SELECT * FROM history") == []


@pytest.mark.parametrize("set_first", [False, True])
def test_imported_visits_and_visitors_follow_a_period_whenever_it_is_set(backup, path, clocks, set_first):  # noqa: F811
    periods = {"history_days": 90, "remember_visitors_days": 90}
    with open_memory(path, **periods if set_first else {}) as memory:
        assert bool(memory.import_archive(backup).notice) != set_first
    with open_memory(path, **periods) as memory:
        clocks.run(memory, 40)
        assert (len(memory.history()), len(memory.visitors())) == (1, 1)


def test_forget_leaves_no_byte_of_history_or_attributes_not_even_a_stale_copy(room, path):
    memory, ada = room.memory, room.memory.person("Ada")
    memory.set_attribute("Ada", "diagnosis", "earlier secret")
    memory.set_attribute("Ada", "diagnosis", "later secret")
    own = [log(memory, "Ada", number, cameras=("secret room",), position=(1.2345, 0, 0)) for number in range(30)]
    memory.memory.apply(Log(replace(own[0], person_id=memory.person("Bo").id, cameras=(), position=None)))
    with closing(sqlite3.connect(path)) as db:  # as rebalancing would leave them
        db.executescript(f"PRAGMA secure_delete = OFF; DELETE FROM {shard(ada.id)} WHERE arrived % 3 = 1")
    words = [b"secret", b"diagnosis", b"1.2345", ada.id.encode(), *(each.id.encode() for each in own[1:])]
    assert all(word in path.read_bytes() for word in words[:5])
    memory.forget("Ada")
    assert not [word for word in words if word in path.read_bytes()]
    assert names(memory.history()) == ["Bo"]


def test_someone_forgotten_during_a_visit_leaves_no_line(room, path):
    room.show(1)
    room.memory.forget("Ada")
    room.show(1)
    room.empty()
    assert sql(path, "SELECT * FROM history") == []


def test_history_and_attributes_travel_in_an_archive_once(room, tmp_path, monkeypatch):
    memory = room.memory
    monkeypatch.setattr("face_memory.storage.archive._VISITS_A_FILE", 2)
    memory.set_attribute("Ada", "drink", "thé\n緑")
    for number in range(5):
        log(memory, "Ada", number, cameras=("tür", "b"), robot="r", position=(5e5, 5.4e6, 2), frame_id="utm")
    log(memory, "Bo", 9)
    assert memory.export(tmp_path / "ada.zip", "Ada").visits == 5
    with open_memory(tmp_path / "other.db") as other:
        assert [other.import_archive(tmp_path / "ada.zip").visits for _ in range(2)] == [5, 0]
        assert other.history() == memory.history("Ada") and other.person("Ada") == memory.person("Ada")


def test_a_history_too_long_to_check_on_opening_still_opens(room, path, monkeypatch):
    monkeypatch.setattr(file, "_CHECKED_VISITS", 1)
    visit = log(room.memory, "Ada", 1)
    sql(path, f"UPDATE {shard(visit.person_id)} SET cameras = '['")
    with Admin.open(path) as admin:
        assert len(admin.people()) == 2
        refused(Code.STORE_FAILED, "damaged.*history", admin.history)


def test_the_command_prints_a_table_json_and_csv_in_which_names_stay_text(room, path, capsys):
    def run(*words):
        assert main(["--db", str(path), "history", *words]) == 0
        return capsys.readouterr().out

    room.memory.rename("Bo", "=1+1")
    log(room.memory, "Ada", time.time() - 3 * DAY)
    log(room.memory, "=1+1", time.time(), cameras=("@door",), position=(-1, 2, 3), frame_id="map")
    assert "Ada" in run() and "Ada" not in run("--since", "yesterday")
    assert run("--limit", "1").endswith("--limit shows more\n")
    assert [each["name"] for each in json.loads(run("--json"))] == ["=1+1", "Ada"]
    assert [each["name"] for each in json.loads(run("--json", "--until", "yesterday"))] == ["Ada"]
    first, second = csv.DictReader(io.StringIO(run("--csv").removeprefix("\ufeff")))
    assert (first["name"], first["cameras"], first["x"], second["name"]) == ("'=1+1", "'@door", "-1.0", "Ada")

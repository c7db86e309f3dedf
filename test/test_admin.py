import io
import json
import random
import stat
import threading
import zipfile

import cv2
import numpy as np
import pytest
from stored import ALAN, CARL, add, all_views, commits, contents, named, open_classic, portrait, refused, sql, teach
from support import photo, walk

from face_memory.api import FaceMemory
from face_memory.cli.main import main
from face_memory.errors import Code, FaceMemoryError
from face_memory.storage import archive


@pytest.fixture
def memory(tmp_path):
    with open_classic(tmp_path / "people.db") as memory:
        add(memory, "Zoë", 1)
        teach(memory, "Zoë", 2, "s1")
        teach(memory, "Zoë", 3, "s2", 2)
        add(memory, "Bo", 4, 1, learn=False)
        yield memory


@pytest.fixture
def other(tmp_path):
    with open_classic(tmp_path / "other.db") as memory:
        yield memory


@pytest.fixture
def file(memory, tmp_path):
    memory.export(tmp_path / "people.zip")
    return tmp_path / "people.zip"


@pytest.fixture
def run(memory, capsys):
    def run(*words, code=0, on=memory):
        assert main(["--db", on.settings.database, "--engine", "classic", *map(str, words)]) == code
        return capsys.readouterr()

    return run


def sources(memory, who="Zoë"):
    return sorted(view.visit or view.origin.value for view in all_views(memory, who))


def test_views_say_where_they_came_from_and_how_often_they_match(memory):
    assert sources(memory) == ["enrolled", "enrolled", "s1", "s1", "s1", "s2", "s2"]
    assert {(c.views[0].visit, c.matches, c.visits) for c in memory.views("Zoë")} == {
        ("", 1, 3),
        ("s1", 1, 2),
        ("s2", 1, 1),
    }
    jpeg = memory.thumbnail(all_views(memory, "Bo")[0].id)
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).shape[2] == 3


def test_a_dropped_view_no_longer_names_anyone(memory):
    memory.enroll("Bo", [portrait(ALAN)], force=True)
    assert named(memory, ALAN) == ["Bo"]
    view = max(all_views(memory, "Bo"), key=lambda view: view.created).id
    assert memory.drop_view(view).views == 1 and named(memory, ALAN) == [None]
    refused(Code.NOT_FOUND, view, memory.thumbnail, view)
    refused(Code.NOT_FOUND, view, memory.drop_view, view)


def test_the_last_enrolled_view_cannot_be_dropped(memory):
    first, last = (view.id for view in all_views(memory, "Zoë") if not view.visit)
    memory.drop_view(first)
    refused(Code.INVALID, "last enrolled view", memory.drop_view, last)
    assert memory.person("Zoë").views == 6


def test_an_undone_visit_goes_alone_and_teaches_no_more(memory):
    assert memory.undo_visit("Zoë", "s2") == 2
    teach(memory, "Zoë", 5, "s2")
    assert sources(memory) == ["enrolled", "enrolled", "s1", "s1", "s1"]
    for visit in ("s2", ""):
        refused(Code.NOT_FOUND, "no views learned", memory.undo_visit, "Zoë", visit)


def test_reset_goes_back_to_the_enrolled_views_and_later_visits_teach_again(memory):
    assert (memory.reset("Zoë"), memory.reset("Zoë")) == (5, 0)
    teach(memory, "Zoë", 5, "s3", 1)
    assert sources(memory) == ["enrolled", "enrolled", "s3"]


def test_read_only_refuses_every_change_but_exports(memory, file):
    with open_classic(memory.settings.database, read_only=True) as reader:
        view = all_views(reader, "Zoë")[0].id
        calls = [(reader.drop_view, view), (reader.undo_visit, "Zoë", "s1"), (reader.reset, "Zoë"), (reader.clear,)]
        for call in [*calls, (reader.import_archive, file)]:
            refused(Code.READ_ONLY, "read-only", *call)
        assert len(reader.export(file).people) == 2


def test_the_command_line_lists_drops_undoes_and_resets(memory, run, tmp_path):
    views = [view for cluster in json.loads(run("views", "zoë", "--json").out) for view in cluster["views"]]
    view = next(view["id"] for view in views if view["visit"] == "s2")
    assert view in run("views", "Zoë", "--save", tmp_path / "faces").out
    assert (tmp_path / "faces" / f"{view}.jpg").read_bytes() == memory.thumbnail(view)
    assert "6 views left" in run("drop-view", view).out
    assert "3 learned views" in run("undo-visit", "Zoë", "s1").out
    assert "1 learned view" in run("reset", "Zoë").out
    assert sources(memory) == ["enrolled", "enrolled"]


def test_clear_needs_confirmation(memory, run, monkeypatch):
    for answer in ("", "no\n", "\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        assert "2 people" in run("clear", code=1).err and len(memory.people()) == 2
    monkeypatch.setattr("sys.stdin", io.StringIO("yes\n"))
    assert "Forgot 2 people" in run("clear").out and memory.people() == []
    add(memory, "New", 9)
    assert "Forgot 1 person" in run("clear", "--yes").out


def test_an_archive_moves_everything_and_a_second_import_changes_nothing(memory, other, file):
    memory.add_strangers([portrait(CARL)])
    memory.enroll("Alan", [portrait(ALAN)])
    with memory.stream(camera="door") as camera:
        for i in range(10):
            camera.process(portrait(ALAN), i / 30)
    add(memory, "Bo", 5, new_person=True)
    memory.export(file)
    done = other.import_archive(file)
    assert (len(done.added), done.clashes, done.strangers) == (4, [], 1)
    assert other.people() == memory.people() and contents(other) == contents(memory)
    assert other.person("Alan").last_seen.camera == "door" and named(other, ALAN) == ["Alan"]
    before = other.settings.database_path.read_bytes()
    done = other.import_archive(file)
    assert (len(done.unchanged), done.strangers) == (4, 0) and other.settings.database_path.read_bytes() == before
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_an_archive_of_chosen_people_holds_nobody_else(memory, other, run, tmp_path):
    memory.add_strangers([portrait(CARL)])
    assert "1 person" in run("export", tmp_path / "bo.zip", "bo", memory.person("Bo").id).out
    assert len(zipfile.ZipFile(tmp_path / "bo.zip").namelist()) == 3
    assert "Imported 1 person" in run("import", tmp_path / "bo.zip", on=other).out
    assert [person.name for person in other.people()] == ["Bo"]
    assert "nobody has the name" in run("export", tmp_path / "none.zip", "Cy", code=1).err


def test_an_import_undoes_no_rename_merge_or_reset_and_brings_new_enrolled_views(memory, other, file):
    other.import_archive(file)
    other.merge("Bo", "Zoë")
    other.reset(other.rename("Zoë", "Zed").id)
    before = contents(other)
    assert len(other.import_archive(file).unchanged) == 2 and contents(other) == before
    add(memory, "Zoë", 7, 1)
    memory.export(file)
    assert [(person.name, person.views) for person in other.import_archive(file).updated] == [("Zed", 4)]


@pytest.mark.parametrize(("choice", "views"), [("merge", [4, 1]), ("keep-both", [2, 1, 7])])
def test_a_name_clash_is_reported_and_settled_only_on_request(other, file, run, choice, views):
    here = add(other, "ZOË", 8)
    said = run("import", file, code=1, on=other).err
    assert "Zoë" in said and here.id in said and [person.views for person in other.people()] == [2, 1]
    run("import", file, "--on-clash", choice, on=other)
    start = commits(other.settings.database_path)
    run("import", file, "--on-clash", choice, on=other)
    assert [person.views for person in other.people()] == views and commits(other.settings.database_path) == start


def test_export_replaces_only_an_earlier_archive(memory, file, tmp_path):
    (letter := tmp_path / "letter.txt").write_text("Dear")
    refused(Code.INVALID, "not an archive", memory.export, letter)
    refused(Code.INVALID, "database itself", memory.export, memory.settings.database)
    refused(Code.STORE_FAILED, "cannot write", memory.export, tmp_path / "no" / "folder.zip")
    assert letter.read_text() == "Dear" and len(memory.export(file, "Bo").people) == 1


def test_an_export_during_changes_is_of_one_moment(memory, tmp_path):
    def churn():
        for i in range(9):
            add(memory, "New", 100 + i, 1)
            memory.merge("New", "Bo")

    thread, totals = threading.Thread(target=churn), []
    with open_classic(memory.settings.database, read_only=True) as reader:
        thread.start()
        while thread.is_alive():
            reader.export(tmp_path / "now.zip")
            totals.append(sum(len(entry.crops) for entry in archive.read(tmp_path / "now.zip")))
    assert totals == sorted(totals) and len(set(totals)) > 1 and memory.person("Bo").views == 10


def test_a_cut_or_scratched_archive_imports_whole_or_not_at_all(memory, other, file):
    sound, rng, refusals = file.read_bytes(), random.Random(0), 0
    for trial in range(120):
        at = rng.randrange(len(sound) - 900 if trial % 2 else 0, len(sound))  # half of them in the directory
        file.write_bytes(sound[:at] + (bytes([sound[at] ^ 1 << trial % 8]) + sound[at + 1 :] if trial % 5 else b""))
        try:
            other.import_archive(file)
        except FaceMemoryError as error:
            assert "nothing was imported" in str(error) and other.people() == []
            refusals += 1
        else:
            assert contents(other) == contents(memory)
            other.clear()
    assert refusals > 60


def rewrite(file, suffix, change):
    """Change the last member with this suffix."""
    with zipfile.ZipFile(file) as old:
        members = {name: old.read(name) for name in old.namelist()}
    name = [name for name in members if name.endswith(suffix)][-1]
    members[name] = change(members[name])
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in members.items():
            new.writestr(name, content)


def person(**values):
    return "person.json", lambda text: json.dumps(json.loads(text) | values)


def view(**values):
    def change(text):
        given = json.loads(text)
        given["clusters"][0]["views"][0] |= values
        return json.dumps(given)

    return "person.json", change


BAD = {
    "newer release": ("manifest.json", lambda text: text.replace(b'"version": 2', b'"version": 3')),
    "used twice": (
        "manifest.json",
        lambda text: json.dumps(json.loads(text) | {"people": json.loads(text)["people"] * 2}),
    ),
    "name is empty": person(name=" "),
    "bad time": person(created=float("nan")),
    "no enrolled view": view(origin="learned"),
    "bad id": view(id="../../x"),
    "bad landmarks": view(landmarks=[[1, 1]] * 5),
    "is missing": view(quality={}),
    "recursion": ("person.json", lambda _: "[" * 200_000),
    "truncated": (".jpg", lambda jpeg: jpeg[:-60]),
    r"bad \S+jpg": (".jpg", lambda _: cv2.imencode(".jpg", np.zeros((2000, 2000), np.uint8))[1].tobytes()),
    "over the limit": (".jpg", lambda jpeg: jpeg + bytes(5_000_000)),
}


@pytest.mark.parametrize("cause", BAD)
def test_an_archive_with_one_bad_part_changes_nothing(other, file, cause):
    rewrite(file, *BAD[cause])
    with pytest.raises(FaceMemoryError, match=f"{cause}.*nothing was imported"):
        other.import_archive(file)
    assert sql(other.settings.database, "SELECT count(*) FROM crops") == [(0,)]


def test_an_oversized_archive_is_refused_unread(other, file, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive, "MAX_VIEWS", 7)
        refused(Code.TOO_LARGE, "7 views", other.import_archive, file)
    with file.open("ab") as grown:
        grown.truncate(archive.MAX_BYTES + 1)
    refused(Code.TOO_LARGE, "1000 MB", other.import_archive, file)
    assert other.people() == []


def test_people_exported_under_classic_are_recognized_under_neural(tmp_path, data, models):
    people = range(40, 50)
    with open_classic(tmp_path / "classic.db") as classic:
        for each in people:
            classic.enroll(f"Person {each}", walk(data, each, range(1, 8)))
        classic.export(tmp_path / "people.zip")
    with FaceMemory(tmp_path / "neural.db", "neural") as neural:
        neural.import_archive(tmp_path / "people.zip")
        found = [neural.identify(photo(data, each, 18))[0].name for each in [*people, 50, 51]]
    assert found == [*(f"Person {each}" for each in people), None, None]


# As the first release wrote it. Never edit this: a new version gets a test of its own.
VERSION_1 = {
    "manifest.json": '{"format": "face_memory archive", "version": 1, "people": ["p1"]}',
    "p1/person.json": """{"name": "Zoë", "learn": false, "created": 1700000000,
        "last_seen": {"time": 1800000000, "camera": "door", "position": [0.5, 0, 2]},
        "clusters": [{"matched": "100", "views": [{
            "id": "v1", "origin": "enrolled", "created": 1700000000, "visit": "", "engine": "classic",
            "quality": {"size": 90, "sharpness": 0.9, "brightness": 0.5, "clipped": 0, "yaw": 0, "pitch": 0,
                        "roll": 0, "detection": 0.95},
            "landmarks": [[38, 52], [74, 52], [56, 72], [42, 92], [71, 92]]}]}]}""",
}


def test_an_archive_of_version_1_imports(other, tmp_path):
    jpeg = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 256, (112, 112, 3), np.uint8))[1].tobytes()
    with zipfile.ZipFile(tmp_path / "old.zip", "w") as old:
        for name, content in (VERSION_1 | {"p1/v1.jpg": jpeg}).items():
            old.writestr(name, content)
    (zoe,), (cluster,) = other.import_archive(tmp_path / "old.zip").added, other.views("p1")
    assert (zoe.name, zoe.learn, zoe.last_seen.position) == ("Zoë", False, (0.5, 0, 2))
    assert (cluster.matched, cluster.visits, other.thumbnail("v1")) == (1, 3, jpeg)

"""Archives as people pass them on, and the agreement of writing with reading. No engine or database is needed."""

import json
import math
import random
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest
from camera_messages import colour_chart
from support import refused

from face_memory.errors import Code
from face_memory.gallery.records import DISTRACTORS, Origin, Person, Sighting
from face_memory.storage import archive
from face_memory.storage.archive import Entry, StoredCluster, StoredView
from face_memory.vision.face import Quality

ADA, BO = "p0123456789ab", "p2"
JPEG = cv2.imencode(".jpg", colour_chart(16, 16))[1].tobytes()
LANDMARKS = np.float32([[4, 5], [11, 5], [8, 8], [5, 12], [11, 12]])
VIEW = StoredView("", Origin.ENROLLED, 1.7e9, "", "classic", Quality(90, 0.9, 0.5, 0, 0, 0, 0, 0.95), LANDMARKS)


def entry(person_id, name, created=1.7e9, seen=None, count=1, **view):
    views = [replace(VIEW, id=f"v{person_id}_{i}", **view) for i in range(count)]
    person = Person(person_id, name, 1, count, True, created, seen)
    return Entry(person, [StoredCluster("", 1, 1, views)], {each.id: JPEG for each in views})


ENTRIES = [entry(ADA, "Ada", seen=Sighting(1.8e9, "tür", (5e5, 5.4e6, 2.0))), entry(BO, "Bo")]


@pytest.fixture
def file(tmp_path):
    archive.write(tmp_path / "people.zip", ENTRIES)
    return tmp_path / "people.zip"


def members(file):
    with zipfile.ZipFile(file) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def pack(file, content):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, data in content.items():
            opened.writestr(name, data)


def edit(file, member, **values):
    content = members(file)
    pack(file, content | {member: json.dumps(json.loads(content[member]) | values)})


def as_the_first_release_wrote_it(file):
    manifest = {"format": archive.KIND, "version": 1, "people": [ADA, BO]}
    pack(file, members(file) | {"manifest.json": json.dumps(manifest)})


@pytest.mark.parametrize("prefix", ["", "./", "/", "people/", "./Büro/people (1)/"])
@pytest.mark.parametrize("slash", ["/", "\\"])
def test_an_archive_that_was_zipped_again_reads_the_same(file, prefix, slash):
    content = {prefix + name: data for name, data in members(file).items()}
    content |= {f"__MACOSX/{prefix}{name}": b"fork" for name in ("._manifest.json", "manifest.json")}
    content |= {f"{prefix}{name}": b"" for name in (f"{ADA}/", ".DS_Store", f"{ADA}/Thumbs.db", f"{BO}/._v.jpg")}
    pack(file, {name.replace("/", slash): data for name, data in content.items()})
    assert archive.read(file) == ENTRIES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_that_notepad_saved_reads_the_same(file, encoding):
    content, name = members(file), f"{ADA}/person.json"
    pack(file, content | {name: content[name].decode().replace("\n", "\r\n").encode(encoding)})
    assert archive.read(file) == ENTRIES


def test_two_archives_in_one_zip_are_not_chosen_between(file):
    pack(file, {f"{folder}/{name}": data for folder in ("may", "june") for name, data in members(file).items()})
    with refused(Code.INVALID, "several archives (may, june)"):
        archive.read(file)


def test_a_member_under_two_spellings_is_not_chosen_between(file):
    pack(file, members(file) | {f"{BO}\\person.json": "{}"})
    with refused(Code.INVALID, f"{BO}/person.json: it is there more than once"):
        archive.read(file)


def test_export_does_not_replace_a_zip_that_has_an_archive_among_other_things(file):
    pack(file, {f"robot/{name}": data for name, data in members(file).items()} | {"thesis.tex": "years of work"})
    with refused(Code.INVALID, "choose another name"):
        archive.write(file, ENTRIES)


@pytest.mark.parametrize("member", ["manifest.json", f"{BO}/person.json", f"{BO}/v{BO}_0.jpg"])
@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "cut by two", "other JSON"])
def test_an_error_names_the_member_at_fault(file, member, damage):
    content = members(file)
    data = content.pop(member)
    if damage != "missing":
        content[member] = {"empty": b"", "cut": data[:-30], "cut by two": data[:-2], "other JSON": b"[]"}[damage]
    pack(file, content)
    with pytest.raises(archive.FaceMemoryError, match=f"{member}: .*nothing was imported"):
        archive.read(file)


NO_NAMES = [ADA, ADA.upper(), "pffffffffffff", "\u3164"]


@pytest.mark.parametrize(("who", "name"), [(ADA, BO), *((BO, name) for name in NO_NAMES)], ids=ascii)
def test_a_name_that_could_not_be_given_is_refused_in_an_edited_archive(file, who, name):
    edit(file, f"{who}/person.json", name=name)
    with refused(Code.INVALID, f"{who}/person.json: the name"):
        archive.read(file)


@pytest.mark.parametrize("name", NO_NAMES, ids=ascii)
def test_someone_whose_name_an_earlier_release_let_in_is_exported_and_imported(file, name, caplog):
    edit(file, f"{BO}/person.json", name=name)
    as_the_first_release_wrote_it(file)
    expected = [ENTRIES[0], entry(BO, f"Unnamed {BO}")]
    assert archive.read(file) == expected
    archive.write(file, [ENTRIES[0], entry(BO, name)])
    assert archive.read(file) == expected
    assert caplog.text.count(f"Unnamed {BO}") == 2


def test_someone_may_be_called_strangers_beside_the_distractors(file):
    entries = [entry(DISTRACTORS, DISTRACTORS), entry(BO, DISTRACTORS)]
    archive.write(file, entries)
    assert archive.read(file) == entries


@pytest.mark.parametrize("depth", [1e10, math.nan, math.inf])
def test_a_wild_position_in_an_earlier_backup_costs_only_that_position(file, depth):
    edit(file, f"{BO}/person.json", last_seen={"time": 5, "camera": "door", "position": [0, 0, depth]})
    assert archive.read(file)[1].person.last_seen == Sighting(5, "door", None)


def test_whatever_numbers_and_text_are_written_are_read(file):
    rng = random.Random(0)
    numbers = [0, -1.5, 2, 1e10, -1e300, math.nan, math.inf, -math.inf, np.float32(3), np.float64("nan")]
    cameras = ["", "/head/image_raw", "a\nb", "a\0b", "caf\udce9", "李" * 5000]
    for _ in range(150):
        time, created, taken, *rest = rng.choices(numbers, k=14)
        seen = Sighting(time, rng.choice(cameras), rng.choice([None, tuple(rest[:3])]))
        written = entry(ADA, "Ada", created, seen, quality=Quality(*rest[3:]))
        written.clusters[0].views[0] = replace(written.clusters[0].views[0], created=taken)
        archive.write(file, [written])
        (read,) = archive.read(file)
        assert (read.person.name, read.crops) == ("Ada", written.crops)
        json.loads(members(file)[f"{ADA}/person.json"], parse_constant=pytest.fail)
        archive.write(file, [read])
        assert archive.read(file) == [read]


def test_the_limit_on_json_grows_with_the_views(file, monkeypatch):
    monkeypatch.setattr(archive, "MAX_JSON_BYTES", 1000)
    archive.write(file, [entry(DISTRACTORS, DISTRACTORS, count=50, landmarks=LANDMARKS / 3)])
    assert len(archive.read(file)[0].crops) == 50


def test_what_would_not_import_is_not_written_over_the_last_backup(file):
    with refused(Code.STORE_FAILED, f"landmarks of the view v{BO}_0"):
        archive.write(file, [entry(BO, "Bo", landmarks=LANDMARKS * np.nan)])
    assert archive.read(file) == ENTRIES

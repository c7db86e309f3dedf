"""The command line as a user meets it: real processes, files and databases."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from camera_messages import image_message
from network_cameras import LOGIN, PASSWORD, Camera
from photo_files import HAS_HEIC, HEIC_FILES, save_bag, save_every_kind, save_video
from rendered_faces import portrait

from face_memory.media.drawing import KNOWN_COLOUR
from face_memory.media.sources import open_source
from face_memory.models import FILES

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "face_memory.cli"]
ZOE = 'Zoë "李" O\'Neil/2'
WALL = np.full((200, 200, 3), 200, np.uint8)


def run(db, *words, code=0):
    done = subprocess.run([*COMMAND, "--db", db, *words], cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def ask(db, *words, code=0):
    return json.loads(run(db, *words, "--json", code=code).stdout)


def names(db):
    return [person["name"] for person in ask(db, "people")]


def watch(db, *words):
    return [json.loads(line) for line in run(db, "watch", *words, "--json").stdout.splitlines()]


@pytest.fixture(scope="module")
def photos(data, tmp_path_factory):
    """photos[person][pan]"""
    folder = tmp_path_factory.mktemp("photos")
    paths = {person: {pan: folder / f"{person}{pan:+}.jpg" for pan in (-15, 0, 15)} for person in (1, 2, 3)}
    for person, poses in paths.items():
        for pan, path in poses.items():
            cv2.imwrite(str(path), portrait(data, person, pan=pan))
    return paths


@pytest.fixture(scope="module")
def enrolled(models, data, photos, tmp_path_factory):
    db = tmp_path_factory.mktemp("enrolled") / "people.db"
    run(db, "enroll", ZOE, photos[1][0], photos[1][15])
    run(db, "enroll", "Signer", data / "clips/signer_a/again.mkv")
    return db


@pytest.fixture
def db(enrolled, tmp_path):
    return Path(shutil.copy(enrolled, tmp_path))


@pytest.fixture
def new_db(tmp_path):
    return tmp_path / "new" / "people.db"


def test_help_loads_none_of_the_heavy_libraries():
    program = "import sys; from face_memory.cli.main import build_parser; build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split()
    assert "face_memory.cli.watch" in loaded and not {"numpy", "cv2", "PIL", "scipy"} & set(loaded)


@pytest.mark.parametrize("words", [[], ["enroll"], ["enroll", "Ada"], ["enroll", "Ada", "a.jpg", "--tree", "."]])
def test_misuse_shows_the_usage(new_db, words):
    assert "usage:" in run(new_db, *words, code=2).stderr


def test_a_wrong_setting_is_refused_with_its_bounds(new_db):
    assert "from 0.0 to 0.2" in run(new_db, "people", "--stranger-rate", "5", code=1).stderr


def test_listing_an_empty_memory_creates_no_file(new_db):
    assert ask(new_db, "people") == []
    assert not new_db.exists()


def test_identify_names_the_known_and_not_the_stranger(db, photos):
    known, stranger = ask(db, "identify", photos[1][-15], photos[2][0])
    assert (known["file"], known["name"], known["state"]) == (str(photos[1][-15]), ZOE, "KNOWN")
    assert 0.5 < known["confidence"] <= 1 and 100 < known["box"][3] < 220
    assert (stranger["name"], stranger["state"]) == (None, "UNKNOWN")
    assert ZOE in run(db, "identify", photos[1][-15]).stdout


def test_every_kind_of_file_gives_the_same_name_at_the_same_place(db, data, tmp_path):
    paths = save_every_kind(portrait(data, 1, pan=-15), tmp_path / "Fotos für 李")
    paths.append(Path(shutil.copy(paths[0], paths[0].with_name(os.fsdecode(b"caf\xe9.png")))))
    if HAS_HEIC:
        paths.append(Path(shutil.copy(HEIC_FILES / "portrait.heic", paths[0].with_name("IMG_0001.HEIC"))))
    faces = ask(db, "identify", paths[0].parent)
    assert {face["file"]: face["name"] for face in faces} == {str(path): ZOE for path in paths}
    assert all(face["box"] == pytest.approx(faces[0]["box"], abs=12) for face in faces)


def test_bad_photos_are_reported_by_name_and_the_rest_go_in(models, new_db, photos, tmp_path):
    folder = tmp_path / "album"
    folder.mkdir()
    (folder / "1-cut.jpg").write_bytes(photos[2][0].read_bytes()[:3000])
    (folder / "2-phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    shutil.copy(photos[2][0], folder / "3-good.JPG")
    cv2.imwrite(str(folder / "4-wall.png"), WALL)
    (folder / "notes.txt").write_text("stray")
    done = run(new_db, "enroll", "Ben", "--json", folder)
    result = json.loads(done.stdout)
    skipped = {Path(each["file"]).name: each["code"] for each in result["skipped"]}
    assert result["added"] == 1
    assert skipped == {"1-cut.jpg": "bad_image", "2-phone.HEIC": "bad_image", "4-wall.png": "no_face"}
    assert all(name in done.stderr for name in skipped) and "HEIC photo" in done.stderr


def test_nothing_usable_is_an_error_and_enrolls_nobody(db, tmp_path):
    cv2.imwrite(str(tmp_path / "wall.png"), WALL)
    assert ask(db, "enroll", "Ben", tmp_path / "wall.png", code=1)["code"] == "no_face"
    assert "missing.jpg: no such file" in run(db, "enroll", "Ben", tmp_path / "missing.jpg", code=1).stderr
    assert names(db) == ["Signer", ZOE]


@pytest.mark.parametrize("engine", ["neural", "classic"])
def test_a_tree_enrolls_each_folder_and_reports_the_one_that_failed(request, engine, new_db, photos, tmp_path):
    if engine == "neural":
        request.getfixturevalue("models")
    for name, files in {"Ann": photos[1].values(), "Empty": [], "Иван": photos[2].values(), ".git": []}.items():
        (tmp_path / "tree" / name).mkdir(parents=True)
        for file in files:
            shutil.copy(file, tmp_path / "tree" / name)
    assert "Empty" in run(new_db, "--engine", engine, "enroll", "--tree", tmp_path / "tree", code=1).stderr
    faces = ask(new_db, "identify", photos[1][0], photos[2][0], "--engine", engine)
    assert [face["name"] for face in faces] == ["Ann", "Иван"]


def test_a_tree_may_be_flat_and_a_name_that_is_there_twice_is_one_person(models, new_db, photos, tmp_path):
    tree = tmp_path / "staff"
    (tree / "Cy").mkdir(parents=True)
    files = {"Dr. Ann Lee.JPG": photos[1][0], "dr. ann lee.png": photos[1][15], "Иван.jpeg": photos[2][0]}
    for name, file in (files | {"Cy/1.jpg": photos[3][0], "._Иван.jpeg": photos[2][0]}).items():
        shutil.copy(file, tree / name)
    cv2.imwrite(str(tree / "wall.png"), WALL)
    (tree / "Thumbs.db").touch()
    results = ask(new_db, "enroll", "--tree", tree, "--new-person", code=1)
    outcomes = {each["name"]: each.get("views") or each["code"] for each in results}
    assert outcomes == {"Cy": 1, "Dr. Ann Lee": 2, "wall": "no_face", "Иван": 1}
    faces = ask(new_db, "identify", photos[1][-15], photos[2][15])
    assert [face["name"] for face in faces] == ["Dr. Ann Lee", "Иван"]


@pytest.mark.parametrize("kind", ["folder of ts", "video without extension", "photo without extension", "bag"])
def test_enroll_takes_what_watch_takes(models, new_db, data, tmp_path, kind):
    frames, path, options = [portrait(data, 1, pan=pan) for pan in (0, 15)] * 8, tmp_path / "given", []
    if kind == "folder of ts":
        path.mkdir()
        save_video(path / "door.TS", frames, 25, "mpg2")
    elif kind == "video without extension":
        save_video(tmp_path / "a.avi", frames).rename(path)
    elif kind == "photo without extension":
        path.write_bytes(cv2.imencode(".jpg", frames[0])[1].tobytes())
    else:
        pytest.importorskip("rosbags")
        topics = {"/door": frames, "/wall": [WALL] * 16}
        save_bag(path, {topic: [image_message(each, "rgb8") for each in images] for topic, images in topics.items()})
        options = ["--topic", "/door"]
    result = ask(new_db, "enroll", "Ann", path, *options)
    assert result["added"] > 0 and not result["skipped"]


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_watch_names_the_person_before_a_network_camera_and_never_prints_its_password(db, data, scheme):
    with Camera(scheme, portrait(data, 1, pan=-15)) as camera:
        words = [*COMMAND, "--db", db, "watch", camera.address(), "-v"]
        with subprocess.Popen(words, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            lines = []
            for line in process.stdout:
                lines.append(line)
                if f"ARRIVED     {ZOE}" in line:
                    process.terminate()
        assert process.returncode == 0 and PASSWORD[:6] not in "".join(lines)
        refusal = run(db, "watch", camera.address(f"{LOGIN}x"), "-v", "--json", code=1)
    assert "check the user, the password" in refusal.stderr
    assert PASSWORD[:6] not in refusal.stdout + refusal.stderr


def test_a_command_for_files_does_not_repeat_a_cameras_address(new_db):
    refusal = run(new_db, "enroll", "Ann", f"rtsp://{LOGIN}@127.0.0.1/live", code=1)
    assert "face-memory watch" in refusal.stderr and PASSWORD[:6] not in refusal.stderr


def test_a_known_face_needs_force_to_get_a_second_name_and_merge_undoes_it(db, photos):
    assert "--force" in run(db, "enroll", "Twin", photos[1][-15], code=1).stderr
    run(db, "enroll", "Twin", photos[1][-15], "--force")
    run(db, "merge", "twin", ZOE)
    assert [(each["name"], each["views"]) for each in ask(db, "people")][1:] == [(ZOE, 3)]


def test_a_namesake_from_several_videos_is_one_new_person(db, data):
    second = ask(db, "enroll", "Signer", data / "clips/signer_c", "--new-person", "--no-learn")
    assert not second["skipped"]
    assert [each["learn"] for each in ask(db, "people") if each["name"] == "Signer"] == [True, False]
    assert second["id"] in run(db, "forget", "Signer", code=1).stderr


def test_rename_keeps_the_id_and_forget_removes_the_person(db, photos):
    before = ask(db, "people")[1]
    run(db, "rename", before["id"], "Ada")
    assert before["id"] in next(line for line in run(db, "people").stdout.splitlines() if line.startswith("Ada "))
    run(db, "forget", "ada")
    assert [face["name"] for face in ask(db, "identify", photos[1][0])] == [None]
    assert "ada" in run(db, "forget", "ada", code=1).stderr


def test_strangers_are_stored_but_are_not_people(db, photos):
    assert ask(db, "strangers", photos[2][0], photos[3][0])["added"] == 2
    assert names(db) == ["Signer", ZOE]


def test_watch_reports_one_visit_draws_it_and_changes_nothing(db, data, tmp_path):
    before = db.read_bytes()
    *frames, totals = lines = watch(db, data / "clips/signer_a/help.mkv", "--output", tmp_path / "seen.mp4")
    assert [event["kind"] for line in lines for event in line["events"] if event["name"]] == ["ARRIVED", "LEFT"]
    assert totals["named"][0]["name"] == "Signer" and totals["named"][0]["frames"] > 0.9 * len(frames)
    assert db.read_bytes() == before
    drawn = [image for image, _ in open_source(tmp_path / "seen.mp4")]
    assert len(drawn) == len(frames) == totals["frames"]
    assert (np.abs(drawn[-1] - np.array(KNOWN_COLOUR)).max(axis=2) < 40).sum() > 300


def test_watch_learns_when_asked(db, data):
    folder = data / "pointing04/Person01"
    before = ask(db, "people")[1]["views"]
    gained = watch(db, folder, "--learn")[-1]["views_gained"]
    assert gained > 0 and ask(db, "people")[1]["views"] == before + gained


def test_watch_names_the_person_in_a_bag(db, data, tmp_path):
    pytest.importorskip("rosbags")
    bag = save_bag(tmp_path / "bag", {"/camera": [image_message(portrait(data, 1, pan=-15), "nv12")] * 10})
    assert f"ARRIVED     {ZOE}" in run(db, "watch", bag).stdout


def test_watch_never_writes_over_its_source(db, data, tmp_path):
    clip = Path(shutil.copy(data / "clips/signer_a/no.mkv", tmp_path))
    assert "overwrite" in run(db, "watch", clip, "-o", clip, code=1).stderr
    assert clip.read_bytes() == (data / "clips/signer_a/no.mkv").read_bytes()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_watch_leaves_a_whole_video(db, data, tmp_path, number):
    (tmp_path / "frames").mkdir()
    for index in range(3000):
        (tmp_path / "frames" / f"{index}.jpg").symlink_to(data / "faces96/p01/01.jpg")
    words = ["--db", db, "watch", tmp_path / "frames", "--json", "-o", tmp_path / "seen.mp4"]
    with subprocess.Popen([*COMMAND, *words], cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.send_signal(number)
        frames = json.loads(process.stdout.readlines()[-1])["frames"]
    assert process.returncode == 0 and 0 < frames < 3000
    assert len(list(open_source(tmp_path / "seen.mp4"))) == frames


def test_a_damaged_database_is_explained_and_left_alone(tmp_path):
    db = tmp_path / "people.db"
    db.write_text("not a database " * 100)
    assert str(db) in run(db, "forget", "Ada", code=1).stderr
    assert db.read_text() == "not a database " * 100


def test_models_are_fetched_once_and_checked(models, new_db, tmp_path, monkeypatch):
    options = ["models", "--model-dir", tmp_path / "models"]
    assert "could not download" in run(new_db, *options, code=1).stderr
    for model in FILES:
        served = tmp_path / "hub" / model.repository / "resolve/main" / model.name
        served.parent.mkdir(parents=True)
        served.symlink_to(models / model.name)
    monkeypatch.setenv("HF_ENDPOINT", (tmp_path / "hub").as_uri())
    assert not ask(new_db, *options, "--check", code=1)["ready"]
    assert ask(new_db, *options)["ready"]
    (tmp_path / "models" / FILES[0].name).write_bytes(b"damaged")
    assert not ask(new_db, *options, "--check", code=1)["ready"]

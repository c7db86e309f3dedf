import os
import resource
import struct

import numpy as np
import pytest
from camera_messages import colour_chart, compressed_message, difference, image_message, raw_message, zstd_message
from photo_files import save_bag, save_video
from PIL import Image

from face_memory.errors import FaceMemoryError
from face_memory.media.recording import Recording
from face_memory.media.sources import open_source

FRAMES = [colour_chart() // 2 + 10 * i for i in range(12)]
RAW = [image_message(frame, "yuyv", padding=6) for frame in FRAMES]
JPEGS = [compressed_message(frame, "jpg") for frame in FRAMES]
DEPTH = [raw_message(np.ones((48, 64), np.uint16), "16UC1")] * 12


@pytest.fixture
def rosbags():
    pytest.importorskip("rosbags")


def assert_gives_the_frames(source, fps):
    assert (source.total, source.fps) == (len(FRAMES), pytest.approx(fps))
    images, stamps = zip(*source, strict=True)
    assert all(difference(image, frame) < 4 for image, frame in zip(images, FRAMES, strict=True))
    assert np.allclose(np.diff(stamps), 1 / fps)


def test_a_video_gives_its_frames_at_its_own_pace(tmp_path):
    assert_gives_the_frames(open_source(save_video(tmp_path / "Zoë 李: 100%.AVI", FRAMES)), 20)


def test_a_folder_gives_its_frames_in_order(tmp_path):
    for index, frame in enumerate(FRAMES):
        Image.fromarray(frame[..., ::-1].copy()).save(tmp_path / f"frame{index}.png")
    assert_gives_the_frames(open_source(tmp_path), 10)


def test_a_bad_photo_in_a_folder_is_reported_and_the_rest_are_read(tmp_path, caplog):
    (tmp_path / "1.jpg").write_text("not a photo")
    (tmp_path / "2.jpg").write_bytes(JPEGS[0].data)
    assert len(list(open_source(tmp_path))) == 1
    assert "1.jpg" in caplog.text


def test_a_truncated_video_gives_what_it_has_and_says_so(tmp_path, caplog):
    path = save_video(tmp_path / "cut.avi", FRAMES * 20)
    os.truncate(path, path.stat().st_size // 2)
    assert 50 < len(list(open_source(path))) < 130
    assert "truncated" in caplog.text


def test_what_is_no_source_is_explained(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / os.fsdecode(b"caf\xe9.mp4")).touch()
    for spec, cause in [
        (tmp_path / "missing.mp4", "no such file"),
        (tmp_path / "empty", "no image"),
        (tmp_path / "text.mp4", "not a video"),
        (tmp_path / os.fsdecode(b"caf\xe9.mp4"), "UTF-8"),
        (9999, "no webcam 9999"),
    ]:
        with pytest.raises(FaceMemoryError, match=cause):
            list(open_source(spec))


@pytest.mark.parametrize(("storage", "pattern"), [("MCAP", "*.mcap"), ("SQLITE3", "*.db3")])
@pytest.mark.parametrize("messages", [RAW, JPEGS], ids=["raw", "compressed"])
def test_a_bag_gives_its_camera_from_the_folder_or_the_file(tmp_path, rosbags, storage, pattern, messages):
    bag = save_bag(tmp_path / "bag", {"/depth/image": DEPTH, "/image": messages, "/image/compressed": JPEGS}, storage)
    assert_gives_the_frames(open_source(bag), 20)
    assert_gives_the_frames(open_source(next(bag.glob(pattern))), 20)


def test_a_zstd_topic_in_a_bag_is_a_twin_and_can_be_chosen(tmp_path, rosbags):
    bag = save_bag(tmp_path / "bag", {"/image": RAW, "/image/zstd": list(map(zstd_message, RAW))})
    assert_gives_the_frames(open_source(bag), 20)
    assert_gives_the_frames(open_source(bag, "/image/zstd"), 20)


def test_a_bag_with_two_cameras_needs_a_topic(tmp_path, rosbags):
    bag = save_bag(tmp_path / "bag", {"/left": RAW[::-1], "/right": RAW})
    for topic in ("", "/rear"):
        with pytest.raises(FaceMemoryError, match="/left, /right"):
            open_source(bag, topic)
    assert_gives_the_frames(open_source(bag, "right"), 20)


def test_bad_frames_in_a_bag_are_reported_once_and_the_next_good_one_works(tmp_path, rosbags, caplog):
    assert len(list(open_source(save_bag(tmp_path / "bag", {"/camera": DEPTH + RAW})))) == len(RAW)
    assert caplog.text.count("/camera: this is a depth image") == 1


@pytest.mark.parametrize(("storage", "pattern"), [("MCAP", "*.mcap"), ("SQLITE3", "*.db3")])
def test_a_damaged_bag_is_explained(tmp_path, rosbags, storage, pattern):
    bag = save_bag(tmp_path / "bag", {"/camera": RAW}, storage)
    os.truncate(next(bag.glob(pattern)), 5000)
    with pytest.raises(FaceMemoryError, match="cannot be read"):
        list(open_source(bag))


def test_a_phone_video_is_turned_upright(tmp_path):
    with Recording(tmp_path / "phone.mp4", 30) as recording:
        recording.add(np.rot90(FRAMES[0]).copy())
    content = bytearray((tmp_path / "phone.mp4").read_bytes())
    quarter_turn = (0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)  # the track header's matrix, in fixed point
    struct.pack_into(">9i", content, content.index(b"tkhd") + 44, *quarter_turn)
    (tmp_path / "phone.mp4").write_bytes(content)
    assert difference(next(iter(open_source(tmp_path / "phone.mp4")))[0], FRAMES[0]) < 6


@pytest.mark.parametrize("name", ["out.mp4", "out.avi", "out.mkv"])
def test_a_recording_that_did_not_fit_on_the_disk_is_an_error(tmp_path, name):
    random, limits = np.random.default_rng(0), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        with pytest.raises(FaceMemoryError, match="incomplete"), Recording(tmp_path / name, 30) as recording:
            for _ in range(60):
                recording.add(random.integers(256, size=(240, 320, 3), dtype=np.uint8))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("name", ["out.mp4", "out.AVI", "out.mkv", "out.mov"])
def test_a_recording_keeps_every_frame_when_the_size_changes(tmp_path, name):
    with Recording(tmp_path / name, 29.97002997) as recording:
        for size in [(65, 49), (128, 96), (30, 90)]:
            recording.add(colour_chart(*size))
    images = [image for image, _ in open_source(tmp_path / name)]
    assert len(images) == 3
    assert difference(images[1], colour_chart()) < 6

import itertools
import subprocess
import sys
import threading
import time
from pathlib import Path

import cv2
import pytest
from camera_messages import colour_chart, difference
from network_cameras import LOGIN, PASSWORD, Camera
from photo_files import save_video

from face_memory.errors import FaceMemoryError
from face_memory.media import network
from face_memory.media.address import PASSWORD_VARIABLE
from face_memory.media.sources import open_source

BEFORE, AFTER = colour_chart(), 255 - colour_chart()
SECRET = PASSWORD[:6]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(network, "RETRY_SECONDS", 0.1)
    monkeypatch.setattr(network, "SILENT_SECONDS", 1.0)
    monkeypatch.setenv("OPENCV_FFMPEG_LOGLEVEL", "56")  # everything
    monkeypatch.setenv("OPENCV_FFMPEG_DEBUG", "1")
    monkeypatch.setenv("OPENCV_VIDEOIO_DEBUG", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(params=["rtsp", "http"])
def camera(request):
    with Camera(request.param, BEFORE) as camera:
        yield camera


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def sees(source, scene):
    eventually(lambda: source.ready(0.1) and difference(next(source.frames)[0], scene) < 4)


@pytest.mark.parametrize("outage", ["off", "frozen"])
def test_a_camera_is_reconnected_and_its_password_is_printed_nowhere(camera, outage, caplog, capfd, monkeypatch):
    with open_source(camera.address()) as source:
        assert source.live and source.total is None
        sees(source, BEFORE)
        monkeypatch.setattr(network, "OPEN_SECONDS", 1.0)
        camera.state = outage
        eventually(source.trouble)
        monkeypatch.setattr(network, "OPEN_SECONDS", 10.0)
        trouble = source.trouble()
        camera.image, camera.state = AFTER, "on"
        sees(source, AFTER)
        assert not source.trouble()
    eventually(lambda: not camera.connections)
    assert f"127.0.0.1:{camera.port}" in trouble and trouble in caplog.text and "is back" in caplog.text
    assert SECRET not in caplog.text + "".join(capfd.readouterr())


def test_a_slow_consumer_misses_frames_and_does_not_fall_behind(camera):
    with open_source(camera.address()) as source:
        sees(source, BEFORE)
        eventually(lambda start=camera.sent: camera.sent > start + 50)
        camera.image = AFTER
        eventually(lambda start=camera.sent: camera.sent > start + 50)
        assert any(difference(image, AFTER) < 4 for image, _ in itertools.islice(source.frames, 40))


def test_a_late_camera_is_waited_for_on_request_and_the_wait_can_be_stopped(camera):
    camera.state = "off"
    with open_source(camera.address(), patient=True) as source:
        assert source.trouble() and not source.ready(0)
        camera.state = "on"
        sees(source, BEFORE)
        camera.state = "off"
        eventually(source.trouble)
        stop = threading.Event()
        threading.Timer(0.3, stop.set).start()
        assert len(list(source.until(stop))) <= 1


def test_the_password_may_come_from_the_environment(camera, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    with open_source(camera.address("admin")) as source:
        sees(source, BEFORE)


def test_a_refusal_gives_the_cause_and_no_password(camera, capfd):
    good = camera.address()
    for spec, cause in [
        (camera.address(f"admin:{SECRET}"), "check the user, the password"),
        (camera.address(f"admin:x@{SECRET}"), "check the user, the password"),
        (camera.address("nobody", f"/user=admin&password={SECRET}?pwd={SECRET}"), f"127.0.0.1:{camera.port} cannot"),
        (camera.address("nobody", f"/live?pwd=x@{SECRET}"), "%40"),
        (camera.address(f"admin:{SECRET}/x"), "%2F"),
        (camera.address(f"admin:{SECRET}\udce9"), "not of the form"),
        (good.replace(camera.scheme, "rstp"), "starts with rtsp://"),
        (good.replace("//", "/"), "starts with rtsp://"),
        (good.partition("//")[2], "starts with rtsp://"),
    ]:
        with pytest.raises(FaceMemoryError, match=cause) as refusal:
            open_source(spec)
        assert SECRET not in str(refusal.value)
    with pytest.raises(FaceMemoryError, match="is not a bag") as refusal:
        open_source(good, "/image")
    assert SECRET not in str(refusal.value) + "".join(capfd.readouterr())


def test_a_camera_that_does_not_listen_is_told_from_one_that_refuses():
    with Camera("rtsp", BEFORE) as camera:
        camera.shutdown()
        camera.socket.shutdown(2)  # the port stays ours
        with pytest.raises(FaceMemoryError, match=r"cannot be reached \(Connection refused\)"):
            open_source(camera.address())


def take_a_frame_in_a_new_process(address):
    """It never closes the source."""
    program = "import sys; from face_memory.media.sources import open_source; next(open_source(sys.argv[1]).frames)"
    words = [sys.executable, "-c", program, address]
    return subprocess.run(words, cwd=Path(__file__).parents[1], capture_output=True, text=True, timeout=60)


def test_neither_ffmpeg_nor_a_traceback_quotes_the_address_of_a_broken_playlist():
    playlist = b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\ngone.ts\n#EXT-X-ENDLIST\n"
    with Camera("http", BEFORE, {"/a.m3u8": playlist}) as camera:
        done = take_a_frame_in_a_new_process(camera.address(path="/a.m3u8"))
    assert "gives no video" in done.stderr and SECRET not in done.stdout + done.stderr


def test_a_video_on_a_web_server_is_played_once_and_whole(tmp_path):
    files = {"/a.mkv": save_video(tmp_path / "a.mkv", [BEFORE] * 30).read_bytes()}
    with Camera("http", BEFORE, files) as camera:
        source = open_source(camera.address(path="/a.mkv"))
        assert not source.live and len(list(source.until(threading.Event()))) == 30


def test_a_camera_that_gives_one_photo_a_request_is_asked_again(caplog):
    files = {"/now.jpg": cv2.imencode(".jpg", BEFORE)[1].tobytes()}
    with Camera("http", BEFORE, files) as camera, open_source(camera.address(path="/now.jpg")) as source:
        sees(source, BEFORE)
        files["/now.jpg"] = cv2.imencode(".jpg", AFTER)[1].tobytes()
        sees(source, AFTER)
        assert not caplog.text


def test_a_program_that_never_closes_its_camera_still_exits(camera):
    assert take_a_frame_in_a_new_process(camera.address()).returncode == 0


def test_a_file_whose_name_looks_like_a_login_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / f"{LOGIN}@door.avi", [BEFORE] * 3)
    assert len(list(open_source(f"{LOGIN}@door.avi"))) == 3

import hashlib
import json
import logging
import subprocess
import sys
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import refused

from face_memory import engine, models
from face_memory.cli.main import main
from face_memory.errors import Code
from face_memory.settings import Settings

WEIGHTS = bytes(range(256)) * 1000


class Hub(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        time.sleep(self.server.delay)
        super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A local hub with one small model, and an optional one."""
    model = models.ModelFile("maker/model", "weights.onnx", hashlib.sha256(WEIGHTS).hexdigest())
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Hub, directory=tmp_path / "hub"))
    server.requests, server.delay, server.file = 0, 0, tmp_path / "hub/maker/model/resolve/main/weights.onnx"
    server.file.parent.mkdir(parents=True)
    server.file.write_bytes(WEIGHTS)
    server.optional = server.file.with_name("optional.bin")
    server.optional.write_bytes(WEIGHTS)
    monkeypatch.setattr(models, "FILES", (model,))
    monkeypatch.setattr(models, "PICTURE_FILES", (model._replace(name="optional.bin"),))
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("FACE_MEMORY_MODEL_DIR", str(tmp_path / "models"))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_models_are_downloaded_once(hub):
    assert not models.present()
    assert (models.download() / "weights.onnx").read_bytes() == WEIGHTS
    assert engine.choose_engine(Settings()) == "neural"
    assert models.present() and models.present(files=models.PICTURE_FILES) and hub.requests == 2


def test_the_engine_is_neural_without_the_optional_files_and_does_not_ask_for_them_again(hub, caplog):
    hub.optional.unlink()
    with caplog.at_level(logging.WARNING):
        assert engine.choose_engine(Settings()) == engine.choose_engine(Settings(engine="neural")) == "neural"
    (line,) = caplog.messages
    assert "face-memory models" in line and hub.requests == 2


def test_the_command_adds_the_optional_files_to_an_install_that_lacks_them(hub, capsys):
    models.download(files=models.FILES)
    for arguments, ready in ((["--check"], False), ([], True)):
        assert main(["models", "--json", *arguments]) == 0
        assert json.loads(capsys.readouterr().out)["pictures_ready"] == ready


def test_a_file_from_elsewhere_is_fetched_from_its_makers_unless_a_mirror_is_named(monkeypatch):
    model = models.PICTURE_FILES[0]
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:9/")
    assert model.url.startswith("http://127.0.0.1:9/minivision-ai/")
    monkeypatch.delenv("HF_ENDPOINT")
    assert model.url == model.address and model.url.endswith("/live/model_1.param")


def test_a_wrong_checksum_leaves_no_file(hub):
    hub.file.write_bytes(WEIGHTS[:-1])
    with refused(Code.NO_MODELS, "checksum"):
        models.download()
    assert not list(models.locate().iterdir())


def test_a_damaged_file_is_downloaded_again(hub):
    (models.download() / "weights.onnx").write_bytes(b"cut short")
    assert (models.download() / "weights.onnx").read_bytes() == WEIGHTS


def test_auto_falls_back_with_one_line_and_neural_refuses(hub, caplog):
    hub.file.unlink()
    with caplog.at_level(logging.WARNING):
        assert engine.choose_engine(Settings()) == "classic"
    (line,) = caplog.messages
    assert "face-memory models" in line and "404" in line
    with refused(Code.NO_MODELS, "404"):
        engine.choose_engine(Settings(engine="neural"))


def test_auto_does_not_wait_for_a_silent_hub(hub, monkeypatch):
    monkeypatch.setattr(engine, "HUB_PATIENCE", 0.1)
    hub.delay = 1.0
    assert engine.choose_engine(Settings()) == "classic"


def test_classic_asks_no_hub(hub):
    assert engine.choose_engine(Settings(engine="classic")) == "classic"
    assert hub.requests == 0


def test_the_core_imports_neither_ros_nor_telemetry():
    script = "import sys, face_memory.api, face_memory.inference; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "openvino" in loaded
    assert not [name for name in loaded if "telemetry" in name or name.startswith(("rclpy", "cv_bridge"))]

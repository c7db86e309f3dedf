"""Where the two model files are, and how to get them."""

from __future__ import annotations

import hashlib
import os
import tempfile
import threading
import time
from concurrent.futures import Future, wait
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from face_memory.errors import Code, FaceMemoryError


class ModelFile(NamedTuple):
    repository: str
    name: str
    sha256: str


YUNET = ModelFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
SFACE = ModelFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)
FILES = (YUNET, SFACE)


def locate(model_dir: str = "") -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "face_memory"
    return Path(model_dir or os.environ.get("FACE_MEMORY_MODEL_DIR") or cache).expanduser()


def _intact(path: Path, model: ModelFile) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == model.sha256


def present(model_dir: str = "") -> bool:
    """Whether both files are there, whole. The calibration holds for these exact weights only."""
    return all(_intact(locate(model_dir) / model.name, model) for model in FILES)


def download(model_dir: str = "", patience: float = 60.0, deadline: float = float("inf")) -> Path:
    """Fetch what is missing or damaged. Gives up after `patience` seconds of silence, or `deadline` seconds in all."""
    folder, end = locate(model_dir), time.monotonic() + deadline
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    for model in FILES:
        if not _intact(folder / model.name, model):
            url = f"{hub}/{model.repository}/resolve/main/{model.name}"
            try:
                _fetch(url, folder, model, patience, end)
            except (OSError, HTTPException) as error:
                raise FaceMemoryError(Code.NO_MODELS, f"could not download {url} to {folder}: {error}") from error
    return folder


def _connect(url: str, patience: float) -> HTTPResponse:
    """A socket's timeout starts again for each of a host's addresses, and does not cover looking them up."""
    reply: Future[HTTPResponse] = Future()

    def connect() -> None:
        try:
            reply.set_result(urlopen(url, timeout=patience))
        except Exception as error:
            reply.set_exception(error)

    threading.Thread(target=connect, daemon=True).start()
    if not wait([reply], patience).done:
        raise TimeoutError(f"no answer in {patience:g} s")
    return reply.result()


def _fetch(url: str, folder: Path, model: ModelFile, patience: float, end: float) -> None:
    from tqdm import tqdm

    folder.mkdir(parents=True, exist_ok=True)
    with _connect(url, patience) as reply, tempfile.TemporaryDirectory(dir=folder) as scratch:
        part, size = Path(scratch) / model.name, int(reply.headers.get("Content-Length", 0))
        with tqdm.wrapattr(part.open("wb"), "write", total=size, desc=model.name, disable=None) as file:
            while chunk := reply.read1(1 << 16):
                file.write(chunk)
                if time.monotonic() > end:
                    raise TimeoutError("the download is too slow")
            file.close()
        if not _intact(part, model):
            raise OSError("the checksum is wrong")
        part.replace(folder / model.name)

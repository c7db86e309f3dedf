"""Where the model files are, and how to get them."""

from __future__ import annotations

import hashlib
import logging
import os
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from functools import lru_cache
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from face_memory.errors import Code, FaceMemoryError

log = logging.getLogger(__name__)

NO_PICTURE_FILES = "Prints and screens count as people until `face-memory models` has fetched MiniFASNet"


class ModelFile(NamedTuple):
    repository: str
    name: str
    sha256: str
    address: str = ""  # of a file that is not on the model hub

    @property
    def url(self) -> str:
        """A mirror of the hub, which HF_ENDPOINT names, is asked for every file, and no other host is."""
        mirror = os.environ.get("HF_ENDPOINT", "").rstrip("/")
        if self.address and not mirror:
            return self.address
        return f"{mirror or 'https://huggingface.co'}/{self.repository}/resolve/main/{self.name}"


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


def _minifasnet(part: str, sha256: str) -> ModelFile:
    repository, commit = "minivision-ai/Silent-Face-Anti-Spoofing-APK", "83329c97ba1153e2bbdd374dee1b5d33a7367dc7"
    address = f"https://raw.githubusercontent.com/{repository}/{commit}/engine/src/main/assets/live/model_{part}"
    return ModelFile(repository, f"minifasnet_{part}", sha256, address)


# The neural engine runs without these, and then tells pictures from people only by depth.
PICTURE_FILES = (
    _minifasnet("1.param", "88d3202267126ba3733ac4b606830d125fa0089449173b38b333dd15d4cef8d2"),
    _minifasnet("1.bin", "60ba49675c24bc3533ccdc997499389955d3c8f7a9244ecee8bce929eea23509"),
    _minifasnet("2.param", "bfb10dec01036d2515779e604b00b7311e9a67d0777a8c43974f5e9735cd27b0"),
    _minifasnet("2.bin", "03318b9102e16321f171bf308609ce070d1c2d715c6b9213cdde4e0748a4421a"),
)


def locate(model_dir: str = "") -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "face_memory"
    return Path(model_dir or os.environ.get("FACE_MEMORY_MODEL_DIR") or cache).expanduser()


def _intact(path: Path, model: ModelFile) -> bool:
    return path.is_file() and _digest(path, (found := path.stat()).st_size, found.st_ctime_ns) == model.sha256


@lru_cache(maxsize=16)
def _digest(path: Path, *_version: int) -> str:
    """Every new stream asks for the models."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def present(model_dir: str = "", files: Sequence[ModelFile] = ()) -> bool:
    """Whether these files, or else FILES, are there, whole. The calibration holds for these exact weights only."""
    return all(_intact(locate(model_dir) / model.name, model) for model in files or FILES)


def download(
    model_dir: str = "", patience: float = 60.0, deadline: float = float("inf"), files: Sequence[ModelFile] = ()
) -> Path:
    """Fetch what is missing or damaged. Gives up after `patience` seconds of silence, or `deadline` seconds in all.

    Unless `files` are named, these are FILES. PICTURE_FILES are then tried only along with one of those, so that an
    install that works never waits for a network.
    """
    folder, end = locate(model_dir), time.monotonic() + deadline
    if _fetch_missing(files or FILES, folder, patience, end) and not files:
        try:
            _fetch_missing(PICTURE_FILES, folder, patience, end)
        except FaceMemoryError as error:
            log.warning("%s: %s", NO_PICTURE_FILES, error)
    return folder


def _fetch_missing(files: Sequence[ModelFile], folder: Path, patience: float, end: float) -> bool:
    """Whether any was missing."""
    missing = [model for model in files if not _intact(folder / model.name, model)]
    for model in missing:
        try:
            _fetch(model.url, folder, model, patience, end)
        except (OSError, HTTPException) as error:
            raise FaceMemoryError(Code.NO_MODELS, f"could not download {model.url} to {folder}: {error}") from error
    return bool(missing)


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

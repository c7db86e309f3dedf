"""The archive that moves people between robots: a ZIP of JSON and JPEG files. docs/storage.md describes it."""

from __future__ import annotations

import io
import json
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names
from face_memory.gallery.records import WINDOW, Origin, Person, Sighting
from face_memory.media.photos import open_photo
from face_memory.storage.catalog import StoredCluster, StoredView
from face_memory.vision.face import Quality

KIND, VERSION = "face_memory archive", 1
MAX_BYTES = 1_000_000_000  # the file, and all that it unpacks to
MAX_VIEWS = 200_000
MAX_JSON_BYTES, MAX_CROP_BYTES, MAX_CROP_SIDE = 16_000_000, 500_000, 512
_MAX_DIRECTORY_BYTES = 32_000_000
_MAX_TIME = 253_402_214_400  # the year 9999
_MANIFEST = "manifest.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError, OSError)


@dataclass(frozen=True)
class Entry:
    """One person."""

    person: Person
    clusters: list[StoredCluster]
    crops: dict[str, bytes]  # by view


def write(path: Path, entries: Sequence[Entry]) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    if sum(len(entry.crops) for entry in entries) > MAX_VIEWS:
        raise _too_large(f"{MAX_VIEWS:,} views; export some people at a time")
    try:
        if path.exists() and not (path.is_file() and (not path.stat().st_size or _is_archive(path))):
            raise FaceMemoryError(Code.INVALID, f"{path} exists and is not an archive; choose another name")
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".export-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            with draft.open("wb") as file:
                _pack(file, entries)
                file.flush()
                os.fsync(file.fileno())
            if draft.stat().st_size > MAX_BYTES:
                raise _too_large(f"{MAX_BYTES // 10**6} MB; export some people at a time")
            draft.replace(path)
    except OSError as error:
        raise FaceMemoryError(Code.STORE_FAILED, f"cannot write {path}: {error.strerror}") from None


def _is_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as file:
            return bool(_Reader(file).json(_MANIFEST)["format"] == KIND)
    except _DAMAGE:
        return False


def _pack(file: io.BufferedWriter, entries: Sequence[Entry]) -> None:
    with zipfile.ZipFile(file, "w") as archive:

        def put(name: str, content: Any) -> None:
            data = content if isinstance(content, bytes) else json.dumps(content, ensure_ascii=False, indent=1)
            archive.writestr(zipfile.ZipInfo(name), data)  # undated: ZIP cannot hold a clock that says 1970

        put(_MANIFEST, {"format": KIND, "version": VERSION, "people": [entry.person.id for entry in entries]})
        for entry in entries:
            person = {key: asdict(entry.person)[key] for key in ("name", "learn", "created", "last_seen")}
            put(f"{entry.person.id}/person.json", person | {"clusters": list(map(_cluster_json, entry.clusters))})
            for view_id, jpeg in entry.crops.items():
                put(f"{entry.person.id}/{view_id}.jpg", jpeg)


def _cluster_json(cluster: StoredCluster) -> dict[str, Any]:
    matched = "".join(str(cluster.matched >> i & 1) for i in range(cluster.visits))
    return {"matched": matched, "views": [asdict(v) | {"landmarks": v.landmarks.tolist()} for v in cluster.views]}


def read(path: Path) -> list[Entry]:
    """Everything in the archive, checked. Nothing is unpacked to disk."""
    try:
        file = _SmallReads(io.FileIO(path))
    except OSError as error:
        raise FaceMemoryError(Code.NOT_FOUND, f"cannot read {path}: {error.strerror}") from None
    try:
        with file:
            if path.stat().st_size > MAX_BYTES:
                raise _too_large(f"{MAX_BYTES // 10**6} MB")
            with zipfile.ZipFile(file) as archive:
                return _Reader(archive).entries()
    except _DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        message = f"{path} is damaged, or is not a face_memory archive ({cause}); nothing was imported"
        raise FaceMemoryError(Code.INVALID, message) from None
    except FaceMemoryError as error:
        raise FaceMemoryError(error.code, f"{path}: {error}; nothing was imported") from None


def _too_large(limit: str) -> FaceMemoryError:
    return FaceMemoryError(Code.TOO_LARGE, f"the archive is over the limit of {limit}")


class _SmallReads(io.BufferedReader):
    """zipfile reads the whole directory at once, and makes an object of each line, before anything can be checked."""

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > _MAX_DIRECTORY_BYTES:
            raise _too_large(f"{MAX_VIEWS:,} views")
        return super().read(size)


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"bad {what}")


def _number(value: Any, what: str, limit: float) -> float:
    _require(type(value) in (int, float) and abs(value) <= limit, what)
    return float(value)


def _text(value: Any, what: str, pattern: str) -> str:
    _require(isinstance(value, str) and re.fullmatch(pattern, value), what)
    return str(value)


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._ids: set[str] = set()

    def _bytes(self, name: str, limit: int) -> bytes:
        info = self._archive.getinfo(name)
        _require(info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "compression method")
        if info.file_size > limit:
            raise _too_large(f"{limit:,} bytes for {name}")
        with self._archive.open(info) as member:
            return member.read(limit + 1)

    def json(self, name: str) -> Any:
        return json.loads(self._bytes(name, MAX_JSON_BYTES))

    def _id(self, value: Any) -> str:
        _require(_text(value, "id", "[a-z][a-z0-9_]{0,39}") not in self._ids, "id: it is used twice")
        self._ids.add(value)
        return str(value)

    def entries(self) -> list[Entry]:
        members = self._archive.infolist()
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise _too_large(f"{MAX_BYTES // 10**6} MB")
        if sum(member.filename.endswith(".jpg") for member in members) > MAX_VIEWS:
            raise _too_large(f"{MAX_VIEWS:,} views")
        manifest = self.json(_MANIFEST)
        _require(manifest["format"] == KIND, "format")
        if manifest["version"] > VERSION:
            message = f"it has version {manifest['version']}, from a newer release; upgrade face_memory to import it"
            raise FaceMemoryError(Code.INVALID, message)
        return [self._entry(self._id(person_id)) for person_id in manifest["people"]]

    def _entry(self, person_id: str) -> Entry:
        given = self.json(f"{person_id}/person.json")
        clusters = [self._cluster(each) for each in given["clusters"]]
        views = [view for cluster in clusters for view in cluster.views]
        _require(any(view.origin != Origin.LEARNED for view in views), "person: they have no enrolled view")
        _require(type(given["learn"]) is bool, "learn")
        created, seen = _number(given["created"], "time", _MAX_TIME), given["last_seen"]
        if seen is not None:
            x, y, z = (_number(value, "position", 1e6) for value in seen["position"] or (0, 0, 0))
            camera = _text(seen["camera"], "camera", "[^\0\ud800-\udfff]{0,1000}")
            seen = Sighting(_number(seen["time"], "time", _MAX_TIME), camera, (x, y, z) if seen["position"] else None)
        person = Person(person_id, names.clean(given["name"]), len(clusters), len(views), given["learn"], created, seen)
        return Entry(person, clusters, {view.id: self._crop(f"{person_id}/{view.id}.jpg") for view in views})

    def _cluster(self, given: Any) -> StoredCluster:
        matched = _text(given["matched"], "matched", f"[01]{{1,{WINDOW}}}")
        _require(given["views"], "cluster: it is empty")
        return StoredCluster("", int(matched[::-1], 2), len(matched), [self._view(each) for each in given["views"]])

    def _view(self, given: Any) -> StoredView:
        points = [[_number(value, "landmarks", 4 * MAX_CROP_SIDE) for value in point] for point in given["landmarks"]]
        landmarks = np.array(points, np.float32)
        _require(landmarks.shape == (5, 2) and np.ptp(landmarks, axis=0).max() >= 1, "landmarks")
        quality = Quality(*(_number(given["quality"][each.name], each.name, 1e6) for each in fields(Quality)))
        visit, engine = (_text(given[key], key, r"[\w-]{0,64}") for key in ("visit", "engine"))
        created = _number(given["created"], "time", _MAX_TIME)
        return StoredView(self._id(given["id"]), Origin(given["origin"]), created, visit, engine, quality, landmarks)

    def _crop(self, name: str) -> bytes:
        jpeg = self._bytes(name, MAX_CROP_BYTES)
        with open_photo(jpeg) as photo:
            _require(photo.format == "JPEG" and 8 <= min(photo.size) <= max(photo.size) <= MAX_CROP_SIDE, name)
            photo.load()
        return jpeg

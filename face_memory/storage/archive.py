"""The archive that moves people between robots: a ZIP of JSON and JPEG files. docs/storage.md describes it."""

from __future__ import annotations

import io
import json
import logging
import math
import os
import re
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import attributes, names
from face_memory.gallery.records import DISTRACTORS, WINDOW, LoggedVisit, Origin, Person, Sighting
from face_memory.media.photos import open_photo
from face_memory.storage import places
from face_memory.storage.catalog import StoredCluster, StoredView
from face_memory.storage.history import MAX_CAMERAS
from face_memory.vision.face import Quality

log = logging.getLogger(__name__)

KIND, VERSION = "face_memory archive", 2
MAX_BYTES = 1_000_000_000  # the file, and all that it unpacks to
MAX_VIEWS = 200_000
MAX_JSON_BYTES, MAX_CROP_BYTES, MAX_CROP_SIDE = 16_000_000, 500_000, 512
_JSON_BYTES_A_VIEW = 1_500  # allowed beyond MAX_JSON_BYTES, since the distractors may have any number of views
_MAX_DIRECTORY_BYTES = 32_000_000
_MAX_TIME = 253_402_214_400  # the year 9999
_MAX_QUALITY = 1e6
_VISITS_A_FILE = 1000
_ID = "[a-z][a-z0-9_]{0,39}"
_MANIFEST = "manifest.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError, OSError)


@dataclass(frozen=True)
class Entry:
    """One person or visitor."""

    person: Person
    clusters: list[StoredCluster]
    crops: dict[str, bytes]  # by view
    history: list[LoggedVisit] = field(default_factory=list)


def write(path: Path, entries: Sequence[Entry]) -> None:
    """The file appears whole or not at all, and only its owner can read it, and `read` takes it."""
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
            _check_draft(draft, path)
            draft.replace(path)
    except OSError as error:
        raise FaceMemoryError(Code.STORE_FAILED, f"cannot write {path}: {error.strerror}") from None


def _check_draft(draft: Path, path: Path) -> None:
    """A backup that would be refused must fail now, while the database is still there."""
    try:
        _read(draft)
    except (*_DAMAGE, FaceMemoryError) as error:
        code = Code.TOO_LARGE if getattr(error, "code", None) == Code.TOO_LARGE else Code.STORE_FAILED
        raise FaceMemoryError(code, f"{path} was not written, because it would not import ({error})") from None


def _is_archive(path: Path) -> bool:
    """One with its manifest in a folder does not count: that ZIP may hold anything else besides."""
    try:
        with zipfile.ZipFile(path) as file:
            return _MANIFEST in file.namelist() and _Members(file).json(_MANIFEST)["format"] == KIND
    except (*_DAMAGE, FaceMemoryError):
        return False


def _pack(file: io.BufferedWriter, entries: Sequence[Entry]) -> None:
    with zipfile.ZipFile(file, "w") as archive:

        def put(name: str, content: Any) -> None:
            data = content if isinstance(content, bytes) else json.dumps(content, ensure_ascii=False, indent=1)
            archive.writestr(zipfile.ZipInfo(name), data)  # undated: ZIP cannot hold a clock that says 1970

        ids = dict.fromkeys(entry.person.id for entry in entries)
        put(_MANIFEST, {"format": KIND, "version": VERSION, "names_checked": True, "people": list(ids)})
        for entry in entries:
            clusters = list(map(_cluster_json, entry.clusters))
            starts = range(0, len(entry.history), _VISITS_A_FILE)
            rest = {"history_files": len(starts), "clusters": clusters}
            put(f"{entry.person.id}/person.json", _person_json(entry.person, ids) | rest)
            for number, start in enumerate(starts):
                visits = ",\n".join(map(_visit_json, entry.history[start : start + _VISITS_A_FILE]))
                put(f"{entry.person.id}/history-{number}.json", f"[{visits}]".encode())
            for view_id, jpeg in entry.crops.items():
                put(f"{entry.person.id}/{view_id}.jpg", jpeg)


def _person_json(person: Person, ids: Collection[str]) -> dict[str, Any]:
    seen = person.last_seen and _sighting(asdict(person.last_seen))
    return {
        "name": _name_or_stand_in(person.name, person.id, ids) if person.name else None,
        "learn": bool(person.learn),
        "created": _bounded(person.created, _MAX_TIME),
        "last_seen": seen and asdict(seen),
        "attributes": dict(person.attributes),
    }


def _visit_json(visit: LoggedVisit) -> str:
    times = {"id": visit.id, "arrived": _bounded(visit.arrived, _MAX_TIME), "left": _bounded(visit.left, _MAX_TIME)}
    where = {"cameras": visit.cameras, "robot": visit.robot, "position": visit.position, "frame_id": visit.frame_id}
    return json.dumps(times | where, ensure_ascii=False)


def _cluster_json(cluster: StoredCluster) -> dict[str, Any]:
    matched = "".join(str(cluster.matched >> i & 1) for i in range(min(max(cluster.visits, 1), WINDOW)))
    return {"matched": matched, "views": list(map(_view_json, cluster.views))}


def _view_json(view: StoredView) -> dict[str, Any]:
    return asdict(view) | {
        "created": _bounded(view.created, _MAX_TIME),
        "quality": {key: _bounded(value, _MAX_QUALITY) for key, value in asdict(view.quality).items()},
        "landmarks": view.landmarks.tolist(),
    }


def _bounded(value: float, limit: float) -> float:
    return 0.0 if math.isnan(value) else min(max(float(value), -limit), limit)


def _sighting(given: dict[str, Any]) -> Sighting | None:
    """What is usable of it. A wild clock, depth or camera name must not cost a backup, written or read."""
    time, camera, position = given["time"], _label(given["camera"], "camera"), places.point(given["position"])
    frame_id, robot = (_label(given.get(key, ""), key) for key in ("frame_id", "robot"))
    return Sighting(float(time), camera, position, frame_id, robot) if abs(time) <= _MAX_TIME else None


def _label(value: Any, what: str) -> str:
    _require(isinstance(value, str), what)
    return places.label(value)


def _name(name: str, person_id: str, ids: Collection[str]) -> str:
    """The name, if it could be given to someone today."""
    name = names.clean(name)
    is_id = name in ids and name not in (person_id, DISTRACTORS)
    try:
        if not is_id:
            return names.new(name)
    except FaceMemoryError as error:
        if error.code != Code.NOT_FOUND:
            raise
    raise FaceMemoryError(Code.INVALID, f"the name {name} is an id, and an id cannot be a name")


def _name_or_stand_in(name: str, person_id: str, ids: Collection[str]) -> str:
    """Earlier releases let in names that are now refused. Their bearers are kept, under a name that can be typed."""
    try:
        return _name(name, person_id, ids)
    except FaceMemoryError as error:
        log.warning('the person %s goes by "Unnamed %s" instead, because %s', person_id, person_id, error)
        return f"Unnamed {person_id}"


def read(path: Path) -> list[Entry]:
    """Everything in the archive, checked. Nothing is unpacked to disk."""
    try:
        io.FileIO(path).close()
    except OSError as error:
        raise FaceMemoryError(Code.NOT_FOUND, f"cannot read {path}: {error.strerror}") from None
    try:
        return _read(path)
    except _DAMAGE as error:
        message = f"{path} is damaged, or is not a face_memory archive ({error}); nothing was imported"
        raise FaceMemoryError(Code.INVALID, message) from None
    except FaceMemoryError as error:
        raise FaceMemoryError(error.code, f"{path}: {error}; nothing was imported") from None


def _read(path: Path) -> list[Entry]:
    if path.stat().st_size > MAX_BYTES:
        raise _too_large(f"{MAX_BYTES // 10**6} MB")
    with _SmallReads(io.FileIO(path)) as file, zipfile.ZipFile(file) as archive:
        return _Reader(_Members(archive)).entries()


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


class _Members:
    """The ZIP's files by their names in the format, however the tool that last zipped them spelled those."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        if sum(info.file_size for info in archive.infolist()) > MAX_BYTES:
            raise _too_large(f"{MAX_BYTES // 10**6} MB")
        self._files: dict[tuple[str, ...], list[zipfile.ZipInfo]] = {}
        for info in archive.infolist():
            parts = tuple(part for part in re.split(r"[/\\]", info.filename) if part not in ("", "."))
            if parts and "__MACOSX" not in parts and not parts[-1].startswith("._"):
                self._files.setdefault(parts, []).append(info)
        self._crops = Counter(parts[:-1] for parts in self._files if parts[-1].endswith(".jpg"))
        if self._crops.total() > MAX_VIEWS:
            raise _too_large(f"{MAX_VIEWS:,} views")
        roots = [parts[:-1] for parts in self._files if parts[-1] == _MANIFEST]
        if len(roots) > 1 and () not in roots:
            first, second = ("/".join(root) for root in roots[:2])
            raise FaceMemoryError(Code.INVALID, f"it holds several archives ({first}, {second}); zip each by itself")
        self._root = roots[0] if len(roots) == 1 else ()

    def _parts(self, name: str) -> tuple[str, ...]:
        return (*self._root, *name.split("/"))

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        """Whatever is found wrong within the block is said of this member."""
        name = "/".join(self._parts(name))
        try:
            yield
        except _DAMAGE as error:
            raise ValueError(f"{name}: {error}{' is missing' if isinstance(error, KeyError) else ''}") from None
        except FaceMemoryError as error:
            raise FaceMemoryError(error.code, f"{name}: {error}") from None

    def read(self, name: str, limit: int) -> bytes:
        found = self._files.get(self._parts(name), [])
        if len(found) != 1:
            raise ValueError("it is there more than once" if found else "it is missing")
        (info,) = found
        if info.flag_bits & 1:
            raise ValueError("it is encrypted; zip it again without a password")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("bad compression method; zip it again with Deflate")
        if info.file_size > limit:
            raise FaceMemoryError(Code.TOO_LARGE, f"it is over the limit of {limit:,} bytes")
        with self._archive.open(info) as member:
            return member.read(limit + 1)

    def json(self, name: str) -> Any:
        return json.loads(self.read(name, MAX_JSON_BYTES + _JSON_BYTES_A_VIEW * self._crops[self._parts(name)[:-1]]))


class _Reader:
    def __init__(self, members: _Members) -> None:
        self._members = members
        self._ids: set[str] = set()

    def _id(self, value: Any) -> str:
        _require(_text(value, "id", _ID) not in self._ids, "id: it is used twice")
        self._ids.add(value)
        return str(value)

    def entries(self) -> list[Entry]:
        with self._members.blaming(_MANIFEST):
            manifest = self._members.json(_MANIFEST)
            _require(manifest["format"] == KIND, "format")
            if (version := manifest["version"]) > VERSION:
                message = f"it has version {version}, from a newer release; upgrade face_memory to import it"
                raise FaceMemoryError(Code.INVALID, message)
            people = dict.fromkeys(map(self._id, manifest["people"]))
        return [self._entry(person_id, people, bool(manifest.get("names_checked"))) for person_id in people]

    def _entry(self, person_id: str, people: Collection[str], names_checked: bool) -> Entry:
        with self._members.blaming(member := f"{person_id}/person.json"):
            given = self._members.json(member)
            clusters = [self._cluster(each) for each in given["clusters"]]
            views = [view for cluster in clusters for view in cluster.views]
            _require(any(view.origin != Origin.LEARNED for view in views), "person: they have no enrolled view")
            _require(type(given["learn"]) is bool, "learn")
            created = _number(given["created"], "time", _MAX_TIME)
            seen = None if given["last_seen"] is None else _sighting(given["last_seen"])
            name = ""
            if given["name"] is not None or person_id == DISTRACTORS:
                name = (_name if names_checked else _name_or_stand_in)(names.clean(given["name"]), person_id, people)
            vouched = any(view.origin in (Origin.ENROLLED, Origin.CORRECTED) for view in views)
            _require(vouched or not name, "person: they have no enrolled view")
            texts, files = given.get("attributes", {}), given.get("history_files", 0)
            _require(isinstance(texts, dict), "attributes")
            texts = {attributes.key(key): text for key, text in texts.items() if attributes.value(text)}
            _require(type(files) is int and files >= 0, "history_files")
        person = Person(person_id, name, len(clusters), len(views), given["learn"], created, seen, texts)
        crops = {view.id: self._crop(f"{person_id}/{view.id}.jpg") for view in views}
        return Entry(person, clusters, crops, [visit for n in range(files) for visit in self._history(person, n)])

    def _history(self, person: Person, number: int) -> list[LoggedVisit]:
        with self._members.blaming(member := f"{person.id}/history-{number}.json"):
            return [self._visit(person, each) for each in self._members.json(member)]

    def _visit(self, person: Person, given: Any) -> LoggedVisit:
        arrived, left = (_number(given[key], "time", _MAX_TIME) for key in ("arrived", "left"))
        _require(arrived <= left, "visit: it ends before it begins")
        _require(isinstance(given["cameras"], list) and len(given["cameras"]) <= MAX_CAMERAS, "cameras")
        cameras = tuple(_label(each, "camera") for each in given["cameras"])
        where = _label(given["robot"], "robot"), places.point(given["position"]), _label(given["frame_id"], "frame_id")
        return LoggedVisit(_text(given["id"], "id", _ID), person.id, person.name, arrived, left, cameras, *where)

    def _cluster(self, given: Any) -> StoredCluster:
        matched = _text(given["matched"], "matched", f"[01]{{1,{WINDOW}}}")
        _require(given["views"], "cluster: it is empty")
        return StoredCluster("", int(matched[::-1], 2), len(matched), [self._view(each) for each in given["views"]])

    def _view(self, given: Any) -> StoredView:
        view_id = self._id(given["id"])
        what = f"landmarks of the view {view_id}"
        points = [[_number(value, what, 4 * MAX_CROP_SIDE) for value in point] for point in given["landmarks"]]
        landmarks = np.array(points, np.float32)
        _require(landmarks.shape == (5, 2) and np.ptp(landmarks, axis=0).max() >= 1, what)
        quality = Quality(*(_number(given["quality"][f.name], f.name, _MAX_QUALITY) for f in fields(Quality)))
        visit, engine = (_text(given[key], key, r"[\w-]{0,64}") for key in ("visit", "engine"))
        created = _number(given["created"], "time", _MAX_TIME)
        return StoredView(view_id, Origin(given["origin"]), created, visit, engine, quality, landmarks)

    def _crop(self, name: str) -> bytes:
        with self._members.blaming(name):
            jpeg = self._members.read(name, MAX_CROP_BYTES)
            with open_photo(jpeg) as photo:
                fits = photo.format == "JPEG" and 8 <= min(photo.size) <= max(photo.size) <= MAX_CROP_SIDE
                if fits:
                    photo.load()
            _require(fits, f"{Path(name).name}: it must be a JPEG of 8 to {MAX_CROP_SIDE} pixels a side")
            _require(b"\xff\xd9" in jpeg, "JPEG: it is truncated")
        return jpeg

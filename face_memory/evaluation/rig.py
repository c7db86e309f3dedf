"""Runs the real FaceMemory on throwaway databases, computing each detection and signature only once."""

from __future__ import annotations

import copy
import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from face_memory.api import FaceMemory
from face_memory.engine import Engine
from face_memory.errors import Code, FaceMemoryError
from face_memory.evaluation.metrics import Answer
from face_memory.gallery.ledger import load
from face_memory.gallery.records import View
from face_memory.recognition.identity import Identity
from face_memory.storage.crops import decode_crop
from face_memory.vision.face import Array, Box, Crop, Detection, Detector

T = TypeVar("T")

FRAME_RATE = 10.0  # of a visit that is given as photos


class Shot(NamedTuple):
    """A labelled photo. The label is that of the largest face or, if `centred`, of the one over the middle."""

    person: str
    image: Array
    centred: bool = False

    def subject(self, boxes: Sequence[Box]) -> int | None:
        y, x = self.image.shape[0] / 2, self.image.shape[1] / 2
        fit = [i for i, b in enumerate(boxes) if not self.centred or (0 < x - b.x < b.w and 0 < y - b.y < b.h)]
        return max(fit, key=lambda i: boxes[i].w * boxes[i].h, default=None)


class Memo(dict[tuple[Any, ...], Any]):
    """Results of pure functions, by a label and the content of an array."""

    def recall(self, label: tuple[Any, ...], array: Array, compute: Callable[[], T]) -> T:
        key = (*label, array.shape, hashlib.sha1(np.ascontiguousarray(array).data).digest())
        if key not in self:
            self[key] = compute()
        result: T = self[key]
        return result


class _RecallingDetector:
    def __init__(self, detector: Detector, memo: Memo) -> None:
        self._detector, self._memo, self.scan_cost = detector, memo, detector.scan_cost
        self._label = type(detector).__name__

    def detect(self, image: Array, min_size: float) -> list[Detection]:
        return list(self._memo.recall((self._label, min_size), image, lambda: self._detector.detect(image, min_size)))

    def detect_near(self, image: Array, box: Box) -> list[Detection]:
        return list(self._memo.recall((self._label, *box), image, lambda: self._detector.detect_near(image, box)))


class Rig:
    """An engine, and the settings of the memories that are opened on it."""

    def __init__(self, engine: Engine, memo: Memo | None = None, **settings: Any) -> None:
        self.parts, self.memo, self.settings = engine, Memo() if memo is None else memo, settings
        self.described = 0  # signatures asked for, recalled or not
        matcher: Any = copy.copy(engine.matcher)
        matcher.describe = self._describe  # adapted matchers are copies, so they inherit it
        self.engine = Engine(engine.name, _RecallingDetector(engine.detector, self.memo), matcher)

    def _describe(self, crop: Crop) -> Array:
        self.described += 1
        label = self.parts.matcher.version, crop.landmarks.tobytes()
        return self.memo.recall(label, crop.pixels, lambda: self.parts.matcher.describe(crop))

    @contextmanager
    def open(self) -> Iterator[Session]:
        with (
            tempfile.TemporaryDirectory(prefix="face_memory-") as folder,
            FaceMemory(Path(folder, "people.db"), self.engine, **self.settings) as memory,
        ):
            yield Session(memory)


class Session:
    """One memory. It is told a name only on enrollment."""

    def __init__(self, memory: FaceMemory) -> None:
        self.memory = memory

    def enroll(self, name: str, images: Iterable[Array]) -> str:
        """Why it was refused, or nothing."""
        try:
            self.memory.enroll(name, images)
        except FaceMemoryError as error:
            if error.code == Code.STORE_FAILED:
                raise
            return str(error)
        return ""

    def watch(self, frames: Iterable[Array], learn: bool = True, rate: float = FRAME_RATE) -> list[list[Identity]]:
        with self.memory.stream(learn) as stream:
            return [stream.process(frame, i / rate) for i, frame in enumerate(frames)]

    def answer(self, shot: Shot) -> Answer:
        faces = self.memory.identify(shot.image)
        if (subject := shot.subject([face.box for face in faces])) is None or not faces[subject].candidates:
            return Answer()
        best = faces[subject].candidates[0]
        return Answer(faces[subject].name, best.name, best.confidence)

    def views(self) -> dict[str, list[View]]:
        return {person.name: load(self.memory.memory.store, person.id).views for person in self.memory.people()}

    def crop(self, view: View) -> Crop:
        return decode_crop(self.memory.thumbnail(view.id), view.landmarks)


def fingerprint(sight: Crop | View) -> bytes:
    """The same for a face's crop and for the view that was stored of it."""
    return sight.landmarks.astype(np.float32).tobytes()

"""Reads a user's labelled folder, one folder a person, and deals each one's pictures out to the protocol."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import cv2

from face_memory.errors import Code, FaceMemoryError
from face_memory.evaluation.protocol import Subject
from face_memory.evaluation.rig import FRAME_RATE
from face_memory.media.photos import find_files, is_hidden, is_photo, natural_order, read_photo
from face_memory.media.sources import is_video, open_source
from face_memory.vision.face import Array

log = logging.getLogger(__name__)

MOST_STILLS = 100  # tested from one visit


@dataclass
class Pictures:
    """Photos, or a video at about FRAME_RATE. They are read anew on every pass, so that none is held."""

    files: Sequence[Path]
    most: int | None = None  # spread evenly

    def __iter__(self) -> Iterator[Array]:
        if self.files and is_video(self.files[0]):
            with open_source(self.files[0]) as source:
                step = max(round(source.fps / FRAME_RATE), self._step(source.total or 0))
                yield from islice((frame for i, (frame, _) in enumerate(source) if i % step == 0), self.most)
        else:
            yield from map(read_photo, self.files[:: self._step(len(self.files))])

    def _step(self, total: int) -> int:
        return max(-(-total // self.most), 1) if self.most else 1


@dataclass
class _Joined:
    parts: Sequence[Pictures]

    def __iter__(self) -> Iterator[Array]:
        return chain.from_iterable(self.parts)


def _readable(file: Path) -> bool:
    try:
        next(iter(Pictures([file])))
    except FaceMemoryError as error:
        log.warning("skipped %s: %s", file, error)
        return False
    return True


def _people(root: Path) -> dict[Path, list[Path]]:
    if not root.is_dir():
        raise FaceMemoryError(Code.NOT_FOUND, f"{root} is not a folder")
    folders = sorted((each for each in root.iterdir() if each.is_dir() and not is_hidden(each.name)), key=natural_order)
    found = {
        folder: [file for file in find_files(folder) if (is_photo(file) or is_video(file)) and _readable(file)]
        for folder in folders
    }
    people = {folder: files for folder, files in found.items() if files}
    if len(people) < 2:
        raise FaceMemoryError(Code.INVALID, f"{root} must hold a folder of pictures for each of two people or more")
    return people


def grey_photos(root: Path) -> list[Iterator[Array]]:
    """Each person's."""
    return [
        (cv2.cvtColor(read_photo(file), cv2.COLOR_BGR2GRAY) for file in files if is_photo(file))
        for files in _people(root).values()
    ]


def subjects(root: Path, enroll: int) -> tuple[list[Subject], list[Subject]]:
    """Those who can be enrolled and still tested, and those who have so few pictures that they are only strangers."""
    dealt = [_deal(folder, files, enroll) for folder, files in _people(root).items()]
    regulars = [each for each in dealt if each.enrolled]
    if not regulars:
        raise FaceMemoryError(Code.INVALID, f"nobody in {root} has two photos or two visits, to enroll and to test")
    return regulars, [each for each in dealt if not each.enrolled]


def _deal(folder: Path, files: list[Path], enroll: int) -> Subject:
    photos = [file for file in files if file.parent == folder and is_photo(file)]
    by_visit: dict[Path, list[Path]] = {}
    for file in files:
        if is_video(file) or file.parent != folder:
            by_visit.setdefault(file if is_video(file) else file.parent, []).append(file)
    visits = list(by_visit.values())

    if len(photos) + len(visits) == 1:
        return Subject(folder.name, (), Pictures(files, MOST_STILLS))
    if not visits:
        enroll = min(enroll, len(photos) - 1)
        split = enroll + (len(photos) - enroll) // 2
        watched = [Pictures(photos[enroll:split])] if split > enroll else []
        return Subject(folder.name, Pictures(photos[:enroll]), Pictures(photos[split:]), watched)
    enrolled = Pictures(photos[:enroll]) if photos else Pictures(visits[0], enroll)
    tests = [Pictures(photos[enroll:])]
    if len(visits) > 1 or len(photos) <= enroll:
        tests.append(Pictures(visits.pop(), MOST_STILLS))
    return Subject(folder.name, enrolled, _Joined(tests), [Pictures(each) for each in visits])

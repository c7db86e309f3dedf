"""`enroll` and `strangers`: putting faces into the memory."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from face_memory.cli.common import add_command, count, open_memory, print_json, progress, say, warn
from face_memory.errors import Code, FaceMemoryError

if TYPE_CHECKING:
    from face_memory.api import FaceMemory

# These are no fault of one file or one person, so carrying on would only repeat them.
FATAL = (Code.READ_ONLY, Code.STORE_FAILED, Code.NO_MODELS)
HINTS = {Code.ALREADY_ENROLLED: " (--force)", Code.DIFFERENT_PERSON: " (--new-person, --force)"}


def add_commands(subparsers: Any) -> None:
    parser = add_command(subparsers, "enroll", enroll, "remember a person from photos or video", json=True)
    parser.usage = "face-memory enroll [options] NAME PATH...\n       face-memory enroll [options] --tree DIR"
    parser.set_defaults(misuse=parser.error)
    # Optional this way, and not by nargs="*", so that options may stand between them.
    parser.add_argument("name", metavar="NAME", help="a new name, or a known name or id").required = False
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="photo, video or folder").required = False
    parser.add_argument(
        "--tree", metavar="DIR", type=Path, help="enroll each folder or photo in DIR under its own name"
    )
    parser.add_argument("--topic", default="", help="the camera, in a bag that has several")
    parser.add_argument("--new-person", action="store_true", help="make a second person of a name that is taken")
    parser.add_argument("--force", action="store_true", help="enroll a face even if it seems to be someone else's")
    parser.add_argument("--no-learn", action="store_true", help="never learn new views of this person")

    parser = add_command(subparsers, "strangers", strangers, "add faces that must get no name", json=True)
    parser.add_argument("paths", metavar="DIR", nargs="+", type=Path, help="photos of people who are not enrolled")


def enroll(args: argparse.Namespace) -> int:
    if args.tree and args.name is None:
        return _enroll_tree(args)
    if args.tree or not args.paths:
        args.misuse("give a NAME and at least one PATH, or --tree DIR alone")
    from face_memory.cli.batch import expand

    files = expand(args.paths, videos=True)
    with open_memory(args) as memory:
        result = _enroll_person(memory, args.name, files, args)
    if args.json:
        print_json(result)
    return 0


def _enroll_tree(args: argparse.Namespace) -> int:
    from face_memory.cli.batch import expand, people_in

    people = people_in(args.tree)
    results: list[dict[str, Any]] = []
    with open_memory(args) as memory:
        for name, paths in progress(people.items(), unit="person"):
            try:
                results.append(_enroll_person(memory, name, expand(paths, videos=True), args))
            except FaceMemoryError as error:
                if error.code in FATAL:
                    raise
                warn(f"{', '.join(map(str, paths))} was not enrolled: {error}")
                results.append({"name": name, "error": str(error), "code": error.code.value})
    failed = sum("error" in result for result in results)
    if failed:
        warn(f"error: {failed} of {len(people)} could not be enrolled")
    if args.json:
        print_json(results)
    return 1 if failed else 0


def _enroll_person(memory: FaceMemory, name: str, files: list[Path], args: argparse.Namespace) -> dict[str, Any]:
    """The photos together, then each video. One part that fails does not stop the others."""
    from face_memory.cli.batch import Batch
    from face_memory.media.sources import holds_video, is_bag, open_source

    videos = list(filter(holds_video, files))
    photos = Batch([file for file in files if file not in videos])
    parts: list[Path | None] = [*([None] if photos.files else []), *videos]
    options = {"new_person": args.new_person, "force": args.force, "learn": False if args.no_learn else None}
    person, added = None, 0
    for video in parts:
        try:
            if video is None:
                enrollment = memory.enroll(name, photos, **options)
                for each in enrollment.skipped:
                    photos.skip(photos.read[each.index], each.code, each.message)
            else:
                with open_source(video, args.topic if is_bag(video) else "") as source:
                    enrollment = memory.enroll_video(name, progress(source, source.total, "frame"), **options)
        except FaceMemoryError as error:
            message = f"{error}{HINTS.get(error.code, '')}"
            if error.code in FATAL or (person is None and video == parts[-1]):
                raise FaceMemoryError(error.code, message) from None
            for file in [video] if video else photos.read or photos.files:
                photos.skip(file, error.code, message)
            continue
        person, added = enrollment.person, added + enrollment.added
        name, options["new_person"] = person.id, False  # the later parts go to this very person
    assert person is not None
    if not args.json:
        say(f"Enrolled {person.name} ({person.id}): {count(added, 'view')} added, {person.views} in all")
    return {"id": person.id, "name": person.name, "added": added, "views": person.views, "skipped": photos.skipped}


def strangers(args: argparse.Namespace) -> None:
    from face_memory.cli.batch import Batch, expand

    photos = Batch(expand(args.paths))
    with open_memory(args) as memory:
        enrollment = memory.add_strangers(photos)
    for each in enrollment.skipped:
        photos.skip(photos.read[each.index], each.code, each.message)
    if args.json:
        print_json({"added": enrollment.added, "skipped": photos.skipped})
    else:
        print(f"Added {count(enrollment.added, 'stranger')}")

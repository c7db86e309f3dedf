"""Reading the photos named on the command line one at a time, and reporting the bad ones."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from face_memory.cli.common import count, progress, warn
from face_memory.errors import Code, FaceMemoryError
from face_memory.media.address import is_address
from face_memory.media.photos import find_files, is_hidden, is_photo, natural_order, read_photo
from face_memory.media.sources import is_bag, is_video
from face_memory.vision.face import Array


def expand(paths: Iterable[Path], videos: bool = False) -> list[Path]:
    """Files as given, and the photos in folders. With `videos`, one without photos is a bag or gives its videos."""
    files: list[Path] = []
    for path in paths:
        if is_address(str(path)):
            raise FaceMemoryError(Code.INVALID, "this needs files; for a camera's address, use `face-memory watch`")
        if not path.is_dir():
            files.append(path)
            continue
        inside = find_files(path)
        used = [file for file in inside if is_photo(file)]
        if videos and not used:
            if is_bag(path):
                files.append(path)
                continue
            used = [file for file in inside if is_video(file)]
        if len(used) < len(inside):
            warn(f"{path}: passed over {count(len(inside) - len(used), 'file')} of other kinds")
        files += used
    if not files:
        raise FaceMemoryError(Code.NOT_FOUND, f"there are no photos in {', '.join(map(str, paths))}")
    return list(dict.fromkeys(files))


def people_in(tree: Path) -> dict[str, list[Path]]:
    """Each folder in `tree` under its name, and each photo or video beside them under its stem."""
    if not tree.is_dir():
        raise FaceMemoryError(Code.NOT_FOUND, f"{tree} is not a folder")
    inside = sorted((path for path in tree.iterdir() if not is_hidden(path.name)), key=natural_order)
    used = [path for path in inside if path.is_dir() or is_photo(path) or is_video(path)]
    if not used:
        raise FaceMemoryError(Code.NOT_FOUND, f"{tree} has no folders or photos; --tree needs one for each person")
    if len(used) < len(inside):
        warn(f"{tree}: passed over {count(len(inside) - len(used), 'file')} of other kinds")
    spellings: dict[str, str] = {}
    people: dict[str, list[Path]] = {}
    for path in used:
        name = path.name if path.is_dir() else path.stem
        people.setdefault(spellings.setdefault(name.casefold(), name), []).append(path)
    return people


class Batch:
    """Iterate once for the images. `read[i]` is the file that the i-th came from."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files
        self.read: list[Path] = []
        self.skipped: list[dict[str, str]] = []

    def __iter__(self) -> Iterator[Array]:
        for file in progress(self.files, unit="photo"):
            try:
                self.read.append(file)
                yield read_photo(file)  # not kept in a variable, or two large photos would be held at once
            except FaceMemoryError as error:
                self.read.pop()
                if len(self.files) == 1:
                    hint = "; for a video, use `face-memory watch`" if is_video(file) else ""
                    raise FaceMemoryError(error.code, f"{file}: {error}{hint}") from None
                self.skip(file, error.code, str(error))
        if not self.read:
            raise FaceMemoryError(Code.BAD_IMAGE, f"none of the {len(self.files)} files could be read")

    def skip(self, file: Path, code: Code, message: str) -> None:
        self.skipped.append({"file": str(file), "code": code.value, "message": message})
        warn(f"skipped {file}: {message}")

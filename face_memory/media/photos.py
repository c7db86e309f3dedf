"""Photo files: finding them in folders, and reading them as a viewer would show them."""

from __future__ import annotations

import io
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError, features

from face_memory.errors import Code, FaceMemoryError
from face_memory.media.pixels import SIZE_LIMIT, check_size, to_8_bits
from face_memory.vision.face import Array

FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "WEBP", "TIFF")
SUFFIXES = re.compile(r"\.(jpe?g|jpe|jfif|png|p[bgpn]m|bmp|gif|webp|tiff?|hei[cf]|hif|avif)", re.IGNORECASE)
MAX_FILE_BYTES = 500_000_000

_ORIENTATION_TAG = 0x0112
# EXIF orientation -> Pillow's transpose method. ImageOps.exif_transpose would copy upright photos too.
_UPRIGHT: dict[Any, Any] = {2: 0, 3: 3, 4: 1, 5: 5, 6: 4, 7: 6, 8: 2}
_STRIP_PIXELS = 1_000_000
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, IndexError, TypeError, RuntimeError, struct.error)
# libjpeg reads up to 64 bits past the last pixel, and some phones write no end marker there. These 64 one bits let it
# finish. They are no valid code, so unlike an end marker they do not make it fill a truncated photo with grey.
_JPEG_START, _JPEG_FILL = b"\xff\xd8\xff", b"\xff\x00" * 8


def is_photo(path: Path) -> bool:
    return SUFFIXES.fullmatch(path.suffix) is not None


def natural_order(path: Path) -> list[Any]:
    """A sorting key that puts frame2 before frame10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", str(path).casefold()))]


def is_hidden(name: str) -> bool:
    """Dot files, and the thumbnails and resource forks that desktops and file servers leave about."""
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


def find_files(folder: str | Path) -> list[Path]:
    """Every visible file in a folder and below it, in natural order."""
    if not os.path.isdir(folder):
        raise FaceMemoryError(Code.NOT_FOUND, f"{folder} is not a folder")
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_hidden(name)]
        found += (Path(parent, name) for name in names if not is_hidden(name))
    return sorted((path for path in found if path.is_file()), key=natural_order)


def find_photos(folder: str | Path) -> list[Path]:
    return [path for path in find_files(folder) if is_photo(path)]


def _container(head: bytes) -> str:
    """HEIC or AVIF, by the brands in the file's first box. Empty for any other file."""
    if head[4:8] != b"ftyp":
        return ""
    brands = {head[i : i + 4] for i in range(8, min(int.from_bytes(head[:4], "big"), len(head)), 4)}
    return "AVIF" if brands & {b"avif", b"avis"} else "HEIC" if brands & {b"heic", b"heix", b"mif1", b"msf1"} else ""


def _formats(head: bytes) -> tuple[str, ...]:
    """Pillow's names for what the file may be. rosdep installs no HEIC or AVIF decoder, so they may be missing."""
    kind = _container(head)
    if kind == "HEIC":
        try:
            from pi_heif import register_heif_opener
        except ImportError as error:
            raise FaceMemoryError(Code.BAD_IMAGE, f"HEIC photos need `pip install pi-heif` ({error})") from None
        register_heif_opener()
        return ("HEIF",)
    if kind == "AVIF":
        if "avif" not in features.get_supported_modules():
            raise FaceMemoryError(Code.BAD_IMAGE, "AVIF photos need a newer Pillow: `pip install --upgrade pillow`")
        return ("AVIF",)
    return FORMATS


@contextmanager
def open_photo(source: str | Path | bytes) -> Iterator[Image.Image]:
    """The photo with its size checked and its pixels not yet read. Damage found within the block is explained."""
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as opened:
            file = opened if opened.seekable() else io.BytesIO(opened.read(MAX_FILE_BYTES + 1))  # a pipe
            head, length = file.read(64), file.seek(0, os.SEEK_END)
            if length > MAX_FILE_BYTES:
                raise FaceMemoryError(Code.TOO_LARGE, f"the file is over the limit of {MAX_FILE_BYTES // 10**6} MB")
            if head.startswith(_JPEG_START):
                file.seek(0)
                file = io.BytesIO(file.read() + _JPEG_FILL)
            photo = Image.open(file, formats=_formats(head))
            check_size(*photo.size)
            yield photo
    except FileNotFoundError:
        raise FaceMemoryError(Code.NOT_FOUND, "no such file") from None
    except UnidentifiedImageError:
        raise FaceMemoryError(Code.BAD_IMAGE, _why_unidentified(head)) from None
    except Image.DecompressionBombError:
        raise FaceMemoryError(Code.TOO_LARGE, f"the image is too large: {SIZE_LIMIT}") from None
    except MemoryError:
        raise FaceMemoryError(Code.TOO_LARGE, "there is not enough memory to read the image") from None
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"it is truncated or damaged ({str(error).strip()})"
        raise FaceMemoryError(Code.BAD_IMAGE, f"the image cannot be read: {cause}") from None


def read_photo(source: str | Path | bytes) -> Array:
    """A file, or its bytes, as an upright BGR array at full size. Errors give the cause; the caller knows the name."""
    with open_photo(source) as photo:
        photo.load()
        method = None
        if photo.format != "TIFF":  # which Pillow turns upright as it loads it
            with suppress(*_DAMAGE):  # a viewer shows a photo with malformed EXIF as it is stored
                method = _UPRIGHT.get(photo.getexif().get(_ORIENTATION_TAG))
        if method is None:
            return _to_bgr(photo)
        upright = photo.transpose(method)
        photo.close()  # frees its pixels
        return _to_bgr(upright)


def _to_bgr(photo: Image.Image) -> Array:
    if photo.mode.startswith(("I", "F")):  # wide grey, which Pillow's own conversion would clip to white
        samples = np.nan_to_num(np.asarray(photo))
        scale = 65535 if photo.mode == "F" and samples.max() <= 1 else 1
        return cv2.cvtColor(to_8_bits(np.clip(samples * scale, 0, 65535).astype(np.uint16)), cv2.COLOR_GRAY2BGR)
    width, height = photo.size
    image = np.empty((height, width, 3), np.uint8)
    rows = max(_STRIP_PIXELS // width, 1)  # by strips, so that a large photo is not held three more times
    for top in range(0, height, rows):
        strip = photo if height <= rows else photo.crop((0, top, width, min(top + rows, height)))
        image[top : top + rows] = np.frombuffer(_flatten(strip).tobytes("raw", "BGR"), np.uint8).reshape(-1, width, 3)
    return image


def _flatten(photo: Image.Image) -> Image.Image:
    """RGB, over white where it is transparent."""
    if photo.mode in ("RGBA", "LA", "PA") or "transparency" in photo.info:
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    return photo if photo.mode == "RGB" else photo.convert("RGB")


def _why_unidentified(head: bytes) -> str:
    if not head:
        return "the image is empty"
    if kind := _container(head):
        return f"this {kind} photo is truncated or damaged"
    return "this is not a JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP, GIF or PNM image, or its start is damaged"

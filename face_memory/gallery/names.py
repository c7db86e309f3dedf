"""What may be a name, and when two are the same."""

from __future__ import annotations

import re
import unicodedata

from face_memory.errors import Code, FaceMemoryError

MAX_NAME_LENGTH = 200
# What pasting leaves behind, and the direction controls, which would reorder the text around a name.
_INVISIBLE = dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2060, 0x206A), 0xFEFF])


def clean(name: str) -> str:
    """The name as it is stored and shown."""
    if not isinstance(name, str):
        raise FaceMemoryError(Code.INVALID, f"a name must be text, not {type(name).__name__}")
    name = unicodedata.normalize("NFC", " ".join(name.translate(_INVISIBLE).split()))
    if not name:
        raise FaceMemoryError(Code.INVALID, "the name is empty")
    if len(name) > MAX_NAME_LENGTH:
        raise FaceMemoryError(Code.TOO_LARGE, f"the name has {len(name)} characters; the limit is {MAX_NAME_LENGTH}")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise FaceMemoryError(Code.INVALID, "the name has a control character, or bytes that are not text")
    return name


def new(name: str) -> str:
    """`clean`, for giving someone a name. The id of a person who is gone must not become a new person's name."""
    if re.fullmatch("p[0-9a-f]{12}", name := clean(name)):
        raise FaceMemoryError(Code.NOT_FOUND, f"nobody has the id {name}, and an id cannot be a name")
    return name


def key(name: str) -> str:
    """Equal for names that differ only in case, spacing or Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", clean(name)).casefold())

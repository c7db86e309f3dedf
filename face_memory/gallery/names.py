"""What may be a name, and when two are the same."""

from __future__ import annotations

import re
import unicodedata

from face_memory.errors import Code, FaceMemoryError

MAX_NAME_LENGTH = 200
# What pasting leaves behind, and the direction controls, which would reorder the text around a name.
_INVISIBLE = dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2060, 0x206A), 0xFEFF])
# These draw nothing, though Unicode files them as letters, symbols or unassigned: fillers, blank Braille and the like.
_BLANK = re.compile("[\u115f\u1160\u2800\u3164\uffa0\ufff0-\ufffc\U0001d159\U000e0000-\U000e0fff]")
_NEED_A_LETTER = ("Cf", "Mn", "Me", "Zs")  # joiners, variation selectors, accents and spaces


def clean(name: str) -> str:
    """The name as it is stored and shown. It takes every name that a database may hold; `new` is stricter."""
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
    name = clean(name)
    if all(unicodedata.category(character) in _NEED_A_LETTER for character in _BLANK.sub("", name)):
        codes = ", ".join(f"U+{ord(character):04X}" for character in dict.fromkeys(name))
        raise FaceMemoryError(Code.INVALID, f"the name has only invisible characters ({codes})")
    if re.fullmatch("p[0-9a-f]{12}", key(name)):
        raise FaceMemoryError(Code.NOT_FOUND, f"nobody has the id {name}, and an id cannot be a name")
    return name


def key(name: str) -> str:
    """Equal for names that differ only in case, spacing or Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", clean(name)).casefold())

"""What may be an attribute: a small text that is kept with a person, under a key."""

from __future__ import annotations

import unicodedata

from face_memory.errors import Code, FaceMemoryError

MAX_ATTRIBUTES = 32  # that can be set on one person. A merge keeps those of both, however many
MAX_KEY_LENGTH, MAX_VALUE_LENGTH = 64, 1000


def key(text: str) -> str:
    """The key as it is stored."""
    text = _checked(text, "key", MAX_KEY_LENGTH, allowed="")
    if not (text := unicodedata.normalize("NFC", text.strip())):
        raise FaceMemoryError(Code.INVALID, "an attribute's key is empty")
    return _checked(text, "key", MAX_KEY_LENGTH, allowed="")  # a normal form may be longer


def value(text: str) -> str:
    return _checked(text, "value", MAX_VALUE_LENGTH, allowed="\n\t")


def _checked(text: str, what: str, limit: int, allowed: str) -> str:
    if not isinstance(text, str):
        raise FaceMemoryError(Code.INVALID, f"an attribute's {what} must be text, not {type(text).__name__}")
    if len(text) > limit:
        raise FaceMemoryError(Code.TOO_LARGE, f"an attribute's {what} has {len(text)} characters; the limit is {limit}")
    if any(unicodedata.category(each) in ("Cc", "Cs") and each not in allowed for each in text):
        raise FaceMemoryError(
            Code.INVALID, f"an attribute's {what} has a control character, or bytes that are not text"
        )
    return text

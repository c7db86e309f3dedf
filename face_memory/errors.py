"""The one exception that the core raises on purpose, and its codes."""

from enum import Enum


class Code(str, Enum):
    """Why a request was refused. Services send the value as their reply's `code`."""

    OK = "ok"
    INVALID = "invalid"
    BAD_IMAGE = "bad_image"
    TOO_LARGE = "too_large"
    NO_FACE = "no_face"
    SEVERAL_FACES = "several_faces"
    TOO_FAR = "too_far"
    TURNED_AWAY = "turned_away"
    BLURRED = "blurred"
    TOO_DARK = "too_dark"
    CUT_OFF = "cut_off"
    PICTURE = "picture"
    ALREADY_ENROLLED = "already_enrolled"
    DIFFERENT_PERSON = "different_person"
    NOT_FOUND = "not_found"
    AMBIGUOUS_NAME = "ambiguous_name"
    NAME_TAKEN = "name_taken"
    READ_ONLY = "read_only"
    STORE_FAILED = "store_failed"
    NO_MODELS = "no_models"
    INACTIVE = "inactive"
    NOT_SEEN = "not_seen"
    CANCELLED = "cancelled"
    HISTORY_OFF = "history_off"


class FaceMemoryError(Exception):
    """A refusal: `code` is for programs, and `str(error)` for people."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code

"""What enrolling gives its caller, and why a face is refused."""

from __future__ import annotations

from dataclasses import dataclass, field

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.records import Person

RIVAL = 2 / 3  # a face this large beside the largest may as well be the one meant

REASONS = {
    Code.NO_FACE: "no face was found",
    Code.SEVERAL_FACES: "there are several faces, and it is not clear which is meant",
    Code.TOO_FAR: "too far: the face is too small",
    Code.CUT_OFF: "cut off: part of the face is outside the picture",
    Code.TOO_DARK: "too dark: the face needs more light",
    Code.TURNED_AWAY: "turned away: the face must look toward the camera",
    Code.BLURRED: "blurred: the face must be still and in focus",
    Code.PICTURE: "the face is on a print or a screen; give a photo as an image, or set pictures to count",
    Code.DIFFERENT_PERSON: "the face is not that of the other pictures",
}


def refusal(code: Code) -> FaceMemoryError:
    return FaceMemoryError(code, REASONS[code])


@dataclass(frozen=True)
class Skipped:
    index: int
    code: Code
    message: str


@dataclass(frozen=True)
class Enrollment:
    person: Person
    added: int  # views
    skipped: list[Skipped] = field(default_factory=list)

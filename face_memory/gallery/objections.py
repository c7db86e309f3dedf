"""Why a face should not be given a name. Asked inside the transaction that would give it."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.judge import Judge
from face_memory.gallery.records import DISTRACTORS, Person
from face_memory.gallery.snapshot import Gallery
from face_memory.matching.matcher import Keyed, Matcher
from face_memory.matching.sample import Probe


def holders(gallery: Gallery, faces: Sequence[Probe]) -> list[Person]:
    """Everyone whose enrolled views clearly show this face, the surest first."""
    judge = Judge(gallery)
    matches = sorted((match for face in faces for match in gallery.index.search(face)), key=lambda each: -each.anchored)
    ids = dict.fromkeys(match.person_id for match in matches if match.anchored >= judge.strict)
    return [gallery.people[id_] for id_ in ids if id_ != DISTRACTORS]


def already_enrolled(other: Person, own: Person | None) -> FaceMemoryError:
    way_out = f"merge {other.name} into {own.name} if they are one" if own else f"rename {other.name} if that is wrong"
    message = f"this face is already enrolled as {other.name} ({other.id}): {way_out}; use force to insist"
    return FaceMemoryError(Code.ALREADY_ENROLLED, message)


def agrees(faces: Sequence[Probe], anchors: Keyed, matcher: Matcher) -> bool:
    """Whether these faces, which are of one person, agree on average with the likest of someone's enrolled views."""
    return sum(float(matcher.agreement(*face.against(matcher, anchors)).max()) for face in faces) >= 0


def check(gallery: Gallery, faces: Sequence[Probe], own: Person | None, beside: Collection[str] = ()) -> None:
    """Refuse a face that is someone else's, or not that of `own`. `beside` has the ids of people seen next to it."""
    if others := [person for person in holders(gallery, faces) if not own or person.id != own.id]:
        raise already_enrolled(others[0], own)
    if own is None:
        return
    if not agrees(faces, gallery.index.anchors(own.id), gallery.matcher):
        cause = f"this is not the face enrolled as {own.name}"
    elif own.id in beside and not any(Judge(gallery).weigh(face).person_id == own.id for face in faces):
        cause = f"{own.name} was seen beside this face"
    else:
        return
    raise FaceMemoryError(Code.DIFFERENT_PERSON, f"{cause}; use force to insist, or enroll a namesake with new_person")

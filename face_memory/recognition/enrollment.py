"""Chooses which faces to enroll, and refuses those that would make the memory wrong."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.records import Person
from face_memory.matching.matcher import Keyed, Matcher
from face_memory.matching.sample import Sample
from face_memory.recognition.decision import Judge
from face_memory.recognition.recognizer import Recognizer
from face_memory.recognition.stretch import MAX_LOOKS, Stretch, varied
from face_memory.storage.memory import Memory
from face_memory.vision.face import Array, Detector, Face
from face_memory.vision.finder import FaceFinder, find_in_photo

RIVAL = 2 / 3  # a face this large beside the largest may as well be the one meant
GATHER_SECONDS = 1.0  # how long a live face is watched for varied views
AGREEMENT = 2.0  # the surprise at which two photos of a batch are taken for one person
STALE_SECONDS = 1.0  # a camera that has been silent for longer has nobody in view
POOL = 64  # the most looks that are weighed against each other

REASONS = {
    Code.NO_FACE: "no face was found",
    Code.SEVERAL_FACES: "there are several faces, and it is not clear which is meant",
    Code.TOO_FAR: "too far: the face is too small",
    Code.CUT_OFF: "cut off: part of the face is outside the picture",
    Code.TOO_DARK: "too dark: the face needs more light",
    Code.TURNED_AWAY: "turned away: the face must look toward the camera",
    Code.BLURRED: "blurred: the face must be still and in focus",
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


def _subject(faces: Sequence[Face], shape: Sequence[int]) -> Face:
    """The face that a photo is of: much the largest, or the one that fills the middle of a portrait."""
    if not faces:
        raise refusal(Code.NO_FACE)
    rivals = [face for face in faces if face.box.h > RIVAL * faces[0].box.h]
    if len(rivals) > 1:
        height, width = shape[:2]
        rivals = [
            face
            for face in rivals
            if np.all(np.abs(np.subtract(face.box.centre, (width / 2, height / 2))) < (face.box.w / 3, face.box.h / 2))
            and face.box.w > width / 3.2
        ]
    if len(rivals) != 1:
        raise refusal(Code.SEVERAL_FACES)
    if problem := rivals[0].quality.problem:
        raise refusal(problem)
    return rivals[0]


def _strays(looks: list[Sample], matcher: Matcher) -> list[Sample]:
    """The photos of a batch that show someone else, which picking for variety would favour."""
    keyed = Keyed.join([look.keyed(matcher) for look in looks])
    pairs = [look.against(matcher, keyed) for look in looks]
    typical = int(
        np.argmax([pair[0].sum() + look.quality.score / 100 for pair, look in zip(pairs, looks, strict=True)])
    )
    linked = np.array([matcher.surprise(*pair) >= AGREEMENT for pair in pairs])
    core = np.arange(len(looks)) == typical
    while (grown := core | linked[core].any(axis=0)).sum() > core.sum():
        core = grown
    outside = [look for look, inside in zip(looks, core, strict=True) if not inside]
    if core.sum() >= max(3, 2 * len(outside)):  # where most agree, the rest are suspect
        return outside
    return [look for look in outside if matcher.contradicts(*look.against(matcher, Keyed(*(t[core] for t in keyed))))]


def best_of(stretch: Stretch, lenient: bool = False) -> list[Sample]:
    """A stretch's views that are fit to enroll. If it has none, `lenient` takes the best of the rest."""
    good = [look for look in stretch.looks if not look.quality.problem]
    if not (good or (lenient and stretch.looks)):
        raise refusal(stretch.face.quality.problem or Code.NO_FACE)
    best = max(look.quality.score for look in good or stretch.looks)
    return varied([look for look in good if look.quality.score >= best / 2]) if good else varied(stretch.looks, 1)


def main_stretch(
    recognizer: Recognizer, judge: Judge, finder: FaceFinder, frames: Iterable[tuple[Array, float]]
) -> Stretch:
    """The longest stretch of the person who fills most of a video, unless another shares the stage with them."""
    camera = recognizer.open("", writes=False)
    shown: Counter[Stretch] = Counter()
    rivalled: Counter[Stretch] = Counter()
    for frame, stamp in frames:
        faces = finder.process(frame, stamp)
        recognizer.observe(camera, faces, stamp)
        for face in faces:
            stretch, area = camera.stretches[face.track_id], round(face.box.h**2)
            stretch.wanted = len(stretch.looks) < MAX_LOOKS
            shown[stretch] += area
            rivalled[stretch] += area * any(other is not face and other.box.h > RIVAL * face.box.h for other in faces)
        for stretch, _ in shown.most_common()[POOL:]:
            del shown[stretch], rivalled[stretch]
    if not shown:
        raise refusal(Code.NO_FACE)
    people: dict[Stretch, list[Stretch]] = {}
    for stretch, _ in shown.most_common():
        first = next((each for each in people if each.resembles(stretch.looks, judge.mirror.index.matcher)), stretch)
        people.setdefault(first, []).append(stretch)
    main = max(people, key=lambda first: sum(shown[each] for each in people[first]))
    share = sum(shown[each] for each in people[main])
    if share < 0.6 * shown.total() or sum(rivalled[each] for each in people[main]) > share / 2:
        raise refusal(Code.SEVERAL_FACES)
    return main


class Registrar:
    def __init__(self, memory: Memory, judge: Judge, detector: Detector, recognizer: Recognizer) -> None:
        self._memory, self._judge, self._detector, self._recognizer = memory, judge, detector, recognizer

    def subjects(self, images: Iterable[Array], skipped: list[Skipped]) -> Iterator[tuple[int, Sample]]:
        """The subject of each photo that has a usable one. Raises if none has."""
        count = 0
        for count, image in enumerate([images] if isinstance(images, np.ndarray) and images.ndim < 4 else images, 1):
            try:
                face = _subject(find_in_photo(self._detector, image), image.shape)
            except FaceMemoryError as error:
                skipped.append(Skipped(count - 1, error.code, str(error)))
            else:
                yield count - 1, Sample(self._judge.mirror.index.matcher, face.crop, face.quality)
        if not count:
            raise FaceMemoryError(Code.INVALID, "no images were given")
        if len(skipped) == count:
            code = Counter(each.code for each in skipped).most_common(1)[0][0]
            reasons = "; ".join(dict.fromkeys(each.message for each in skipped))
            raise FaceMemoryError(code, reasons if count == 1 else f"none of the {count} images is usable: {reasons}")

    def from_photos(self, images: Iterable[Array], force: bool) -> tuple[list[Sample], list[Skipped]]:
        skipped: list[Skipped] = []
        pool: dict[Sample, int] = {}
        for index, look in self.subjects(images, skipped):
            pool[look] = index
            if len(pool) > 2 * POOL:
                pool = {look: pool[look] for look in sorted(pool, key=lambda look: -look.quality.score)[:POOL]}
        strays = [] if force else _strays(list(pool), self._judge.mirror.index.matcher)
        skipped += [Skipped(pool[look], Code.DIFFERENT_PERSON, REASONS[Code.DIFFERENT_PERSON]) for look in strays]
        looks = [look for look in pool if look not in strays]
        return varied(looks), sorted(skipped, key=lambda each: each.index)

    def strangers(self, images: Iterable[Array], skipped: list[Skipped]) -> list[Sample]:
        """The photos' subjects, less anyone enrolled, whom the set would rob of their name."""
        looks, known = [], []
        for index, look in self.subjects(images, skipped):
            if self._judge.weigh(look).teaches:
                known.append(Skipped(index, Code.ALREADY_ENROLLED, "this is someone who is enrolled"))
            else:
                looks.append(look)
        if not looks:
            raise FaceMemoryError(Code.ALREADY_ENROLLED, "every usable photo shows someone who is enrolled")
        skipped += known
        return looks

    def from_view(self, track_id: str, camera: str, timeout: float) -> tuple[Stretch, list[Sample]]:
        """Watch the live view until one face has shown well for a moment."""
        end, lock = time.monotonic() + timeout, self._recognizer.lock
        stretch: Stretch | None = None
        since = 0.0
        with lock:
            try:
                while True:
                    now = time.monotonic()
                    try:
                        meant = self._recognizer.find(track_id) if track_id else self._in_view(camera)
                        if meant is not stretch:
                            if stretch:
                                stretch.wanted = False
                            stretch, since, meant.wanted = meant, now, True
                        looks = best_of(meant)
                        enough = meant.missed or meant.seen - meant.started >= GATHER_SECONDS
                        if enough or now >= min(end, since + GATHER_SECONDS):
                            return meant, looks
                    except FaceMemoryError as error:
                        if now >= end or error.code == Code.NOT_FOUND or self._recognizer.closed:
                            raise
                    lock.wait(0.05)
            finally:
                if stretch:
                    stretch.wanted = False

    def _in_view(self, camera: str) -> Stretch:
        cameras = [each for each in self._recognizer.cameras if camera in ("", each.name)]
        cameras = [each for each in cameras if time.monotonic() - each.heard < STALE_SECONDS]
        if camera and not cameras:
            active = ", ".join(each.name for each in self._recognizer.cameras) or "none"
            raise FaceMemoryError(Code.NO_FACE, f"no frames come from camera {camera}; the cameras are: {active}")
        rivals: dict[str, Stretch] = {}  # by visit: one person may be in view of two cameras
        for each in cameras:  # a face that was missed for a frame or two is still a rival
            near = [stretch for stretch in each.stretches.values() if stretch.missed < 5]
            largest = max((stretch.face.box.h for stretch in near), default=0)
            rivals |= {stretch.visit: stretch for stretch in near if stretch.face.box.h > RIVAL * largest}
        if len(rivals) > 1:
            ids = ", ".join(stretch.id for stretch in rivals.values())
            raise FaceMemoryError(Code.SEVERAL_FACES, f"{REASONS[Code.SEVERAL_FACES]}; give a track id: {ids}")
        if not rivals or (meant := rivals.popitem()[1]).missed:
            raise refusal(Code.NO_FACE)
        return meant

    def vet(self, name: str, looks: Sequence[Sample], new_person: bool) -> None:
        """Refuse a face that is clearly someone else's, or clearly not this name's."""
        own = None if new_person else self._memory.store.find(name)
        for look in looks:
            verdict = self._judge.weigh(look)
            if verdict.teaches and verdict.named and verdict.named.person_id != own:
                other = self._memory.person(verdict.named.person_id)
                message = f"this face is already enrolled as {other.name} ({other.id}); use force to insist"
                raise FaceMemoryError(Code.ALREADY_ENROLLED, message)
        if own and all(self._judge.mirror.index.contradicts(look, own) for look in looks):
            message = f"this is not the face enrolled as {name}; use new_person for a namesake, or force to insist"
            raise FaceMemoryError(Code.DIFFERENT_PERSON, message)

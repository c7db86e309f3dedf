"""The faces of still photos: who they are, and which of them to enroll."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from face_memory.engine import Engine
from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.judge import Judge
from face_memory.matching.matcher import Keyed, Matcher
from face_memory.matching.sample import Probe, Sample
from face_memory.recognition.enrollment import REASONS, RIVAL, Skipped, refusal
from face_memory.recognition.identity import Identity, State
from face_memory.recognition.samples import varied
from face_memory.vision.face import Array, Face
from face_memory.vision.finder import find_in_photo

# A matcher that often fails to know a person on another day refuses a batch up to this size only if it can rule it out.
TRUSTED_BATCH = 10
POOL = 64  # the most photos that are weighed against each other


def identify(faces: Sequence[Face], probes: Sequence[Probe], judge: Judge) -> list[Identity]:
    """Nobody is in two places in one photo: of two faces that match one person, the better has the name."""
    verdicts = [judge.weigh(probe) for probe in probes]
    claims = sorted((each.named.evidence, -i, each.named.person_id) for i, each in enumerate(verdicts) if each.named)
    winners = {person_id: -i for _, i, person_id in claims}
    identities = []
    for i, (face, verdict) in enumerate(zip(faces, verdicts, strict=True)):
        if i in winners.values():
            best = verdict.candidates[0]
            named = best.person_id, best.name, best.confidence
            identities.append(Identity(face, State.KNOWN, *named, candidates=verdict.candidates))
        else:
            identities.append(Identity(face, State.UNKNOWN, candidates=verdict.candidates))
    return identities


def _subject(faces: Sequence[Face], shape: Sequence[int]) -> Face:
    """The face that a photo is of: much the largest, or the one that fills the middle of a portrait."""
    if not faces:
        raise refusal(Code.NO_FACE)
    rivals = [face for face in faces if face.quality.size > RIVAL * faces[0].quality.size]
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


def subjects(images: Iterable[Array], engine: Engine, skipped: list[Skipped]) -> Iterator[tuple[int, Sample]]:
    """The subject of each photo that has a usable one, with the photo's index. Raises if none has."""
    count = 0
    for count, image in enumerate([images] if isinstance(images, np.ndarray) and images.ndim < 4 else images, 1):
        try:
            face = _subject(find_in_photo(engine.detector, image), image.shape)
            sample = engine.sample(face.crop, face.quality)
            if not sample.readable(engine.matcher):
                raise refusal(Code.NO_FACE)
        except FaceMemoryError as error:
            skipped.append(Skipped(count - 1, error.code, str(error)))
        else:
            yield count - 1, sample
    if not count:
        raise FaceMemoryError(Code.INVALID, "no images were given")
    if len(skipped) == count:
        code = Counter(each.code for each in skipped).most_common(1)[0][0]
        reasons = "; ".join(dict.fromkeys(each.message for each in skipped))
        raise FaceMemoryError(code, reasons if count == 1 else f"none of the {count} images is usable: {reasons}")


def _agreeing(agreement: Array) -> list[int]:
    np.fill_diagonal(agreement, 0)
    kept = list(range(len(agreement)))
    while (support := agreement[np.ix_(kept, kept)].sum(axis=1)).min() < 0:
        del kept[support.argmin()]
    return kept


def strays(probes: Sequence[Probe], matcher: Matcher) -> list[int]:
    """Which photos of a batch show someone else. Raises unless most show one person.

    The photo that agrees least with the rest is left out, until each one agrees with the rest on average.
    """
    keyed = Keyed.join([probe.keyed(matcher) for probe in probes])
    pairs = [probe.against(matcher, keyed) for probe in probes]
    kept = _agreeing(np.array([matcher.agreement(*pair) for pair in pairs]))
    if not matcher.verifies and len(probes) <= TRUSTED_BATCH and 2 * len(kept) <= len(probes):
        kept = _agreeing(np.array([matcher.possibility(*pair) for pair in pairs]))
    if 2 * len(kept) <= len(probes):
        cause = f"the {len(probes)} usable images seem to show different people, and nobody is in most of them"
        raise FaceMemoryError(
            Code.SEVERAL_FACES, f"{cause}; if they are one, enroll one image, and add the others with force"
        )
    return [i for i in range(len(probes)) if i not in kept]


def to_enroll(images: Iterable[Array], engine: Engine, matcher: Matcher) -> tuple[list[Sample], list[Skipped]]:
    """A few varied views of the one person whom the photos show. `matcher` is the one fitted to the memory."""
    skipped: list[Skipped] = []
    pool: dict[Sample, int] = {}
    for index, sample in subjects(images, engine, skipped):
        pool[sample] = index
        if len(pool) > 2 * POOL:
            pool = {each: pool[each] for each in sorted(pool, key=lambda each: -each.quality.score)[:POOL]}
    samples = list(pool)
    others = [samples[i] for i in strays(samples, matcher)]  # picking for variety would favour them
    skipped += [Skipped(pool[each], Code.DIFFERENT_PERSON, REASONS[Code.DIFFERENT_PERSON]) for each in others]
    return varied([each for each in samples if each not in others]), sorted(skipped, key=lambda each: each.index)

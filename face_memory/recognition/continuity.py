"""Whether a new sample shows the person of a tracklet's earlier ones. The same rules serve every engine."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto

from face_memory.matching.matcher import Matcher
from face_memory.matching.sample import Sample

LINK = 2.0  # the surprise at which two samples are taken for one person's, as one stranger in a hundred would be
SUPPORT = 0.5  # the surprise that two strangers in three fall short of
SURE = 3.0  # at which two samples are one person's, even if the score is low for one person
CLEAR = 0.5  # the faintness under which a face shows enough that its owner's next would be linked to it


class Link(Enum):
    SAME = auto()
    UNSURE = auto()  # too poor to tell, where the track may have changed person
    OTHER = auto()


def clear(sample: Sample, matcher: Matcher) -> bool:
    return sample.faintness(matcher) < CLEAR


def _surprise(sample: Sample, other: Sample, matcher: Matcher) -> float:
    return float(matcher.surprise(*sample.against(matcher, [other]))[0])


def supports(sample: Sample, proof: Sample, matcher: Matcher, lesson: bool = False) -> bool:
    """Whether it may keep the proof's name, or be learned under it. Not being ruled out is too little for either.

    A clear face in the proof's pose and light must be more like it than strangers are. Less is asked of others.
    """
    ease = sample.comparable(proof) * (1 - max(sample.faintness(matcher), proof.faintness(matcher)))
    surprise, demand = _surprise(sample, proof, matcher), 2 * ease - 1
    if lesson:
        return surprise >= LINK * demand and not sample.unlike(proof, matcher, strict=True)
    return demand <= 0 or surprise >= (SURE if sample.unlike(proof, matcher, strict=True) else SUPPORT * demand)


def hints(sample: Sample, other: Sample, matcher: Matcher) -> bool:
    """It has something of another person's face, as a step halfway between the two would."""
    return _surprise(sample, other, matcher) >= SUPPORT


def differs(sample: Sample, other: Sample, matcher: Matcher) -> bool:
    return sample.unlike(other, matcher) and _surprise(sample, other, matcher) < SURE


def linked(sample: Sample, earlier: Sequence[Sample], matcher: Matcher) -> bool:
    """It is more like one of them than a stranger would be, and not less than their owner would."""
    if not earlier:
        return False
    surprises = matcher.surprise(*sample.against(matcher, earlier))
    nearest = int(surprises.argmax())
    chances = math.log10(len(earlier)) / 2  # they are much alike
    return surprises[nearest] >= LINK + chances and not differs(sample, earlier[nearest], matcher)


def alike(some: Iterable[Sample], others: Iterable[Sample], matcher: Matcher) -> bool:
    others = list(others)
    return any(linked(sample, others, matcher) for sample in some)


def link(sample: Sample, earlier: Sequence[Sample], reference: Sample, matcher: Matcher, jumped: bool) -> Link:
    """`earlier` ends with the latest. Small steps pass any check between neighbours, hence the `reference`."""
    if differs(sample, reference, matcher):
        return Link.OTHER
    if not jumped or linked(sample, earlier, matcher):
        return Link.SAME
    return Link.OTHER if clear(sample, matcher) and clear(earlier[-1], matcher) else Link.UNSURE

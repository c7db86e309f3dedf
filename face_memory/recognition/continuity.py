"""Whether two samples of a track, or of a visit, show one person."""

from __future__ import annotations

from collections.abc import Iterable

from face_memory.matching.matcher import Matcher
from face_memory.matching.sample import Sample


def follows(sample: Sample, earlier: Iterable[Sample], matcher: Matcher, jumped: bool = True) -> bool:
    return matcher.same_track(*sample.against(matcher, list(earlier)), not jumped)


def alike(some: Iterable[Sample], others: Iterable[Sample], matcher: Matcher) -> bool:
    others = list(others)
    return bool(others) and any(follows(sample, others, matcher) for sample in some)


def drifted(sample: Sample, proof: Sample, matcher: Matcher, strict: bool = False) -> bool:
    """Small steps pass every check between neighbours, so a sample is also held against the one that earned a name."""
    return matcher.drifted(*sample.against(matcher, [proof]), sample.comparable(proof), strict)

"""From a face's matches to a name, or none, at the tolerated rate of strangers named."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from face_memory.gallery.index import Match
from face_memory.gallery.records import DISTRACTORS
from face_memory.matching.sample import Sample
from face_memory.recognition.identity import Candidate, Identity, State
from face_memory.storage.mirror import Mirror
from face_memory.vision.face import Face

# The best match must beat the next by this much surprise, and by this share of its own.
LEAD, LEAD_SHARE = 0.5, 0.2
MOST_LOOKS = 64  # a stranger has only so many ways to look


@dataclass(frozen=True)
class Verdict:
    matches: Sequence[Match] = ()
    named: Match | None = None
    teaches: bool = False  # a strict match to an anchor: PMIL's large T
    odds: tuple[float, float] = (-1.0, 1.0)  # the matcher's

    def confidence(self, match: Match) -> float:
        """The chance that this is the person, where half of all faces are strangers'."""

        def odds(each: Match) -> float:
            return 10 ** (self.odds[0] + self.odds[1] * min(each.evidence, 30))

        return odds(match) / (1 + sum(map(odds, self.matches)))


class Judge:
    def __init__(self, mirror: Mirror, stranger_rate: float) -> None:
        self.mirror = mirror
        self.needed = -math.log10(stranger_rate or mirror.index.matcher.stranger_rate)

    def weigh(self, look: Sample, tries: int = 1) -> Verdict:
        """A track has had several `tries` at a chance match, though much alike ones, so it must show more."""
        index = self.mirror.index
        matches = index.search(look)
        unnamed = Verdict(matches, odds=index.matcher.odds)
        if not matches or matches[0].person_id == DISTRACTORS:
            return unnamed
        best, penalty = matches[0], math.log10(min(tries, MOST_LOOKS)) / 2
        close = len(matches) > 1 and best.surprise - matches[1].surprise < max(LEAD, LEAD_SHARE * best.surprise)
        if close or best.evidence < self.needed + penalty:
            return unnamed
        # However many strangers the user tolerates being named, they are not to be learned.
        strict = max(self.needed, -math.log10(index.matcher.stranger_rate)) + index.matcher.teacher_margin
        return replace(unnamed, named=best, teaches=best.anchored >= strict + penalty)

    def candidates(self, verdict: Verdict) -> tuple[Candidate, ...]:
        people = self.mirror.people
        return tuple(
            Candidate(person.id, person.name, verdict.confidence(match))
            for match in verdict.matches
            if match.person_id != DISTRACTORS and (person := people.get(match.person_id))
        )

    def identify(self, faces: Sequence[Face]) -> list[Identity]:
        """The faces of one photo."""
        matcher = self.mirror.index.matcher
        verdicts = [self.weigh(Sample(matcher, face.crop, face.quality)) for face in faces]
        losers = outclaimed([each.named and (each.named.person_id, each.named.evidence) for each in verdicts])
        identities = []
        for i, (face, verdict) in enumerate(zip(faces, verdicts, strict=True)):
            match, candidates = verdict.named, self.candidates(verdict)
            if match and i not in losers and (person := self.mirror.people.get(match.person_id)):
                confidence = verdict.confidence(match)
                identities.append(
                    Identity(face, State.KNOWN, person.id, person.name, confidence, candidates=candidates)
                )
            else:
                identities.append(Identity(face, State.UNKNOWN, candidates=candidates))
        return identities


def outclaimed(claims: Sequence[tuple[str, float] | None]) -> set[int]:
    """Nobody is in two places in one frame: the indices of (person, evidence) claims that a better one beats."""
    ranked = sorted(((claim, i) for i, claim in enumerate(claims) if claim), key=lambda pair: -pair[0][1])
    winners = {claim[0]: i for claim, i in reversed(ranked)}
    return {i for _, i in ranked} - set(winners.values())

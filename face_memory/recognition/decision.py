"""From a face's matches to a name, or none, at the tolerated rate of strangers named."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from face_memory.descriptors.look import Look
from face_memory.memory.index import Match
from face_memory.memory.mirror import Mirror
from face_memory.memory.records import STRANGERS
from face_memory.recognition.identity import Candidate, Identity, State
from face_memory.vision.face import Face

# The best match must beat the next by this much surprise, and by this share of its own.
LEAD, LEAD_SHARE = 0.5, 0.2
# About one in twenty of a known person's faces falls in each unit of surprise, and strangers thin out tenfold a unit.
# With even odds beforehand, that turns evidence into the odds that a name is right.
ODDS_AT_NO_EVIDENCE = 0.05
MOST_LOOKS = 64  # a stranger has only so many ways to look


@dataclass(frozen=True)
class Verdict:
    matches: Sequence[Match] = ()
    named: Match | None = None
    teaches: bool = False  # a strict match to an anchor: PMIL's large T

    def confidence(self, match: Match) -> float:
        def odds(each: Match) -> float:
            return ODDS_AT_NO_EVIDENCE * 10 ** min(each.evidence, 30)

        return odds(match) / (1 + sum(map(odds, self.matches)))


class Judge:
    def __init__(self, mirror: Mirror, stranger_rate: float) -> None:
        self.mirror = mirror
        self.needed = -math.log10(stranger_rate or mirror.index.matcher.stranger_rate)

    def weigh(self, look: Look, tries: int = 1) -> Verdict:
        """A track has had several `tries` at a chance match, though much alike ones, so it must show more."""
        index = self.mirror.index
        matches = index.search(look)
        if not matches or matches[0].person_id == STRANGERS:
            return Verdict(matches)
        best, penalty = matches[0], math.log10(min(tries, MOST_LOOKS)) / 2
        close = len(matches) > 1 and best.surprise - matches[1].surprise < max(LEAD, LEAD_SHARE * best.surprise)
        if close or best.evidence < self.needed + penalty:
            return Verdict(matches)
        # However many strangers the user tolerates being named, they are not to be learned.
        strict = max(self.needed, -math.log10(index.matcher.stranger_rate)) + index.matcher.teacher_margin
        return Verdict(matches, best, best.anchored >= strict + penalty)

    def candidates(self, verdict: Verdict) -> tuple[Candidate, ...]:
        people = self.mirror.people
        return tuple(
            Candidate(person.id, person.name, verdict.confidence(match))
            for match in verdict.matches
            if match.person_id != STRANGERS and (person := people.get(match.person_id))
        )

    def identify(self, faces: Sequence[Face]) -> list[Identity]:
        """The faces of one photo."""
        matcher = self.mirror.index.matcher
        verdicts = [self.weigh(Look(matcher, face.crop, face.quality)) for face in faces]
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

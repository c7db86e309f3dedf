"""From a face's matches to a name, or none, at the tolerated rate of strangers named."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from face_memory.gallery.index import Match
from face_memory.gallery.records import DISTRACTORS
from face_memory.gallery.snapshot import Gallery
from face_memory.matching.sample import Probe

# The best match must beat the next by this much surprise, and by this share of its own.
LEAD, LEAD_SHARE = 0.5, 0.2
MOST_TRIES = 64  # a stranger has only so many ways to look
_MOST_EVIDENCE = 30  # keeps the odds finite


@dataclass(frozen=True)
class Candidate:
    person_id: str
    name: str
    confidence: float  # the chance that this is the person, where half of all faces are strangers'


@dataclass(frozen=True)
class Verdict:
    matches: Sequence[Match] = ()
    candidates: tuple[Candidate, ...] = ()
    named: Match | None = None  # the first of both, if it earns the name
    teaches: bool = False  # a strict match to an anchor: PMIL's large T
    visitor: bool = False  # `named` is a visitor, while the matches and candidates are still people

    @property
    def person_id(self) -> str | None:
        return self.named.person_id if self.named else None


class Judge:
    def __init__(self, gallery: Gallery, stranger_rate: float = 0.0) -> None:
        self.gallery, matcher = gallery, gallery.matcher
        self.needed = -math.log10(stranger_rate or matcher.stranger_rate)
        # However many strangers the user tolerates being named, they are not to be learned.
        self.strict = max(self.needed, -math.log10(matcher.stranger_rate)) + matcher.teacher_margin

    def weigh(self, probe: Probe, tries: int = 1) -> Verdict:
        return self.decide(self.gallery.index.search(probe), tries)

    def decide(self, matches: Sequence[Match], tries: int = 1) -> Verdict:
        """A track has had several `tries` at a chance match, though much alike ones, so it must show more."""
        candidates = self._candidates(matches)
        if matches and matches[0].person_id != DISTRACTORS:
            best, penalty = matches[0], math.log10(min(max(tries, 1), MOST_TRIES)) / 2
            leads = len(matches) == 1 or best.surprise - matches[1].surprise >= max(LEAD, LEAD_SHARE * best.surprise)
            if leads and best.evidence >= self.needed + penalty:
                return Verdict(matches, candidates, best, best.anchored >= self.strict + penalty)
        return Verdict(matches, candidates)

    def current(self, candidates: Sequence[Candidate]) -> tuple[Candidate, ...]:
        """Those of an earlier verdict who are still enrolled, under the names that they have now."""
        people = self.gallery.people
        return tuple(replace(each, name=people[each.person_id].name) for each in candidates if each.person_id in people)

    def _candidates(self, matches: Sequence[Match]) -> tuple[Candidate, ...]:
        offset, slope = self.gallery.matcher.odds
        odds = {each.person_id: 10 ** (offset + slope * min(each.evidence, _MOST_EVIDENCE)) for each in matches}
        total = 1 + sum(odds.values())
        people = self.gallery.people
        return tuple(Candidate(id_, people[id_].name, own / total) for id_, own in odds.items() if id_ != DISTRACTORS)

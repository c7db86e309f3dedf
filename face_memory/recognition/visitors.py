"""Which faces without a name are visitors, and which are to become one.

A tracklet claims a visitor as it would a person, and so is checked and teaches in the same way. People are always
searched first, in a gallery that has no visitor in it, and a name replaces a visitor's claim at once.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from face_memory.gallery import visiting
from face_memory.gallery.index import Match
from face_memory.gallery.judge import Judge, Verdict
from face_memory.gallery.records import Origin, new_id
from face_memory.gallery.snapshot import Gallery
from face_memory.gallery.visiting import Meet, Unmask
from face_memory.matching.sample import Probe, Sample
from face_memory.recognition import continuity
from face_memory.recognition.forgotten import Forgotten
from face_memory.recognition.samples import varied
from face_memory.recognition.states import Phase
from face_memory.recognition.tracklet import Tracklet
from face_memory.recognition.visits import Stay

GOOD_SAMPLES, GOOD_SIZE = 3, 48  # a stranger is seen well by so many good samples, of a face so many pixels high
GOOD_TURN, GOOD_FAINTNESS = math.radians(30), 0.75  # and one of them must be clear
ALMOST = (
    2.0  # a face that lacks less evidence than this for a visitor's id is watched for longer before it gets its own
)
ALMOST_SECONDS = 4.0
RETRY_SECONDS = 5.0  # before a face that the memory has not taken is offered again


@dataclass
class _Notes:
    """On one tracklet."""

    searched: tuple[int, int] | None = None  # its count of samples, and the visitors' revision, when last searched for
    weighed: tuple[int, int] | None = None  # and when last weighed as a new one
    founded: str = ""  # the id of the visitor that it has asked for
    awaited: bool = False  # and whom it has not been given yet
    asked: float = -math.inf
    former: str = ""  # the visitor whom it has surely shown


class Visitors:
    def __init__(self, gallery: Gallery, post: Callable[[Meet | Unmask], None]) -> None:
        self._gallery, self._post = gallery, post
        self._notes: WeakKeyDictionary[Tracklet, _Notes] = WeakKeyDictionary()
        self.forgotten = Forgotten()

    def _of(self, tracklet: Tracklet) -> _Notes:
        return self._notes.setdefault(tracklet, _Notes())

    def use(self, gallery: Gallery) -> None:
        self._gallery = gallery

    # Meeting one again

    def decide(self, tracklet: Tracklet, probe: Probe, on_people: Verdict, tries: int) -> Verdict:
        """For a face that has earned no name. No lead is asked for, or someone with two ids would get a third."""
        judge, own = Judge(self._gallery.visitors), tracklet.claim.person_id if tracklet.claim else None
        verdicts = (judge.decide([match], tries) for match in judge.gallery.index.search(probe))
        passing = {each.person_id: each for each in verdicts if each.named}
        if not (best := passing.get(own) or next(iter(passing.values()), None)):
            return on_people
        return replace(on_people, named=best.named, teaches=best.teaches, visitor=True)

    def recognize(self, tracklet: Tracklet, stay: Stay | None) -> None:
        """Once it has had its chance at a name."""
        notes, state = self._of(tracklet), (tracklet.tries, self._gallery.visitors.revision)
        if tracklet.phase != Phase.UNKNOWN or notes.searched == state or (stay and stay.identity.person_id):
            return
        recent = list(tracklet.samples.recent)[-1 if notes.searched and notes.searched[1] == state[1] else 0 :]
        notes.searched = state
        for sample in reversed(recent):
            if not tracklet.claim and not continuity.differs(sample, recent[-1], self._gallery.matcher):
                tracklet.weigh(sample, self.decide(tracklet, sample, tracklet.verdict, tracklet.tries))
        if not tracklet.claim and (pooled := tracklet.samples.pooled(self._gallery.matcher)):
            tracklet.weigh(recent[-1], self.decide(tracklet, pooled, tracklet.verdict, tracklet.tries), pooled)

    # Meeting one for the first time

    def meet(self, tracklet: Tracklet, stay: Stay | None, final: bool, visit_timeout: float) -> None:
        """Ask the memory to remember a stranger who has been seen well. The id comes once it has."""
        notes, state = self._of(tracklet), (tracklet.tries, self._gallery.visitors.revision)
        self.forgotten.see(tracklet, bool(stay and stay.forgotten))
        if tracklet.phase != Phase.UNKNOWN or not stay or stay.identity.remembered_as:
            return
        if tracklet.seen.now - notes.asked < RETRY_SECONDS or (notes.weighed == state and not final):
            return
        notes.weighed = state
        if self.forgotten.bars(tracklet, self._gallery.matcher, visit_timeout):
            return
        if not (samples := self._first_views(tracklet)) or visiting.may_be_enrolled(self._gallery, samples):
            return
        found = [(match, each) for each in samples if (match := visiting.best_match(self._gallery.visitors, [each]))]
        match, proof = max(found, key=lambda pair: pair[0].evidence, default=(None, samples[0]))
        lacking = Judge(self._gallery).needed - match.evidence if match else math.inf
        if lacking <= 0:
            tracklet.weigh(proof, self.decide(tracklet, proof, tracklet.verdict, 1))
        elif lacking >= ALMOST or final or tracklet.seen.now - tracklet.started.now >= ALMOST_SECONDS:
            notes.founded = notes.founded if notes.awaited else new_id("p")
            notes.awaited, notes.asked = True, tracklet.seen.now
            self._post(Meet(notes.founded, tracklet.views(samples, Origin.MET)))

    def _first_views(self, tracklet: Tracklet) -> list[Sample]:
        """A few good samples, all surely of the face that the track shows now. None if there are too few."""
        matcher = self._gallery.matcher
        good = [each for each in tracklet.samples.in_order() if _good(each) and each.readable(matcher)]
        good = [each for each in good if each.faintness(matcher) < GOOD_FAINTNESS]
        if len(good) < GOOD_SAMPLES or continuity.differs(tracklet.samples.recent[-1], good[-1], matcher):
            return []
        good = [each for each in good if each is good[-1] or not each.unlike(good[-1], matcher, strict=True)]
        clear = any(continuity.clear(each, matcher) for each in good)
        return varied(good) if clear and len(good) >= GOOD_SAMPLES else []

    def welcome(self, tracklets: Sequence[Tracklet]) -> list[Tracklet]:
        """Give their ids to those whom the memory has just taken, even if they have left. Returns them."""
        met = []
        for tracklet in tracklets:
            notes = self._notes.get(tracklet)
            if notes and notes.awaited and notes.founded in self._gallery.visitors.people:
                notes.awaited = False
                if tracklet.phase == Phase.UNKNOWN and tracklet.samples:
                    strict, proof = Judge(self._gallery).strict, tracklet.samples.clearest(self._gallery.matcher)
                    match = Match(notes.founded, strict, strict, strict)
                    tracklet.weigh(proof, replace(tracklet.verdict, named=match, teaches=True, visitor=True))
                    met.append(tracklet)
        return met

    # When a visitor turns out to be something else

    def unmask(self, tracklet: Tracklet, final: bool) -> None:
        """A track that surely shows both a visitor and a person joins them. A weaker doubt undoes only its own work."""
        notes, claim = self._of(tracklet), tracklet.claim
        if claim and claim.visitor:
            notes.former = claim.person_id if claim.vouched else ""
        elif claim and claim.vouched and not claim.pinned and tracklet.phase == Phase.KNOWN:
            for visitor_id in {notes.former, notes.founded} - {""}:
                self._post(Unmask(visitor_id, claim.person_id))
            notes.former = notes.founded = ""
        elif notes.founded and (tracklet.phase == Phase.PICTURE or (claim and final)):
            self._post(Unmask(notes.founded, None))
            notes.former = notes.founded = ""

    def bar(self, tracklet: Tracklet) -> None:
        """Someone who has just been forgotten is not to be remembered again at once."""
        self._notes[tracklet] = _Notes()
        self.forgotten.add(tracklet)


def _good(sample: Sample) -> bool:
    quality = sample.quality
    return not quality.problem and quality.size >= GOOD_SIZE and quality.turn <= GOOD_TURN

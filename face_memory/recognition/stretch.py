"""An unbroken stretch of a track: one person, as far as we can tell. It decides when to look closely, and who it is."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from face_memory.gallery import pmil
from face_memory.gallery.records import new_id
from face_memory.matching import arena, gabor
from face_memory.matching.matcher import Matcher
from face_memory.matching.sample import Appearance, Sample
from face_memory.recognition.decision import Judge, Verdict
from face_memory.recognition.identity import State
from face_memory.vision.face import Face

# Between one frame and the next, any of these is a jump.
JUMP_JETS, JUMP_TEMPLATE, JUMP_OVERLAP, JUMP_SECONDS = 0.955, 110, 0.3, 0.5
NOVEL_FRAMES = 3  # a view that the stretch has not shown yet is checked within this many frames
RECHECK_SECONDS = 2.0  # and any view this often
FIRST_LOOKS = 3  # a face without a name is looked at in each of its first frames
PENDING_SECONDS, POOR_PENDING_SECONDS = 0.4, 1.0
SLIPPING = 0.99  # what counts as a view already shown, in place of pmil.MATCH, while a name is in doubt
CLEAR = 0.92  # under this detection score, a weak match is more likely a hand than another face
REPEAT = 0.975  # after a first lesson, a look this like an earlier one would only wear the disk
MAX_LOOKS, KEPT_LOOKS = 40, 8  # while it lasts, and after


def varied(looks: Sequence[Sample], count: int = pmil.FIRST_VIEWS) -> list[Sample]:
    return [looks[i] for i in pmil.varied([each.jets for each in looks], [each.quality.score for each in looks], count)]


def _jumps(a: Appearance, b: Appearance) -> bool:
    return bool(gabor.similarity(a.jets, b.jets) < JUMP_JETS or arena.distance(a.template, b.template) > JUMP_TEMPLATE)


@dataclass(eq=False)
class Stretch:
    id: str
    camera: str
    writes: bool  # whether it may change the database
    face: Face
    started: float
    seen: float
    missed: int = 0  # frames since `seen`
    visit: str = field(default_factory=lambda: new_id("s"))  # until it joins a visit that is already running
    earlier_visits: list[str] = field(default_factory=list)

    person_id: str | None = None
    confidence: float = 0.0
    verdict: Verdict = field(default_factory=Verdict)  # on the latest look
    unknown: bool = False
    vouched: bool = False  # PMIL eq. 1: one strict match labels the whole stretch
    outclaimed: bool = False  # another face in the frame is this person, more surely
    corrected: bool = False  # an operator has had the last word
    wanted: bool = False  # someone is enrolling it, and wants good looks

    looks: list[Sample] = field(default_factory=list)  # varied, and bounded
    recent: deque[Sample] = field(default_factory=lambda: deque(maxlen=FIRST_LOOKS))
    proof: Sample | None = None  # the look that is most surely the named person
    proven: float = -math.inf  # its evidence against the anchors, which what the stretch has taught cannot inflate
    untaught: list[Sample] = field(default_factory=list)
    taught: float | None = None  # when
    doubts: int = 0  # checks failed in a row
    tries: int = 0
    revision: int = -1  # of the memory that it was last judged against
    _appearance: Appearance | None = None
    _jets: np.ndarray = field(default_factory=lambda: np.zeros((0, 19, 18), np.float32))
    _frames_unchecked: int = 0
    _jumped: bool = False  # since the latest look
    _slipping: bool = False  # that look kept the name only weakly, and not for a turn or a change of light
    _checked: float = -math.inf

    @property
    def state(self) -> State:
        if self.person_id and not self.outclaimed:
            return State.KNOWN
        return State.UNKNOWN if self.unknown or self.outclaimed else State.PENDING

    @property
    def denied(self) -> bool:
        """An operator has said that it is nobody known."""
        return self.corrected and not self.person_id

    def resembles(self, looks: Sequence[Sample], matcher: Matcher) -> bool:
        return bool(self.looks) and any(matcher.same_track(*look.against(matcher, self.looks)) for look in looks)

    def drifted(self, look: Sample, matcher: Matcher, strict: bool = False) -> bool:
        """Small steps pass every check between neighbours, so a look is also held against the proof."""
        if self.proof is None:
            return False
        return matcher.drifted(*look.against(matcher, [self.proof]), look.comparable(self.proof), strict)

    def lessons(self, matcher: Matcher, ended_by: Sample | None = None) -> list[Sample]:
        """The untaught looks that are surely the proof's, and no halfway step to another face on this track."""
        if self.proof is None:
            return []
        seen = [*self.looks, ended_by] if ended_by else self.looks
        intruders = [look for look in seen if look.comparable(self.proof) and self.drifted(look, matcher)]
        looks = [look for look in self.untaught if not self.drifted(look, matcher, strict=True)]
        return [look for look in looks if not (intruders and matcher.same_track(*look.against(matcher, intruders)))]

    def appearance_of(self, face: Face) -> Appearance:
        """The finder repeats the crop of a face that has not changed."""
        return self._appearance if self._appearance and face.crop is self.face.crop else Appearance.of(face.crop)

    def advance(self, face: Face, appearance: Appearance, now: float) -> bool:
        """Move on to this frame. Returns whether the face needs a close look."""
        before, self._appearance = self._appearance, appearance
        moved = face.jumped or now - self.seen > JUMP_SECONDS or face.box.overlap(self.face.box) < JUMP_OVERLAP
        self.face, self.seen, self.missed = face, now, 0
        self._frames_unchecked += 1
        if not self._jumped:
            self._jumped = moved or before is None or (appearance is not before and _jumps(before, appearance))
        if moved or self.doubts or not self.looks or now - self._checked >= RECHECK_SECONDS:
            return True
        # A stranger has no name to lose, so their jump can wait to be checked as a new view.
        if self._jumped and self.state != State.UNKNOWN:
            return True
        if self.state == State.PENDING and self.tries < FIRST_LOOKS:
            return True
        if self._frames_unchecked < NOVEL_FRAMES:
            return False
        eager = self.wanted or (self.state == State.PENDING and self._frames_unchecked >= 2 * NOVEL_FRAMES)
        return eager or self._likeness(appearance.jets) < (SLIPPING if self._slipping else pmil.MATCH)

    def _likeness(self, jets: np.ndarray) -> float:
        """To the nearest of the stretch's looks."""
        return float(gabor.similarity(self._jets, jets).max(initial=0))

    def continues(self, look: Sample, verdict: Verdict, judge: Judge) -> bool:
        """The check: is this still the same person?"""
        index = judge.mirror.index
        if self.person_id:
            named = verdict.named and verdict.named.person_id
            if named and named != self.person_id and not self.corrected:
                return False
            if named == self.person_id and verdict.named and verdict.named.anchored >= judge.needed:
                return True
            if (
                self.person_id not in judge.mirror.people
                or index.contradicts(look, self.person_id)
                or self.drifted(look, index.matcher)
            ):
                return False
            if named == self.person_id:
                return True
        others = [*self.looks, *self.recent]
        return not others or index.matcher.same_track(*look.against(index.matcher, others), not self._jumped)

    def take(self, look: Sample, verdict: Verdict, matcher: Matcher, teachable: bool) -> None:
        self._checked, self._frames_unchecked, self._jumped, self.doubts = self.seen, 0, False, 0
        self.tries += 1
        self.recent.append(look)
        self._keep(look, teachable)
        self.decide(look, verdict)
        should_match = self.proof and look.quality.detection >= CLEAR and look.comparable(self.proof) > 0.5
        self._slipping = bool(should_match and not verdict.named) or self.drifted(look, matcher, strict=True)

    def _keep(self, look: Sample, teachable: bool) -> None:
        """Past the limit, the poorer of the two most alike looks goes."""
        self.looks.append(look)
        if teachable and (self.taught is None or self._likeness(look.jets) < REPEAT):
            self.untaught.append(look)
        self._jets = np.concatenate([self._jets, look.jets[None]])
        if len(self.looks) > MAX_LOOKS:
            flat = self._jets.reshape(len(self.looks), -1)
            pair = divmod(int(np.triu(flat @ flat.T, 1).argmax()), len(self.looks))
            drop = min(pair, key=lambda i: self.looks[i].quality.score)
            dropped, self._jets = self.looks.pop(drop), np.delete(self._jets, drop, axis=0)
            if len(self.untaught) > MAX_LOOKS:
                self.untaught = [each for each in self.untaught if each is not dropped][-MAX_LOOKS:]

    def decide(self, look: Sample, verdict: Verdict) -> None:
        """A name, once earned, stays for as long as the stretch is unbroken."""
        self.verdict = verdict
        match = verdict.named
        if match and not self.corrected and self.person_id in (None, match.person_id):
            self.person_id = match.person_id
            self.confidence = max(self.confidence, verdict.confidence(match))
        if match and match.person_id == self.person_id:
            self.vouched |= verdict.teaches
            if match.anchored > self.proven:
                self.proof, self.proven = look, match.anchored

    def ripen(self) -> None:
        """Call a face UNKNOWN once it has had its chance."""
        if not self.unknown and self.tries >= 2:
            wait = POOR_PENDING_SECONDS if self.face.quality.problem else PENDING_SECONDS
            self.unknown = self.seen - self.started >= wait

    def end(self) -> None:
        """Keep only enough to be enrolled, corrected or met again."""
        self.missed, self.untaught = self.missed + 1, []
        self.looks = varied(self.looks, KEPT_LOOKS) if self.looks else []

    def pin(self, person_id: str | None) -> None:
        """An operator's word."""
        self.person_id, self.corrected, self.unknown, self.outclaimed = person_id, True, True, False
        self.confidence, self.vouched = float(bool(person_id)), bool(person_id)
        self.proof, self.proven = max(self.looks, key=lambda look: look.quality.score, default=None), math.inf

    def wipe(self) -> None:
        """Keep nothing of a person who has been forgotten."""
        self.person_id, self.confidence = None, 0.0
        self.vouched, self.corrected, self.unknown, self._slipping = False, False, True, False
        self.verdict, self._appearance, self._jets = Verdict(), None, self._jets[:0].copy()
        self.looks, self.untaught, self.proof, self.proven = [], [], None, -math.inf
        self.recent.clear()

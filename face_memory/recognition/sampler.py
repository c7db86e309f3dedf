"""Decides in which frames a tracked face is worth the matcher's time, from the two descriptors that cost little."""

from __future__ import annotations

import math
from typing import NamedTuple

from face_memory.gallery import pmil
from face_memory.matching import arena, gabor
from face_memory.matching.sample import Appearance
from face_memory.recognition.samples import Samples
from face_memory.recognition.states import Phase
from face_memory.vision.face import Face

# Between one frame and the next, any of these is a jump.
JUMP_JETS, JUMP_TEMPLATE, JUMP_OVERLAP, JUMP_SECONDS = 0.955, 110, 0.3, 0.5
NOVEL_FRAMES = 3  # a view that the tracklet has not shown yet is sampled within this many frames
RECHECK_SECONDS = 2.0  # and any view this often
FIRST_SAMPLES = 3  # a face without a name is sampled in each of its first frames
WARY_MATCH = 0.99  # what counts as a view already shown, in place of pmil.MATCH, while a name is in doubt


class Cue(NamedTuple):
    wanted: bool  # this frame should be sampled
    jumped: bool  # since the latest sample, so it may be someone else by now


def _jumps(a: Appearance, b: Appearance) -> bool:
    return bool(gabor.similarity(a.jets, b.jets) < JUMP_JETS or arena.distance(a.template, b.template) > JUMP_TEMPLATE)


class Sampler:
    def __init__(self) -> None:
        self._last: tuple[Face, Appearance, float] | None = None
        self._jumped = self._wary = False
        self._frames, self._sampled = 0, -math.inf  # since the latest sample, and when that was
        self.leapt = False  # the tracker has doubted it since the latest sample
        self.count = 0  # of samples
        self.doubts = 0  # samples in a row that were put aside as unclear

    def cue(self, face: Face, appearance: Appearance, now: float, phase: Phase, samples: Samples, eager: bool) -> Cue:
        """`eager`: someone is enrolling this face, and wants good samples."""
        if self._last is None or not samples:
            return Cue(True, True)
        last, before, seen = self._last
        moved = face.jumped or now - seen > JUMP_SECONDS or face.box.overlap(last.box) < JUMP_OVERLAP
        jumped = self._jumped or moved or (appearance is not before and _jumps(before, appearance))
        # A name, and the way to one, have to be checked at once. A stranger's jump can wait to be a new view.
        urgent = self.doubts or (jumped and phase in (Phase.KNOWN, Phase.PENDING)) or now - seen > JUMP_SECONDS
        if urgent or now - self._sampled >= RECHECK_SECONDS or (phase == Phase.PENDING and self.count < FIRST_SAMPLES):
            return Cue(True, jumped)
        frames = self._frames + 1
        if frames < NOVEL_FRAMES:
            return Cue(False, jumped)
        undecided = phase in (Phase.PENDING, Phase.DOUBTED)
        eager = eager or moved or self.leapt or (undecided and (jumped or frames >= 2 * NOVEL_FRAMES))
        return Cue(eager or samples.likeness(appearance.jets) < (WARY_MATCH if self._wary else pmil.MATCH), jumped)

    def passed(self, face: Face, appearance: Appearance, now: float, jumped: bool) -> None:
        self._last, self._jumped, self._frames = (face, appearance, now), jumped, self._frames + 1
        self.leapt |= face.jumped

    def doubted(self) -> None:
        self.doubts += 1

    def sampled(self, now: float, wary: bool) -> None:
        """`wary`: the sample kept its name only weakly, and not for a turn or a change of light."""
        self._sampled, self._frames, self._jumped, self._wary = now, 0, False, wary
        self.count, self.doubts, self.leapt = self.count + 1, 0, False

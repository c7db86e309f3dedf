"""Whether a track is a person or a picture of one. In doubt it is a person."""

from __future__ import annotations

from collections.abc import Callable

from face_memory.vision.face import MIN_SHARPNESS, Liveness, Quality
from face_memory.vision.scene import Scene

# Evidence is MiniFASNet's log odds of a live face, as a running mean over the looks at a track.
MEMORY = 3  # looks
LIMIT = 6.0  # one look counts for no more than this either way
LIVE = 0.5  # evidence that makes a face LIVE at once
PLAUSIBLE = -1.0  # and that does after MEMORY looks
PICTURE = -2.5  # evidence that makes an undecided face a PICTURE
UNMASKED = -4.0  # and a LIVE one
LONE_PICTURE = -6.5  # one photo sent again and again gives one look, which must be this sure
REPEATS = 2  # of one frame, from which the camera is taken to be a repeated photo

QUICKEST, SLOWEST = 0.25, 0.6  # seconds in which an undecided face is called a picture, and given the benefit of doubt
CALM, ALERT = 0.5, 0.1  # seconds between looks at a decided face: while they agree with the verdict, and while not
CERTAIN, SETTLED = 2.0, 2.0  # the evidence from which a live face that has not jumped is looked at only every so many s

# The networks take many a live face for a picture if it is grey, dim or blurred.
MIN_COLOUR = 4.0  # see scene.colourfulness
MIN_BRIGHTNESS = 0.18

DEPTH_VOTES = 3  # frames in a row whose depth makes a face a picture, or clears it again


class Verdict:
    """One track's liveness, from MiniFASNet's looks and from depth. Either can make it a picture."""

    def __init__(self, now: float, was_picture: bool = False) -> None:
        self._by_looks, self._was_picture = Liveness.UNDECIDED, was_picture
        self._since = self._next_look = now
        self._evidence, self._looks, self._fair_looks = 0.0, 0, 0
        self._latest, self._repeats = 0.0, 0
        self._flat, self._depth_votes = False, 0
        self._solid = False  # depth has shown a head here, so one odd frame is no cause for doubt

    @property
    def liveness(self) -> Liveness:
        return Liveness.PICTURE if self._flat else self._by_looks

    def after_jump(self, now: float) -> Verdict:
        """A verdict from nothing. An undecided one goes on, so that a track that keeps jumping is still decided."""
        if self._by_looks is Liveness.UNDECIDED:
            return self
        return Verdict(now, was_picture=self._by_looks is Liveness.PICTURE)

    def see(self, look: Callable[[], float] | None, quality: Quality, scene: Scene, now: float) -> None:
        """Weigh a frame. `look` asks the networks, if there are any; it is called only when a look is due."""
        undecided = self._by_looks is Liveness.UNDECIDED
        self._repeats = self._repeats + 1 if scene.repeated else 0
        if now < self._next_look:
            return
        if look is None or quality.brightness < MIN_BRIGHTNESS or scene.colour < MIN_COLOUR:
            if not undecided:
                self._next_look = now + CALM
            elif not self._was_picture or now - self._since >= SLOWEST:  # a print may only have swung into shadow
                self._by_looks = Liveness.LIVE
        elif not scene.repeated or not self._looks:
            self._weigh(look(), quality.sharpness >= MIN_SHARPNESS, now)
        elif undecided and self._repeats >= REPEATS:
            self._by_looks = Liveness.PICTURE if self._fair_looks and self._latest < LONE_PICTURE else Liveness.LIVE

    def _weigh(self, log_odds: float, fair: bool, now: float) -> None:
        """An unfair look can speak for a live face, but not against one."""
        self._looks, self._latest = self._looks + 1, log_odds
        if fair or log_odds > PLAUSIBLE:
            self._fair_looks += 1
            self._evidence += (min(max(log_odds, -LIMIT), LIMIT) - self._evidence) / min(self._fair_looks, MEMORY)
        self._by_looks = self._decide(now - self._since)
        agrees = (log_odds > PLAUSIBLE or not fair) == (self._by_looks is Liveness.LIVE)
        settled = self._fair_looks >= MEMORY and self._evidence >= CERTAIN and log_odds >= CERTAIN
        pause = SETTLED if settled else CALM if agrees else ALERT
        self._next_look = now if self._by_looks is Liveness.UNDECIDED else now + pause

    def _decide(self, age: float) -> Liveness:
        enough = self._fair_looks >= MEMORY
        if self._evidence >= LIVE:
            return Liveness.LIVE
        if self._by_looks is not Liveness.UNDECIDED:
            return Liveness.PICTURE if enough and self._evidence < UNMASKED else self._by_looks
        if enough and self._evidence < PICTURE and age >= QUICKEST:
            return Liveness.PICTURE
        if (enough and self._evidence > PLAUSIBLE) or (age >= SLOWEST and self._looks >= MEMORY):
            return Liveness.LIVE
        return Liveness.UNDECIDED

    def feel(self, pictured: bool | None) -> Liveness:
        """Weigh what a frame's depth says, and give the liveness for that frame."""
        if pictured is not None:
            self._depth_votes = self._depth_votes + 1 if pictured != self._flat else 0
            if self._depth_votes >= DEPTH_VOTES:
                self._flat, self._depth_votes = pictured, 0
            self._solid |= not pictured
        doubted = pictured and not self._solid and self.liveness is Liveness.LIVE
        return Liveness.UNDECIDED if doubted else self.liveness

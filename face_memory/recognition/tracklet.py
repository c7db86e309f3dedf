"""An unbroken part of a track: one person, as far as we can tell. It changes only through its own methods."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from face_memory.gallery.judge import Judge, Verdict
from face_memory.gallery.records import Origin, Source, View, new_id
from face_memory.gallery.teaching import Learn, Withdraw
from face_memory.matching.matcher import Matcher
from face_memory.matching.sample import Appearance, Probe, Sample
from face_memory.recognition import continuity
from face_memory.recognition.camera import Camera, Moment
from face_memory.recognition.continuity import Link
from face_memory.recognition.identity import Identity, State
from face_memory.recognition.lessons import Lessons
from face_memory.recognition.sampler import Cue, Sampler
from face_memory.recognition.samples import Samples
from face_memory.recognition.states import TRANSITIONS, Phase, Trigger
from face_memory.vision.face import Face, Liveness

PENDING_SECONDS, POOR_PENDING_SECONDS = 0.4, 1.0  # that a face has to earn a name before it is UNKNOWN
CLEAR = 0.92  # under this detection score, a weak match is more likely a hand than another face
DOUBT_SECONDS = 2.0  # after which a face that still cannot be checked starts afresh
FALL = 1.0  # a proof whose evidence falls by this much has lost the views that it matched


@dataclass(frozen=True)
class Claim:
    """Whom a tracklet is taken for, and on what grounds."""

    person_id: str
    proof: Sample  # the sample that is most surely that person
    matched: Probe  # what earned the name: that sample, or a pool of them
    evidence: float  # of that match, against the anchors alone, which what the tracklet has taught cannot inflate
    confidence: float
    vouched: bool  # PMIL eq. 1: one strict match labels the whole tracklet
    visitor: bool = False  # it is on someone without a name

    @property
    def pinned(self) -> bool:
        """It is an operator's word."""
        return self.evidence == math.inf


class Tracklet:
    def __init__(self, id_: str, camera: Camera, face: Face, moment: Moment) -> None:
        self.id, self.camera = id_, camera
        self.prefix = new_id("v")  # of the views that it gives
        self.visit = new_id("s")  # until it joins a visit that is already running
        self.face, self.started, self.seen = face, moment, moment
        self.missed = 0  # frames since `seen`
        self.phase = Phase.PENDING
        self.claim: Claim | None = None
        self.verdict = Verdict()  # on the latest sample
        self.samples = Samples()
        self._sampler, self._lessons = Sampler(), Lessons(moment.now)
        self._unchecked: list[tuple[Sample, bool]] = []  # while DOUBTED, each with whether it could teach
        self._checked = moment.now  # when a sample last passed

    @property
    def person_id(self) -> str | None:
        return self.claim.person_id if self.claim and self.phase == Phase.KNOWN and not self.claim.visitor else None

    @property
    def visitor_id(self) -> str | None:
        return self.claim.person_id if self.claim and self.phase == Phase.KNOWN and self.claim.visitor else None

    @property
    def nameless(self) -> bool:
        return self.claim is None or self.claim.visitor

    @property
    def pinned(self) -> bool:
        return bool(self.claim and self.claim.pinned)

    @property
    def tries(self) -> int:
        return self._sampler.count

    @property
    def doubts(self) -> int:
        return self._sampler.doubts

    def identity(self, judge: Judge) -> Identity:
        about = self.id, self.camera.name, judge.current(self.verdict.candidates)
        if self.visitor_id:
            return Identity(self.face, State.UNKNOWN, None, None, 0.0, *about, self.visitor_id)
        if self.claim and self.phase == Phase.KNOWN:
            person = judge.gallery.people[self.claim.person_id]
            return Identity(self.face, self.phase.state, person.id, person.name, self.claim.confidence, *about)
        return Identity(self.face, self.phase.state, None, None, 0.0, *about)

    def views(self, samples: Sequence[Sample], origin: Origin) -> tuple[View, ...]:
        return Source(self.prefix, self.visit, self.camera.detector).views(samples, origin)

    def resembles(self, samples: Sequence[Sample] | Samples, matcher: Matcher) -> bool:
        return continuity.alike(samples, self.samples, matcher)

    def beside(self, other: Tracklet) -> bool:
        """They were in one frame, so they are two people."""
        overlap = max(self.started.now, other.started.now) <= min(self.seen.now, other.seen.now)
        return other is not self and other.camera is self.camera and overlap

    def _fire(self, trigger: Trigger) -> None:
        self.phase = TRANSITIONS[self.phase].get(trigger, self.phase)
        if self.phase not in (Phase.KNOWN, Phase.DOUBTED, Phase.OUTCLAIMED):
            self.claim = None
        if self.phase != Phase.DOUBTED:
            self._unchecked = []

    # A frame

    def cue(self, face: Face, appearance: Appearance, now: float, eager: bool) -> Cue:
        """Whether to sample this face. One that may be a picture is not, unless it has a name to lose."""
        cue = self._sampler.cue(face, appearance, now, self.phase, self.samples, eager)
        judged = face.liveness == Liveness.LIVE or self.pinned or (self.claim and face.liveness == Liveness.UNDECIDED)
        return cue if judged else cue._replace(wanted=False)

    def check(self, sample: Sample, verdict: Verdict, judge: Judge, jumped: bool, now: float) -> Link:
        """Is this still the same person?"""
        matcher, claim, doubted = judge.gallery.matcher, self.claim, self.phase == Phase.DOUBTED
        if not self.samples:
            return Link.SAME
        if claim and claim.visitor and verdict.named and not verdict.visitor:  # the name is given either way
            link = continuity.link(sample, self.samples.in_order(), claim.proof, matcher, jumped or doubted)
            return link if link == Link.SAME else Link.OTHER
        if claim and verdict.named:
            if verdict.person_id != claim.person_id and not claim.pinned:
                return Link.OTHER
            if verdict.person_id == claim.person_id and verdict.named.anchored >= judge.needed:
                return Link.SAME
        reference = claim.proof if claim else self.samples.clearest(matcher)
        trusted = bool(claim and verdict.person_id == claim.person_id)
        link = continuity.link(sample, self.samples.in_order(), reference, matcher, (jumped or doubted) and not trusted)
        if link == Link.SAME and claim and not trusted and not continuity.supports(sample, reference, matcher):
            link = Link.UNSURE
        return Link.OTHER if link == Link.UNSURE and doubted and now - self._checked > DOUBT_SECONDS else link

    def see(self, face: Face, appearance: Appearance, moment: Moment, jumped: bool) -> None:
        self.face, self.seen, self.missed = face, moment, 0
        self._sampler.passed(face, appearance, moment.now, jumped)
        if face.liveness == Liveness.LIVE and self.phase == Phase.PICTURE:
            self._fire(Trigger.MOVED)
            self.started = moment
        elif face.liveness == Liveness.PICTURE and self.phase != Phase.PICTURE and not self.pinned:
            self._fire(Trigger.PICTURED)
            self._forget_samples()

    def miss(self) -> None:
        self.missed += 1

    def doubt(self) -> None:
        """This frame's sample failed the check, but was too unclear to end the tracklet."""
        self._sampler.doubted()

    def take(self, sample: Sample, verdict: Verdict, link: Link, matcher: Matcher, teachable: bool) -> None:
        """A sample that did not show someone else. If it is unsure, what came before no longer speaks for the face."""
        chain = self._unchecked if continuity.linked(sample, [each for each, _ in self._unchecked], matcher) else []
        if link == Link.UNSURE and self.claim:
            self._fire(Trigger.UNSURE)
            self._unchecked, self.verdict = [*chain, (sample, teachable)], verdict
            self._sampler.sampled(self.seen.now, wary=False)
            return
        if link == Link.UNSURE:
            self._lessons.cancel()
        if link == Link.UNSURE and self._sampler.leapt:  # noise alone makes a poor face's descriptors jump
            self.samples.restart_pool()
        self._fire(Trigger.CONFIRMED)
        for each, teaches in (*chain, (sample, teachable)):
            likeness, dropped = self.samples.likeness(each.jets), self.samples.add(each)
            if teaches and each.readable(matcher):
                self._lessons.offer(each, likeness, dropped)
        self.weigh(sample, verdict)
        self._checked = self.seen.now
        self._sampler.sampled(self.seen.now, self._slipping(sample, verdict, matcher))

    def _slipping(self, sample: Sample, verdict: Verdict, matcher: Matcher) -> bool:
        """The sample kept its name only weakly, and not for a turn or a change of light."""
        if not self.claim:
            return False
        should_match = sample.quality.detection >= CLEAR and sample.comparable(self.claim.proof) > 0.5
        return (should_match and not verdict.named) or not continuity.supports(sample, self.claim.proof, matcher, True)

    def weigh(self, sample: Sample, verdict: Verdict, pooled: Probe | None = None) -> None:
        """The verdict is on the sample, or on a pool that it stands for. A name is not lost to a weaker match."""
        self.verdict = verdict
        if not (match := verdict.named):
            return
        confidence, vouched = (
            0.0 if verdict.visitor else verdict.candidates[0].confidence,
            verdict.teaches and not pooled,
        )
        fresh = Claim(match.person_id, sample, pooled or sample, match.anchored, confidence, vouched, verdict.visitor)
        if self.claim is None or (self.claim.visitor and not fresh.visitor):
            self.claim = fresh
            self._fire(Trigger.MATCHED)
        elif self.claim.person_id == fresh.person_id:
            best = max(self.claim, fresh, key=lambda claim: claim.evidence)
            confidence, vouched = max(self.claim.confidence, confidence), self.claim.vouched or vouched
            self.claim = replace(best, confidence=confidence, vouched=vouched)

    def wait(self) -> None:
        """Call a face UNKNOWN once it has had its chance."""
        patience = POOR_PENDING_SECONDS if self.face.quality.problem else PENDING_SECONDS
        if self.tries >= 2 and self.seen.now - self.started.now >= patience:
            self._fire(Trigger.WAITED)

    def contest(self, beaten: bool) -> None:
        self._fire(Trigger.BEATEN if beaten else Trigger.CLEARED)

    def join(self, visit: str) -> None:
        self.visit = visit

    def end(self) -> None:
        self.missed += 1
        self._lessons.cancel()
        self.samples.thin()

    # Teaching

    def lesson(self, matcher: Matcher, final: bool = False, ended_by: Sample | None = None) -> Learn | None:
        """What it has to teach, if it is time."""
        claim, now = self.claim, self.seen.now
        if not (
            claim
            and claim.vouched
            and self.phase != Phase.OUTCLAIMED
            and self._lessons
            and (final or self._lessons.due(now))
        ):
            return None
        seen = [*self.samples, *(each for each, _ in self._unchecked), *([ended_by] if ended_by else [])]
        samples = self._lessons.take(now, claim.proof, seen, matcher)
        return Learn(claim.person_id, self.views(samples, Origin.LEARNED), self.visit) if samples else None

    def retraction(self) -> Withdraw | None:
        """For a tracklet that may not be whom it taught. It teaches again only after another strict match."""
        given, self._lessons = self._lessons.given, Lessons(self.seen.now)
        if self.claim and not self.claim.pinned:
            self.claim = replace(self.claim, vouched=False)
        return Withdraw((self.prefix,)) if given else None

    # An operator's word, and changes to the memory

    def pin(self, person_id: str | None) -> None:
        if person_id is None:
            self._fire(Trigger.DENIED)
        elif self.samples:
            proof = max(self.samples, key=lambda each: each.quality.score)
            self.claim = Claim(person_id, proof, proof, math.inf, 1.0, True)
            self._fire(Trigger.NAMED)

    def lift_denial(self) -> None:
        if self.phase == Phase.DENIED:
            self._fire(Trigger.LOST)

    def review(self, judge: Judge) -> None:
        """Its person has changed or gone. It takes whatever name its proof earns now."""
        if not (claim := self.claim):
            return
        if claim.visitor and (known := judge.gallery.get(claim.person_id)):
            self.claim = replace(claim, visitor=False, confidence=1.0) if known.name else claim
            return
        verdict, gone = judge.weigh(claim.matched), claim.person_id not in judge.gallery.people
        anchored = next((each.anchored for each in verdict.matches if each.person_id == claim.person_id), -math.inf)
        if gone or not (claim.pinned or anchored >= min(claim.evidence - FALL, judge.needed)):
            self._fire(Trigger.LOST)
            self._lessons.cancel()
            self.weigh(claim.proof, verdict, None if claim.matched is claim.proof else claim.matched)
            if gone and not self.claim:
                self._forget_samples()

    def _forget_samples(self) -> None:
        self.samples, self.verdict, self._sampler = Samples(), Verdict(), Sampler()
        self._lessons.cancel()

"""Everyone in view of every camera: from sampled faces to identities, visits, and changes for the memory."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.index import Match
from face_memory.gallery.judge import Judge, Verdict
from face_memory.gallery.records import new_id
from face_memory.gallery.snapshot import Gallery
from face_memory.gallery.teaching import Posted
from face_memory.matching.sample import Appearance, Probe, Sample
from face_memory.recognition import continuity
from face_memory.recognition.camera import KEPT_SECONDS, Camera, Moment
from face_memory.recognition.continuity import Link
from face_memory.recognition.identity import Identity
from face_memory.recognition.lessons import teachable
from face_memory.recognition.sampler import Cue
from face_memory.recognition.states import Phase
from face_memory.recognition.tracklet import Tracklet
from face_memory.recognition.visitors import Visitors
from face_memory.recognition.visits import KEPT_VISITS, Visits
from face_memory.settings import Settings
from face_memory.vision.face import Face, Liveness
from face_memory.vision.tracker import expired

DOUBTFUL_FRAMES = 2  # an obscured face may fail this many checks in a row, as when a hand passes, before it is cut
OBSCURED = 0.88  # the detection score under which a face is
RIVAL_SECONDS = 0.4  # a better claim still counts for this long after its face was last found


@dataclass(frozen=True)
class Observation:
    """One face of one frame."""

    face: Face
    appearance: Appearance
    cue: Cue
    sample: Sample | None = None  # if the cue wanted one
    matches: Sequence[Match] = ()  # the sample's
    revision: int = -1  # of the gallery that gave them


class Scene:
    """A frame takes two calls, `cues` and then `update`, so that faces can be described in between."""

    def __init__(self, gallery: Gallery, settings: Settings, may_learn: bool = True) -> None:
        self._settings, self._may_learn = settings, may_learn and not settings.read_only
        self.judge = Judge(gallery, settings.stranger_rate)
        self.visits = Visits(settings, gallery, self.post)
        self._visitors = Visitors(gallery, self.post)
        self.heard: dict[Camera, float] = {}  # the uptime of each open camera's latest frame
        self._in_view: dict[Camera, dict[str, Tracklet]] = {}  # by the tracker's id
        self._ended: dict[Tracklet, float] = {}  # each with the uptime from which it is kept, oldest first
        self._stale: set[Tracklet] = set()  # their verdicts are from an earlier gallery
        self._changes: list[Posted] = []

    def configure(self, settings: Settings) -> None:
        self._settings = self.visits.settings = settings
        self.judge = Judge(self.judge.gallery, settings.stranger_rate)

    def post(self, change: Posted | None) -> None:
        if change and not self._settings.read_only:
            self._changes.append(change)

    def changes(self) -> list[Posted]:
        """What the memory should be told, in order, since the last call."""
        changes, self._changes = self._changes, []
        return changes

    def in_view(self, camera: Camera | None = None) -> list[Tracklet]:
        """With those whose face has just been missed."""
        views = [self._in_view[camera]] if camera else self._in_view.values()
        return [each for view in views for each in view.values()]

    def tracklets(self) -> list[Tracklet]:
        """All that are in view, or were lately."""
        return list(dict.fromkeys([*self.in_view(), *self.visits.tracklets(), *self._ended]))

    def find(self, track_id: str) -> Tracklet:
        for tracklet in self.tracklets():
            if tracklet.id == track_id and (tracklet.samples or not tracklet.missed):
                return tracklet
        raise FaceMemoryError(Code.NOT_FOUND, f"there is no track {track_id}, or it left too long ago")

    def open(self, camera: Camera) -> None:
        self._in_view[camera], self.heard[camera] = {}, -float("inf")

    def close(self, camera: Camera) -> None:
        if camera in self._in_view:
            for tracklet in self._in_view.pop(camera).values():
                self._lose(tracklet)
            self.visits.expire(camera)
            del self.heard[camera]

    # A frame

    def cues(
        self, camera: Camera, faces: Iterable[tuple[Face, Appearance]], now: float, eager: Collection[str] = ()
    ) -> list[Cue]:
        """Which faces to sample. `eager` has the ids of the tracklets that are being enrolled. Changes nothing."""
        view = self._view(camera)
        return [
            tracklet.cue(face, appearance, now, tracklet.id in eager)
            if (tracklet := view.get(face.track_id))
            else Cue(face.liveness == Liveness.LIVE, True)
            for face, appearance in faces
        ]

    def update(self, camera: Camera, observations: Sequence[Observation], moment: Moment) -> list[Identity]:
        view = self._view(camera)
        self.heard[camera] = moment.uptime
        for tracklet in view.values():
            tracklet.miss()
        around = [*(each.face for each in observations), *(each.face for each in view.values())]
        tracklets = [self._follow(camera, each, around, moment) for each in observations]
        self._settle_rivals(camera, moment.now)
        identities = [tracklet.identity(self.judge) for tracklet in tracklets]
        # The named go first, so that a name which has passed to another face stays with its visit.
        for tracklet, identity in sorted(zip(tracklets, identities, strict=True), key=lambda pair: not pair[1].name):
            self.visits.see(tracklet, identity)
            self._remember(tracklet)
            self._teach(tracklet)
        for track_id, tracklet in list(view.items()):
            if expired(moment.now - tracklet.seen.now, tracklet.missed):
                self._lose(view.pop(track_id))
        self.visits.expire(camera, moment.now, tracklets)
        return identities

    def _view(self, camera: Camera) -> dict[str, Tracklet]:
        if camera not in self._in_view:
            raise FaceMemoryError(Code.INVALID, "the stream is closed")
        return self._in_view[camera]

    def _follow(self, camera: Camera, seen: Observation, around: list[Face], moment: Moment) -> Tracklet:
        """The face's tracklet, which is a new one if its sample shows someone else."""
        face, sample, gallery = seen.face, seen.sample, self.judge.gallery
        tracklet = self._in_view[camera].get(face.track_id) or self._begin(camera, face, moment)
        self._reconsider(tracklet)
        halfway = False
        if sample:
            matches = seen.matches if seen.revision == gallery.revision else gallery.index.search(sample)
            verdict = self._decide(sample, matches, tracklet.tries + 1)
            if tracklet.claim and tracklet.claim.visitor and not verdict.named:
                verdict = self._visitors.decide(tracklet, sample, verdict, tracklet.tries + 1)
            link = tracklet.check(sample, verdict, self.judge, seen.cue.jumped, moment.now)
            obscured = not (verdict.named or face.jumped) and face.quality.detection < OBSCURED
            if link != Link.SAME and obscured and tracklet.phase != Phase.DOUBTED and tracklet.doubts < DOUBTFUL_FRAMES:
                tracklet.doubt()
                sample = None
            elif link == Link.OTHER:
                halfway = continuity.hints(sample, tracklet.samples.recent[-1], gallery.matcher)
                self._finish(tracklet, sample)
                self._visitors.forgotten.cut(tracklet, tracklet := self._begin(camera, face, moment, cut=True))
                verdict = self._decide(sample, matches, 1)
                sample = sample if face.liveness == Liveness.LIVE else None
        tracklet.see(face, seen.appearance, moment, seen.cue.jumped)
        if tracklet.phase == Phase.PICTURE:
            self.post(tracklet.retraction())
        elif sample:
            teaches = not halfway and self._learns(camera) and teachable(face, around)
            tracklet.take(sample, verdict, link, gallery.matcher, teaches)
            self._weigh_pool(tracklet)
        tracklet.wait()
        if self._settings.remember_visitors_days:
            self._visitors.recognize(tracklet, self.visits.stay(tracklet.visit))
        return tracklet

    def _weigh_pool(self, tracklet: Tracklet) -> None:
        """Samples that are each too poor for a name may earn it together."""
        gallery = self.judge.gallery
        if tracklet.nameless and (pooled := tracklet.samples.pooled(gallery.matcher)):
            verdict = self._decide(pooled, gallery.index.search(pooled), tracklet.tries)
            if verdict.named:
                tracklet.weigh(tracklet.samples.recent[-1], verdict, pooled)

    def _begin(self, camera: Camera, face: Face, moment: Moment, cut: bool = False) -> Tracklet:
        """A track that is taken up midway may be someone else's by now, so it gets an id of its own."""
        taken = cut or face.jumped or any(each.id == face.track_id for each in self._ended)
        tracklet = Tracklet(new_id("t") if taken else face.track_id, camera, face, moment)
        self._in_view[camera][face.track_id] = tracklet
        return tracklet

    def _decide(self, sample: Probe, matches: Sequence[Match], tries: int) -> Verdict:
        """The judge's verdict, unless an operator has just said that this face is nobody known."""
        verdict, matcher = self.judge.decide(matches, tries), self.judge.gallery.matcher
        if not verdict.named:
            return verdict
        for denied in (each for each in self.tracklets() if each.phase == Phase.DENIED and each.samples):
            if matcher.surprise(*sample.against(matcher, list(denied.samples))).max() >= verdict.named.surprise:
                if denied in self._ended:  # it holds for as long as they stay
                    self._keep(denied, max(self.heard.values()))
                return replace(verdict, named=None, teaches=False)
        return verdict

    def _reconsider(self, tracklet: Tracklet) -> None:
        """After a change to the memory the candidates differ, and the samples of a nameless face may match."""
        if tracklet in self._stale:
            self._stale.remove(tracklet)
            for sample in list(tracklet.samples.recent)[0 if tracklet.nameless else -1 :]:
                tracklet.weigh(sample, self._decide(sample, self.judge.gallery.index.search(sample), tracklet.tries))

    def _settle_rivals(self, camera: Camera, now: float) -> None:
        """Nobody is in two places in one frame. The weaker claim has no name for as long as the better is there."""
        claimants: dict[str, list[tuple[float, Tracklet]]] = {}
        for each in self._in_view[camera].values():
            if each.claim and each.phase != Phase.DOUBTED and (not each.missed or now - each.seen.now < RIVAL_SECONDS):
                claimants.setdefault(each.claim.person_id, []).append((each.claim.evidence, each))
        for claims in claimants.values():
            ranked = [each for _, each in sorted(claims, key=lambda claim: -claim[0])]
            for rank, tracklet in enumerate(ranked):
                rivals = [each for each in ranked[:rank] if not each.missed or tracklet.phase == Phase.OUTCLAIMED]
                if not tracklet.missed:
                    tracklet.contest(bool(rivals))
                if tracklet.phase == Phase.OUTCLAIMED:
                    self.post(tracklet.retraction())

    def _learns(self, camera: Camera) -> bool:
        return camera.writes and self._may_learn and self._settings.learning

    def _remember(self, tracklet: Tracklet, final: bool = False) -> None:
        if self._settings.remember_visitors_days and tracklet.camera.writes and self._may_learn:
            self._visitors.meet(tracklet, self.visits.stay(tracklet.visit), final, self._settings.visit_timeout)
            self._visitors.unmask(tracklet, final)

    def _teach(self, tracklet: Tracklet, final: bool = False, ended_by: Sample | None = None) -> None:
        gallery = self.judge.gallery
        person = gallery.get(tracklet.claim.person_id) if tracklet.claim else None
        if person and person.learn and self._learns(tracklet.camera):
            self.post(tracklet.lesson(gallery.matcher, final, ended_by))

    def _lose(self, tracklet: Tracklet) -> None:
        self.visits.last_call(tracklet, tracklet.identity(self.judge))
        self._finish(tracklet)

    def _finish(self, tracklet: Tracklet, ended_by: Sample | None = None) -> None:
        self._remember(tracklet, final=True)
        self._teach(tracklet, final=True, ended_by=ended_by)
        tracklet.end()
        self._stale.discard(tracklet)
        self._keep(tracklet, tracklet.seen.uptime)

    def _keep(self, tracklet: Tracklet, since: float) -> None:
        self._ended.pop(tracklet, None)
        self._ended[tracklet] = since
        if len(self._ended) > KEPT_VISITS:
            del self._ended[min(self._ended, key=lambda each: each.phase == Phase.DENIED)]  # the oldest

    def purge(self, uptime: float) -> None:
        """Let go of the faces of those who left a while ago."""
        self.visits.purge(uptime)
        self._visitors.forgotten.purge(uptime)
        self._ended = {each: since for each, since in self._ended.items() if uptime - since <= KEPT_SECONDS}

    # Changes to the memory

    def adopt(self, gallery: Gallery, word: Callable[[], None] = lambda: None) -> None:
        """Go on with a newer gallery. An operator's `word` is heard first, and decides for the tracklets it names."""
        before, self.judge = self.judge.gallery, Judge(gallery, self._settings.stranger_rate)
        self.visits.use(gallery)
        self._visitors.use(gallery)
        word()
        if (gallery.revision, gallery.visitors.revision) == (before.revision, before.visitors.revision):
            return
        gone = (before.people.keys() - gallery.people.keys()) | {
            id_ for id_ in before.visitors.people if not gallery.get(id_)
        }
        if gallery.revision != before.revision:
            self._stale = set(self.in_view())
        for tracklet in self.tracklets():
            claim = tracklet.claim
            if claim and gallery.revision_of(claim.person_id) != before.revision_of(claim.person_id):
                tracklet.review(self.judge)
                if tracklet.person_id and (claim.visitor or tracklet.person_id != claim.person_id):
                    self._relabel(tracklet)
                elif claim.person_id in gone and not tracklet.claim:
                    self._visitors.bar(tracklet)
        for tracklet in self._visitors.welcome(self.tracklets()):
            self._relabel(tracklet)
        self._ended = {
            each: since for each, since in self._ended.items() if each.samples or each.phase == Phase.PICTURE
        }
        self.visits.review(gone)

    def _relabel(self, tracklet: Tracklet) -> None:
        stay = self.visits.stay(tracklet.visit)
        if stay and stay.tracklet is tracklet:
            self.visits.relabel(tracklet, tracklet.identity(self.judge))

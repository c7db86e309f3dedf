"""A live enrollment in progress: whom it is of, what to ask of them, and when it has seen enough."""

from __future__ import annotations

from dataclasses import dataclass

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import pmil
from face_memory.matching.sample import Sample
from face_memory.recognition import choosing
from face_memory.recognition.samples import varied
from face_memory.recognition.scene import Scene
from face_memory.recognition.tracklet import Tracklet

GOOD_SIZE = 48  # pixels. A smaller face is enrolled only if nothing better comes in time
WANTED = 3  # good views that differ
DIFFERENT = 0.975  # the Gabor similarity under which two views do
LEAST_SECONDS = 1.0  # that a face is watched
VARIETY_SECONDS = 2.5  # that someone who shows well has to move their head

HINTS = {
    Code.OK: "turn your head a little",
    Code.NO_FACE: "look at the camera",
    Code.SEVERAL_FACES: "one person at a time, please",
    Code.TOO_FAR: "come closer",
    Code.CUT_OFF: "move to the middle of the picture",
    Code.TOO_DARK: "step into the light",
    Code.TURNED_AWAY: "look at the camera",
    Code.BLURRED: "hold still",
    Code.PICTURE: "show your own face, not a picture",
}


@dataclass(frozen=True)
class Progress:
    code: Code  # what is wrong with the face now, or OK
    hint: str  # for a robot to say
    views: int  # good and different ones so far
    wanted: int = WANTED
    track_id: str = ""


class Sitting:
    """Once a face has shown well it stays the one meant, whoever else comes by."""

    def __init__(self, track_id: str, camera: str) -> None:
        self._track_id, self._camera = track_id, camera
        self.tracklet: Tracklet | None = None
        self._good_since: float | None = None
        self.progress = Progress(Code.NO_FACE, HINTS[Code.NO_FACE], 0)

    def look(self, scene: Scene, uptime: float, last: bool) -> list[Sample]:
        """The samples to enroll, or none while it is worth waiting. The `last` look takes what there is, or raises."""
        try:
            return self._look(scene, uptime, last)
        except FaceMemoryError as error:
            if last or error.code == Code.NOT_FOUND:
                raise
            self._good_since = None
            if self.tracklet and _silent(scene, self.tracklet, uptime):
                self.tracklet = None
            self._tell(error.code, 0)
            return []

    def _look(self, scene: Scene, uptime: float, last: bool) -> list[Sample]:
        meant = self._meant(scene, uptime)
        usable = choosing.fit_samples(meant, scene.judge.gallery.matcher)
        good = [each for each in usable if each.quality.size >= GOOD_SIZE]
        best, quality = varied(good or usable), meant.face.quality
        views = _different(best) if good else 0
        far = Code.TOO_FAR if quality.size < GOOD_SIZE else Code.OK
        self._tell(Code.NO_FACE if meant.missed else quality.problem or far, views)
        if last or _silent(scene, meant, uptime):
            return best
        if meant not in scene.in_view():
            return best if good or self._track_id else []
        if not good:
            return []
        self._good_since = uptime if self._good_since is None else self._good_since
        watched = max(meant.seen.now - meant.started.now, uptime - self._good_since) >= LEAST_SECONDS
        return best if (views >= WANTED and watched) or uptime - self._good_since >= VARIETY_SECONDS else []

    def _meant(self, scene: Scene, uptime: float) -> Tracklet:
        before = self.tracklet
        if self._track_id:
            self.tracklet = scene.find(self._track_id)
        elif not (before and (self._good_since is not None or _silent(scene, before, uptime))):
            self.tracklet = None
            self.tracklet = choosing.the_one_in_view(scene, self._camera, uptime)
        assert self.tracklet
        return self.tracklet

    def _tell(self, code: Code, views: int) -> None:
        hint = HINTS.get(code, HINTS[Code.NO_FACE])
        self.progress = Progress(code, hint, views, WANTED, self.tracklet.id if self.tracklet else "")


def _silent(scene: Scene, tracklet: Tracklet, uptime: float) -> bool:
    """No more frames come of it."""
    return uptime - scene.heard.get(tracklet.camera, -float("inf")) >= choosing.STALE_SECONDS


def _different(samples: list[Sample]) -> int:
    """How many are unlike all before them."""
    jets = [each.jets for each in samples]
    alike = pmil.similarities(jets, jets)
    return 1 + sum(bool(alike[i, :i].max() < DIFFERENT) for i in range(1, len(samples)))

"""Which tracklet an operator means, in the live view or in a video, and which of its samples to enroll."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from face_memory.errors import Code, FaceMemoryError
from face_memory.matching.matcher import Matcher
from face_memory.matching.sample import Sample
from face_memory.recognition.enrollment import REASONS, RIVAL, refusal
from face_memory.recognition.samples import varied
from face_memory.recognition.scene import Scene
from face_memory.recognition.states import Phase
from face_memory.recognition.tracklet import Tracklet

STALE_SECONDS = 1.0  # a camera that has been silent for longer has nobody in view
RIVAL_FRAMES = 5  # a face that was missed for fewer is still a rival
MAIN_SHARE = 0.6  # of the area of all faces in a video, which its main person must have
MOST_TRACKLETS = 64  # of a video, that are held at once


def to_enroll(tracklet: Tracklet, matcher: Matcher, lenient: bool = False) -> list[Sample]:
    """A few varied samples that are fit to enroll. If none is, `lenient` takes the best of the rest."""
    return varied(fit_samples(tracklet, matcher, lenient))


def fit_samples(tracklet: Tracklet, matcher: Matcher, lenient: bool = False) -> list[Sample]:
    if tracklet.phase == Phase.PICTURE:
        raise refusal(Code.PICTURE)
    readable = [each for each in tracklet.samples if each.readable(matcher)]
    if good := [each for each in readable if not each.quality.problem]:
        best = max(each.quality.score for each in good)
        return [each for each in good if each.quality.score >= best / 2]
    if lenient and readable:
        return varied(readable, 1)
    raise refusal(tracklet.face.quality.problem or Code.NO_FACE)


def _rivals(tracklets: Sequence[Tracklet]) -> list[Tracklet]:
    """Those that are about as large as the largest. A picture is nobody's rival."""
    people = [each for each in tracklets if each.phase != Phase.PICTURE and each.missed < RIVAL_FRAMES]
    largest = max((each.face.quality.size for each in people), default=0)
    return [each for each in people if each.face.quality.size > RIVAL * largest]


def the_one_in_view(scene: Scene, camera: str, uptime: float) -> Tracklet:
    """Of all cameras, or of the one that is named."""
    cameras = [
        each for each, heard in scene.heard.items() if camera in ("", each.name) and uptime - heard < STALE_SECONDS
    ]
    if camera and not cameras:
        active = ", ".join(each.name for each in scene.heard) or "none"
        raise FaceMemoryError(Code.NO_FACE, f"no frames come from camera {camera}; the cameras are: {active}")
    # By visit, since one person may be in view of two cameras.
    rivals = {tracklet.visit: tracklet for each in cameras for tracklet in _rivals(scene.in_view(each))}
    if len(rivals) > 1:
        ids = ", ".join(tracklet.id for tracklet in rivals.values())
        raise FaceMemoryError(Code.SEVERAL_FACES, f"{REASONS[Code.SEVERAL_FACES]}; give a track id: {ids}")
    if not rivals or (meant := rivals.popitem()[1]).missed:
        pictured = any(each.phase == Phase.PICTURE for camera in cameras for each in scene.in_view(camera))
        raise refusal(Code.PICTURE if pictured else Code.NO_FACE)
    return meant


class Cast:
    """Tallies who fills a video."""

    def __init__(self) -> None:
        self._shown: Counter[Tracklet] = Counter()  # in pixels
        self._rivalled: Counter[Tracklet] = Counter()

    def add(self, frame: Sequence[Tracklet]) -> None:
        for tracklet in (each for each in frame if each.samples):
            size = tracklet.face.quality.size
            rivalled = any(each is not tracklet and each.face.quality.size > RIVAL * size for each in _rivals(frame))
            self._shown[tracklet] += round(size**2)
            self._rivalled[tracklet] += round(size**2) * rivalled
        for tracklet, _ in self._shown.most_common()[MOST_TRACKLETS:]:
            del self._shown[tracklet], self._rivalled[tracklet]

    def lead(self, matcher: Matcher) -> Tracklet:
        """The longest tracklet of the person who fills most of it, unless another shares the stage with them."""
        if not self._shown:
            raise refusal(Code.NO_FACE)
        people: dict[Tracklet, list[Tracklet]] = {}
        for tracklet, _ in self._shown.most_common():
            first = next((each for each in people if each.resembles(tracklet.samples, matcher)), tracklet)
            people.setdefault(first, []).append(tracklet)
        main = max(people, key=lambda first: sum(self._shown[each] for each in people[first]))
        share = sum(self._shown[each] for each in people[main])
        if share < MAIN_SHARE * self._shown.total() or sum(self._rivalled[each] for each in people[main]) > share / 2:
            raise refusal(Code.SEVERAL_FACES)
        return main

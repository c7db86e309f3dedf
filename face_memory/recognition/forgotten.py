"""Which faces may be those of someone who has just been forgotten, and so are not to become a visitor.

Forgetting wipes a tracklet's samples too. So it goes by time and place, and by the samples that the face gives
afterwards, as any stranger's does.
"""

from __future__ import annotations

from weakref import WeakSet

from face_memory.matching.matcher import Matcher
from face_memory.recognition.camera import KEPT_SECONDS, Camera, Moment
from face_memory.recognition.tracklet import Tracklet


class Forgotten:
    def __init__(self) -> None:
        self._faces: WeakSet[Tracklet] = WeakSet()  # for as long as the scene keeps them
        # Of the tracklets that had the name, by prefix. Only they bar by time, or a queue would pass it on for ever.
        self._last_seen: dict[str, tuple[Camera, Moment]] = {}

    def add(self, tracklet: Tracklet) -> None:
        self._faces.add(tracklet)
        self._last_seen[tracklet.prefix] = tracklet.camera, tracklet.seen

    def see(self, tracklet: Tracklet, in_their_visit: bool) -> None:
        if tracklet.prefix in self._last_seen:
            self.add(tracklet)
        elif in_their_visit:
            self._faces.add(tracklet)

    def cut(self, old: Tracklet, new: Tracklet) -> None:
        if old in self._faces:
            self._faces.add(new)

    def bars(self, tracklet: Tracklet, matcher: Matcher, visit_timeout: float) -> bool:
        """It came as one of them went out of view, or it looks like one."""
        if tracklet in self._faces:
            return True
        gaps = (
            tracklet.started.now - seen.now for camera, seen in self._last_seen.values() if camera is tracklet.camera
        )
        latest = list(tracklet.samples.recent)
        if any(0 < gap <= visit_timeout for gap in gaps) or any(
            each.resembles(latest, matcher) for each in self._faces
        ):
            self._faces.add(tracklet)
        return tracklet in self._faces

    def purge(self, uptime: float) -> None:
        self._last_seen = {
            key: each for key, each in self._last_seen.items() if uptime - each[1].uptime <= KEPT_SECONDS
        }

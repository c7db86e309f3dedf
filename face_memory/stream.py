"""One camera, from frames to identities."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from face_memory.engine import Engine
from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.snapshot import Gallery
from face_memory.live import Live
from face_memory.matching.sample import Appearance
from face_memory.recognition.camera import Camera, Moment
from face_memory.recognition.identity import Identity
from face_memory.recognition.sampler import Cue
from face_memory.recognition.scene import Observation
from face_memory.settings import Settings
from face_memory.vision import wellformed
from face_memory.vision.clock import StreamClock
from face_memory.vision.face import Array, Crop, Face
from face_memory.vision.finder import FaceFinder


class Stream:
    """Feed it from one thread. Stamps are in seconds."""

    def __init__(
        self, live: Live, engine: Engine, camera: Camera, settings: Callable[[], Settings], flush: Callable[[], None]
    ) -> None:
        self._live, self._engine, self._settings, self._flush = live, engine, settings, flush
        self.camera = camera
        self._finder: FaceFinder | None = None
        self._clock = StreamClock()
        self._appearances: dict[str, tuple[Crop, Appearance]] = {}  # of the last frame, by track
        with live.scene() as scene:
            scene.open(camera)

    def process(self, frame: Array, stamp: float) -> list[Identity]:
        """Who is in this BGR frame."""
        self._finder = self._finder or FaceFinder(self._engine.detector, self._settings())
        self._finder.settings = self._settings()
        return self._recognize(self._finder.process(frame, stamp), stamp)

    def observe(self, faces: Sequence[Face], stamp: float, engine: str = "") -> list[Identity]:
        """The same, for faces that were found and tracked elsewhere, perhaps by another `engine`."""
        if len({face.track_id for face in faces}) < len(faces):
            raise FaceMemoryError(Code.INVALID, "two faces of one frame have the same track id")
        return self._recognize([wellformed.checked(face) for face in faces], stamp, engine)

    def _recognize(self, faces: Sequence[Face], stamp: float, found_by: str = "") -> list[Identity]:
        """A frame's way. The scene is locked for two steps, and all that is costly is done outside them."""
        moment = Moment(self._clock.advance(stamp), stamp, time.time(), time.monotonic())
        glimpses = self._glimpse(faces)
        with self._live.scene() as scene:
            cues, gallery = scene.cues(self.camera, glimpses, moment.now, self._live.enrolling), scene.judge.gallery
        observations = [self._sample(*each, cue, gallery, found_by) for each, cue in zip(glimpses, cues, strict=True)]
        with self._live.scene() as scene:
            return scene.update(self.camera, observations, moment)

    def _glimpse(self, faces: Sequence[Face]) -> list[tuple[Face, Appearance]]:
        """The cheap descriptors. The finder repeats the crop of a face that has not changed."""
        before, self._appearances = self._appearances, {}
        for face in faces:
            last = before.get(face.track_id)
            self._appearances[face.track_id] = (
                last if last and last[0] is face.crop else (face.crop, Appearance.of(face.crop))
            )
        return [(face, self._appearances[face.track_id][1]) for face in faces]

    def _sample(self, face: Face, appearance: Appearance, cue: Cue, gallery: Gallery, found_by: str) -> Observation:
        if not cue.wanted:
            return Observation(face, appearance, cue)
        sample = self._engine.sample(face.crop, face.quality, found_by, appearance.jets)
        return Observation(face, appearance, cue, sample, gallery.index.search(sample), gallery.revision)

    def close(self, wait: bool = True) -> None:
        """End its tracks and visits, and `wait` until what they taught is committed."""
        with self._live.scene() as scene:
            scene.close(self.camera)
        self._finder, self._appearances = None, {}  # they hold faces
        if wait:
            self._flush()

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

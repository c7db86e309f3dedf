"""Finds the faces in a stream, searching no more of each frame than it must."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from face_memory.settings import Settings
from face_memory.vision import upright
from face_memory.vision.align import cut, shrink
from face_memory.vision.clock import NOMINAL_STEP, StreamClock
from face_memory.vision.compass import Compass
from face_memory.vision.face import Array, Box, Detection, Detector, Face, distinct, largest
from face_memory.vision.liveness import Verdict
from face_memory.vision.lookalikes import Screening
from face_memory.vision.minifasnet import picture_networks
from face_memory.vision.photo import as_bgr, find_in_photo
from face_memory.vision.quality import make_face
from face_memory.vision.scene import Scene
from face_memory.vision.tracker import LEAP, START_SCORE, Track, Tracker

__all__ = ["FaceFinder", "as_bgr", "find_in_photo"]

THUMBNAIL = 24
STILL = 12  # grey levels, root mean square, that a white face may change by and be the same; a darker one, less
SLUMP = 0.06  # a face whose score falls by this from one frame to the next may have been turned
RECHECK = 2.0  # seconds after which a face that is not surely upright is tried the other ways up again


@dataclass
class _Sighting:
    """A track's latest face."""

    detection: Detection
    face: Face
    thumbnail: Array
    righted: float  # when it was last tried the other ways up
    verdict: Verdict


def _thumbnail(image: Array, box: Box) -> Array:
    return shrink(cut(image, *(round(value) for value in box)), THUMBNAIL, THUMBNAIL)


def _clear(detections: list[Detection]) -> bool:
    return any(each.score >= upright.CLEAR for each in detections)


class FaceFinder:
    """One camera's faces, tracked and upright. A face whose pixels have not changed is not searched for again."""

    def __init__(self, detector: Detector, settings: Settings) -> None:
        self._detector = detector
        self.settings = settings  # may be replaced between frames
        self._tracker, self._clock = Tracker(), StreamClock()
        self._compass = Compass(settings.rotation, detector.scan_cost)
        self._shape: tuple[int, ...] = ()
        self._frames_to_scan, self._next_scan = 0, 0.0
        self._scene: Scene | None = None  # the last frame that was looked at
        self._last: dict[str, _Sighting] = {}  # by track
        self._screening = Screening(detector)
        self._networks = picture_networks(settings)

    @property
    def rotation(self) -> int:
        """The degrees clockwise by which the frames must be turned to be upright, as set or as the faces show."""
        return -self._compass.up % 360

    @property
    def judges_pictures(self) -> bool:
        """Whether MiniFASNet is in use. Without it, only depth can make a face a picture."""
        return self._networks is not None

    def process(self, image: Array, stamp: float) -> list[Face]:
        image, now = as_bgr(image), self._clock.advance(stamp)
        if image.shape != self._shape or self.settings.rotation != self._compass.rotation:
            self._start_over(image.shape)
        self._frames_to_scan -= 1
        due = self._frames_to_scan <= 0 or now >= self._next_scan or self._clock.rewound
        if not due and not self._tracker.tracks:
            return []
        scene = Scene(image, self._scene)
        if self._scene and self._tracker.tracks and scene.differs(self._scene):
            self._tracker.pan(*scene.pan_since(self._scene))
        self._scene = scene
        found = self._detect(image, scene, now, due)
        self._compass.follow(found)
        faces = [self._face(image, scene, now, *each) for each in self._tracker.update(largest(found), now)]
        self._last = {track.id: self._last[track.id] for track in self._tracker.tracks}
        return faces

    def weigh_depth(self, faces: list[Face]) -> None:
        """Revise the liveness of the latest frame's faces by what `CameraModel.locate` has found in their depth."""
        if self.settings.pictures == "ignore":
            for face in faces:
                face.liveness = self._last[face.track_id].verdict.feel(face.pictured_in_depth)

    def warm_up(self) -> None:
        """Compile the networks now, which the first face would otherwise wait for."""
        blank = np.zeros((480, 640, 3), np.uint8)
        self._detector.detect(blank, self._min_size(blank))
        self._detector.detect_near(blank, Box(0, 0, 50, 50))
        if self._networks:
            self._networks.warm_up()

    def _start_over(self, shape: tuple[int, ...]) -> None:
        self._shape, self._tracker.tracks, self._frames_to_scan = shape, [], 0
        self._compass = Compass(self.settings.rotation, self._detector.scan_cost)

    def _face(self, image: Array, scene: Scene, now: float, detection: Detection, track_id: str, jumped: bool) -> Face:
        last = self._last.get(track_id)
        if not last or last.detection is not detection:
            turned = last is not None and abs(math.remainder(detection.angle - last.detection.angle, 360)) >= 90
            jumped |= turned  # a camera that turns so far at once shows something else in this place
            face, thumbnail = make_face(image, detection), _thumbnail(image, detection.box)
            righted, verdict = (last.righted, last.verdict) if last else (now, Verdict(now))
            last = self._last[track_id] = _Sighting(detection, face, thumbnail, righted, verdict)
        jumped |= self._clock.rewound
        if jumped:
            last.verdict = last.verdict.after_jump(now)
        look = partial(self._networks.log_odds, image, detection) if self._networks else None
        last.verdict.see(look, last.face.quality, scene, now)
        return replace(last.face, track_id=track_id, jumped=jumped, liveness=last.verdict.liveness)

    def _detect(self, image: Array, scene: Scene, now: float, due: bool) -> list[Detection]:
        found, just_lost = self._scan(image, now) if due else [], False
        for track in self._tracker.tracks:
            angle, expected = upright.next_angle(self._last[track.id].detection), track.expected
            if not any(each.angle == angle and each.box.overlap(expected) > 0.5 for each in found):
                near = self._unchanged(image, track) or self._follow(image, track, angle)
                found += near
                just_lost |= not near and not track.missed
        if just_lost and not due and self._detector.scan_cost == 1:  # it may have leapt
            found += self._scan(image, now)
        found = self._vetted(image, found, now, due)
        if (due or just_lost) and not _clear(found):
            for angle in self._compass.angles_to_try(scene, now):
                turned = upright.scan(self._detector, image, self._min_size(image), angle)
                turned = self._vetted(image, [each for each in turned if each.score >= upright.CLEAR], now, due)
                if turned:
                    return distinct(found + turned)
        return found

    def _min_size(self, image: Array) -> float:
        return min(self.settings.min_face_size, max(min(image.shape[:2]) / 6, 20))  # small frames are cheap

    def _scan(self, image: Array, now: float) -> list[Detection]:
        interval = self.settings.scan_interval * self._detector.scan_cost
        self._frames_to_scan, self._next_scan = interval, now + (interval + 0.5) * NOMINAL_STEP
        return upright.scan(self._detector, image, self._min_size(image), self._compass.up)

    def _unchanged(self, image: Array, track: Track) -> list[Detection]:
        last = self._last[track.id]
        if track.missed:
            return []
        change = cv2.norm(_thumbnail(image, last.detection.box), last.thumbnail) / math.sqrt(last.thumbnail.size)
        return [last.detection] if change < STILL * last.face.quality.brightness else []

    def _follow(self, image: Array, track: Track, angle: int) -> list[Detection]:
        """Look where the track was heading, then where a pan took it, and then for a head that has just tilted."""
        tries = [(track.expected, angle)]
        if math.dist(track.expected.centre, track.carried.centre) > LEAP * track.box.side:
            tries.append((track.carried, angle))
        if not track.missed:
            tries += [(track.expected, angle + upright.TILT), (track.expected, angle - upright.TILT)]
        for box, turn in tries:
            near = upright.near(self._detector, image, box, turn)
            if near and (turn == angle or _clear(near[:1])):
                # A neighbour that the window cuts through is left to its own search.
                return near[:1] + [each for each in near[1:] if each.box.overlap(box) > 0.1]
        return []

    def _vetted(self, image: Array, found: list[Detection], now: float, due: bool) -> list[Detection]:
        """Those that are faces, each in the view in which it is upright."""
        vetted = []
        for each in distinct(found):
            track = min(self._tracker.tracks, key=lambda track: track.move_to(each.box), default=None)
            last = self._last[track.id] if track and track.move_to(each.box) < 2 * LEAP else None
            if last and last.detection is each:
                vetted.append(each)
            elif last and now - last.righted < RECHECK and _same_way_up(image, each, last):
                vetted.append(upright.levelled(self._detector, image, each) if due else each)
            elif last or each.score >= START_SCORE:
                each = upright.righted(
                    self._detector, image, each, last.detection.quarter if last else self._compass.up
                )
                if last:
                    last.righted = now
                # A face that stands another way than the camera and its own track is believed only if it is clear.
                believed = each.quarter in (self._compass.up, last and last.detection.quarter) or _clear([each])
                if believed and (last or self._screening.admits(image, each, now)):
                    vetted.append(each)
        return distinct(vetted)


def _same_way_up(image: Array, detection: Detection, last: _Sighting) -> bool:
    if detection.score >= upright.SURE:
        return True
    if detection.quarter != last.detection.quarter or detection.score < last.detection.score - SLUMP:
        return False
    thumbnail = _thumbnail(image, detection.box)
    return cv2.norm(thumbnail, last.thumbnail) < cv2.norm(thumbnail, cv2.flip(last.thumbnail, -1))

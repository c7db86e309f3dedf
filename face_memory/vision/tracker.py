"""Follows several faces from frame to frame, by position alone, and says when that is doubtful."""

from __future__ import annotations

import itertools
import math
import secrets
from dataclasses import dataclass

from face_memory.vision.face import Box, Detection

PATIENCE = 1.0  # seconds that a track outlives its face
PATIENCE_FRAMES = 3  # or this many frames, on a slow camera
START_SCORE = 0.7  # a weaker detection can continue a track, but not start one
REACH = 1.2  # the farthest move that is still the same track, in face heights
LEAP = 0.3  # a longer move is a jump


@dataclass
class Track:
    id: str
    box: Box
    seen: float
    missed: int = 0  # frames
    velocity: tuple[float, float] = (0.0, 0.0)  # pixels a frame

    @property
    def expected(self) -> Box:
        x, y, w, h = self.box
        steps = min(self.missed + 1, 5)
        return Box(x + self.velocity[0] * steps, y + self.velocity[1] * steps, w, h)


def _move(a: Box, b: Box) -> float:
    return math.dist(a.centre, b.centre) / max(a.h, b.h) + abs(math.log(a.h / b.h))


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        prefix = secrets.token_hex(4)  # keeps ids apart across cameras and restarts
        self._ids = (f"t{prefix}n{number}" for number in itertools.count(1))

    def update(self, detections: list[Detection], now: float) -> list[tuple[Detection, str, bool]]:
        """Each tracked detection, with its track's id and whether it jumped."""
        owners = self._match(detections)
        for track in self.tracks:
            track.missed += 1
        tracked = []
        for index, detection in enumerate(detections):
            box = detection.box
            if index in owners:
                track, move = owners[index]
                crowded = any(other is not detection and other.box.overlap(box) > 0.1 for other in detections)
                jumped = move > LEAP or track.missed > 1 or now - track.seen > PATIENCE or crowded
                (x, y), (old_x, old_y), (vx, vy) = box.centre, track.box.centre, track.velocity
                track.velocity = (0.0, 0.0) if jumped else ((vx + x - old_x) / 2, (vy + y - old_y) / 2)
                track.box, track.seen, track.missed = box, now, 0
                tracked.append((detection, track.id, jumped))
            elif detection.score >= START_SCORE:
                self.tracks.append(Track(next(self._ids), box, now))
                tracked.append((detection, self.tracks[-1].id, False))
        self.tracks = [track for track in self.tracks if not expired(now - track.seen, track.missed)]
        return tracked

    def _match(self, detections: list[Detection]) -> dict[int, tuple[Track, float]]:
        """Nearest pairs first. That differs from the best assignment only in a crowd, which is doubted anyway."""
        pairs = []
        for track in self.tracks:
            expected, handicap = track.expected, 0.2 * (track.missed > 0)  # a track in view has the first claim
            moves = (_move(expected, each.box) for each in detections)
            pairs += [(move + handicap, move, track, index) for index, move in enumerate(moves) if move < REACH]
        owners: dict[int, tuple[Track, float]] = {}
        taken = set()
        for _, move, track, index in sorted(pairs, key=lambda pair: pair[0]):
            if index not in owners and track.id not in taken:
                owners[index] = track, move
                taken.add(track.id)
        return owners


def expired(seconds: float, frames: int) -> bool:
    """Whether a track that has been without its face for so long is over."""
    return seconds > PATIENCE and frames >= PATIENCE_FRAMES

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
COASTING = 5  # frames for which a face that is missed is taken to keep its speed
LEAP = 0.3  # a longer move is a jump
BLINK = 0.15  # seconds without its face in which nobody else can have taken its place
CLOSE_CALL = 0.45  # face heights. A rival that is farther by less than this might have been the right match

Offset = tuple[float, float]


@dataclass
class Track:
    id: str
    box: Box
    seen: float
    missed: int = 0  # frames
    velocity: Offset = (0.0, 0.0)  # pixels a frame
    panned: Offset = (0.0, 0.0)  # pixels by which the whole view has moved since it was seen

    @property
    def expected(self) -> Box:
        """Where it is if it has kept its speed in the image."""
        steps = min(self.missed + 1, COASTING)
        return self.box.moved(self.velocity[0] * steps, self.velocity[1] * steps)

    @property
    def carried(self) -> Box:
        """Where it is if it has stood still while the camera turned."""
        return self.box.moved(*self.panned)

    def move_to(self, box: Box) -> float:
        """In face heights, from the likelier of those two places."""
        (x, y), (new_x, new_y), steps = self.box.centre, box.centre, min(self.missed + 1, COASTING)
        right, down, (vx, vy), sides = new_x - x, new_y - y, self.velocity, (self.box.side, box.side)
        distance = min(math.hypot(right - vx * steps, down - vy * steps), math.dist((right, down), self.panned))
        return distance / max(sides) + abs(math.log(sides[0] / sides[1]))

    def advance(self, box: Box, now: float, leapt: bool) -> None:
        (x, y), (old_x, old_y), (vx, vy) = box.centre, self.box.centre, self.velocity
        step_x, step_y = (x - old_x) / self.missed, (y - old_y) / self.missed
        self.velocity = (0.0, 0.0) if leapt else ((vx + 2 * step_x) / 3, (vy + 2 * step_y) / 3)
        self.box, self.seen, self.missed, self.panned = box, now, 0, (0.0, 0.0)


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        prefix = secrets.token_hex(4)  # keeps ids apart across cameras and restarts
        self._ids = (f"t{prefix}n{number}" for number in itertools.count(1))

    def pan(self, right: float, down: float) -> None:
        """The whole view has moved by so many pixels since the last frame."""
        for track in self.tracks:
            track.panned = track.panned[0] + right, track.panned[1] + down

    def update(self, detections: list[Detection], now: float) -> list[tuple[Detection, str, bool]]:
        """Each tracked detection, with its track's id and whether it jumped: whether it may be someone else now."""
        moves = [(track.move_to(each.box), track, i) for track in self.tracks for i, each in enumerate(detections)]
        moves = [each for each in moves if each[0] < REACH]
        owners = _match(moves)
        for track in self.tracks:
            track.missed += 1
        tracked = []
        for index, detection in enumerate(detections):
            if index in owners:
                track, move = owners[index]
                rivals = (far for far, other, i in moves if (other is track) != (i == index))
                away = now - track.seen > (BLINK if track.missed > 1 else PATIENCE)
                jumped = move > LEAP or away or min(rivals, default=math.inf) < move + CLOSE_CALL
                track.advance(detection.box, now, move > LEAP)
                tracked.append((detection, track.id, jumped))
            elif detection.score >= START_SCORE:
                self.tracks.append(Track(next(self._ids), detection.box, now))
                tracked.append((detection, self.tracks[-1].id, False))
        self.tracks = [track for track in self.tracks if not expired(now - track.seen, track.missed)]
        return tracked


def _match(moves: list[tuple[float, Track, int]]) -> dict[int, tuple[Track, float]]:
    """Nearest pairs first. That differs from the best assignment only in a close call, which is doubted anyway."""
    owners: dict[int, tuple[Track, float]] = {}
    taken = set()
    # A track in view has the first claim.
    for move, track, index in sorted(moves, key=lambda each: each[0] + 0.2 * (each[1].missed > 0)):
        if index not in owners and track.id not in taken:
            owners[index] = track, move
            taken.add(track.id)
    return owners


def expired(seconds: float, frames: int) -> bool:
    """Whether a track that has been without its face for so long is over."""
    return seconds > PATIENCE and frames >= PATIENCE_FRAMES

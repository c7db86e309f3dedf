"""A camera, and the time of one of its frames."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

KEPT_SECONDS = 119.0  # how long a face stays in RAM after it was last seen; docs/privacy.md promises two minutes


@dataclass(frozen=True, eq=False)
class Camera:
    name: str
    detector: str  # whose landmarks its samples have
    writes: bool = True  # whether what it sees may change the memory


class Moment(NamedTuple):
    """One frame, by each of the clocks."""

    now: float  # the camera's own, which only goes forward. Tracklets and visits run on it
    stamp: float  # as the image had it
    time: float  # Unix time, for users
    uptime: float  # the monotonic clock, by which faces leave RAM

"""The events that nobody has collected yet."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from face_memory.recognition.camera import KEPT_SECONDS, Moment
from face_memory.recognition.identity import Event, EventKind, Identity
from face_memory.vision.align import CANONICAL, SIDE
from face_memory.vision.face import Crop

MAX_EVENTS = 1000  # the oldest go if nobody collects them
BLANK = Crop(np.broadcast_to(np.uint8(0), (SIDE, SIDE, 3)), CANONICAL)


def _faceless(event: Event) -> Event:
    if event.identity.face.crop is BLANK:
        return event
    return replace(event, identity=replace(event.identity, face=replace(event.identity.face, crop=BLANK)))


class Events:
    def __init__(self) -> None:
        self._held: deque[tuple[Event, float]] = deque(maxlen=MAX_EVENTS)  # each with the uptime of its sight

    def add(self, kind: EventKind, visit: str, identity: Identity, seen: Moment) -> None:
        self._held.append((Event(kind, visit, identity, seen.time, seen.stamp), seen.uptime))

    def take(self) -> list[Event]:
        events = [event for event, _ in self._held]
        self._held.clear()
        return events

    def purge(self, uptime: float) -> None:
        """An event that has waited long stays, but its face goes."""
        for i, (event, seen) in enumerate(list(self._held)):
            if uptime - seen > KEPT_SECONDS:
                self._held[i] = _faceless(event), seen

    def forget(self, people: Collection[str]) -> None:
        visits = {event.visit_id for event, _ in self._held if event.identity.remembered_as in people}
        for i, (event, seen) in enumerate(list(self._held)):
            event = replace(event, identity=event.identity.without(people))
            self._held[i] = _faceless(event) if event.visit_id in visits else event, seen

"""An operator names a tracklet: what that asks of the memory, and what it then means for the people in view."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from face_memory.gallery.snapshot import Gallery
from face_memory.gallery.teaching import Withdraw
from face_memory.matching.sample import Sample
from face_memory.recognition.scene import Scene
from face_memory.recognition.states import Phase
from face_memory.recognition.tracklet import Tracklet


class Naming:
    """A visit may hold two people under one name. Both lose its lessons, but neither loses the other's anchors."""

    def __init__(self, scene: Scene, tracklet: Tracklet) -> None:
        self._scene, self.tracklet = scene, tracklet

    def _visitors(self) -> tuple[list[Tracklet], list[Tracklet]]:
        """The visit's tracklets that show this face, and those that may not."""
        own, matcher = self.tracklet, self._scene.judge.gallery.matcher
        same: list[Tracklet] = [own]
        others: list[Tracklet] = []
        for other in self._scene.tracklets():
            if other.visit == own.visit and other is not own:
                named_after = other.pinned and not own.pinned and other.seen.uptime <= own.started.uptime
                alike = not other.beside(own) and (named_after or other.resembles(own.samples, matcher))
                (same if alike else others).append(other)
        return same, others

    def prefixes(self) -> tuple[str, ...]:
        return tuple(each.prefix for each in self._visitors()[0])

    def beside(self) -> frozenset[str]:
        """The people who were seen next to this face."""
        return frozenset(
            each.person_id for each in self._scene.tracklets() if each.person_id and each.beside(self.tracklet)
        )

    def withdrawal(self) -> Withdraw:
        """Of everything that the visit gave of this face."""
        stay, (_, others) = self._scene.visits.stay(self.tracklet.visit), self._visitors()
        if stay is None:
            return Withdraw((), self.prefixes())
        sightings = {} if _keeper(others) else self._scene.visits.sightings_without(stay)
        return Withdraw(tuple(stay.prefixes), self.prefixes(), None, stay.id, sightings, stay.seen.time)

    def settle(self, person_id: str | None, gallery: Gallery) -> None:
        """The memory has taken the name. It holds at once."""
        self._scene.adopt(gallery, lambda: self._pin(person_id))

    def _pin(self, person_id: str | None) -> None:
        scene, own = self._scene, self.tracklet
        # Frames went on while the change was made, so lessons under the old name may be waiting behind it.
        late = self.withdrawal()
        scene.post(replace(late, learned=late.learned + late.enrolled, enrolled=(), spared=person_id))
        same, others = self._visitors()
        for tracklet in same:
            tracklet.pin(person_id)
        for tracklet in others:
            if tracklet.claim and tracklet.claim.person_id != person_id:
                scene.post(tracklet.retraction())
        keeper = _keeper(others)
        if keeper and keeper.person_id != person_id and keeper.person_id in scene.judge.gallery.people:
            scene.visits.split(same, keeper, keeper.identity(scene.judge))
        for tracklet in reversed(same):
            scene.visits.relabel(tracklet, own.identity(scene.judge))


def _keeper(others: Sequence[Tracklet]) -> Tracklet | None:
    """Someone else in the visit, who may be its name's real owner."""
    return next((each for each in others if each.person_id and (each.pinned or not each.missed)), None)


def lift_denials(scene: Scene, enrolled: Sequence[Sample]) -> None:
    """A face that was nobody known is somebody now."""
    for tracklet in scene.tracklets():
        if tracklet.phase == Phase.DENIED and tracklet.resembles(enrolled, scene.judge.gallery.matcher):
            tracklet.lift_denial()

"""Who is stored and who is here: what the database says, brought up to date with what the cameras see."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from face_memory.admin import Admin
from face_memory.errors import FaceMemoryError
from face_memory.gallery.duplicates import Duplicate, Survey
from face_memory.gallery.records import Person, Sighting
from face_memory.gallery.snapshot import Gallery
from face_memory.live import Live
from face_memory.recognition.identity import Event, Identity, Location, Visit
from face_memory.settings import Settings
from face_memory.storage.backlog import Backlog
from face_memory.storage.history import PAGE, Page, When


class Roster(Admin):
    """The questions that FaceMemory answers. All but `history` read the gallery, and never wait for the database."""

    settings: Settings
    _live: Live
    _backlog: Backlog
    _survey = Survey()

    def present(self) -> list[Identity]:
        """Who is here, over all streams: one identity a running visit."""
        with self._live.scene() as scene:
            return [stay.identity for stay in scene.visits.running()]

    def events(self) -> list[Event]:
        """The arrivals, changes of name and departures since the last call."""
        with self._live.scene() as scene:
            events, gallery = scene.visits.events.take(), scene.judge.gallery
        people = [gallery.get(event.identity.remembered_as) for event in events]
        return [replace(e, attributes=dict(p.attributes)) if p else e for e, p in zip(events, people, strict=True)]

    def visits(self) -> list[Visit]:
        """Running and recent visits, newest first."""
        with self._live.scene() as scene:
            return scene.visits.history()

    def people(self) -> list[Person]:
        """Everyone, in order of enrollment."""
        return self._as_seen_now(self._latest().everyone())

    def visitors(self) -> list[Person]:
        return self._as_seen_now(self._latest().visitors.everyone())

    def _here(self) -> dict[str | None, tuple[Sighting, float]]:
        """The latest sight of each person and visitor whose visit is running, with its image's stamp."""
        with self._live.scene() as scene:
            return {
                stay.identity.remembered_as: (stay.identity.sighting(stay.seen.time, self.settings), stay.seen.stamp)
                for stay in scene.visits.running()
            }

    def _as_seen_now(self, people: list[Person]) -> list[Person]:
        here = self._here()
        return [replace(each, last_seen=here[each.id][0]) if each.id in here else each for each in people]

    def locate(self, who: str) -> Location:
        """Where they are now, or else where and when they were last seen."""
        person = self.person(who)
        if not (here := self._here().get(person.id)):
            self._backlog.flush(patience=0)  # they may have just left
            return super().locate(person.id)
        seen, stamp = here
        person = replace(person, last_seen=seen)
        return Location(person, True, seen.time, stamp, seen.camera, seen.robot, seen.position, seen.frame_id)

    def history(
        self, who: str | None = None, since: When = None, until: When = None, *, limit: int = PAGE, page: str = ""
    ) -> Page:
        self._backlog.flush()
        found = super().history(who, since, until, limit=limit, page=page)
        with self._live.scene() as scene:
            running = {stay.id: stay.line(self.settings) for stay in scene.visits.running()}
        for i, visit in enumerate(found):
            if (now := running.get(visit.id)) and now.person_id == visit.person_id:
                found[i] = replace(now, present=True)
        return found

    def _logs_visits(self) -> bool:
        return bool(self.settings.history_days) or (self.settings.read_only and super()._logs_visits())

    def duplicates(self) -> list[Duplicate]:
        """The pairs of people who seem to be one. After the first call, only those who have changed are compared."""
        return self._duplicates(self._latest(), None)

    def _duplicates(self, gallery: Gallery, most: int | None) -> list[Duplicate]:
        self._survey = survey = self._survey.advanced(gallery, most)
        return survey.duplicates(gallery)

    def person(self, who: str) -> Person:
        return self._latest().person(who)

    def _latest(self) -> Gallery:
        with suppress(FaceMemoryError):  # `health` tells of it
            self.memory.refresh(patience=0)
        return self.memory.gallery

"""Seeing, editing and exporting what is stored. It looks at no face, so it needs no engine."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.editing import Clear, DropView, Forget, Merge, Rename, SetAttribute, Unlearn
from face_memory.gallery.records import DISTRACTORS, Person
from face_memory.recognition.identity import Location
from face_memory.storage import transfer
from face_memory.storage.catalog import StoredCluster
from face_memory.storage.database import Database
from face_memory.storage.history import HOW_TO_TURN_ON, PAGE, Page, When
from face_memory.storage.memory import Memory
from face_memory.storage.retention import HISTORY

Self = TypeVar("Self", bound="Admin")


class Admin:
    """The half of FaceMemory that the command line can use alone. `who` is a name, or a person's or visitor's id."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._store = memory.store

    @staticmethod
    def open(path: Path, read_only: bool = False) -> Admin:
        return Admin(Memory(Database(path, read_only)))

    def people(self) -> list[Person]:
        """Everyone, in order of enrollment."""
        return [person for _, person in self._store.people().values() if person.name and person.id != DISTRACTORS]

    def visitors(self) -> list[Person]:
        """The strangers who are remembered, in the order in which they first came. Their `name` is empty."""
        return [person for _, person in self._store.people().values() if not person.name]

    def person(self, who: str) -> Person:
        with self.memory.database.read():
            return self._store.person(self._store.resolve(who))

    def history(
        self, who: str | None = None, since: When = None, until: When = None, *, limit: int = PAGE, page: str = ""
    ) -> Page:
        """The visits that began at `since` or later and before `until`, the latest first, `limit` at a time.

        For the older ones, ask again with the answer's `next_page` as `page`.
        """
        with self.memory.database.read():
            if (off := not self._logs_visits()) and self._store.history.is_empty():
                raise FaceMemoryError(Code.HISTORY_OFF, f"the history is off; {HOW_TO_TURN_ON}")
            person_id = None if who is None else self._store.resolve(who)
            found = self._store.history.page(person_id, since, until, limit, page)
        found.notice = f"the history is off here, so new visits are not logged; {HOW_TO_TURN_ON}" if off else ""
        return found

    def _logs_visits(self) -> bool:
        return HISTORY in self._store.periods()

    def locate(self, who: str) -> Location:
        """Where and when they were last seen."""
        person = self.person(who)
        if not (seen := person.last_seen):
            raise FaceMemoryError(Code.NOT_SEEN, f"no camera has seen {person.label} yet")
        return Location(person, False, seen.time, None, seen.camera, seen.robot, seen.position, seen.frame_id)

    def views(self, who: str) -> list[StoredCluster]:
        """A person's clusters, the most often matched first, each with its `.views`."""
        with self.memory.database.read():
            clusters = self._store.clusters(self._store.resolve(who))
        return sorted(clusters, key=lambda cluster: -cluster.matches)

    def thumbnail(self, view_id: str) -> bytes:
        """A view's face, as the JPEG that is stored."""
        return self._store.crop(view_id)

    def portraits(self) -> dict[str, str]:
        """The id of each person's oldest enrolled view."""
        return self._store.portraits()

    def rename(self, who: str, name: str) -> Person:
        """A visitor becomes a person, with the same id, views and history."""
        return self.memory.apply(Rename(who, name))

    def set_attribute(self, who: str, key: str, value: str | None) -> Person:
        """Keep a small text with someone. None or an empty one removes it."""
        return self.memory.apply(SetAttribute(who, key, value))

    def merge(self, source: str, target: str) -> Person:
        """`target` takes `source`'s views, history and attributes, and `source` is gone."""
        return self.memory.apply(Merge(source, target))

    def forget(self, who: str) -> Person:
        return self.memory.apply(Forget(who))

    def drop_view(self, view_id: str) -> Person:
        """Erase one view. A person's last enrolled view is refused."""
        return self.memory.apply(DropView(view_id))

    def undo_visit(self, who: str, visit: str) -> int:
        """Erase the views of a person that were learned in one visit, and count them."""
        return self.memory.apply(Unlearn(who, visit))

    def reset(self, who: str) -> int:
        """Go back to the views that were enrolled or corrected. Counts the learned views that were erased."""
        return self.memory.apply(Unlearn(who))

    def clear(self) -> int:
        """Forget everyone, the visitors and the distractors too. Counts the people."""
        return self.memory.apply(Clear())

    def export(self, path: str | os.PathLike[str], people: Iterable[str] | None = None) -> transfer.Exported:
        """Write an archive of these people, or of everyone with the visitors and the distractors."""
        return transfer.export(self._store, Path(path), [people] if isinstance(people, str) else people)

    def close(self) -> None:
        self.memory.database.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

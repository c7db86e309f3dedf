"""The operator's half of FaceMemory: seeing, correcting and moving what is stored."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from face_memory.gallery.records import Person
from face_memory.recognition.recognizer import Recognizer
from face_memory.settings import Settings
from face_memory.storage import transfer
from face_memory.storage.catalog import StoredCluster
from face_memory.storage.memory import Memory
from face_memory.storage.retention import Retention


class Admin:
    settings: Settings
    memory: Memory
    _recognizer: Recognizer

    def views(self, who: str) -> list[StoredCluster]:
        """A person's clusters, the most often matched first, each with its `.views`."""
        with self.memory.database.read():
            clusters = self.memory.store.clusters(self.memory.store.resolve(who))
        return sorted(clusters, key=lambda cluster: -cluster.matches)

    def thumbnail(self, view_id: str) -> bytes:
        """A view's face, as the JPEG that is stored."""
        return self.memory.store.crop(view_id)

    def drop_view(self, view_id: str) -> Person:
        """Erase one view. A person's last enrolled view is refused."""
        return self.memory.drop_view(view_id)

    def undo_visit(self, who: str, visit: str) -> int:
        """Erase the views of a person that were learned in one visit, and count them."""
        return self.memory.unlearn(who, visit)

    def reset(self, who: str) -> int:
        """Go back to the views that were enrolled or corrected. Counts the learned views that were erased."""
        return self.memory.unlearn(who)

    def clear(self) -> int:
        """Forget everyone, and the distractors too. Counts the people."""
        return self.memory.clear()

    def export(self, path: str | os.PathLike[str], people: Iterable[str] | None = None) -> transfer.Exported:
        """Write an archive of these people, or of everyone and the distractors."""
        return transfer.export(self.memory.store, Path(path), [people] if isinstance(people, str) else people)

    def import_archive(self, path: str | os.PathLike[str], on_clash: str = "skip") -> transfer.Imported:
        """Add an archive's people in one transaction.

        Someone whose name another person has here is left out and reported, unless `on_clash` is "merge" or
        "keep-both". Someone who is here already gains the enrolled views that they lack.
        """
        return transfer.Importer(self.memory, on_clash).run(Path(path))

    @cached_property
    def _retention(self) -> Retention:
        return Retention(self.memory, self.settings.retention_days)

    def _enforce_retention(self) -> None:
        with self._recognizer.lock:
            tracked = [each.person_id for camera in self._recognizer.cameras for each in camera.stretches.values()]
            visited = [visit.identity.person_id for visit in self._recognizer.visits.history()]
        self._retention.enforce(set(filter(None, tracked + visited)))

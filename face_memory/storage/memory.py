"""The one writer: it applies each change in a transaction, and publishes the gallery that results."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Protocol, TypeVar

from face_memory.engine import Engine
from face_memory.errors import FaceMemoryError
from face_memory.gallery.index import Index
from face_memory.gallery.snapshot import FITTED_PEOPLE, Gallery
from face_memory.storage.database import Database
from face_memory.storage.store import Store

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class StoreChange(Protocol[T_co]):
    """A Change, or one that needs more of the store than a Ledger gives."""

    def apply(self, store: Store, /) -> T_co: ...


class Memory:
    """Without an engine, people can be listed and edited, but there is no gallery."""

    def __init__(self, database: Database, engine: Engine | None = None, paused: bool = False) -> None:
        self.database = database
        self.on_gallery: Callable[[Gallery], None] = lambda _: None  # called in order, with the database locked
        self._gallery = Gallery(Index(engine.matcher)) if engine else None
        self._generation: tuple[int, int] | None = None  # of the database, as the gallery shows it
        try:
            self.store = Store(database, engine, paused)
            self.refresh()
        except BaseException:
            database.close()
            raise

    @property
    def gallery(self) -> Gallery:
        assert self._gallery
        return self._gallery

    def apply(
        self, change: StoreChange[T], then: Callable[[T, Gallery], None] | None = None, patience: float | None = None
    ) -> T:
        """Returns once it is on disk. `then` is told of it before anyone else can see the new gallery."""
        self.database.check_writable()
        if self._gallery is None:
            with self.database.write(patience):
                return change.apply(self.store)

        def publish() -> None:
            if then:
                then(result, gallery)
            self._publish(gallery)

        with self.database.write(patience, publish):
            self._catch_up()
            self.store.start_from(self._gallery)
            result = change.apply(self.store)
            gallery = self.store.gallery()
        return result

    def refresh(self, patience: float | None = None) -> None:
        """Follow what other programs have written."""
        if self._gallery is None:
            return
        with self.database.read(patience):
            missing: list[str] = []
            if self.database.generation() != self._generation:
                found = self.store.people()
                for named, part in ((True, self._gallery), (False, self._gallery.visitors)):
                    own = {id_: revision for id_, (revision, person) in found.items() if bool(person.name) == named}
                    changed = [id_ for id_, revision in own.items() if revision != part.revisions.get(id_)]
                    missing += self.store.descriptors.missing(changed, set(islice(own, FITTED_PEOPLE + 1)))
                if not missing:
                    self._catch_up()
        if missing:
            self.store.descriptors.prepare(missing)
            with self.database.read(patience):
                self._catch_up()
        self.store.descriptors.save()

    def look_after(self) -> None:
        """Call it a few times a second. After a write has failed, it finds out when writing works again."""
        self.refresh(patience=0)
        if self.database.error and not self.database.read_only:
            with suppress(FaceMemoryError), self.database.write(patience=0):
                self.store.clock.save()

    def _catch_up(self) -> None:
        if (generation := self.database.generation()) != self._generation:
            found = self.store.people()
            gone = {*self.gallery.people, *self.gallery.visitors.people} - found.keys()
            self._publish(self.gallery.updated(found, gone, self.store.searched))
            self._generation = generation

    def _publish(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self.store.start_from(gallery)
        self.on_gallery(gallery)

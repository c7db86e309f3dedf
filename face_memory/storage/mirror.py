"""The store's image in RAM. It only ever follows what has been committed, by this process or another."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice

from face_memory.gallery.index import Index
from face_memory.gallery.records import DISTRACTORS, Person
from face_memory.matching.matcher import Matcher
from face_memory.storage.store import Store

SAMPLE = 100  # the matcher is fitted to this many people, the oldest
REFIT = 0.1  # and again when the count of their views has changed by this share


class Mirror:
    def __init__(self, store: Store, matcher: Matcher) -> None:
        self._store, self._matcher = store, matcher
        self.index = Index(matcher)
        self.people: dict[str, Person] = {}
        self.revision = 0  # counts changes to what is searched
        self.on_gone: Callable[[set[str]], None] = lambda ids: None
        self._revisions: dict[str, int] = {}
        self._sample: dict[str, int] | None = None  # whom the matcher was fitted to, and their counts of views
        self._generation: tuple[int, int] | None = None
        self.sync()

    def sync(self, touched: Iterable[str] = ()) -> None:
        """Reload the people whom this process has `touched`, or all who changed if another process has written."""
        store = self._store
        with store.database.lock:
            with store.database.read():
                found = {id_: row for person_id in touched for id_, row in store.people(person_id).items()}
                gone = set(touched) - found.keys()
                if (generation := store.database.generation()) != self._generation:
                    found = store.people()
                    gone = self.people.keys() - found.keys()
                if found or gone or self._sample is None:
                    self._apply(found, gone)
                self._generation = generation
            store.cache_derived()
        if gone:
            self.on_gone(gone)

    def _apply(self, found: dict[str, tuple[int, Person]], gone: set[str]) -> None:
        people = self.people | {id_: person for id_, (_, person) in found.items()}
        for id_ in gone:
            people.pop(id_, None)
            self._revisions.pop(id_, None)
        changed = [id_ for id_, (revision, _) in found.items() if revision != self._revisions.get(id_)]
        sample = {id_: people[id_].views for id_ in islice((id_ for id_ in people if id_ != DISTRACTORS), SAMPLE)}
        index = self.index
        if self._outdated(sample):
            index = Index(self._matcher.adapt([self._store.searched(id_, True).signatures for id_ in sample]))
        whole = index is not self.index
        index = index.updated(((id_, self._store.searched(id_)) for id_ in (people if whole else changed)), gone)
        if whole:
            self._sample = sample
        self.people, self.index = people, index
        self._revisions.update((id_, found[id_][0]) for id_ in changed)
        self.revision += bool(changed or gone)

    def _outdated(self, sample: dict[str, int]) -> bool:
        if self._sample is None or self._sample.keys() - sample.keys():  # nothing of a forgotten person stays fitted
            return True
        change = sum(abs(views - self._sample.get(id_, 0)) for id_, views in sample.items())
        return change > REFIT * sum(self._sample.values())

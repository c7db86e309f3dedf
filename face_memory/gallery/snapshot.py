"""Everyone who is enrolled, as of one commit. Any thread may search a gallery, since nothing ever changes one."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Protocol

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names
from face_memory.gallery.index import Index, Searched
from face_memory.gallery.records import DISTRACTORS, Person
from face_memory.matching.matcher import Matcher

FITTED_PEOPLE = 100  # the matcher is fitted to this many people, the oldest
REFIT = 0.1  # and again when the count of their views has changed by this share


class Views(Protocol):
    def __call__(self, person_id: str, everything: bool = False) -> Searched:
        """A person's medoids and anchors, or all of their views."""


@dataclass(frozen=True, eq=False)
class Gallery:
    index: Index
    people: Mapping[str, Person] = field(default_factory=dict)  # oldest first, with the distractors as one
    revisions: Mapping[str, int] = field(default_factory=dict)  # one changes with its person's name or views
    revision: int = 0  # changes with any of those
    fitted_to: Mapping[str, int] = field(default_factory=dict)  # whom the matcher knows, with their counts of views
    _visitors: Gallery | None = None

    @cached_property
    def visitors(self) -> Gallery:
        """They have a gallery and a fitted matcher of their own, so no number of them can change who is named."""
        return self._visitors or Gallery(Index(self.matcher))

    def get(self, person_id: str | None) -> Person | None:
        """A person or a visitor."""
        return self.people.get(person_id or "") or self.visitors.people.get(person_id or "")

    def revision_of(self, person_id: str) -> int | None:
        return self.revisions.get(person_id, self.visitors.revisions.get(person_id))

    @property
    def matcher(self) -> Matcher:
        return self.index.matcher

    def updated(self, found: Mapping[str, tuple[int, Person]], gone: Collection[str], views: Views) -> Gallery:
        """A copy with these people, each given with their revision, and without those who are gone."""
        if not found and not gone:
            return self
        named = {id_: each for id_, each in found.items() if each[1].name}
        unnamed = {id_: each for id_, each in found.items() if not each[1].name}
        visitors = self.visitors._with(unnamed, [*gone, *named], views)
        return replace(self._with(named, [*gone, *unnamed], views), _visitors=visitors)

    def _with(self, found: Mapping[str, tuple[int, Person]], gone: Collection[str], views: Views) -> Gallery:
        people, revisions = {**self.people}, {**self.revisions}
        changed = [id_ for id_, (revision, _) in found.items() if revision != revisions.get(id_)]
        for id_, (revision, person) in found.items():
            people[id_], revisions[id_] = person, revision
        gone = people.keys() & set(gone)
        for id_ in gone:
            del people[id_], revisions[id_]
        if not changed and not gone:
            return replace(self, people=people) if found else self
        index, fitted_to = self.index, self.fitted_to
        oldest = {
            id_: people[id_].views for id_ in islice((id_ for id_ in people if id_ != DISTRACTORS), FITTED_PEOPLE)
        }
        if self._fit_is_outdated(oldest):
            index = Index(self.matcher.adapt([views(id_, True).signatures for id_ in oldest]))
            changed, fitted_to = list(people), oldest
        index = index.updated(((id_, views(id_)) for id_ in changed), gone)
        return Gallery(index, people, revisions, self.revision + 1, fitted_to)

    def _fit_is_outdated(self, oldest: Mapping[str, int]) -> bool:
        if self.fitted_to.keys() - oldest.keys():  # nothing of a forgotten person stays fitted
            return True
        change = sum(abs(views - self.fitted_to.get(id_, 0)) for id_, views in oldest.items())
        return change > REFIT * sum(self.fitted_to.values())

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        ids: dict[str, list[str]] = {}
        for person in self.everyone():
            ids.setdefault(names.key(person.name), []).append(person.id)
        return ids

    def everyone(self) -> list[Person]:
        return [person for person in self.people.values() if person.id != DISTRACTORS]

    def person(self, who: str) -> Person:
        if visitor := self.visitors.people.get(names.clean(who)):
            return visitor
        by_id = names.clean(who) in self.people and who != DISTRACTORS
        return self.people[found_one(who, only_one(who, [names.clean(who)] if by_id else self._named(who)))]

    def _named(self, who: str) -> list[str]:
        return self._by_name.get(names.key(who), [])


def only_one(who: str, ids: list[str]) -> str | None:
    """The one person meant, of those who have `who` as their id or name."""
    if who in ids:
        return who
    if len(ids) > 1:
        raise FaceMemoryError(Code.AMBIGUOUS_NAME, f"several people are called {who}; use an id: {', '.join(ids)}")
    return ids[0] if ids else None


def found_one(who: str, person_id: str | None) -> str:
    if person_id is None:
        raise FaceMemoryError(Code.NOT_FOUND, f"nobody has the name or id {who}")
    return person_id

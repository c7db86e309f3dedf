"""Finds one face under two names. Neither name leads the other, so such a face is given none."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from face_memory.gallery.judge import Judge
from face_memory.gallery.records import DISTRACTORS, Person
from face_memory.gallery.snapshot import Gallery

NEIGHBOURS = 3  # the people whom each is compared with
PROMISING = 1.0  # the surprise, of one anchor, at which the others are worth comparing too


class Duplicate(NamedTuple):
    """Two people who seem to be one."""

    first: Person  # the older entry
    second: Person

    @property
    def message(self) -> str:
        first, second = (f"{each.name} ({each.id})" for each in self)
        return f"{first} and {second} seem to be one person, who then gets neither name; merge them if so"


def doubles(gallery: Gallery, person_id: str) -> list[str]:
    """The others whose enrolled views clearly show this person."""
    index, matcher, strict = gallery.index, gallery.matcher, Judge(gallery).strict
    own, found = index.anchors(person_id), []
    for other_id in index.neighbours(person_id, NEIGHBOURS):
        other, best = index.anchors(other_id), 0.0
        for key, traits in zip(own.keys[::-1], own.traits[::-1], strict=True):
            surprises = matcher.surprise(matcher.scores(key, other.keys), traits, other.traits)
            if (best := max(best, float(np.nan_to_num(surprises, posinf=0).max()))) < PROMISING:
                break
        if best - matcher.handicap(len(index) - 1, np.array([len(own.keys) * len(other.keys)]))[0] >= strict:
            found.append(other_id)
    return found


@dataclass(frozen=True)
class Survey:
    """The search for duplicates as far as it has come. Only people who are new or have changed are looked at."""

    checked: Mapping[str, int] = field(default_factory=dict)  # the revision at which each person was
    pairs: frozenset[frozenset[str]] = frozenset()
    finished: int = -1  # the revision of the gallery, once nobody in it is left

    def advanced(self, gallery: Gallery, most: int | None = None) -> Survey:
        """After looking at so many more people: first those of known pairs, and then the newest."""
        if self.finished == gallery.revision:
            return self
        checked = {id_: revision for id_, revision in self.checked.items() if id_ in gallery.people}
        paired = {id_ for pair in self.pairs for id_ in pair}
        due = [id_ for id_, now in gallery.revisions.items() if checked.get(id_) != now and id_ != DISTRACTORS]
        batch = sorted(reversed(due), key=lambda id_: id_ not in paired)[:most]
        pairs = {pair for pair in self.pairs if pair <= gallery.people.keys()}
        stale = {pair for pair in pairs if not pair.isdisjoint(batch)}
        for person_id in {*batch, *(id_ for pair in stale for id_ in pair)}:
            found = {frozenset((person_id, other)) for other in doubles(gallery, person_id)}
            pairs, stale, checked[person_id] = pairs | found, stale - found, gallery.revisions[person_id]
        return Survey(checked, frozenset(pairs - stale), gallery.revision if len(batch) == len(due) else -1)

    def duplicates(self, gallery: Gallery) -> list[Duplicate]:
        """Of the gallery that it was last advanced on, oldest first."""
        pairs = (sorted((gallery.people[id_] for id_ in pair), key=_age) for pair in self.pairs)
        return sorted((Duplicate(*pair) for pair in pairs), key=lambda pair: tuple(map(_age, pair)))


def _age(person: Person) -> tuple[float, str]:
    return person.created, person.id

"""What a change may ask of the store, and do to it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol, TypeVar

from face_memory.gallery.records import LoggedVisit, Person, Record, Sighting
from face_memory.gallery.snapshot import Gallery

T_co = TypeVar("T_co", covariant=True)


class Ledger(Protocol):
    """One open transaction. What is read includes what it has written."""

    def gallery(self) -> Gallery: ...

    def find(self, who: str) -> str | None:
        """The id of the person with this id or name."""

    def resolve(self, who: str) -> str:
        """The same, for someone who must exist."""

    def everyone(self) -> list[str]: ...

    def visitors(self) -> list[str]:
        """Those of `everyone` who have no name, the longest unseen first."""

    def person(self, person_id: str) -> Person: ...

    def record(self, person_id: str) -> Record | None: ...

    def owner(self, view_id: str) -> str | None: ...

    def holders(self, prefixes: Iterable[str], anchors_only: bool = False) -> list[str]:
        """The people who have views from these sources."""

    def undone(self, person_id: str, visit: str) -> bool: ...

    def save(self, record: Record) -> None: ...

    def delete(self, *people: str) -> None: ...

    def renew(self, people: Iterable[str]) -> None:
        """Their retention period starts again."""

    def note_sighting(self, person_id: str, seen: Sighting | None) -> None: ...

    def note_visit(self, visit: LoggedVisit) -> None:
        """Make the history's line of this visit say so. One without a `person_id` is taken out."""

    def hand_over_history(self, source: str, target: str) -> None: ...

    def note_undone(self, person_id: str, visit: str) -> None:
        """That visit is to teach no more."""


class Change(Protocol[T_co]):
    """A value that says what to do to the memory. It checks and acts in one transaction, and raises to refuse."""

    def apply(self, ledger: Ledger, /) -> T_co: ...


def load(ledger: Ledger, who: str) -> Record:
    record = ledger.record(ledger.resolve(who))
    assert record
    return record

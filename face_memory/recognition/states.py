"""The phases of a tracklet, and what moves it between them. docs/contributing.md shows this table."""

from __future__ import annotations

from enum import Enum, auto

from face_memory.recognition.identity import State


class Phase(Enum):
    PENDING = auto()  # it has not had its chance at a name yet
    UNKNOWN = auto()
    KNOWN = auto()
    DOUBTED = auto()  # it had a name, but has jumped since, and is too poor to check
    OUTCLAIMED = auto()  # it matches someone whom another face in view matches better
    DENIED = auto()  # an operator has said that it is nobody known
    PICTURE = auto()

    @property
    def state(self) -> State:
        """As users are told."""
        told_as = {"DOUBTED": "PENDING", "OUTCLAIMED": "UNKNOWN", "DENIED": "UNKNOWN"}
        return State[told_as.get(self.name, self.name)]


class Trigger(Enum):
    MATCHED = auto()  # a sample has earned a name
    WAITED = auto()  # it has had its chance
    UNSURE = auto()  # a sample cannot tell whether it is still the same person
    CONFIRMED = auto()  # and a later one can
    BEATEN = auto()  # a better claim to its name is in the frame
    CLEARED = auto()  # and has gone
    LOST = auto()  # what its name or denial rested on has left the memory, or changed
    NAMED = auto()  # by an operator
    DENIED = auto()
    PICTURED = auto()  # vision has found that it is a picture
    MOVED = auto()  # and has taken that back


_P, _T = Phase, Trigger
_OPERATOR = {_T.NAMED: _P.KNOWN, _T.DENIED: _P.DENIED}

# A trigger that a phase does not list leaves it as it is. No phase is final.
TRANSITIONS: dict[Phase, dict[Trigger, Phase]] = {
    _P.PENDING: {_T.MATCHED: _P.KNOWN, _T.WAITED: _P.UNKNOWN, _T.PICTURED: _P.PICTURE, **_OPERATOR},
    _P.UNKNOWN: {_T.MATCHED: _P.KNOWN, _T.PICTURED: _P.PICTURE, **_OPERATOR},
    _P.KNOWN: {
        _T.UNSURE: _P.DOUBTED,
        _T.BEATEN: _P.OUTCLAIMED,
        _T.LOST: _P.UNKNOWN,
        _T.PICTURED: _P.PICTURE,
        **_OPERATOR,
    },
    _P.DOUBTED: {_T.CONFIRMED: _P.KNOWN, _T.LOST: _P.UNKNOWN, _T.PICTURED: _P.PICTURE, **_OPERATOR},
    _P.OUTCLAIMED: {
        _T.CLEARED: _P.KNOWN,
        _T.UNSURE: _P.DOUBTED,
        _T.LOST: _P.UNKNOWN,
        _T.PICTURED: _P.PICTURE,
        **_OPERATOR,
    },
    _P.DENIED: {_T.LOST: _P.UNKNOWN, _T.PICTURED: _P.PICTURE, **_OPERATOR},
    _P.PICTURE: {_T.MOVED: _P.PENDING, **_OPERATOR},
}

"""The log of visits. `schema` says why it is kept in several tables."""

from __future__ import annotations

import heapq
import json
import math
import sqlite3
from collections.abc import Collection, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import date, datetime, time
from itertools import islice
from typing import Any

from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.records import LoggedVisit
from face_memory.storage import places
from face_memory.storage.clock import DAY
from face_memory.storage.database import Database
from face_memory.storage.schema import SHARDS, shard

PAGE, MAX_PAGE = 100, 1000  # visits
MAX_CAMERAS = 16  # of one visit
HOW_TO_TURN_ON = (
    "set history_days to the number of days to keep, as in `history_days:=30` for the nodes, "
    "`FaceMemory(history_days=30)` or `face-memory watch --learn --history-days 30`"
)
_COLUMNS = "arrived, id, person, departed, cameras, robot, position, frame"

When = float | datetime | date | None  # Unix time. Without a zone, a date or datetime is local


class Page(list[LoggedVisit]):
    """Visits, the latest arrival first."""

    next_page = ""  # to ask for the older ones with; empty if there are none
    total: int | None = None  # on all pages, if one person was asked about
    notice = ""  # says so if visits are no longer logged


def _seconds(when: When, what: str, default: float) -> float:
    if when is None:
        return default
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(when, date):
            return (when if isinstance(when, datetime) else datetime.combine(when, time())).timestamp()
        if isinstance(when, int | float) and not math.isnan(when):
            return float(when)
    raise FaceMemoryError(Code.INVALID, f"{what} must be a Unix time, a date or a datetime, not {when!r}")


def _bookmark(page: str) -> tuple[float, str]:
    with suppress(ValueError, AttributeError):
        arrived, visit_id = page.split("/")
        if math.isfinite(float(arrived)) and visit_id.isascii():
            return float(arrived), visit_id
    raise FaceMemoryError(Code.INVALID, f"page must be empty or the next_page of an earlier answer, not {page!r}")


class History:
    """A row is always a whole visit, as far as it was known when it was written."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, person_id: str | None, since: When, until: When, limit: int, page: str) -> Page:
        """The visits that began at `since` or later, and before `until`."""
        if type(limit) is not int or not 1 <= limit <= MAX_PAGE:
            raise FaceMemoryError(Code.INVALID, f"limit must be a whole number from 1 to {MAX_PAGE}, not {limit!r}")
        start, end = _seconds(since, "since", -math.inf), _seconds(until, "until", math.inf)
        if start > end:
            raise FaceMemoryError(Code.INVALID, "since is later than until")
        before = min((end, ""), _bookmark(page)) if page else (end, "")
        where = f"WHERE {'person = ?4 AND ' if person_id else ''}arrived >= ?1 AND (arrived, id) < (?2, ?3)"
        whose, tables = ([person_id], [shard(person_id)]) if person_id else ([], list(SHARDS))
        with self._database.read() as db, ExitStack() as cursors:
            queries = (f"SELECT {_COLUMNS} FROM {table} {where} ORDER BY arrived DESC, id DESC" for table in tables)
            parts = [cursors.enter_context(closing(db.execute(each, [start, *before, *whose]))) for each in queries]
            rows = list(islice(heapq.merge(*parts, key=lambda row: row[:2], reverse=True), limit + 1))
            found = Page(self._visits(db, rows[:limit]))
            if len(rows) > limit:
                found.next_page = f"{found[-1].arrived!r}/{found[-1].id}"
            if person_id:
                count = f"SELECT count(*) FROM {tables[0]} WHERE person = ? AND arrived >= ? AND arrived < ?"
                (found.total,) = db.execute(count, [person_id, start, end]).fetchone()
        return found

    def of(self, person_id: str) -> list[LoggedVisit]:
        """All of one person's, oldest first."""
        query = f"SELECT {_COLUMNS} FROM {shard(person_id)} WHERE person = ? ORDER BY arrived, id"
        with self._database.read() as db:
            return self._visits(db, db.execute(query, [person_id]).fetchall())

    def is_empty(self) -> bool:
        with self._database.read() as db:
            return not db.execute("SELECT 1 FROM history LIMIT 1").fetchall()

    def _visits(self, db: sqlite3.Connection, rows: list[Any]) -> list[LoggedVisit]:
        query = "SELECT id, name FROM people WHERE id = ?"
        names = dict(found for id_ in {row[2] for row in rows} for found in db.execute(query, [id_]))
        try:
            return [
                LoggedVisit(
                    id_, person, names[person], float(arrived), float(left), tuple(json.loads(cameras)), robot,
                    places.decode(position), frame,
                )
                for arrived, id_, person, left, cameras, robot, position, frame in rows
            ]  # fmt: skip
        except (KeyError, ValueError, TypeError):
            raise self._database.damaged("a visit in its history is unreadable") from None

    # Writing. `clock` is the memory's own time, by which visits expire

    def note(self, visit: LoggedVisit, clock: float) -> None:
        """A visit whose person has been merged away meanwhile stays with whom the merge gave it to."""
        with self._database.write() as db:
            owner = self._owner(db, visit)
            if visit.person_id and not db.execute("SELECT 1 FROM people WHERE id = ?", [visit.person_id]).fetchone():
                visit = replace(visit, person_id=owner)
            if owner and owner != visit.person_id:
                self._rewrite(db, shard(owner), "(arrived, id) != (?, ?)", visit.arrived, visit.id)
            if visit.person_id:
                self._put(db, visit, clock)

    def add(self, visits: Iterable[LoggedVisit], clock: float, now: float | None) -> int:
        """Takes in those that are not here under any name, and counts them.

        They are as old as their times say. Without `now`, they count as new until `backdate`.
        """
        added = 0
        with self._database.write() as db:
            visits, fresh = list(visits), self.is_empty()
            for visit in (each for each in visits if fresh or not self._owner(db, each)):
                self._put(db, visit, clock if now is None else clock - max(now - visit.left, 0))
                added += 1
        return added

    def backdate(self, clock: float, now: float) -> None:
        """Makes every visit as old as its times say."""
        with self._database.write() as db:
            for table in SHARDS:
                db.execute(f"UPDATE {table} SET clock = min(clock, ? - max(? - departed, 0))", [clock, now])

    def hand_over(self, source: str, target: str) -> None:
        """Copies them. Those of `source` go when it is deleted."""
        with self._database.write() as db:
            columns = "arrived, id, departed, cameras, robot, position, frame, clock"
            query = f"INSERT OR IGNORE INTO {shard(target)} SELECT ?, {columns} FROM {shard(source)} WHERE person = ?"
            db.execute(query, [target, source])

    def erase(self, people: Collection[str]) -> None:
        """Also where they have no visit left, since a stale copy of one that expired may be there."""
        with self._database.write() as db:
            for table in set(map(shard, people)):
                self._rewrite(db, table, "person IN (SELECT id FROM people)")

    def expire(self, clock: float, period: float, now: float) -> None:
        """The dates only narrow the search, so a wrong one erases nothing."""
        with self._database.write() as db:
            for table in SHARDS:
                for dated, moment in (("arrived < ?", now - period), ("arrived > ?", now + DAY)):
                    db.execute(f"DELETE FROM {table} WHERE {dated} AND clock < ?", [moment, clock - period])

    @staticmethod
    def _owner(db: sqlite3.Connection, visit: LoggedVisit) -> str:
        rows = db.execute("SELECT person FROM history WHERE arrived = ? AND id = ?", [visit.arrived, visit.id])
        return next((str(person) for (person,) in rows.fetchall()), "")

    @staticmethod
    def _put(db: sqlite3.Connection, visit: LoggedVisit, clock: float) -> None:
        cameras = json.dumps([places.label(each) for each in visit.cameras[:MAX_CAMERAS]], ensure_ascii=False)
        position = places.encode(visit.position)
        where = cameras, places.label(visit.robot), position, places.label(visit.frame_id) if position else ""
        values = visit.person_id, visit.arrived, visit.id, max(visit.left, visit.arrived), *where, clock
        db.execute(f"INSERT OR REPLACE INTO {shard(visit.person_id)} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)

    @staticmethod
    def _rewrite(db: sqlite3.Connection, table: str, kept: str, *values: object) -> None:
        db.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table} WHERE {kept}", values)
        db.execute(f"DELETE FROM {table}")
        db.execute(f"INSERT INTO {table} SELECT * FROM kept")
        db.execute("DROP TABLE kept")

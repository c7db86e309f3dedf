"""Brings a database of an earlier format up to date, or lets it be read as if it were."""

from __future__ import annotations

import sqlite3

from face_memory.storage.schema import HISTORY, PEOPLE, VIEWS

# By the format that each starts from.
_STEPS = {
    1: f"""
CREATE TEMP TABLE kept AS SELECT * FROM people ORDER BY rowid; DROP TABLE people; {PEOPLE};
INSERT INTO people SELECT *, '', '', '{{}}' FROM kept; DROP TABLE kept;
CREATE TEMP TABLE kept AS SELECT * FROM views ORDER BY rowid; DROP TABLE views; {VIEWS};
INSERT INTO views SELECT * FROM kept; DROP TABLE kept;
{HISTORY};
PRAGMA user_version = 2"""
}

# Temporary objects are in RAM, and hide those of the file that have their names.
_DISGUISES = {
    1: f"""
CREATE TEMP VIEW people AS
    SELECT rowid AS rowid, *, '' AS seen_frame, '' AS seen_robot, '{{}}' AS attributes FROM main.people;
{HISTORY.replace("CREATE TABLE", "CREATE TEMP TABLE").replace("CREATE VIEW", "CREATE TEMP VIEW")}"""
}


def run(db: sqlite3.Connection, script: str) -> None:
    """`executescript` would commit first."""
    for statement in script.split(";"):
        db.execute(statement)


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchall()[0][0])


def migrate(db: sqlite3.Connection) -> None:
    """One transaction, so a kill or a full disk leaves the file in its old format, whole."""
    db.execute("BEGIN EXCLUSIVE")
    try:
        while step := _STEPS.get(format_of(db)):  # another program may have got there first
            run(db, step)
        db.commit()
    finally:
        db.rollback()


def disguise(db: sqlite3.Connection) -> bool:
    """Let this connection read an earlier format as the current one. Says whether that was needed."""
    if script := _DISGUISES.get(format_of(db)):
        run(db, script)
    return bool(script)

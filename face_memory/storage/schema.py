"""The database's format. docs/storage.md describes it. After a release, a change here needs a new FORMAT."""

import zlib

APPLICATION_ID = 0x46414345  # "FACE"
FORMAT = 2
PAGE_SIZE = 1024

# When SQLite rebalances a b-tree it leaves stale copies of rows in the pages' free space, even with secure_delete.
# So these small tables are written anew whenever a person is deleted,
REWRITTEN = ("people", "clusters", "views")
# in the large ones a page of zeros pushes the face out to overflow pages, which never move,
_PADDING = f"padding BLOB NOT NULL DEFAULT (zeroblob({PAGE_SIZE}))"
# and the history, whose rows are too many for either, is split by person, so that only one part is written anew.
SHARDS = tuple(f"history_{number:02}" for number in range(64))


def shard(person_id: str) -> str:
    """The table that holds this person's visits."""
    return SHARDS[zlib.crc32(person_id.encode()) % len(SHARDS)]


PEOPLE = """
CREATE TABLE people (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL, learn INTEGER NOT NULL, created REAL NOT NULL,
    last_visit TEXT NOT NULL, revision INTEGER NOT NULL, clusters INTEGER NOT NULL, views INTEGER NOT NULL,
    seen_time REAL, seen_camera TEXT, seen_position TEXT,
    seen_clock REAL NOT NULL DEFAULT 0, undone_visit TEXT,
    seen_frame TEXT NOT NULL DEFAULT '', seen_robot TEXT NOT NULL DEFAULT '', attributes TEXT NOT NULL DEFAULT '{}');
CREATE INDEX people_by_name ON people (name_key)"""

VIEWS = """
CREATE TABLE views (
    id TEXT PRIMARY KEY, cluster TEXT NOT NULL REFERENCES clusters,
    origin TEXT NOT NULL CHECK (origin IN ('enrolled', 'corrected', 'learned', 'met')),
    created REAL NOT NULL, visit TEXT NOT NULL, engine TEXT NOT NULL,
    quality BLOB NOT NULL CHECK (length(quality) = 32), landmarks BLOB NOT NULL CHECK (length(landmarks) = 40));
CREATE INDEX views_by_cluster ON views (cluster)"""

_SHARD = """
CREATE TABLE {0} (
    person TEXT NOT NULL, arrived REAL NOT NULL, id TEXT NOT NULL, departed REAL NOT NULL, cameras TEXT NOT NULL,
    robot TEXT NOT NULL, position TEXT, frame TEXT NOT NULL, clock REAL NOT NULL,
    PRIMARY KEY (person, arrived, id)) WITHOUT ROWID;
CREATE INDEX {0}_by_time ON {0} (arrived, id);"""

HISTORY = f"""{"".join(map(_SHARD.format, SHARDS))}
CREATE VIEW history AS {" UNION ALL ".join(f"SELECT * FROM {table}" for table in SHARDS)};
CREATE TABLE periods (setting TEXT PRIMARY KEY, days REAL NOT NULL) WITHOUT ROWID"""

# Foreign keys are checked on opening, not enforced: that would keep DELETE from wiping a table's pages whole.
SCHEMA = f"""{PEOPLE};
CREATE TABLE clusters (
    id TEXT PRIMARY KEY, person TEXT NOT NULL REFERENCES people,
    medoid TEXT NOT NULL REFERENCES views, matched INTEGER NOT NULL, age INTEGER NOT NULL CHECK (age > 0));
CREATE INDEX clusters_by_person ON clusters (person);{VIEWS};
CREATE TABLE crops (
    view TEXT PRIMARY KEY REFERENCES views, {_PADDING}, crc INTEGER NOT NULL, jpeg BLOB NOT NULL);
CREATE TABLE descriptors (
    view TEXT NOT NULL REFERENCES views, version TEXT NOT NULL, {_PADDING},
    crc INTEGER NOT NULL, signature BLOB NOT NULL, jets BLOB NOT NULL, PRIMARY KEY (view, version));
CREATE TABLE clock (elapsed REAL NOT NULL, wall REAL NOT NULL);
INSERT INTO clock VALUES (0, 0);{HISTORY};
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT}
"""

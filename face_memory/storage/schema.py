"""The database's format. docs/storage.md describes it. After a release, a change here needs a new FORMAT."""

APPLICATION_ID = 0x46414345  # "FACE"
FORMAT = 1
PAGE_SIZE = 1024

# When SQLite rebalances a b-tree it leaves stale copies of rows in the pages' free space, even with secure_delete.
# So these small tables are written anew whenever a person is deleted,
REWRITTEN = ("people", "clusters", "views")
# and in the large ones a page of zeros pushes the face out to overflow pages, which never move.
_PADDING = f"padding BLOB NOT NULL DEFAULT (zeroblob({PAGE_SIZE}))"

# Foreign keys are checked on opening, not enforced: that would keep DELETE from wiping a table's pages whole.
SCHEMA = f"""
CREATE TABLE people (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL, learn INTEGER NOT NULL, created REAL NOT NULL,
    last_visit TEXT NOT NULL, revision INTEGER NOT NULL, clusters INTEGER NOT NULL, views INTEGER NOT NULL,
    seen_time REAL, seen_camera TEXT, seen_position TEXT,
    seen_clock REAL NOT NULL DEFAULT 0, undone_visit TEXT);
CREATE INDEX people_by_name ON people (name_key);
CREATE TABLE clusters (
    id TEXT PRIMARY KEY, person TEXT NOT NULL REFERENCES people,
    medoid TEXT NOT NULL REFERENCES views, matched INTEGER NOT NULL, age INTEGER NOT NULL CHECK (age > 0));
CREATE INDEX clusters_by_person ON clusters (person);
CREATE TABLE views (
    id TEXT PRIMARY KEY, cluster TEXT NOT NULL REFERENCES clusters,
    origin TEXT NOT NULL CHECK (origin IN ('enrolled', 'corrected', 'learned')),
    created REAL NOT NULL, visit TEXT NOT NULL, engine TEXT NOT NULL,
    quality BLOB NOT NULL CHECK (length(quality) = 32), landmarks BLOB NOT NULL CHECK (length(landmarks) = 40));
CREATE INDEX views_by_cluster ON views (cluster);
CREATE TABLE crops (
    view TEXT PRIMARY KEY REFERENCES views, {_PADDING}, crc INTEGER NOT NULL, jpeg BLOB NOT NULL);
CREATE TABLE descriptors (
    view TEXT NOT NULL REFERENCES views, version TEXT NOT NULL, {_PADDING},
    crc INTEGER NOT NULL, signature BLOB NOT NULL, jets BLOB NOT NULL, PRIMARY KEY (view, version));
CREATE TABLE clock (elapsed REAL NOT NULL, wall REAL NOT NULL);
INSERT INTO clock VALUES (0, 0);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT}
"""

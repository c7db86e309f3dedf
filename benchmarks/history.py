"""What a long history costs."""

import random
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks import scale
from benchmarks.measure import measured, table
from face_memory.admin import Admin
from face_memory.gallery.records import LoggedVisit, new_id
from face_memory.gallery.teaching import Log
from face_memory.storage.clock import DAY
from face_memory.storage.retention import HISTORY, Expire, Promise

PEOPLE, VISITS, DAYS = 1000, 1_000_000, 365
REGULAR = 0.05  # the share of all visits that are one person's


def fill(path, now):
    scale.fill(path, "neural", PEOPLE, 1, 1)
    rng = random.Random(0)
    with Admin.open(path) as memory:
        ids, store = [person.id for person in memory.people()], memory.memory.store

        def visit(number):
            who, at = ids[0] if rng.random() < REGULAR else rng.choice(ids), now - DAYS * DAY * (1 - number / VISITS)
            place = rng.uniform(-20, 20), rng.uniform(-20, 20), 1.6
            return LoggedVisit(new_id("s"), who, "", at, at + 20, ("/head/image_raw",), "robot-1", place, "map")

        with memory.memory.database.write() as db:
            db.execute("PRAGMA cache_size = -400000")
            store.history.add(map(visit, range(VISITS)), store.clock.save(), now)
        memory.memory.apply(Promise({HISTORY: DAYS - 1 / 24}))


def queries(path, now):
    yield "Open", *measured(lambda: Admin.open(path).close())
    with Admin.open(path) as memory:
        ask, old = memory.history, now - 200 * DAY
        for name, call in {
            "Who came today (a page of 100)": partial(ask, since=now - DAY),
            "The same, a page of 1,000": partial(ask, since=now - DAY, limit=1000),
            "A page from 200 days ago": partial(ask, page=ask(until=old).next_page),
            "Someone's last visit, and their count": partial(ask, "Person 7", limit=1),
            "The same for a regular with 50,000 visits": partial(ask, "Person 0", limit=1),
            "Someone's visits in one week": partial(ask, "Person 8", old, old + 7 * DAY),
        }.items():
            yield name, *measured(call, 9)
        visit = LoggedVisit("s1", memory.person("Person 9").id, "", now, now)
        yield "Log a visit", *measured(partial(memory.memory.apply, Log(visit)))
        yield "Expire an hour's visits", *measured(partial(memory.memory.apply, Expire(0)))
        yield "merge", *measured(partial(memory.merge, "Person 1", "Person 2"))
        yield "forget", *measured(partial(memory.forget, "Person 3"))
        yield "forget the regular", *measured(partial(memory.forget, "Person 0"))


def main():
    header, now = ["", "CPU ms", "Clock ms"], time.time()
    with tempfile.TemporaryDirectory() as folder:
        fill(path := Path(folder, "history.db"), now)
        title = f"{VISITS:,} visits of {PEOPLE:,} people, in {path.stat().st_size / 1e6:.0f} MB"
        table(title, header, [[name, *map(str, times)] for name, *times in queries(path, now)])


if __name__ == "__main__":
    main()

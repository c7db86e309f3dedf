"""A writer is killed at random. A twin database, which nobody kills, says what the first must hold."""

import itertools
import random
import subprocess
import sys
import time
from collections import Counter

import pytest
from stored import ENV, add, contents, open_classic, sql, teach


def change(memory, step):
    """The same for the same step and contents. Returns its kind."""
    rng = random.Random(step)
    people = sorted(person.name for person in memory.people())
    kinds = ["learn", "merge", "forget"] + ["enroll"] * (2 if len(people) < 8 else 0)
    kind = rng.choice(kinds) if len(people) > 3 else "enroll"
    if kind == "enroll":
        add(memory, f"Person {step}", step, 3)
    elif kind == "learn":
        teach(memory, rng.choice(people), step, f"s{step}", 6)
    elif kind == "merge":
        memory.merge(*rng.sample(people, 2))
    else:
        memory.forget(rng.choice(people))
    return kind


@pytest.mark.parametrize("kills", [6, pytest.param(200, marks=pytest.mark.stress)])
def test_a_kill_loses_no_acknowledged_change_and_leaves_none_half_done(tmp_path, kills):
    path, rng, step, tally = tmp_path / "people.db", random.Random(0), 0, Counter()
    journal = tmp_path / "people.db-journal"
    with open_classic(tmp_path / "twin.db") as twin:
        for kill in range(kills):
            with subprocess.Popen(
                [sys.executable, __file__, path, str(step)], env=ENV, stdout=subprocess.PIPE
            ) as child:
                assert child.stdout.readline() == b"ready\n"
                time.sleep(rng.uniform(0, 0.15))
                deadline = time.monotonic() + 5
                while kill % 2 and not journal.exists() and time.monotonic() < deadline:
                    pass  # every other kill aims at a transaction
                time.sleep(rng.uniform(0, 0.003))
                assert child.poll() is None
                child.kill()
                acknowledged = len(child.stdout.readlines())
            tally["left a journal"] += journal.exists()
            for _ in range(acknowledged):
                tally[change(twin, step)] += 1
                step += 1
            with open_classic(path) as survivor:  # which checks the file's integrity
                found = contents(survivor)
            if found != contents(twin):
                tally["committed, not acknowledged"] += 1
                tally[change(twin, step)] += 1
                step += 1
            assert found == contents(twin)
            counts = sql(path, "SELECT (SELECT count(*) FROM crops), (SELECT count(*) FROM descriptors)")
            assert counts == [(twin.health().views,) * 2]
    print(dict(tally))
    assert step


if __name__ == "__main__":
    with open_classic(sys.argv[1]) as victim:
        print("ready", flush=True)
        for number in itertools.count(int(sys.argv[2])):
            change(victim, number)
            print("done", flush=True)

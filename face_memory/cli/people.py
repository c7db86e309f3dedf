"""`people`, `rename`, `merge` and `forget`: who is in the memory."""

from __future__ import annotations

import argparse
import time
from typing import TYPE_CHECKING, Any

from face_memory.cli.common import add_command, count, database_path, open_people, print_json, print_table

if TYPE_CHECKING:
    from face_memory.api import Person
    from face_memory.gallery.records import Sighting

WHO = "a name or an id"


def add_commands(subparsers: Any) -> None:
    add_command(subparsers, "people", people, "list everyone who is enrolled", json=True)

    parser = add_command(subparsers, "rename", rename, "give a person another name; their id stays")
    parser.add_argument("who", metavar="WHO", help=WHO)
    parser.add_argument("name", metavar="NEW_NAME")

    parser = add_command(subparsers, "merge", merge, "join two entries that are one person")
    parser.add_argument("source", metavar="SOURCE", help=f"{WHO}; this entry disappears")
    parser.add_argument("target", metavar="TARGET", help=f"{WHO}; this entry gains the views")

    parser = add_command(subparsers, "forget", forget, "erase a person for good")
    parser.add_argument("who", metavar="WHO", help=WHO)


def people(args: argparse.Namespace) -> None:
    with open_people(args, read_only=True) as memory:
        everyone = sorted(memory.people(), key=lambda person: (person.name.casefold(), person.created))
    if args.json:
        print_json([_person_json(person) for person in everyone])
    elif not everyone:
        print(f"Nobody is enrolled in {database_path(args)}")
    else:
        print_table(
            ("NAME", "ID", "CLUSTERS", "VIEWS", "LEARNS", "LAST SEEN"),
            ((p.name, p.id, p.clusters, p.views, "yes" if p.learn else "no", _when(p.last_seen)) for p in everyone),
        )


def rename(args: argparse.Namespace) -> None:
    with open_people(args) as memory:
        person = memory.rename(args.who, args.name)
    print(f"Renamed {args.who} to {person.name} ({person.id})")


def merge(args: argparse.Namespace) -> None:
    with open_people(args) as memory:
        person = memory.merge(args.source, args.target)
    print(f"Merged {args.source} into {person.name} ({person.id}), who has {count(person.views, 'view')} now")


def forget(args: argparse.Namespace) -> None:
    with open_people(args) as memory:
        person = memory.forget(args.who)
    print(f"Forgot {person.name} ({person.id})")


def _person_json(person: Person) -> dict[str, Any]:
    seen = person.last_seen
    return {
        **{key: getattr(person, key) for key in ("id", "name", "clusters", "views", "learn", "created")},
        "last_seen": seen and {"time": seen.time, "camera": seen.camera, "position": seen.position},
    }


def _when(sighting: Sighting | None) -> str:
    if sighting is None:
        return "never"
    return f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(sighting.time))} {sighting.camera}".rstrip()

"""`people`, `rename`, `merge`, `forget`, `set` and `duplicates`: who is in the memory."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from face_memory.cli.common import (
    add_command,
    count,
    database_path,
    local_time,
    open_memory,
    open_people,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from face_memory.api import Person

WHO = "a name or an id"


def add_commands(subparsers: Any) -> None:
    add_command(subparsers, "people", people, "list everyone who is enrolled", json=True)

    parser = add_command(subparsers, "rename", rename, "give a person or a visitor a new name; their id stays")
    parser.add_argument("who", metavar="WHO", help=WHO)
    parser.add_argument("name", metavar="NEW_NAME")

    parser = add_command(subparsers, "merge", merge, "join two entries that are one person")
    parser.add_argument("source", metavar="SOURCE", help=f"{WHO}; this entry disappears")
    parser.add_argument("target", metavar="TARGET", help=f"{WHO}; this entry gains the views")

    parser = add_command(subparsers, "forget", forget, "erase a person for good")
    parser.add_argument("who", metavar="WHO", help=WHO)

    parser = add_command(subparsers, "set", set_attribute, "keep a small text with a person, such as their drink")
    parser.add_argument("who", metavar="WHO", help=WHO)
    parser.add_argument("key", metavar="KEY")
    parser.add_argument("value", metavar="VALUE", help='"" removes it')

    add_command(subparsers, "duplicates", duplicates, "list the pairs of people who seem to be one", json=True)


def people(args: argparse.Namespace) -> None:
    with open_people(args, read_only=True) as memory:
        everyone = sorted(memory.people(), key=lambda person: (person.name.casefold(), person.created))
    if args.json:
        print_json([asdict(person) for person in everyone])
    elif not everyone:
        print(f"Nobody is enrolled in {database_path(args)}")
    else:
        header = "NAME", "ID", "CLUSTERS", "VIEWS", "LEARNS", "LAST SEEN"
        rows = (
            (p.name, p.id, p.clusters, p.views, "yes" if p.learn else "no", last_seen(p), _attributes(p))
            for p in everyone
        )
        print_table((*header, "ATTRIBUTES" if any(p.attributes for p in everyone) else ""), rows)


def rename(args: argparse.Namespace) -> None:
    with open_people(args) as memory:
        person = memory.rename(args.who, args.name)
    print(f"Renamed {args.who} to {person.name} ({person.id})")


def merge(args: argparse.Namespace) -> None:
    with open_people(args) as memory:
        person = memory.merge(args.source, args.target)
    print(
        f"Merged {args.source} into {person.name or 'visitor'} ({person.id}), who has {count(person.views, 'view')} now"
    )


def forget(args: argparse.Namespace) -> None:
    with open_people(args) as memory:
        person = memory.forget(args.who)
    print(f"Forgot {person.name or 'visitor'} ({person.id})")


def set_attribute(args: argparse.Namespace) -> None:
    with open_people(args) as memory:
        person = memory.set_attribute(args.who, args.key, args.value)
    print(f"{person.label}: {_attributes(person) or 'no attributes'}")


def duplicates(args: argparse.Namespace) -> None:
    with open_memory(args, create=False, read_only=True) as memory:
        pairs = memory.duplicates()
    if args.json:
        print_json([list(map(asdict, pair)) for pair in pairs])
    else:
        print("\n".join(pair.message for pair in pairs) or "No two people seem to be one")


def _attributes(person: Person) -> str:
    return " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in person.attributes.items())


def last_seen(person: Person) -> str:
    return f"{local_time(seen.time)} {seen.camera}".rstrip() if (seen := person.last_seen) else "never"

"""`views`, `drop-view`, `undo-visit`, `reset`, `clear`, `export` and `import`: correcting and moving the memory."""

from __future__ import annotations

import argparse
import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from face_memory.cli.common import (
    add_command,
    count,
    database_path,
    local_time,
    open_memory,
    open_people,
    print_json,
    print_table,
    warn,
)
from face_memory.cli.people import WHO
from face_memory.errors import Code, FaceMemoryError


def add_commands(subparsers: Any) -> None:
    parser = add_command(subparsers, "views", views, "list a person's stored views, by cluster", json=True)
    parser.add_argument("who", metavar="WHO", help=WHO)
    parser.add_argument("--save", metavar="DIR", type=Path, help="also write each view's face to DIR/VIEW.jpg")

    parser = add_command(subparsers, "drop-view", drop_view, "erase one view")
    parser.add_argument("view", metavar="VIEW", help="an id from `views`")

    parser = add_command(subparsers, "undo-visit", undo_visit, "erase what was learned of a person in one visit")
    parser.add_argument("who", metavar="WHO", help=WHO)
    parser.add_argument("visit", metavar="VISIT", help="an id from `views`")

    parser = add_command(subparsers, "reset", reset, "erase a person's learned views, and keep the enrolled ones")
    parser.add_argument("who", metavar="WHO", help=WHO)

    parser = add_command(subparsers, "clear", clear, "forget everyone, after confirmation")
    parser.add_argument("--yes", action="store_true", help="do not ask")

    parser = add_command(subparsers, "export", export, "write people to an archive", json=True)
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("people", metavar="WHO", nargs="*", help="names or ids (default: everyone)")
    parser.add_argument("--salvage", action="store_true", help="from a damaged database, take what can be read")

    parser = add_command(subparsers, "import", import_archive, "add the people of an archive", json=True)
    parser.add_argument("file", metavar="FILE", type=Path)
    clash = "what to do with someone whose name another person has here (default: skip and report them)"
    parser.add_argument("--on-clash", choices=("skip", "merge", "keep-both"), default="skip", help=clash)


def views(args: argparse.Namespace) -> None:
    with open_people(args, read_only=True) as memory:
        clusters = memory.views(args.who)
        if args.save:
            args.save.mkdir(mode=0o700, parents=True, exist_ok=True)
            for view in (view for cluster in clusters for view in cluster.views):
                (file := args.save / f"{view.id}.jpg").touch(0o600)
                file.write_bytes(memory.thumbnail(view.id))
    if args.json:
        print_json([cluster.summary() for cluster in clusters])
        return
    rows = (
        (
            number,
            f"{cluster.matches} of {cluster.visits}",
            view.id,
            view.origin.value,
            local_time(view.created),
            view.visit,
        )
        for number, cluster in enumerate(clusters, 1)
        for view in cluster.views
    )
    print_table(("CLUSTER", "VISITS MATCHED", "VIEW", "ORIGIN", "WHEN", "VISIT"), rows)


def drop_view(args: argparse.Namespace) -> None:
    with open_people(args) as memory:
        person = memory.drop_view(args.view)
    print(f"Dropped {args.view}; {person.label} has {count(person.views, 'view')} left")


def undo_visit(args: argparse.Namespace) -> None:
    with open_people(args) as memory:
        print(f"Dropped {count(memory.undo_visit(args.who, args.visit), 'learned view')}")


def reset(args: argparse.Namespace) -> None:
    with open_people(args) as memory:
        print(f"Dropped {count(memory.reset(args.who), 'learned view')}")


def _people(number: int) -> str:
    return "1 person" if number == 1 else f"{number} people"


def _also(**counts: int) -> str:
    return "".join(f", {count(number, noun)}" for noun, number in counts.items() if number)


def clear(args: argparse.Namespace) -> None:
    with open_people(args) as memory:
        if not args.yes:
            everyone = (
                f"{_people(len(memory.people()))}{_also(visitor=len(memory.visitors()))} in {database_path(args)}"
            )
            print(f"This erases {everyone}, for good. Type yes to go on: ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() != "yes":
                raise FaceMemoryError(Code.INVALID, "nothing was erased; type yes, or give --yes")
        print(f"Forgot {_people(memory.clear())}")


def export(args: argparse.Namespace) -> None:
    """Opens no engine, so that it needs no models and can read a database that an engine refuses."""
    from face_memory.storage import transfer
    from face_memory.storage.catalog import Catalog
    from face_memory.storage.database import Database

    with closing(Database(database_path(args), True, args.salvage)) as database:
        done = transfer.export(Catalog(database), args.file, args.people or None, args.salvage)
    for loss in done.losses:
        warn(f"{loss} could not be read")
    if args.json:
        print_json(asdict(done))
    else:
        print(f"Exported {_people(len(done.people))}{_also(visitor=done.visitors, visit=done.visits)} to {args.file}")


def import_archive(args: argparse.Namespace) -> int:
    with open_memory(args) as memory:
        done = memory.import_archive(args.file, args.on_clash)
    for clash in done.clashes:
        warn(f"{clash.name} ({clash.archived}) was not imported: {' and '.join(clash.here)} has that name here")
    for pair in done.duplicates:
        warn(pair.message)
    if done.notice:
        warn(done.notice)
    if done.clashes:
        warn("error: rename them here, or import again with --on-clash merge or --on-clash keep-both")
    if args.json:
        print_json(asdict(done))
    else:
        rest = f"{len(done.updated)} gained views, {len(done.unchanged)} unchanged"
        others = _also(stranger=done.strangers, visitor=done.visitors, visit=done.visits)
        print(f"Imported {_people(len(done.added))}; {rest}{others and f'{others} added'}")
    return 1 if done.clashes else 0

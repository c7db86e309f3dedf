"""`history`, `visitors` and `locate`: who came, when, and where they were."""

from __future__ import annotations

import argparse
import csv
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

from face_memory.cli.common import add_command, count, local_time, open_people, print_json, print_table, warn
from face_memory.cli.people import WHO, last_seen
from face_memory.errors import Code, FaceMemoryError

if TYPE_CHECKING:
    from face_memory.admin import Admin
    from face_memory.gallery.records import LoggedVisit
    from face_memory.storage.history import Page

TABLE_ROWS = 50
_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_CSV_HEADER = "name", "person_id", "arrived", "left", "seconds", "cameras", "robot", "x", "y", "z", "frame_id", "id"


def add_commands(subparsers: Any) -> None:
    parser = add_command(subparsers, "history", history, "list who came when, the latest first")
    parser.add_argument("who", metavar="WHO", nargs="?", help=f"{WHO} (default: everyone)")
    parser.add_argument("--since", metavar="WHEN", help='such as today, monday, "2 hours ago" or 2027-01-03')
    parser.add_argument("--until", metavar="WHEN", help="the same; a day counts to its end")
    parser.add_argument("--limit", type=int, metavar="N", help=f"the most visits (default: {TABLE_ROWS} in a table)")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    formats.add_argument("--csv", action="store_true", help="print CSV, for a spreadsheet")

    add_command(subparsers, "visitors", visitors, "list the strangers who are remembered", json=True)

    parser = add_command(subparsers, "locate", locate, "say where and when someone was last seen", json=True)
    parser.add_argument("who", metavar="WHO", help=WHO)


def history(args: argparse.Namespace) -> None:
    from face_memory.cli.dates import span
    from face_memory.storage.history import MAX_PAGE

    if args.limit is not None and args.limit < 1:
        raise FaceMemoryError(Code.INVALID, f"--limit must be at least 1, not {args.limit}")
    since = None if args.since is None else span(args.since)[0]
    until = None if args.until is None else span(args.until)[1]
    limit = args.limit or (None if args.json or args.csv else TABLE_ROWS)
    with open_people(args, read_only=True) as memory:
        asked = {"who": args.who, "since": since, "until": until, "limit": min(limit or MAX_PAGE, MAX_PAGE)}
        first = memory.history(**asked)
        if first.notice:
            warn(first.notice)
        every = _pages(memory, first, asked)
        visits = islice(every, limit and min(limit, sys.maxsize))
        if args.json:
            print_json([{key: value for key, value in asdict(v).items() if key != "present"} for v in visits])
        elif args.csv:
            _print_csv(visits)
        else:
            _print_table(list(visits), first.total, more=next(every, None) is not None)


def _pages(memory: Admin, page: Page, asked: dict[str, Any]) -> Iterator[LoggedVisit]:
    """Each is a short transaction of its own, so a slow reader holds up no writer."""
    yield from page
    while page.next_page:
        page = memory.history(**asked, page=page.next_page)
        yield from page


def _print_table(visits: list[LoggedVisit], total: int | None, more: bool) -> None:
    if visits:
        rows = (
            (local_time(v.arrived), _duration(v.left - v.arrived), v.name or "(visitor)", v.person_id,
             ", ".join(v.cameras), v.robot)
            for v in visits
        )  # fmt: skip
        print_table(("ARRIVED", "STAYED", "NAME", "ID", "CAMERAS", "ROBOT"), rows)
    if more:
        print(f"The latest {len(visits)} of {total or 'more'} visits; --limit shows more")
    else:
        print(count(len(visits), "visit"))


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _print_csv(visits: Iterable[LoggedVisit]) -> None:
    sys.stdout.write("\ufeff")  # or Excel takes it for the local code page
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC)  # so that no other separator splits a text
    writer.writerow(_CSV_HEADER)
    for visit in visits:
        times = (datetime.fromtimestamp(each).isoformat(" ", "seconds") for each in (visit.arrived, visit.left))
        texts = map(_as_text, (" ".join(visit.cameras), visit.robot))
        place = *(visit.position or ("",) * 3), _as_text(visit.frame_id)
        stayed = round(visit.left - visit.arrived, 1)
        writer.writerow((_as_text(visit.name), visit.person_id, *times, stayed, *texts, *place, visit.id))


def _as_text(text: str) -> str:
    """A spreadsheet would run what begins with = + - or @, and make a number, date or truth of some others."""
    plain = text[:1].isalpha() or text[:1] in "/_"
    dated = any(map(str.isdigit, text)) and text[:3].lower() in _MONTHS
    return text if plain and not dated and text.lower() not in ("true", "false") else f"'{text}"


def visitors(args: argparse.Namespace) -> None:
    with open_people(args, read_only=True) as memory:
        everyone = sorted(memory.visitors(), key=lambda each: -(each.last_seen.time if each.last_seen else 0))
    if args.json:
        print_json(list(map(asdict, everyone)))
    elif not everyone:
        print("No visitor is remembered. The nodes' remember_visitors_days, or `watch --learn` with")
        print("--remember-visitors-days, turns that on.")
    else:
        rows = ((each.id, each.views, local_time(each.created), last_seen(each)) for each in everyone)
        print_table(("ID", "VIEWS", "FIRST SEEN", "LAST SEEN"), rows)


def locate(args: argparse.Namespace) -> None:
    with open_people(args, read_only=True) as memory:
        found = memory.locate(args.who)
    if args.json:
        where = {key: getattr(found, key) for key in ("time", "camera", "robot", "position", "frame_id")}
        print_json({"person_id": found.person.id, "name": found.person.name, **where})
        return
    by = " of ".join(filter(None, (found.camera, found.robot)))
    place = "({:.2f}, {:.2f}, {:.2f})".format(*found.position) if found.position else ""
    place = place and f", at {place} m in {found.frame_id or 'the frame of that camera'}"
    print(f"{found.person.label} was last seen {local_time(found.time)}{by and f' by {by}'}{place}")

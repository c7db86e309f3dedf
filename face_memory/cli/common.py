"""What the commands share: options, opening the memory, and output. Results go to stdout, all else to stderr."""

from __future__ import annotations

import argparse
import atexit
import json
import shutil
import sys
import tempfile
import time
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from face_memory.settings import ENGINES, Settings

if TYPE_CHECKING:
    from face_memory.admin import Admin
    from face_memory.api import FaceMemory
    from face_memory.recognition.identity import Identity

T = TypeVar("T")


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    """They work before the command's name and after it, so neither parser may set a default over the other."""
    group = parser.add_argument_group("options of every command", argument_default=argparse.SUPPRESS)
    group.add_argument("--db", metavar="FILE", help="the database (default: ~/.local/share/face_memory/people.db)")
    group.add_argument("--engine", choices=ENGINES, help="default: neural if it can be had")
    group.add_argument("--model-dir", metavar="DIR", help="the folder with the model files")
    group.add_argument("--stranger-rate", type=float, metavar="R", help="the tolerated share of strangers named")
    group.add_argument("--threads", type=int, metavar="N", help="the most threads for the arithmetic (default: 1)")
    group.add_argument("-v", "--verbose", action="store_true", help="log details, which may include names")


def add_command(
    subparsers: Any, name: str, run: Callable[[argparse.Namespace], int | None], help: str, json: bool = False
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = subparsers.add_parser(name, help=help, description=help[0].upper() + help[1:])
    parser.set_defaults(run=run)
    if json:
        parser.add_argument("--json", action="store_true", help="print JSON")
    add_shared_options(parser)
    return parser


def database_path(args: argparse.Namespace) -> Path:
    """Checks the other shared options too, which a command without an engine would pass over."""
    return Settings(database=args.db, stranger_rate=args.stranger_rate, threads=args.threads).database_path


def _stand_in(args: argparse.Namespace) -> Path | None:
    """If there is no database, the place for an empty one that is gone at exit."""
    database = database_path(args)
    if database.exists():
        return None
    warn(f"there is no database at {database}, so nobody is enrolled")
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder, database.name)


def open_memory(args: argparse.Namespace, create: bool = True, **settings: Any) -> FaceMemory:
    """Without `create`, an empty memory stands in for a missing database."""
    from face_memory.api import FaceMemory

    shared = {"model_dir": args.model_dir, "stranger_rate": args.stranger_rate, "threads": args.threads}
    return FaceMemory((not create and _stand_in(args)) or database_path(args), args.engine, **(shared | settings))


def open_people(args: argparse.Namespace, read_only: bool = False) -> Admin:
    """For the commands that look at no face, and so need no engine and no models."""
    from face_memory.admin import Admin

    return Admin.open(_stand_in(args) or database_path(args), read_only)


def warn(text: str) -> None:
    from tqdm import tqdm

    tqdm.write(f"face-memory: {text}", file=sys.stderr)


def say(text: str) -> None:
    """Print a result at once, while a progress bar may be showing."""
    from tqdm import tqdm

    tqdm.write(text, file=sys.stdout)
    sys.stdout.flush()


def progress(items: Iterable[T], total: int | None = None, unit: str = "it", **options: Any) -> Iterable[T]:
    """A bar on a terminal, which is gone when the work is done."""
    from tqdm import tqdm

    return tqdm(items, total=total, unit=unit, leave=False, disable=None, **options)


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(_columns, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (cell + " " * (width - _columns(cell)) for cell, width in zip(row, widths, strict=True))
        print("  ".join(cells).rstrip())


def _columns(text: str) -> int:
    """Its width on a terminal."""
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text if not unicodedata.combining(each))


def local_time(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def identity_json(identity: Identity) -> dict[str, Any]:
    return {
        "name": identity.name,
        "person_id": identity.person_id,
        "visitor_id": identity.visitor_id,
        "state": identity.state.value,
        "confidence": round(float(identity.confidence), 4),
        "box": [round(float(value)) for value in identity.box],
    }

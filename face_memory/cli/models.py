"""`models`: fetching the neural engine's two files ahead of time."""

from __future__ import annotations

import argparse
from typing import Any

from face_memory.cli.common import add_command, print_json, print_table


def add_commands(subparsers: Any) -> None:
    parser = add_command(subparsers, "models", models, "download the models if they are missing", json=True)
    parser.add_argument("--check", action="store_true", help="download nothing; exit with 1 if one is missing")


def models(args: argparse.Namespace) -> int:
    from face_memory.models import FILES, download, locate

    folder = locate(args.model_dir) if args.check else download(args.model_dir)
    files = [{"path": str(folder / each.name), "present": (folder / each.name).is_file()} for each in FILES]
    if args.json:
        print_json(files)
    else:
        print_table(("STATE", "FILE"), (("present" if each["present"] else "missing", each["path"]) for each in files))
    return 0 if all(each["present"] for each in files) else 1

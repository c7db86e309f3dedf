"""`models`: fetching the neural engine's two files ahead of time."""

from __future__ import annotations

import argparse
from typing import Any

from face_memory.cli.common import add_command, print_json


def add_commands(subparsers: Any) -> None:
    parser = add_command(subparsers, "models", models, "download the models if they are missing", json=True)
    parser.add_argument("--check", action="store_true", help="download nothing; exit with 1 unless both are whole")


def models(args: argparse.Namespace) -> int:
    from face_memory.models import FILES, download, locate, present

    folder = locate(args.model_dir) if args.check else download(args.model_dir)
    ready, names = present(args.model_dir), [each.name for each in FILES]
    if args.json:
        print_json({"folder": str(folder), "files": names, "ready": ready})
    else:
        print(f"The models are {'ready' if ready else 'missing or damaged'} in {folder}:", *names, sep="\n  ")
    return 0 if ready else 1

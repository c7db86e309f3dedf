"""`models`: fetching the neural engine's files ahead of time."""

from __future__ import annotations

import argparse
from typing import Any

from face_memory.cli.common import add_command, print_json, warn
from face_memory.errors import FaceMemoryError


def add_commands(subparsers: Any) -> None:
    parser = add_command(subparsers, "models", models, "download the models if they are missing", json=True)
    parser.add_argument(
        "--check", action="store_true", help="download nothing; exit with 1 unless YuNet and SFace are whole"
    )


def models(args: argparse.Namespace) -> int:
    from face_memory.models import FILES, PICTURE_FILES, download, locate, present

    if not args.check:
        try:
            download(args.model_dir, files=FILES + PICTURE_FILES)
        except FaceMemoryError as error:
            if not present(args.model_dir):
                raise
            warn(str(error))
    folder, ready, pictures = locate(args.model_dir), present(args.model_dir), present(args.model_dir, PICTURE_FILES)
    names, picture_names = ([each.name for each in files] for files in (FILES, PICTURE_FILES))
    if args.json:
        optional = {"picture_files": picture_names, "pictures_ready": pictures}
        print_json({"folder": str(folder), "files": names, "ready": ready, **optional})
    else:
        print(f"The models are {_state(ready)} in {folder}:", *names, sep="\n  ")
        print(f"The optional ones that tell pictures from people are {_state(pictures)}:", *picture_names, sep="\n  ")
    return 0 if ready else 1


def _state(ready: bool) -> str:
    return "ready" if ready else "missing or damaged"

"""`identify`: who is in these photos."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from face_memory.cli.common import add_command, identity_json, open_memory, print_json, say, warn


def add_commands(subparsers: Any) -> None:
    parser = add_command(subparsers, "identify", identify, "name the faces in photos", json=True)
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="a photo, or a folder of them")


def identify(args: argparse.Namespace) -> None:
    from face_memory.cli.batch import Batch, expand

    photos = Batch(expand(args.paths))
    faces = []
    with open_memory(args, create=False, read_only=True) as memory:
        for identities in map(memory.identify, photos):
            file = photos.read[-1]
            if not identities:
                (warn if args.json else say)(f"{file}: no face")
            for identity in identities:
                face = {"file": str(file), **identity_json(identity)}
                faces.append(face)
                if not args.json:
                    who = f"{identity.name} ({identity.confidence:.2f})" if identity.name else "unknown"
                    say(f"{file}: {who} at {face['box']}")
    if args.json:
        print_json(faces)

"""The entry point: parses the command line, runs one command, and turns refusals into messages and exit codes."""

from __future__ import annotations

import argparse
import importlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence

from face_memory.cli.common import add_shared_options, print_json, warn
from face_memory.errors import FaceMemoryError

# Each has `add_commands(subparsers)`, and imports NumPy, OpenCV and the core only inside its commands.
COMMAND_MODULES = (
    "enroll",
    "identify",
    "watch",
    "people",
    "history",
    "memory_admin",
    "console",
    "models",
    "evaluate",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="face-memory", description="Remember people by their faces, and name them in photos and video."
    )
    add_shared_options(parser)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMAND_MODULES:
        importlib.import_module(f"face_memory.cli.{name}").add_commands(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    defaults = argparse.Namespace(db="", engine="auto", model_dir="", stranger_rate=0.0, threads=1, verbose=False)
    args = build_parser().parse_args(argv, defaults)
    _set_up_output(args.verbose)
    try:
        code = args.run(args) or 0
        sys.stdout.flush()
        return int(code)
    except FaceMemoryError as error:
        warn(f"error: {error}")
        if getattr(args, "json", False):
            print_json({"error": str(error), "code": error.code.value})
    except BrokenPipeError:  # the reader, `head` say, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OSError, MemoryError) as error:
        warn(f"error: {str(error) or 'out of memory'}")
    except KeyboardInterrupt:
        return 130
    return 1


class _AboveProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(self.format(record))


def _set_up_output(verbose: bool) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # a file's name may be any bytes
    logging.basicConfig(format="%(message)s", handlers=[_AboveProgressBars()])
    if verbose:
        logging.getLogger("face_memory").setLevel(logging.DEBUG)
    else:  # our own messages name the file; the decoders' do not
        os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        warnings.filterwarnings("ignore", module="PIL")

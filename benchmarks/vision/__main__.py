"""Prints the figures of docs/vision.md."""

import argparse
from importlib import import_module

from benchmarks.scenes import DATA
from face_memory.engine import make_detector
from face_memory.settings import Settings

PARTS = ("rotation", "pictures", "not_faces", "motion", "large_photos", "speed")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.vision", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--engine", choices=("neural", "classic"), default="neural")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    if not DATA.is_dir():
        parser.error(f"the benchmarks need the data sets: {DATA} is missing; set FACE_MEMORY_DATA_DIR")
    for part in args.parts or PARTS:
        import_module(f"benchmarks.vision.{part}").report(make_detector(args.engine, Settings()), DATA, args.engine)

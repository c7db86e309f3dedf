"""Runs the speed benchmarks, or those that are named, one after another. Use an otherwise idle machine."""

import argparse
import subprocess
import sys

from benchmarks.scenes import DATA

PARTS = {"frames": [], "reaction": [], "scale": [], "history": [], "arena": [], "commands": [DATA], "nodes": []}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    if not DATA.is_dir():
        parser.error(f"the benchmarks need the data sets: {DATA} is missing; set FACE_MEMORY_DATA_DIR")
    for part in parts:
        subprocess.run([sys.executable, "-m", f"benchmarks.{part}", *PARTS[part]], check=True)

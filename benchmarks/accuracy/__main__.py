"""python -m benchmarks.accuracy [ROW...]: prints the tables of docs/accuracy.md."""

import argparse
import pickle
import sys
import time
from pathlib import Path

from benchmarks.accuracy.data import DEFAULT, Data
from benchmarks.accuracy.tables import ROWS, Tables
from face_memory.engine import Engine
from face_memory.evaluation.rig import Memo, Rig
from face_memory.settings import Settings


def parse(argv):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--engine", choices=("neural", "classic"), help="default: both")
    parser.add_argument("--people", choices=("tune", "report", "all"), default="report")
    parser.add_argument("--data", type=Path, default=DEFAULT, help="default: FACE_MEMORY_DATA_DIR")
    parser.add_argument("--no-recipe", action="store_true", help="leave out OpenCV's recipe, which is slow")
    parser.add_argument(
        "--cache", type=Path, help="keep detections and signatures in this file; delete it when their code changes"
    )
    args = parser.parse_args(argv)
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    return args


def main(argv=None):
    args = parse(argv)
    memo = Memo(pickle.loads(args.cache.read_bytes()) if args.cache and args.cache.exists() else {})
    engines = [args.engine] if args.engine else ["neural", "classic"]
    rigs = {name: Rig(Engine.build(Settings(engine=name)), memo) for name in engines}
    tables = Tables(
        Data(args.data, args.people), rigs, None if args.no_recipe else memo, lambda text: print(text, file=sys.stderr)
    )
    for row in args.rows or ROWS:
        started = time.process_time()
        print(f"## {row}\n\n{getattr(tables, row)()}\n", flush=True)
        tables.note(f"{row} took {time.process_time() - started:.0f} s of CPU")
        if args.cache:
            args.cache.write_bytes(pickle.dumps(dict(memo)))


if __name__ == "__main__":
    main()

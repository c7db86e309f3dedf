"""python -m benchmarks.accuracy [ROW...]: prints the tables of docs/accuracy.md."""

import argparse
import re
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.accuracy.data import Data, add_data_options, kept_memo
from benchmarks.accuracy.tables import ROWS, Tables
from face_memory.engine import Engine
from face_memory.evaluation.rig import Rig
from face_memory.settings import Settings

PAGE = Path(__file__).parents[2] / "docs" / "accuracy.md"


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--engine", choices=("neural", "classic"), help="default: both")
    parser.add_argument("--people", choices=("tune", "report", "all"), default="report")
    parser.add_argument("--no-recipe", action="store_true", help="leave out OpenCV's recipe, which is slow")
    parser.add_argument("--write", action="store_true", help="replace the page's tables and plots")
    add_data_options(parser)
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    if args.write and (args.engine or args.no_recipe or args.people != "report"):
        parser.error("the page shows both engines and the recipe, on the reporting people")
    return args


def write(row, text):
    marked = re.compile(rf"(<!-- {row} -->\n).*?(<!-- end -->)", re.DOTALL)
    PAGE.write_text(marked.sub(lambda found: f"{found[1]}\n{text}\n\n{found[2]}", PAGE.read_text()))


def main():
    args = parse()
    with kept_memo(args.cache) as memo:
        engines = [args.engine] if args.engine else ["neural", "classic"]
        rigs = {name: Rig(Engine.build(Settings(engine=name)), memo) for name in engines}
        note, plot_folder = partial(print, file=sys.stderr), PAGE.with_suffix("") if args.write else None
        tables = Tables(Data(args.data, args.people), rigs, None if args.no_recipe else memo, plot_folder, note)
        for row in args.rows or ROWS:
            started = time.process_time()
            text = getattr(tables, row)()
            print(f"## {row}\n\n{text}\n", flush=True)
            note(f"{row} took {time.process_time() - started:.0f} s of CPU")
            if args.write:
                write(row, text)


if __name__ == "__main__":
    main()

"""`evaluate`: how well it works on a labelled folder. It never opens the user's database."""

from __future__ import annotations

import argparse
import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from face_memory.cli.common import add_command, print_json, print_table, progress, warn
from face_memory.errors import Code, FaceMemoryError

if TYPE_CHECKING:
    from face_memory.evaluation.metrics import Trials

COLUMNS = {
    "detected": "DETECTED",
    "rank1": "RANK-1",
    "named": "NAMED",
    "misnamed": "MISNAMED",
    "strangers_named": "STRANGERS NAMED",
    "named_at_rate": "NAMED AT {rate:g}",
    "eer": "EER",
}


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"must be a whole number above 0, not {text!r}")
    return int(text)


def add_commands(subparsers: Any) -> None:
    parser = add_command(subparsers, "evaluate", evaluate, "measure accuracy on labelled photos or visits", json=True)
    parser.add_argument("papers", nargs="?", choices=["papers"], help="run the ARENA paper's experiments instead")
    parser.add_argument("folder", metavar="DIR", type=Path, help="holds a folder for each person")
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw FAR and FRR, or the paper's sweeps")
    group = parser.add_argument_group("without `papers`")
    group.add_argument("--enroll", metavar="N", type=_positive, default=3, help="photos a person (default: 3)")
    group.add_argument(
        "--folds", metavar="N", type=_positive, default=3, help="turns as known or stranger (default: 3)"
    )
    group.add_argument("--descriptor", choices=("gabor", "arena"), help="rank by this plain descriptor of the papers")
    group = parser.add_argument_group("with `papers`")
    group.add_argument("--method", action="append", help="run only this one; may be repeated")
    group.add_argument("--images", action="append", type=_positive, metavar="N", help="a person (default: 1, 3 and 5)")
    group.add_argument("--splits", type=_positive, metavar="N", help="drawn for PCA and fused (default: 100)")


def evaluate(args: argparse.Namespace) -> None:
    from face_memory.evaluation import plots
    from face_memory.settings import Settings
    from face_memory.threads import limit_threads

    limit_threads(Settings(threads=args.threads).threads)
    if args.plot:
        plots.check(args.plot)
    (_papers if args.papers else _open_set)(args)


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def _papers(args: argparse.Namespace) -> None:
    from face_memory.evaluation import extra, folders, papers, plots

    methods = args.method or list(papers.METHODS)
    if unknown := [name for name in methods if name not in papers.METHODS]:
        raise FaceMemoryError(Code.INVALID, f"there is no method {unknown[0]}; there are {', '.join(papers.METHODS)}")
    if any(name.startswith("pca") for name in methods):
        extra.require("sklearn")
    sizes = sorted(set(args.images or papers.SIZES))
    experiments = papers.Experiments(folders.grey_photos(args.folder), sizes, args.splits or papers.SPLITS)
    results = {name: papers.METHODS[name](experiments) for name in progress(methods, unit="method")}
    if args.json:
        print_json(results)
    else:
        header = ["METHOD", *(f"{n} A PERSON" for n in experiments.sizes)]
        print_table(header, ([name, *map(_percent, row.values())] for name, row in results.items()))
    if args.plot:
        plots.sweeps(results, args.plot)


def _figures(trials: Trials, rate: float, names: bool) -> dict[str, Any]:
    """A plain descriptor has no threshold, so it `names` nobody."""
    figures = {key: trials.named_at(rate) if key == "named_at_rate" else getattr(trials, key) for key in COLUMNS}
    if not names:
        figures.update(named=math.nan, misnamed=math.nan, strangers_named=math.nan)
    counts = {"known_faces": len(trials.known), "stranger_faces": len(trials.strangers)}
    return counts | {key: None if math.isnan(value) else value for key, value in figures.items()}


def _open_set(args: argparse.Namespace) -> None:
    from face_memory.engine import Engine
    from face_memory.evaluation import folders, plots, protocol
    from face_memory.evaluation.plain import PLAIN
    from face_memory.evaluation.rig import Rig
    from face_memory.settings import Settings

    shared = {"model_dir": args.model_dir, "stranger_rate": args.stranger_rate, "threads": args.threads}
    settings = Settings(engine=args.engine, **shared)
    regulars, strangers = folders.subjects(args.folder, args.enroll)
    rig = Rig(Engine.build(settings), **shared)
    everyone = regulars + strangers
    known = min(len(regulars), max(len(everyone) * 2 // 3, 1))
    folds = protocol.rotations(regulars, known, min(args.folds, len(regulars)) if known < len(regulars) else 1)
    plain = {name: ranker for name, ranker in PLAIN.items() if name == args.descriptor}
    outcome = protocol.run(rig, everyone, folds, plain, progress=partial(progress, unit="person"))
    for name, reason in outcome.refused.items():
        warn(f"{name} could not be enrolled, and counts as missed: {reason}")

    rate, scored_by = args.stranger_rate or rig.engine.matcher.stranger_rate, args.descriptor or protocol.SYSTEM
    before, after = outcome.before[scored_by], outcome.after[scored_by]
    stages = {"enrolled_only": before, "after_learning": after}
    results = {stage: _figures(trials, rate, not plain) if trials else None for stage, trials in stages.items()}
    if len(before.strangers) * rate < 1:
        warn(f"{len(before.strangers)} faces of strangers are too few to measure a rate of {rate:g}")
    if args.json:
        facts = {"engine": rig.engine.name, "people": len(everyone), "known": known, "folds": len(folds)}
        lessons = {"views_learned": outcome.learned, "views_of_someone_else": outcome.wrong_views}
        print_json(facts | {"stranger_rate": rate} | results | lessons | {"not_enrolled": outcome.refused})
    else:
        print(f"{rig.engine.name} engine; {known} of {len(everyone)} people known in each fold of {len(folds)}")
        print(f"{len(before.known)} known faces and {len(before.strangers)} of strangers")
        rows = (
            [stage.replace("_", " "), *(_percent(row[key]) for key in COLUMNS)] for stage, row in results.items() if row
        )
        print_table(["", *(title.format(rate=rate) for title in COLUMNS.values())], rows)
        if after:
            print(f"{outcome.learned} views were learned, {outcome.wrong_views} of them from someone else's visits")
    if args.plot:
        plots.error_rates({args.descriptor or rig.engine.name: (before, after)}, args.plot, scored_by)

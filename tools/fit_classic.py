"""Fit the classic engine's landmark model and whitening: python -m tools.fit_classic DATA"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from face_memory.engine import choose_engine, make_detector
from face_memory.matching import fused
from face_memory.settings import Settings
from face_memory.vision import landmarks
from tools.fit_landmarks import fit_landmarks
from tools.fit_samples import SOURCES, load_samples
from tools.fit_whitening import fit_whitening


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(SOURCES)}")
    parser.add_argument("--out", type=Path, default=fused.FITTED.parent, help="default: over the files that ship")
    parser.add_argument("--without", nargs="+", default=[], metavar="FOLDER", help="data sets or people to leave out")
    parser.add_argument("--faces", type=int, default=30_000, help="how many varied copies of the faces to fit on")
    args = parser.parse_args(arguments)
    if args.faces < 1000:
        parser.error("--faces must be 1000 or more")
    if missing := [name for name in SOURCES if name not in args.without and not (args.data / name).is_dir()]:
        parser.error(f"{args.data} has no {', '.join(missing)}")
    if unknown := [name for name in args.without if name not in SOURCES and not any(args.data.glob(f"*/{name}/"))]:
        parser.error(f"{args.data} has no person {', '.join(unknown)}")
    settings = Settings(engine="neural")
    samples = load_samples(args.data, make_detector(choose_engine(settings), settings), args.without)
    if not samples:
        parser.error(f"no faces are left in {args.data}")
    model = fit_landmarks(samples, args.faces)
    basis = fit_whitening(samples, model, args.faces // 2)
    args.out.mkdir(parents=True, exist_ok=True)
    model.save(args.out / landmarks.FITTED.name)
    basis.save(args.out / fused.FITTED.name)
    print(f"Fitted on {len(samples)} faces of {len({each.person for each in samples})} people; saved in {args.out}")


if __name__ == "__main__":
    main()

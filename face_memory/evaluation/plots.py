"""Plots of error rates and of the paper's sweeps."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.evaluation.extra import require
from face_memory.evaluation.metrics import Trials
from face_memory.evaluation.protocol import SYSTEM

FORMATS = (".png", ".svg", ".pdf")


def check(path: Path) -> None:
    """Fail now, not after the work."""
    require("matplotlib")
    if path.suffix.lower() not in FORMATS:
        raise FaceMemoryError(Code.INVALID, f"a plot's name must end in {', '.join(FORMATS)}, unlike {path}")
    if not path.parent.is_dir():
        raise FaceMemoryError(Code.NOT_FOUND, f"{path.parent} is not a folder")


def _panels(count: int) -> tuple[Any, Any]:
    figure = require("matplotlib.figure").Figure(figsize=(4.6 * count, 3.6), constrained_layout=True)
    return figure, figure.subplots(1, count, squeeze=False)[0]


def error_rates(panels: Mapping[str, tuple[Trials, Trials]], path: Path, scored_by: str = SYSTEM) -> None:
    """FAR and FRR against the threshold. A panel has the trials before learning and after it, which may be none."""
    figure, row = _panels(len(panels))
    for axes, (title, stages) in zip(row, panels.items(), strict=True):
        for trials, stage, style in zip(stages, ("enrolled only", "after learning"), ("--", "-"), strict=True):
            thresholds, far, frr = (each[:-1] for each in trials.curves())
            if scored_by == SYSTEM:
                confidence = thresholds.clip(1e-3, 1 - 1e-6)
                thresholds = np.log10(confidence / (1 - confidence))
            if len(thresholds):
                axes.plot(thresholds, 100 * far, style, color="C3", label=f"FAR, {stage}")
                axes.plot(thresholds, 100 * frr, style, color="C0", label=f"FRR, {stage} (EER {trials.eer:.1%})")
        unit = "confidence, as log10 odds" if scored_by == SYSTEM else "similarity"
        axes.set(title=title, xlabel=f"Threshold on {unit}", ylabel="%", ylim=(-2, 102))
        axes.grid(alpha=0.3)
        if axes.lines:
            axes.legend(fontsize=8)
    figure.savefig(path, dpi=90)


def sweeps(results: Mapping[str, Mapping[int, float]], path: Path) -> None:
    """The ARENA paper's figures 2 and 3, as far as `results` has their methods."""
    figure, row = _panels(2)
    for axes, prefix, label in zip(row, ("sweep-p", "sweep-s"), ("p of Lp*", "Side of the template"), strict=True):
        points = {name.removeprefix(prefix): each for name, each in results.items() if name.startswith(prefix)}
        for n in next(iter(points.values()), {}):
            axes.plot(list(points), [100 * each[n] for each in points.values()], "o-", label=f"{n} a person")
        axes.set(xlabel=label, ylabel="Accuracy, %")
        axes.grid(alpha=0.3)
        if points:
            axes.legend(fontsize=8)
    figure.savefig(path, dpi=90)

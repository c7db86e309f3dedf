"""Figures and tables, as Markdown."""

import math


def percent(value, digits=1):
    return "" if math.isnan(value) else f"{100 * value:.{digits}f}%"


def strangers(trials):
    named = sum(trial.answer.name is not None for trial in trials.strangers)
    return f"{percent(trials.strangers_named, 2)} ({named:,} of {len(trials.strangers):,})"


def rates(trials):
    named, misnamed, rank1, eer = map(percent, (trials.named, trials.misnamed, trials.rank1, trials.eer))
    return [named, misnamed, strangers(trials), rank1, eer]


def table(header, lines):
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in (header, ["---"] * len(header), *lines))

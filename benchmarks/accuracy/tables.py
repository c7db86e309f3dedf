"""Runs the protocols, and lays the results out as Markdown tables."""

import math
from collections import Counter

from benchmarks.accuracy import rows, swaps
from benchmarks.accuracy.data import DAMAGE
from face_memory.evaluation.protocol import SYSTEM

RECIPE = "OpenCV's recipe"


def percent(value, digits=1):
    return "" if math.isnan(value) else f"{100 * value:.{digits}f}%"


def strangers(trials):
    named = sum(trial.answer.name is not None for trial in trials.strangers)
    return f"{percent(trials.strangers_named, 2)} ({named} of {len(trials.strangers):,})"


def table(header, lines):
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in (header, ["---"] * len(header), *lines))


RATES = ["Named", "Misnamed", "Strangers named", "Rank-1", "EER"]


def rates(trials):
    return [
        *map(percent, (trials.named, trials.misnamed)),
        strangers(trials),
        *map(percent, (trials.rank1, trials.eer)),
    ]


class Tables:
    """`rigs` is by engine. The recipe is run if there is a `memo` for it. `note` is told the details."""

    def __init__(self, data, rigs, memo=None, note=lambda text: None):
        self.data, self.rigs, self.memo, self.note = data, rigs, memo, note
        self.outcomes = {}  # by title and engine

    def _stills(self, title, plans, engines=None):
        for engine, rig in self.rigs.items():
            if not engines or engine in engines:
                outcomes = [plan.run(rig) for plan in plans]
                trials = self.outcomes[title, engine] = rows.pooled(each.before[SYSTEM] for each in outcomes)
                self._explain(title, engine, trials, {name for each in outcomes for name in each.refused})
                yield [title, engine, *rates(trials)]
        if self.memo is not None:
            yield [title, RECIPE, *rates(rows.pooled(plan.recipe(self.memo) for plan in plans))]

    def _explain(self, title, engine, trials, refused):
        wrong = Counter(f"{t.person} as {t.answer.name}" for t in trials if t.answer.name not in (None, t.person))
        self.note(f"{title}, {engine}: {percent(trials.detected)} detected, {len(refused)} enrollments refused")
        self.note(f"  wrong names: {dict(wrong.most_common(8))}")

    def lfw(self):
        plan = rows.lfw(self.data)
        return table(["People", "System", *RATES], self._stills(str(len(plan.folds[0])), [plan]))

    def sizes(self):
        lines = []
        for size in (1, 10, 800, 1000):
            plans = rows.lfw_of_size(self.data, size)
            lines += self._stills(f"{len(plans[0].folds[0]):,}", plans)
        return table(["People", "System", *RATES], lines)

    def poor(self):
        lines = []
        for damage in DAMAGE:
            lines += self._stills(damage, [rows.lfw(self.data, damage)], ["neural"])
            lines += self._stills(f"{damage}, when enrolled too", [rows.lfw(self.data, damage, damage)], ["neural"])
        return table(["Faces", "System", *RATES], lines)

    def _learning(self, title, plan):
        lines, visits = [], []
        for engine, rig in self.rigs.items():
            outcome = self.outcomes[title, engine] = plan.run(rig)
            self._explain(title, engine, outcome.after[SYSTEM], outcome.refused)
            lines.append([f"{engine}, enrolled only", *rates(outcome.before[SYSTEM])])
            lines.append([f"{engine}, after learning", *rates(outcome.after[SYSTEM])])
            tracks, views = outcome.tracks, outcome.learned / sum(map(len, plan.folds))
            visits.append([engine, percent(tracks.named), strangers(tracks), f"{views:.1f}", outcome.wrong_views])
        if self.memo is not None:
            lines.append([RECIPE, *rates(plan.recipe(self.memo))])
        header = ["Visits", "Named", "Strangers named in any frame", "Views learned a person", "Of someone else"]
        return table(["Stills", *RATES], lines) + "\n\n" + table(header, visits)

    def pointing(self):
        return self._learning("pointing", rows.pointing(self.data, "wide"))

    def pointing30(self):
        return self._learning("pointing30", rows.pointing(self.data, "near"))

    def yale(self):
        return self._learning("yale", rows.yale(self.data))

    def camera(self):
        return self._learning("camera", rows.same_camera(self.data))

    def swaps(self):
        lines = []
        for engine, rig in self.rigs.items():
            for first in (False, True):
                for in_place in (False, True):
                    case = ("stranger, then known" if first else "known, then stranger") + ", in place" * in_place
                    tally = swaps.swap(rig, self.data, in_place, first)
                    self.note(f"{case}, {engine}: named by the swap: {tally.named_by_swap}")
                    counts = tally.swaps, tally.taught, tally.learned, tally.wrong_views, len(tally.named_by_swap)
                    lines.append([engine, case, *counts, tally.named_anyway])
        header = ["Swaps", "That taught", "Views learned", "Of the stranger", "Named by the swap", "Named without it"]
        return table(["Engine", "Order", *header], lines)

    def crossing(self):
        lines = []
        for engine, rig in self.rigs.items():
            result = swaps.crossing(rig, self.data)
            self.note(f"crossing, {engine}: {result}")
            named = f"{result.her_named} of {result.her_faces}", f"{len(result.his_named)} of {result.his_faces}"
            lines.append([engine, *named, result.learned, result.wrong_views])
        return table(["Engine", "Her faces named", "Other faces named", "Views learned", "Not of her"], lines)


ROWS = ("lfw", "sizes", "poor", "pointing", "pointing30", "yale", "camera", "swaps", "crossing")

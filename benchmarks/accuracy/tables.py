"""Runs the protocols, and lays the results out as Markdown tables."""

from collections import Counter

from benchmarks.accuracy import descriptors, rows, swaps
from benchmarks.accuracy.damage import DAMAGE
from benchmarks.accuracy.layout import percent, rates, strangers, table
from benchmarks.accuracy.stills import StillsTables
from face_memory.engine import Engine
from face_memory.evaluation import folders, papers, plots
from face_memory.evaluation.metrics import reliability
from face_memory.evaluation.protocol import SYSTEM
from face_memory.evaluation.rig import Rig
from face_memory.settings import Settings

ROWS = (
    *("orl", "lfw", "sizes", "poor", "pointing", "pointing30", "yale", "camera", "few"),
    *("swaps", "crossing", "tolerances", "confidence", "descriptors", "jumps"),
    *("profiles", "masks", "states", "pets", "mixups", "london", "used"),
)
RECIPE = "OpenCV's recipe"
RATES = ["Named", "Misnamed", "Strangers named", "Rank-1", "EER"]
PUBLISHED = {"arena-l0": "74.7 / 92.2 / 97.1%", "arena-l1": "75.1 / 92.0 / 96.8%"}
PUBLISHED |= {"pca-1": "61.4 / 71.1 / 74.0%", "pca-2": "61.4 / 81.8 / 89.5%"}


class Tables(StillsTables):
    """`rigs` is by engine. The recipe is run if there is a `memo` for it. `note` is told the details."""

    def __init__(self, data, rigs, memo=None, plot_folder=None, note=lambda text: None):
        self.data, self.rigs, self.memo, self.plot_folder, self.note = data, rigs, memo, plot_folder, note
        self.plans = {
            "LFW": rows.lfw(data),
            "Pointing'04": rows.pointing(data, "wide"),
            "Pointing'04 to 30 degrees": rows.pointing(data, "near"),
            "Yale B": rows.yale(data),
            "faces96": rows.same_camera(data),
        }
        self._outcomes = {}

    def _outcome(self, title, rig):
        if (key := (title, rig.engine.name)) not in self._outcomes:
            self._outcomes[key] = self.plans[title].run(rig)
        return self._outcomes[key]

    def _explain(self, title, engine, trials, refused):
        wrong = Counter(f"{t.person} as {t.answer.name}" for t in trials if t.answer.name not in (None, t.person))
        self.note(f"{title}, {engine}: {percent(trials.detected)} detected, {len(refused)} enrollments refused")
        self.note(f"  wrong names: {dict(wrong.most_common(8))}")

    def orl(self):
        experiments = papers.Experiments(folders.grey_photos(self.data.root / "orl"))
        results = {name: method(experiments) for name, method in papers.METHODS.items()}
        if self.plot_folder:
            plots.sweeps(results, self.plot_folder / "orl.png")
        shown = {name: row for name, row in results.items() if not name.startswith("sweep")}
        lines = [[f"`{name}`", *map(percent, row.values()), PUBLISHED.get(name, "")] for name, row in shown.items()]
        return table(["Method", "1 image", "3 images", "5 images", "In the paper"], lines)

    def _stills(self, title, plans):
        for engine, rig in self.rigs.items():
            outcomes = [plan.run(rig) for plan in plans]
            trials = rows.pooled(each.before[SYSTEM] for each in outcomes)
            self._explain(title, engine, trials, {name for each in outcomes for name in each.refused})
            yield [title, engine, percent(trials.detected), *rates(trials)]
        if self.memo is not None:
            trials = rows.pooled(plan.recipe(self.memo) for plan in plans)
            yield [title, RECIPE, percent(trials.detected), *rates(trials)]

    def _by_size(self, groups):
        lines = [line for plans in groups for line in self._stills(f"{len(plans[0].folds[0]):,}", plans)]
        return table(["People", "System", "Detected", *RATES], lines)

    def lfw(self):
        return self._by_size([[self.plans["LFW"]]])

    def sizes(self):
        return self._by_size(rows.lfw_of_size(self.data, size) for size in (1, 10, 800, 1000))

    def profiles(self):
        return self._by_size([[rows.profiles(self.data)]])

    def masks(self):
        return self._by_size([[rows.masks(self.data)]])

    def poor(self):
        lines = []
        for damage in DAMAGE:
            lines += self._stills(damage, [rows.lfw(self.data, damage)])
            if damage not in ("dark", "tiny"):  # enrollment refuses those
                lines += self._stills(f"{damage}, when enrolled too", [rows.lfw(self.data, damage, damage)])
        return table(["Faces", "System", "Detected", *RATES], lines)

    def _learning(self, title, file=None, rigs=None):
        plan, lines, visits, panels = self.plans[title], [], [], {}
        for engine, rig in (rigs or self.rigs).items():
            outcome = self._outcome(title, rig)
            before, after = panels[f"{title}, {engine}"] = outcome.before[SYSTEM], outcome.after[SYSTEM]
            self._explain(title, engine, after, outcome.refused)
            lines += [[f"{engine}, enrolled only", *rates(before)], [f"{engine}, after learning", *rates(after)]]
            tracks, views = outcome.tracks, outcome.learned / sum(map(len, plan.folds))
            visits.append([engine, percent(tracks.named), strangers(tracks), f"{views:.1f}", outcome.wrong_views])
        if self.memo is not None:
            lines.append([RECIPE, *rates(plan.recipe(self.memo))])
        if self.plot_folder and file:
            plots.error_rates(panels, self.plot_folder / file)
        header = ["Visits", "Named", "Strangers named in any frame", "Views learned a person", "Of someone else"]
        return table(["Stills", *RATES], lines) + "\n\n" + table(header, visits)

    def pointing(self):
        return self._learning("Pointing'04", "pointing.png")

    def pointing30(self):
        return self._learning("Pointing'04 to 30 degrees")

    def yale(self):
        return self._learning("Yale B", "yale.png")

    def camera(self):
        rigs = dict(self.rigs)
        if "classic" in rigs:  # whose detector it shares
            rigs["papers"] = Rig(Engine.build(Settings(engine="papers")), rigs["classic"].memo)
        return self._learning("faces96", rigs=rigs)

    def few(self):
        lines = []
        for size in (1, 3, 10):
            plan = rows.same_camera(self.data, 12 if size < 10 else 4, size)
            for engine, rig in self.rigs.items():
                outcome = plan.run(rig)
                stages = outcome.before[SYSTEM], outcome.after[SYSTEM], outcome.tracks
                lines.append([size, engine, percent(stages[1].named), *map(strangers, stages)])
        header = ["Named after learning", "Strangers' stills named, before", "After", "Strangers' visits named"]
        return table(["People", "Engine", *header], lines)

    def swaps(self):
        lines = []
        for engine, rig in self.rigs.items():
            for first in (False, True):
                for manner in swaps.MANNERS:
                    case = ("stranger, then known" if first else "known, then stranger") + f": {manner}"
                    tally = swaps.swap(rig, self.data, manner, first)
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

    def tolerances(self):
        titles, lines = ("LFW", "Pointing'04", "faces96"), []
        for engine, rig in self.rigs.items():
            for rate in (0.0001, 0.001, 0.01, 0.05):
                outcomes = [self.plans[each].run(Rig(rig.parts, rig.memo, stranger_rate=rate)) for each in titles]
                final = [each.after[SYSTEM] or each.before[SYSTEM] for each in outcomes]
                cells = [f"{percent(each.named)} / {percent(each.strangers_named, 2)}" for each in final]
                lines.append([engine, f"{100 * rate:g}%", *cells])
        return table(["Engine", "`stranger_rate`", *(f"{each}: named / strangers named" for each in titles)], lines)

    def confidence(self):
        lines = []
        for engine, rig in self.rigs.items():
            outcomes = [self._outcome(each, rig) for each in ("LFW", "Pointing'04", "Yale B", "faces96")]
            trials = rows.pooled(stage[SYSTEM] for each in outcomes for stage in (each.before, each.after))
            for low, high, count, *shares in reliability(trials, (0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1)):
                lines.append([engine, f"{low:g} to {high:g}", f"{count:,}", *map(percent, shares)])
        return table(["Engine", "Confidence", "Faces", "Mean confidence", "Right"], lines)

    def descriptors(self):
        lines = []
        for engine, rig in self.rigs.items():
            poses = "Pointing'04" if engine == "neural" else "Pointing'04 to 30 degrees"
            outcomes = [descriptors.compared(self.plans[each], rig) for each in (poses, "Yale B", "faces96")]
            for name in outcomes[0].before:
                cells = [f"{percent(each.before[name].eer)} / {percent(each.after[name].eer)}" for each in outcomes]
                lines.append([engine, "The engine" if name == SYSTEM else name, *cells])
        return table(["Engine", "Ranked by", "Pointing'04", "Yale B", "faces96"], lines)

    def jumps(self):
        lines = []
        for engine, rig in self.rigs.items():
            count, *shares = descriptors.across_swaps(rig, self.data)
            lines.append([engine, "Two people", f"{count:,}", *map(percent, shares), ""])
            (count, *shares), described = descriptors.within_clips(rig, self.data)
            lines.append([engine, "One track at 30 Hz", f"{count:,}", *map(percent, shares), percent(described)])
        return table(["Engine", "Between", "Pairs", "Jets jump", "Template jumps", "Either", "Faces matched"], lines)

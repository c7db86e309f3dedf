"""python -m tools.calibration: fits the neural engine's Calibration, on the tuning people only.

Memories of several sizes are drawn from each of many situations. The fit names as many known faces as it can while,
in every situation, strangers are named no more often than tolerated, at both 1% and 0.1%.
"""

import argparse
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from face_memory.storage.mirror import SAMPLE
from scipy.optimize import minimize
from scipy.special import expit, logit

from benchmarks.accuracy import rows
from benchmarks.accuracy.damage import DAMAGE
from benchmarks.accuracy.data import Data, Images, YaleLandmarks, add_data_options, kept_memo
from benchmarks.accuracy.tables import percent, table
from face_memory.engine import Engine
from face_memory.evaluation.metrics import weighted
from face_memory.evaluation.protocol import SYSTEM, Subject
from face_memory.evaluation.rig import Rig, Shot
from face_memory.gallery.index import Index, Searched
from face_memory.matching.embedding import Calibration, Cohort
from face_memory.matching.matcher import Keyed
from face_memory.settings import Settings
from face_memory.vision.finder import find_in_photo

LEVELS = (2, 3)  # of evidence: 1% and 0.1%
AIM = 0.9  # of the tolerated rate
PENALTY = 0.6  # of naming twice the tolerated rate of strangers everywhere, in known faces lost
SOFTNESS = 8  # of the threshold, so that the cost is smooth
KEPT = 3  # of a face's matches
HOPELESS = 0.3  # a stranger's best cosine, below which it need not be kept
DRAWS = 20
DUPLICATES = ("Takahiro_Mori_0001", "Uday_Hussein_0001")  # each is in LFW under another name too
# Left free, the fit trades spread for mean, which suits these two levels and no stricter one.
# It would also take more off for turned faces than four people can justify.
LOW, HIGH = Calibration(0.08, 0.1, 1, 1, 0, 0, 0.1), Calibration(0.24, 0.13, 12, 1.2, 0.2, 0.1, 1)


class Situation(NamedTuple):
    name: str
    people: dict  # Searched, by name
    tests: dict  # the same
    sizes: tuple
    weight: float = 1.0  # of its known faces


def described(rig, subjects, part):
    """The faces in each subject's `enrolled` or `tests`, however poor."""
    found = {}
    for subject in subjects:
        faces = []
        for image in getattr(subject, part):
            seen = find_in_photo(rig.engine.detector, image)
            if (i := Shot("", image, subject.centred).subject([face.box for face in seen])) is not None:
                faces.append((rig.engine.matcher.describe(seen[i].crop), seen[i].quality.values))
        if faces:
            found[subject.name] = Searched(*map(np.array, zip(*faces, strict=True)), np.ones(len(faces), bool))
    return found


def learned(rig, subjects):
    with rig.open() as session:
        for subject in subjects:
            session.enroll(subject.name, subject.enrolled)
        for subject in subjects:
            session.watch(subject.visits[0])
        return {person.name: session.memory.memory.store.searched(person.id) for person in session.memory.people()}


def situations(rig, data):
    aligned = Rig(replace(rig.parts, detector=YaleLandmarks()), rig.memo)
    for name, each, subjects, sizes, weight in (
        ("turned", rig, data.pointing(60, 90), (1, 2, 3), 5),
        ("side light", aligned, data.yale(), (1, 3, 7), 1),
        ("one camera", rig, data.same_camera(), (1, 3, 10, 27), 1),
    ):
        tests = described(each, subjects, "tests")
        yield Situation(name, described(each, subjects, "enrolled"), tests, sizes)
        yield Situation(f"{name}, learned", learned(each, subjects), tests, sizes, weight)

    photos = {folder.name: Images(sorted(folder.iterdir())) for folder in sorted((data.root / "orl").iterdir())}
    orl = [Subject(name, images[:1], images[1:]) for name, images in photos.items()]
    yield Situation("studio", described(rig, orl, "enrolled"), described(rig, orl, "tests"), (3, 30))

    clean, singles = described(rig, data.regulars(), "enrolled"), described(rig, data.singles(), "tests")
    regulars = described(rig, data.regulars(), "tests")
    singles = {name: views for name, views in singles.items() if name not in DUPLICATES}
    yield Situation("press", clean, regulars | singles, (1, 10, len(clean)), 10)
    yield Situation("press, one photo", singles, singles, (3, 10, 400))
    for damage in DAMAGE:
        subjects = [replace(each, tests=each.tests[:1]) for each in data.regulars(damage, damage)]
        poor, tests = described(rig, subjects, "enrolled"), described(rig, subjects + data.singles(damage), "tests")
        both = {
            name: Searched(*map(np.concatenate, zip(clean[name], views._replace(anchors=~views.anchors), strict=True)))
            for name, views in poor.items()
        }
        yield Situation(damage, clean, tests, (len(clean),))
        yield Situation(f"{damage}, enrolled", poor, tests, (1, 5, len(poor)))
        yield Situation(f"{damage}, learned", both, tests, (len(both),))


def best_matches(matcher, people, tests):
    """A row a face: its best few matches in a memory of these people. A known face keeps only its owner's."""
    index = Index(matcher.adapt([views.signatures for views in people.values()][:SAMPLE]))
    index = index.updated(people.items())
    searched = [index.rows(name)[0] for name in people]
    counts, stored = [len(each.keys) for each in searched], Keyed.join(searched)
    owners, views = np.repeat(list(people), counts), np.repeat(counts, counts)
    truth = np.repeat(list(tests), [len(views.signatures) for views in tests.values()])
    keys, traits = index.matcher.keyed(*map(np.concatenate, list(zip(*tests.values(), strict=True))[:2]))
    own = truth[:, None] == owners
    known = own.any(axis=1)
    scores = np.where(own | ~known[:, None], keys @ stored.keys.T, -1)
    top = np.argsort(-scores)[:, np.minimum(np.arange(KEPT), len(owners) - 1)]
    memory = np.tile([len(people), *index.matcher.cohort], (len(top), 1))
    return known, np.take_along_axis(scores, top, 1), traits[:, None], stored.traits[top], views[top], memory


class Evidence:
    """Every situation's matches, ready to be judged under any Calibration."""

    def __init__(self, matcher, situations):
        rng, parts, self.names, weights = np.random.default_rng(0), [], [], []
        for name, people, tests, sizes, weight in situations:
            for size in sizes:
                draws = [rng.permutation(list(people))[:size] for _ in range(DRAWS if size < len(people) else 1)]
                found = [best_matches(matcher, {each: people[each] for each in draw}, tests) for draw in draws]
                known, scores, *rest = map(np.concatenate, zip(*found, strict=True))
                shares = 1 / np.where(known, known.sum(), (~known).sum())
                keep = np.where(known, people is not tests, scores[:, 0] > HOPELESS)
                group = np.full(len(known), len(self.names))
                parts.append([each[keep] for each in (group, shares, known, scores, *rest)])
                self.names.append(f"{name}: {size}")
                weights.append(weight)
        self.group, self.shares, self.known, *self.matches = map(np.concatenate, zip(*parts, strict=True))
        self.weights = np.divide(weights, sum(weights))

    def rates(self, calibration, passes):
        """For each situation: the known named at the last level, and strangers named over the tolerated at each."""
        scores, probe, stored, views, memory = self.matches
        people, *cohort = memory.T[:, :, None]
        surprise = calibration.surprise(scores, probe, stored, Cohort(*cohort))
        evidence = (surprise - calibration.handicap(people, views)).max(axis=1)

        def share(among, level):
            return np.bincount(self.group, self.shares * among * passes(evidence - level), len(self.names))

        return share(self.known, LEVELS[-1]), np.array([share(~self.known, level) * 10**level for level in LEVELS])

    def cost(self, values):
        named, excess = self.rates(Calibration(*values), lambda margin: expit(SOFTNESS * margin))
        return PENALTY * np.maximum(excess - AIM, 0).mean() - named @ self.weights

    def fit(self):
        low, span = np.array(LOW), np.subtract(HIGH, LOW)
        found = minimize(lambda x: self.cost(low + x * span), np.full(len(low), 0.5), bounds=[(0, 1)] * len(low))
        return Calibration(*(low + found.x * span).round(3).tolist())

    def table(self, calibration):
        named, excess = self.rates(calibration, lambda margin: margin >= 0)
        lines = zip(self.names, map(percent, named), *np.round(excess, 1), strict=True)
        return table(["People", "Named", "Strangers named, over 1%", "Over 0.1%"], lines)


def fit_odds(rig, data):
    """Logistic regression of a first candidate's being right on its evidence, with strangers and known at even odds.

    The slope is held at 1, since strangers thin out tenfold a unit. So few people would fit one too steep for others.
    """
    matcher = rig.engine.matcher
    plans = rows.lfw(data), rows.pointing(data, "wide"), rows.yale(data), rows.same_camera(data)
    outcomes = [plan.run(rig) for plan in plans]
    trials = rows.pooled(stage[SYSTEM] for each in outcomes for stage in (each.before, each.after))
    confidence, right, weights = weighted(trials)
    evidence = (logit(confidence.clip(1e-9, 1 - 1e-9)) / np.log(10) - matcher.odds[0]) / matcher.odds[1]

    def loss(offset):
        return weights @ np.logaddexp(0, np.where(right, -1, 1) * (offset + evidence) * np.log(10))

    return round(float(minimize(loss, 0).x[0]), 2), 1.0


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.calibration", description=__doc__)
    add_data_options(parser)
    parser.add_argument("--odds", choices=("neural", "classic"), help="fit this engine's confidence instead")
    args = parser.parse_args()
    with kept_memo(args.cache) as memo:
        if args.odds:
            rig = Rig(Engine.build(Settings(engine=args.odds)), memo)
            print(f"Shipped: {rig.engine.matcher.odds}\nFitted: {fit_odds(rig, Data(args.data, 'tune'))}")
            return
        rig = Rig(Engine.build(Settings(engine="neural")), memo)
        evidence = Evidence(rig.engine.matcher, situations(rig, Data(args.data, "tune")))
    fitted = evidence.fit()
    print(evidence.table(fitted))
    for label, calibration in ("Shipped", Calibration()), ("Fitted", fitted):
        print(f"\n{label}, at a cost of {evidence.cost(calibration):.4f}: {calibration}")


if __name__ == "__main__":
    main()

"""python -m tools.calibration: fits the neural engine's Calibration, on the tuning people only.

Memories of several sizes are drawn from each of many situations. The fit names as many known faces as it can while,
in every situation, strangers are named no more often than tolerated, at both 1% and 0.1%. Run it after
`tools.fit_embedding`.
"""

import argparse

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from benchmarks.accuracy import rows, situations
from benchmarks.accuracy.data import Data, add_data_options, kept_memo
from benchmarks.accuracy.evidence import LEVELS, Evidence
from benchmarks.accuracy.layout import percent, table
from face_memory.engine import Engine
from face_memory.evaluation.metrics import weighted
from face_memory.evaluation.protocol import SYSTEM
from face_memory.evaluation.rig import Rig
from face_memory.matching.embedding_calibration import Calibration
from face_memory.settings import Settings

AIM, AVERAGE_AIM = 0.8, 0.55  # of the tolerated rate: in each situation, and over all memories of about one size
SIZES = (4, 21)  # people, from which a memory counts as middling and as large
LARGE_WEIGHT = 3  # of the known faces in large memories, of which few sets have enough people
PENALTY = 0.6  # of naming one more tolerated rate of strangers everywhere, in known faces lost
SOFTNESS = 10  # of the threshold, so that the cost is smooth
# Left free, the fit trades spread for mean, which suits these two levels and no stricter one.
# The few tuning people of Pointing'04 and Yale B have no look-alikes among them, so it would also ask too little in a
# small memory and of obscured faces. And it would allow profiles more than other people of CFP bear out.
LOW = Calibration(0.125, 0.2, 0, 4, 0, 0.095, 2, 1, 1.5, 0, 0)
HIGH = Calibration(0.2, 0.3, 3, 12, 1, 0.13, 40, 1.2, 3, 0.08, 0.6)


def cost(evidence, calibration):
    """Each situation may exceed the aim by its standard error. If not, chance matches in small sets would set it."""
    named, used = evidence.rates(calibration, lambda margin: expit(SOFTNESS * margin))
    allowed = AIM + np.sqrt(AIM * 10 ** np.array(LEVELS)[:, None] / evidence.trials)
    band = np.digitize([size for _, size in evidence.groups], SIZES)
    averages = [np.average(used, axis=1, weights=(band == each) * evidence.trials**0.5) for each in np.unique(band)]
    weights = evidence.weights * np.where(band == 2, LARGE_WEIGHT, 1)
    weights = weights / weights.sum()
    # Strangers weigh at least as the known of their situation do, or a weighty one would buy names with them.
    excess = np.maximum(used - allowed, 0).mean(axis=0) @ np.maximum(weights, weights.mean())
    return PENALTY * (excess + np.maximum(np.subtract(averages, AVERAGE_AIM), 0).mean()) - named @ weights


def fit(evidence):
    """Starts midway between the bounds, so that the result does not depend on the constants that ship."""
    low, span = np.array(LOW), np.subtract(HIGH, LOW)
    start, bounds = np.full(len(low), 0.5), [(0, 1)] * len(low)
    found = minimize(lambda x: cost(evidence, Calibration(*low + x * span)), start, bounds=bounds, tol=1e-7)
    return Calibration(*(low + found.x * span).round(3).tolist())


def report(evidence, calibration):
    named, used = evidence.rates(calibration)
    lines = zip(evidence.groups, named, *used.round(1), strict=True)
    header = ["Situation", "People", "Named", *(f"Strangers named, over {10 ** (2 - each):g}%" for each in LEVELS)]
    return table(header, [[*group, percent(named), *used] for group, named, *used in lines])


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
        evidence = Evidence(rig.engine.matcher, situations.fitted_on(rig, Data(args.data, "tune")))
    fitted = fit(evidence)
    print(report(evidence, fitted))
    for label, calibration in ("Shipped", Calibration()), ("Fitted", fitted):
        print(f"\n{label}, at a cost of {cost(evidence, calibration):.4f}: {calibration}")


if __name__ == "__main__":
    main()

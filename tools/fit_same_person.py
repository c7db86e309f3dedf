"""python -m tools.fit_same_person: fits how low one person's samples score within a visit, for every engine.

It is a quantile regression over pairs of faces from the visits of the tuning people, `david/` and the clips. Each set
weighs the same, and is also seen small and dim. Run it again whenever a matcher's scores or faintness change.
"""

import argparse
import json
from dataclasses import replace

import cv2
import numpy as np
from sklearn.linear_model import QuantileRegressor

from benchmarks import scenes
from benchmarks.accuracy.data import Data, YaleLandmarks, add_data_options, kept_memo
from face_memory.engine import Engine
from face_memory.evaluation.rig import Rig
from face_memory.matching import same_person
from face_memory.matching.same_person import QUANTILES, TERMS
from face_memory.settings import Settings
from face_memory.vision.finder import find_in_photo

PAIRS = 700  # of each set


def spoiled(image, rng):
    """Half the size and half the light, with noise."""
    small = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.clip(small / 2 + rng.normal(0, 3, small.shape), 0, 255).astype(np.uint8)


def visits(rig, data):
    """Each set as its engine, and a list of visits of one person each."""
    rng = np.random.default_rng(0)
    walks = [list(walk[::2]) for walk in data.walks().values()]
    turns = [list(each.visits[0]) for each in data.pointing(60, 90)]
    david = [scenes.read(data.root / "david" / "david.webm")[::8]]
    clips = [[frame[:200, 200:440] for frame in scenes.read(path)[::4]] for path in sorted(data.root.glob("clips/*/*"))]
    aligned = Rig(replace(rig.parts, detector=YaleLandmarks()), rig.memo).engine
    yield aligned, [list(each.visits[0]) for each in data.yale()]
    for videos in (walks, turns, david, clips):
        yield rig.engine, videos
    for videos in (walks[::2], turns[::2], david):
        yield rig.engine, [[spoiled(frame, rng) for frame in video] for video in videos]


def pairs(engine, videos, rng):
    """Any face against one of the clearer half of its visit's, in an empty memory and in one of these people."""
    found = [[face for frame in video for face in find_in_photo(engine.detector, frame)[:1]] for video in videos]
    people = [[engine.sample(face.crop, face.quality) for face in faces] for faces in found if len(faces) > 3]
    people = [sorted(samples, key=lambda each: -each.quality.score) for samples in people]
    matchers = engine.matcher, engine.matcher.adapt([np.array([s.signature for s in each[:3]]) for each in people])
    for matcher in matchers if people else ():
        for _ in range(PAIRS // 2):
            samples = people[rng.integers(len(people))]
            a, b = samples[rng.integers(len(samples))], samples[rng.integers(len(samples) // 2)]
            if a is not b:
                yield a.circumstances(b, matcher), a.against(matcher, [b])[0][0]


def fit(rig, data):
    rng = np.random.default_rng(0)
    terms, scores = map(np.array, zip(*(p for each in visits(rig, data) for p in pairs(*each, rng)), strict=True))
    lines = {}
    for name, quantile in QUANTILES.items():
        model = QuantileRegressor(quantile=quantile, alpha=0, fit_intercept=False).fit(terms, scores)
        lines[name] = dict(zip(TERMS, model.coef_.round(3).tolist(), strict=True))
    return lines


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.fit_same_person", description=__doc__)
    parser.add_argument("--engine", choices=("neural", "classic", "papers"), help="default: all")
    add_data_options(parser)
    args = parser.parse_args()
    fitted = json.loads(same_person.FITTED.read_text()) if args.engine else {}
    with kept_memo(args.cache) as memo:
        for name in [args.engine] if args.engine else ["neural", "classic", "papers"]:
            rig = Rig(Engine.build(Settings(engine=name)), memo)
            lines = fitted[rig.engine.matcher.family] = fit(rig, Data(args.data, "tune"))
            print(name, lines)
    same_person.FITTED.write_text(json.dumps(fitted, indent=1) + "\n")


if __name__ == "__main__":
    main()

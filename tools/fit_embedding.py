"""python -m tools.fit_embedding: fits face_memory/fitted/embedding.npz, the neural engine's EmbeddingBasis.

It sees the London set, as it is and spoiled in many ways, ORL, and the tuning people of Pointing'04.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy import damage
from benchmarks.accuracy.data import Data, add_data_options, kept_memo
from face_memory.engine import Engine
from face_memory.evaluation.rig import Rig
from face_memory.matching.embedding_basis import FITTED, EmbeddingBasis
from face_memory.matching.whitening import Damping, unit
from face_memory.settings import Settings
from face_memory.vision.photo import find_in_photo

CENTRING = 0.8  # the share of the mean face that is taken off: other people's mean is not quite this one
DAMPING, DIRECTIONS = 0.2, 24  # stronger damping costs clear faces more than it gains poor ones

OVERTURNED = [partial(damage.turn, quarters=quarters) for quarters in (1, 2, 3)]
SMEARED = [partial(damage.motion_blur, length=26, degrees=degrees) for degrees in (0, 45, 90, 135)]
POOR = [
    *(partial(damage.mask, colour=colour) for colour in damage.MASK_COLOURS),
    *(damage.sunglasses, damage.infrared_dots, damage.dim, damage.defocus, damage.STATES["motion blur"]),
]


def directions(engine, images, find=find_in_photo):
    """The unit signature of each image that shows a face."""
    found = (find(engine.detector, image) for image in images)
    return unit(np.array([engine.matcher.describe(faces[0].crop) for faces in found if faces]).reshape(-1, 128))


def departures(faces, own):
    """The part of each face that does not point to its owner's mean."""
    return faces - np.outer(faces @ own, own)


def fit(engine, data):
    london = [[*each.enrolled, *each.tests] for each in data.london()]
    poses = [each.tests for each in data.pointing(60, 90)]
    orl = [[*each.enrolled, *each.tests] for each in data.orl()]
    london_faces, *varied = ([directions(engine, images) for images in people] for people in (london, poses, orl))
    means = [unit(faces.sum(axis=0)) for faces in london_faces]

    def spoiled(spoil):
        found = (directions(engine, [spoil(images[i % 2])], damage.find_unrighted) for i, images in enumerate(london))
        return np.vstack(list(map(departures, found, means)))

    overturned, smeared, poor = ([spoiled(spoil) for spoil in kinds] for kinds in (OVERTURNED, SMEARED, POOR))
    natural = [np.vstack([departures(faces, unit(faces.sum(axis=0))) for faces in people]) for people in varied]
    kinds = [np.vstack(overturned), np.vstack(smeared), *poor, *natural]
    rows = np.vstack([kind / len(kind) ** 0.5 for kind in kinds])  # each kind weighs the same
    typical = (rows**2).sum() / rows.shape[1]

    def gains(energies):
        return ((1 + DAMPING * energies / typical) / (1 + DAMPING * energies[-1] / typical)) ** -0.5

    centre = np.mean(means + [unit(faces.sum(axis=0)) for people in varied for faces in people], axis=0)
    states = [*poor, spoiled(damage.tight)]
    ends = (unit(np.array([kind.mean(axis=0) for kind in kinds])) for kinds in (overturned, smeared, states))
    return EmbeddingBasis(CENTRING * centre, Damping.fit(rows, gains, DIRECTIONS), *ends)


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.fit_embedding", description=__doc__)
    add_data_options(parser)
    parser.add_argument("--out", type=Path, default=FITTED)
    args = parser.parse_args()
    with kept_memo(args.cache) as memo:
        fit(Rig(Engine.build(Settings(engine="neural")), memo).engine, Data(args.data, "tune")).save(args.out)
    print(f"Wrote {args.out}. Now run `python -m tools.calibration`.")


if __name__ == "__main__":
    main()

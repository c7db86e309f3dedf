"""python -m tools.fit_classic_states: fits the directions in which sunglasses and blur move a classic signature.

Run it after `tools.fit_classic`. It sees only the London set, and needs YuNet to place what it draws.
"""

import argparse
from functools import partial

import numpy as np

from benchmarks.accuracy import damage
from benchmarks.accuracy.data import Data, add_data_options
from face_memory.engine import Engine
from face_memory.matching.fused import FITTED_STATES
from face_memory.matching.whitening import unit
from face_memory.settings import Settings
from face_memory.vision.align import shrink

DIRECTIONS = 8
PEOPLE = 34  # for each state
STATES = [
    *(
        partial(damage.sunglasses, size=size, shade=shade)
        for size in ((13, 8), (16, 10), (17, 13))
        for shade in (5, 45)
    ),
    *(partial(damage.motion_blur, length=length, degrees=degrees) for length in (13, 24) for degrees in (0, 90)),
    damage.defocus,
]


def mean_shift(engine, photos, spoil):
    """From the mean key of these photos to that of their spoiled copies."""
    shifts = []
    for photo in photos:
        found = [damage.find_unrighted(engine.detector, image) for image in (photo, spoil(photo))]
        if all(found):
            before, after = (unit(engine.matcher.describe(faces[0].crop)) for faces in found)
            shifts.append(after - before * (after @ before))
    return np.mean(shifts, axis=0)


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.fit_classic_states", description=__doc__)
    add_data_options(parser)
    engine = Engine.build(Settings(engine="classic"))
    photos = [shrink(each.enrolled[0], 240, 240) for each in Data(parser.parse_args().data).london()]
    step = len(photos) // PEOPLE
    shifts = [mean_shift(engine, photos[i % step :: step], spoil) for i, spoil in enumerate(STATES)]
    np.save(FITTED_STATES, np.linalg.svd(shifts, full_matrices=False)[2][:DIRECTIONS].astype(np.float16))
    print(f"Wrote {FITTED_STATES}")


if __name__ == "__main__":
    main()

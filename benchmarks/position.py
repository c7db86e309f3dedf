"""The error of bearing and distance on rendered faces: `python -m benchmarks.position DATA_DIR`."""

import itertools
import sys
import timeit
from pathlib import Path

import numpy as np

from face_memory.engine import make_detector
from face_memory.settings import Settings
from face_memory.vision.finder import find_in_photo
from face_memory.vision.geometry import FACE_SPAN

sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))
from rendered_faces import EYES, LENSES, errors, place, portrait, render

FITTED, REPORTED = range(1, 6), range(6, 11)  # people
PLACES = [place(0, 0, 0.6), place(-27, 12, 1.0), place(24, -15, 1.5), place(10, 5, 2.0)]


def summary(values, scale, unit):
    return " / ".join(f"{value * scale:.1f}" for value in np.percentile(values, [50, 95, 100])) + unit


def fit_span(detector, data):
    spans, lens = [], LENSES["pinhole"]
    for person, position in itertools.product(FITTED, PLACES):
        image, _ = render(portrait(data, person), EYES[person], position, lens)
        for face in find_in_photo(detector, image)[:1]:
            lens.camera().locate(face, image.shape)
            spans.append(FACE_SPAN * position[2] / face.position[2])
    print(f"  FACE_SPAN fitted on other people: {np.mean(spans):.4f} m")


def frontal(detector, data):
    rows, cases = [], list(itertools.product(REPORTED, LENSES.values(), PLACES))
    for person, lens, position in cases:
        image, depth = render(portrait(data, person), EYES[person], position, lens)
        for face in find_in_photo(detector, image)[:1]:
            lens.camera().locate(face, image.shape)
            angle, by_size = errors(face, position)
            lens.camera().locate(face, image.shape, depth)
            rows.append((angle, by_size, errors(face, position)[1]))
    angles, by_size, by_depth = np.transpose(rows)
    print(f"  frontal, {len(rows)} of {len(cases)} found: bearing {summary(angles, 1, ' degrees')},", end=" ")
    print(f"from size {summary(by_size, 100, '%')}, from depth {summary(by_depth, 100, '%')}")


def turned(detector, data, tilts, pans):
    """The sitter and the camera stay put, so a turned head is drawn at the scale of the frontal photo."""
    rows, cases = [], list(itertools.product(REPORTED, tilts, pans))
    lens, position = LENSES["pinhole"], place(0, 0, 1.0)
    for person, tilt, pan in cases:
        image, _ = render(portrait(data, person, tilt, pan), EYES[person], position, lens)
        for face in find_in_photo(detector, image)[:1]:
            lens.camera().locate(face, image.shape)
            rows.append(abs(face.position[2] / position[2] - 1))
    poses = f"tilt to {max(tilts)}, pan to {max(pans)}"
    print(f"  {poses}, {len(rows)} of {len(cases)} found: from size {summary(rows, 100, '%')}")


def cost(detector, data):
    for name, lens in LENSES.items():
        image, depth = render(portrait(data, 1), EYES[1], PLACES[1], lens)
        names = {"camera": lens.camera(), "face": find_in_photo(detector, image)[0], "depth": depth}
        runs = timeit.repeat("camera.locate(face, depth.shape, depth)", number=200, repeat=9, globals=names)
        print(f"  {name}: {min(runs) / 200 * 1e6:.0f} microseconds a face, with depth")


def main(data):
    print("Median / 95th percentile / worst")
    for engine in ("neural", "classic"):
        print(engine)
        detector = make_detector(engine, Settings())
        fit_span(detector, data)
        frontal(detector, data)
        turned(detector, data, (-30, 0, 30), (-30, 0, 30))
        if engine == "neural":
            turned(detector, data, (-60, -30, 0, 30, 60), (-90, -45, 0, 45, 90))
    cost(detector, data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""An engine and faces that need no model and no data, for testing the logic above them."""

import numpy as np

from face_memory.api import FaceMemory
from face_memory.engine import Engine
from face_memory.matching.cosine import CosineMatcher
from face_memory.matching.same_person import TERMS, SamePerson
from face_memory.matching.whitening import unit
from face_memory.vision.align import CANONICAL
from face_memory.vision.face import Box, Crop, Face, Liveness, Quality

SIDE, CELLS = 112, 14
FRAME = 0.1  # seconds
_SAME, _PER_FAINTNESS = 0.5, -0.6


class Matcher(CosineMatcher):
    """A face is a grid of grey cells. One person's score about 0.85, and two people's under 0.3."""

    version, stranger_rate, teacher_margin, odds, pull = "made-up", 0.001, 1.0, (-1.0, 1.0), 0.0
    same_person = SamePerson(*[np.array([_SAME, _PER_FAINTNESS] + [0] * (len(TERMS) - 2))] * 2)

    def describe(self, crop):
        cells = crop.pixels[..., 0].reshape(CELLS, 8, CELLS, 8).mean(axis=(1, 3), dtype=np.float32)
        return cells.ravel() - cells.mean()

    def keys(self, signatures):
        return unit(signatures)

    def traits(self, signatures, keys, qualities):
        return np.clip((0.95 - qualities[:, 7:]) / 0.2, 0, 1)

    def surprise(self, scores, probe, stored):
        return np.maximum(scores - 0.2, 0) * 16

    def handicap(self, people, views):
        return np.log10(people * views)

    def contradicts(self, scores, probe, enrolled):
        return bool(scores.max() < 0.35 and not probe[0])


class NoDetector:
    scan_cost = 1


ENGINE = Engine("classic", NoDetector(), Matcher())


def open_memory(path, **settings):
    return FaceMemory(path, ENGINE, **settings)


def face(person, look=0, track="", place=0, noise=0.4, detection=0.95, **more):
    """The same person, look and noise give the same pixels."""
    own, varying = (
        np.random.default_rng(seed).standard_normal((CELLS, CELLS)) for seed in (person, [person, look + 1])
    )
    cells = (128 + 35 * (own + noise * varying) / np.hypot(1, noise)).clip(0, 255).astype(np.uint8)
    pixels = np.repeat(np.kron(cells, np.ones((8, 8), np.uint8))[..., None], 3, axis=2)
    quality, box = Quality(90, 0.9, 0.5, 0, 0, 0, 0, detection), Box(150 * place, 0, 70, 90)
    landmarks = CANONICAL.astype(np.float32)
    return Face(box, landmarks, Crop(pixels, landmarks), quality, track or f"t{person}", **more)


def picture(person, **options):
    return face(person, liveness=Liveness.PICTURE, **options)


class Room:
    """One camera of a memory. Each frame shows everyone in a new look."""

    def __init__(self, memory, camera=""):
        self.memory, self.stream, self.frames = memory, memory.stream(camera=camera), 0

    def frame(self, *faces):
        self.frames += 1
        return self.stream.observe(list(faces), self.frames * FRAME)

    def show(self, *people, seconds=1.0):
        """The last frame's identities."""
        for _ in range(round(seconds / FRAME)):
            found = self.frame(*(face(person, self.frames, place=person) for person in people))
        return found

    def names(self, *people, seconds=1.0):
        return [each.name for each in self.show(*people, seconds=seconds)]

    def empty(self):
        self.show(seconds=self.memory.settings.visit_timeout + 1.2)
        self.commit()

    def commit(self):
        self.memory.stream().close()

    def meet(self, person, name, **options):
        """Enroll someone in a visit of their own."""
        (seen,) = self.show(person, seconds=1.2)
        enrolled = self.memory.enroll_live(name, seen.track_id, **options).person
        self.empty()
        self.memory.events()
        return enrolled


def told(memory):
    return [(event.kind.value, event.identity.name) for event in memory.events()]


def view_ids(memory, who):
    return {view.id for cluster in memory.views(who) for view in cluster.views}

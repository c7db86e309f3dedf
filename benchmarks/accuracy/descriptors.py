"""What each descriptor adds."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from benchmarks.accuracy import swaps
from face_memory.api import FaceMemory
from face_memory.evaluation.plain import PLAIN
from face_memory.evaluation.rig import Rig, Session
from face_memory.matching import arena, gabor, texture
from face_memory.matching.fused import FusedMatcher
from face_memory.matching.sample import Appearance
from face_memory.matching.whitening import unit
from face_memory.media.sources import open_source
from face_memory.recognition.sampler import JUMP_JETS, JUMP_TEMPLATE
from face_memory.vision.finder import find_in_photo


class OnePart(FusedMatcher):
    """The classic matcher, with only its signature's jets or only its template."""

    def __init__(self, jets):
        super().__init__()
        self.kept = (np.arange(texture.LENGTH) < texture.JETS) == jets
        self.version += "-jets" if jets else "-template"

    def describe(self, crop):
        signature = super().describe(crop)
        return unit(signature * self.kept) * np.linalg.norm(signature)


def compared(plan, rig):
    """The outcome, with each descriptor ranking the views that the whole engine enrolled and learned."""
    with ExitStack() as memories:

        def reopened(matcher, session):
            engine = Rig(replace(session.memory.engine, matcher=matcher), rig.memo).engine
            memory = FaceMemory(session.memory.settings.database, engine, read_only=True)
            return Session(memories.enter_context(memory)).answer

        rivals = {"Gabor jets, as published": PLAIN["gabor"], "ARENA, as published": PLAIN["arena"]}
        if rig.engine.name == "classic":
            rivals["Our jets alone"] = partial(reopened, OnePart(jets=True))
            rivals["Our template alone"] = partial(reopened, OnePart(jets=False))
        return plan.run(rig, rivals)


def _jumps(pairs):
    """The share of pairs of faces between which the jets jump, the template does, and either does."""
    looks = [[Appearance.of(face.crop) for face in pair] for pair in pairs]
    jets = np.array([gabor.similarity(a.jets, b.jets) < JUMP_JETS for a, b in looks])
    templates = np.array([arena.distance(a.template, b.template) > JUMP_TEMPLATE for a, b in looks])
    return len(looks), jets.mean(), templates.mean(), (jets | templates).mean()


def across_swaps(rig, data):
    """Every ordered pair of faces96's people, at the frame of the swap."""
    walks = data.walks().values()
    ends = [[find_in_photo(rig.engine.detector, walk[i])[:1] for walk in walks] for i in (swaps.CUT - 1, swaps.CUT)]
    return _jumps([*a, *b] for i, a in enumerate(ends[0]) for j, b in enumerate(ends[1]) if a and b and i != j)


def within_clips(rig, data):
    """Consecutive faces of the tracks in the signers' clips, and the share of faces that got a signature."""
    tracks, described = {}, rig.described
    with rig.open() as session:
        for path in sorted((data.root / "clips").glob("*/*.mkv")):
            for faces in session.watch((frame for frame, _ in open_source(path)), rate=30):
                for face in faces:
                    tracks.setdefault(face.face.track_id, []).append(face.face)
    described = (rig.described - described) / sum(map(len, tracks.values()))
    return _jumps(pair for faces in tracks.values() for pair in pairwise(faces)), described

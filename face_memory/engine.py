"""An engine is a choice of parts: a detector and a matcher. Everything else is shared."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from importlib.util import find_spec

from face_memory import models
from face_memory.errors import Code, FaceMemoryError
from face_memory.matching.matcher import Matcher
from face_memory.matching.sample import Sample
from face_memory.settings import Settings
from face_memory.threads import limit_threads
from face_memory.vision.face import Array, Box, Crop, Detector, Quality

log = logging.getLogger(__name__)

HUB_PATIENCE = 4.0  # seconds that an unreachable hub may delay start-up
HUB_DEADLINE = 30.0  # and a slow one


def choose_engine(settings: Settings) -> str:
    """Resolve `auto`, downloading the models if that is quick."""
    if settings.engine not in ("auto", "neural"):
        return settings.engine
    try:
        if not find_spec("openvino"):
            raise FaceMemoryError(Code.NO_MODELS, "OpenVINO is missing: run `pip install --no-deps openvino`")
        if settings.engine == "neural":
            models.download(settings.model_dir)
        else:
            models.download(settings.model_dir, HUB_PATIENCE, HUB_DEADLINE)
    except FaceMemoryError as error:
        if settings.engine == "neural":
            raise
        log.warning(
            "Using the classic engine, which names far fewer faces and only near-frontal ones: %s. "
            "To get the models, run `face-memory models`, or copy them to %s.",
            error,
            models.locate(settings.model_dir),
        )
        return "classic"
    return "neural"


def detector_name(engine: str) -> str:
    """`papers` finds faces as `classic` does."""
    return "neural" if engine == "neural" else "classic"


def make_detector(name: str, settings: Settings) -> Detector:
    limit_threads(settings.threads)
    if name != "neural":
        from face_memory.vision.cascade import CascadeDetector

        return CascadeDetector()
    from face_memory.vision.yunet import YuNet

    return YuNet(models.locate(settings.model_dir) / models.YUNET.name, settings.threads)


def make_matcher(name: str, settings: Settings) -> Matcher:
    if name == "classic":
        from face_memory.matching.fused import FusedMatcher

        return FusedMatcher()
    if name == "papers":
        from face_memory.matching.papers import PapersMatcher

        return PapersMatcher()
    from face_memory.matching.embedding import EmbeddingMatcher

    return EmbeddingMatcher(models.locate(settings.model_dir) / models.SFACE.name, settings.threads)


@dataclass(frozen=True)
class Engine:
    name: str
    detector: Detector
    matcher: Matcher

    @classmethod
    def build(cls, settings: Settings) -> Engine:
        name = choose_engine(settings)
        return cls(name, make_detector(name, settings), make_matcher(name, settings))

    @property
    def detector_name(self) -> str:
        return detector_name(self.name)

    def sample(self, crop: Crop, quality: Quality, found_by: str = "", jets: Array | None = None) -> Sample:
        """Describe a face. A matcher is calibrated with its own detector, so another engine's is looked for anew."""
        if found_by and detector_name(found_by) != self.detector_name:
            side = len(crop.pixels)
            box = Box(side * 0.23, side / 6, side * 0.54, side / 1.5)  # where a crop has its face
            found = [each for each in self.detector.detect_near(crop.pixels, box) if each.box.overlap(box) > 0.4]
            crop = Crop(crop.pixels, found[0].landmarks) if found else crop
            quality = replace(quality, detection=found[0].score if found else 0.0)
        return Sample(self.matcher, crop, quality, jets)

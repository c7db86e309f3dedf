"""The classic face detector: OpenCV's cascade proposes faces, and the landmark model places and judges them."""

from __future__ import annotations

import threading
from pathlib import Path

import cv2
import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.vision.align import cut, shrink
from face_memory.vision.face import Array, Box, Detection, distinct
from face_memory.vision.landmarks import LandmarkModel

CASCADE = "haarcascade_frontalface_alt2.xml"
SMALLEST = 22  # pixels of face that the cascade finds reliably
SCALE_STEP = 1.2
EVEN_VOTES = 4  # fewer of the cascade's windows than this speak against a face, and more for one
MIN_SCORE = 0.5
ENOUGH = 0.76  # a tracked face that scores this is kept though the cascade misses it
CLEAR = 0.92  # and with this it is surely well placed, so the cascade is not asked


def cascade_path() -> Path:
    """Pip's OpenCV has the cascades inside it, and a distribution's has them in a package of their own."""
    folders = [Path(cv2.__file__).parent / "data", Path("/usr/share/opencv4/haarcascades")]
    for folder in folders:
        if (folder / CASCADE).is_file():
            return folder / CASCADE
    places = " or ".join(map(str, folders))
    raise FaceMemoryError(Code.NO_MODELS, f"{CASCADE} is not in {places}: install opencv-data, or OpenCV 4 from pip")


class _PerThread(threading.local):
    """A classifier keeps the image that it is working on, so threads cannot share one."""

    def __init__(self, path: Path) -> None:
        self.classifier = cv2.CascadeClassifier(str(path))


class CascadeDetector:
    scan_cost = 2

    def __init__(self, model: LandmarkModel | None = None) -> None:
        self._cascade = _PerThread(cascade_path())
        self._model = model or LandmarkModel.load()

    def detect(self, image: Array, min_size: float) -> list[Detection]:
        return self._confirm(image, self.propose(image, min_size))

    def detect_near(self, image: Array, box: Box) -> list[Detection]:
        """The landmark model alone follows a face that has moved little. The cascade looks for one that it loses."""
        followed = self._model.locate(image, box)
        if followed.box.overlap(box) < 0.8:
            followed = self._model.locate(image, followed.box)
        if followed.score >= CLEAR:
            return [followed]
        side = max(round(2.2 * box.h), 8)
        x, y = (round(centre - side / 2) for centre in box.centre)
        near = self.propose(cut(image, x, y, side, side), 0.7 * box.h)
        found = self._confirm(image, [(Box(b.x + x, b.y + y, b.w, b.h), votes) for b, votes in near])
        return distinct([*found, followed] if followed.score >= ENOUGH else found)

    def propose(self, image: Array, min_size: float) -> list[tuple[Box, int]]:
        """Rough boxes, each with the number of the cascade's windows that fired on it, most first."""
        scale = min(1.0, SMALLEST / min_size)
        height, width = (max(round(side * scale), 1) for side in image.shape[:2])
        grey = shrink(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), width, height)
        hits = np.reshape(self._cascade.classifier.detectMultiScale(grey, SCALE_STEP, 0), (-1, 4)).tolist()
        # Grouping drops a hit that stands alone, unless it is listed twice.
        groups, counts = cv2.groupRectangles(sorted(hits) * 2, 1, 0.2)
        proposals = [
            (Box(*(np.divide(group, scale).tolist())), int(count) // 2)
            for group, count in zip(groups, np.ravel(counts), strict=True)
        ]
        return sorted(proposals, key=lambda each: -each[1])

    def _confirm(self, image: Array, proposals: list[tuple[Box, int]]) -> list[Detection]:
        found: list[Detection] = []
        for box, votes in proposals:
            if any(each.score >= CLEAR and each.box.overlap(box) > 0.35 for each in found):
                continue
            face = self._model.locate(
                image, self._model.locate(image, box).box, evidence=2.5 * np.log(votes / EVEN_VOTES)
            )
            if face.score >= MIN_SCORE:
                found.append(face)
        return distinct(found)

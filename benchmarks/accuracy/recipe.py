"""OpenCV's documented recipe under the same protocols. It does not learn."""

from functools import cached_property

import numpy as np

from benchmarks.peers import Plain
from face_memory.evaluation.metrics import Answer, Trials
from face_memory.evaluation.protocol import examine
from face_memory.evaluation.rig import Shot
from face_memory.vision.face import Box


class Recipe:
    """`detector` takes YuNet's place, for faces that are already aligned."""

    def __init__(self, memo, detector=None):
        self.memo, self.detector = memo, detector

    @cached_property
    def plain(self):
        return Plain()

    def embed(self, shot):
        label = "recipe", shot.centred, type(self.detector).__name__
        return self.memo.recall(label, shot.image, lambda: self._embed(shot))

    def _embed(self, shot):
        if self.detector:
            found = self.detector.detect(shot.image, 0)
            faces = [np.float32([*each.box, *each.landmarks.ravel(), each.score]) for each in found]
        else:
            faces = self.plain.detect(shot.image)
        subject = shot.subject([Box(*face[:4]) for face in faces])
        return None if subject is None else self.plain.embed(shot.image, faces[subject])

    def enrolled(self, people):
        """The function that answers for a gallery of these people."""
        shots = [Shot(each.name, image, each.centred) for each in people for image in each.enrolled]
        views = [(shot.person, vector) for shot in shots if (vector := self.embed(shot)) is not None]
        gallery = np.array([vector for _, vector in views])

        def answer(shot):
            if (vector := self.embed(shot)) is None or not views:
                return Answer()
            scores = gallery @ vector
            best = views[scores.argmax()][0]
            return Answer(best if scores.max() >= Plain.THRESHOLD else None, best, float(scores.max()))

        return answer

    def run(self, subjects, folds):
        trials = Trials()
        for fold in folds:
            trials += examine(self.enrolled(fold), subjects, {each.name for each in fold})
        return trials

"""What people use today, written as its documentation shows. Each has `enroll(name, bgr)` and `process(bgr)`."""

from pathlib import Path

import cv2
import numpy as np

from face_memory import models
from face_memory.vision.face import Box


class Plain:
    """OpenCV's YuNet + SFace recipe on every frame, with its documented thresholds."""

    THRESHOLD = 0.363

    def __init__(self, model_dir=None, score=0.9):
        folder = Path(model_dir or models.locate())
        self.detector = cv2.FaceDetectorYN.create(str(folder / models.YUNET.name), "", (320, 320), score)
        self.recognizer = cv2.FaceRecognizerSF.create(str(folder / models.SFACE.name), "")
        self.names, self.gallery = [], np.zeros((0, 128), np.float32)

    def detect(self, image):
        self.detector.setInputSize(image.shape[1::-1])
        faces = self.detector.detect(image)[1]
        return [] if faces is None else faces

    def embed(self, image, face):
        feature = self.recognizer.feature(self.recognizer.alignCrop(image, face))[0]
        return feature / np.linalg.norm(feature)

    def enroll(self, name, image):
        for face in sorted(self.detect(image), key=lambda face: -face[3])[:1]:
            self.names.append(name)
            self.gallery = np.vstack([self.gallery, self.embed(image, face)])

    def name(self, image, face):
        scores = self.gallery @ self.embed(image, face)
        return self.names[scores.argmax()] if self.names and scores.max() >= self.THRESHOLD else None

    def process(self, image):
        return [(Box(*face[:4]), self.name(image, face)) for face in self.detect(image)]


class Tuned(Plain):
    """The same at half resolution, with an embedding every tenth frame. In between, a box keeps its name."""

    def __init__(self, model_dir=None, score=0.9):
        super().__init__(model_dir, score)
        self.frames, self.last = 0, []

    def process(self, image):
        results = []
        for small in self.detect(cv2.resize(image, None, fx=0.5, fy=0.5)):
            face = small * 2
            box = Box(*face[:4])
            if self.frames % 10 == 0:
                results.append((box, self.name(image, face)))
            else:
                results.append((box, next((name for old, name in self.last if old.overlap(box) > 0.3), None)))
        self.frames, self.last = self.frames + 1, results or self.last
        return results


class Dlib:
    """The `face_recognition` package."""

    def __init__(self):
        import face_recognition

        self.library, self.names, self.gallery = face_recognition, [], []

    def _faces(self, image):
        rgb = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        places = self.library.face_locations(rgb)
        boxes = [Box(left, top, right - left, bottom - top) for top, right, bottom, left in places]
        return list(zip(boxes, self.library.face_encodings(rgb, places), strict=True))

    def enroll(self, name, image):
        for _, encoding in sorted(self._faces(image), key=lambda face: -face[0].h)[:1]:
            self.names.append(name)
            self.gallery.append(encoding)

    def process(self, image):
        results = []
        for box, encoding in self._faces(image):
            distances = self.library.face_distance(self.gallery, encoding)
            results.append((box, self.names[distances.argmin()] if self.names and distances.min() <= 0.6 else None))
        return results


class Lbph:
    """OpenCV's frontal cascade and LBPH on every frame. LBPH documents no threshold; 80 is a common one."""

    def __init__(self):
        self.cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
        self.recognizer, self.names = cv2.face.LBPHFaceRecognizer_create(threshold=80), []

    def _faces(self, image):
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        boxes = [Box(*box) for box in self.cascade.detectMultiScale(grey, 1.1, 5, minSize=(30, 30))]
        return [(box, cv2.resize(grey[box.y : box.y + box.h, box.x : box.x + box.w], (100, 100))) for box in boxes]

    def enroll(self, name, image):
        for _, face in sorted(self._faces(image), key=lambda face: face[0].y)[:1]:
            self.recognizer.update([face], np.array([len(self.names)]))
            self.names.append(name)

    def process(self, image):
        labels = [(box, self.recognizer.predict(face)[0] if self.names else -1) for box, face in self._faces(image)]
        return [(box, self.names[label] if label >= 0 else None) for box, label in labels]

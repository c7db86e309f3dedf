"""A photo of a face, stood at a known place and seen through a known lens. For tests and benchmarks of position."""

import math
from functools import cached_property

import cv2
import numpy as np

from face_memory.vision.geometry import CameraModel

WIDTH, HEIGHT = 640, 480
PUPILS = 0.063  # metres apart, on an average adult
# The pupils in each person's frontal photo of Pointing'04's first series: model-labelled, without the detectors.
EYES = {
    1: ((114, 104), (176, 103)),
    2: ((155, 113), (210, 108)),
    3: ((121, 128), (184, 131)),
    4: ((135, 129), (191, 128)),
    5: ((94, 113), (149, 106)),
    6: ((144, 76), (193, 76)),
    7: ((163, 130), (223, 129)),
    8: ((146, 132), (204, 133)),
    9: ((133, 134), (190, 134)),
    10: ((177, 106), (237, 104)),
}


class Lens:
    def __init__(self, model, focal, d):
        self.model, self.d = model, np.array(d, float)
        self.k = np.array([[focal, 0, 324], [0, focal * 1.01, 236], [0, 0, 1]], float)

    def camera(self):
        return CameraModel(self.k.ravel(), self.d, self.model, WIDTH, HEIGHT)

    def project(self, points):
        project = cv2.fisheye.projectPoints if self.model == "equidistant" else cv2.projectPoints
        return project(np.reshape(points, (-1, 1, 3)), np.zeros(3), np.zeros(3), self.k, self.d)[0].reshape(-1, 2)

    @cached_property
    def rays(self):
        """For each pixel, the point that it sees at z = 1."""
        pixels = np.mgrid[:HEIGHT, :WIDTH][::-1].reshape(2, -1).T.astype(float)[:, None].copy()
        if self.model == "equidistant":
            ideal = cv2.fisheye.undistortPoints(pixels, self.k, self.d)
        else:
            ideal = cv2.undistortPointsIter(pixels, self.k, self.d, None, None, (cv2.TERM_CRITERIA_COUNT, 30, 0))
        return np.dstack([ideal.reshape(HEIGHT, WIDTH, 2), np.ones((HEIGHT, WIDTH))]).astype(np.float32)


LENSES = {
    "pinhole": Lens("plumb_bob", 520, [0, 0, 0, 0, 0]),
    "plumb_bob": Lens("plumb_bob", 480, [-0.32, 0.11, 0.001, -0.002, 0]),
    "rational": Lens("rational_polynomial", 480, [0.5, -0.1, 0.001, 0.001, 0.01, 0.85, 0.02, 0.01]),
    "equidistant": Lens("equidistant", 400, [-0.04, 0.01, -0.004, 0.001]),
}


def place(azimuth, elevation, distance):
    """Degrees right and up, and metres."""
    a, e = math.radians(azimuth), math.radians(elevation)
    return distance * np.array([math.sin(a) * math.cos(e), -math.sin(e), math.cos(a) * math.cos(e)])


def axes(position):
    """Right, down and away, for a face at `position` that looks at the camera."""
    away = position / np.linalg.norm(position)
    right = np.cross([0, 1, 0], away)
    right /= np.linalg.norm(right)
    return right, np.cross(away, right), away


def portrait(data, person, tilt=0, pan=0):
    return cv2.imread(str(next(data.glob(f"pointing04/Person{person:02}/person{person:02}1??{tilt:+}{pan:+}.jpg"))))


def render(photo, eyes, position, lens):
    """The image and its depth, with the point between the pupils at `position` and a wall at 6 m."""
    right, down, away = axes(position)
    pixels_a_metre, distance = math.dist(*eyes) / PUPILS, np.linalg.norm(position)
    z = distance / (lens.rays @ away)
    offsets = (lens.rays * z[..., None] - position) @ np.array([right, down]).T
    source = (offsets * pixels_a_metre + np.mean(eyes, 0)).astype(np.float32)
    photo = cv2.GaussianBlur(photo, (0, 0), 0.4 * pixels_a_metre * distance / lens.k[0, 0])  # against aliasing
    image = cv2.remap(photo, source, None, cv2.INTER_LINEAR, borderValue=(190, 190, 190))
    on_head = np.linalg.norm((offsets - (0, 0.01)) / (0.08, 0.12), axis=2) < 1
    return image, np.where(on_head, z, 6).astype(np.float32)


def errors(face, position):
    """Degrees of bearing, and the share of the distance."""
    distance = np.linalg.norm(position)
    angle = math.degrees(math.acos(min(np.dot(face.bearing, position) / distance, 1)))
    return angle, abs(np.linalg.norm(face.position) / distance - 1)

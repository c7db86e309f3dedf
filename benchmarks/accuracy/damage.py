"""Ways to spoil a photo. Each gives the same result every time for the same photo."""

import zlib
from functools import cache, partial

import cv2
import numpy as np

from face_memory.engine import make_detector
from face_memory.settings import Settings
from face_memory.vision.align import CANONICAL, cut, similarity_transform
from face_memory.vision.face import largest
from face_memory.vision.photo import find_in_photo
from face_memory.vision.quality import make_face
from face_memory.vision.tracker import START_SCORE

# In the pixels of an aligned face.
MASK = np.array([(56, 61), (76, 67), (97, 66), (92, 96), (72, 116), (40, 116), (20, 96), (15, 66), (36, 67)])
TIGHT = np.array([(24, 32), (88, 108)])  # two corners
MASK_COLOURS = (225, 195, 150), (235, 235, 235), (30, 30, 30)


def _chance(image):
    return np.random.default_rng(zlib.crc32(np.ascontiguousarray(image)))


def _bytes(values):
    return np.clip(values, 0, 255).astype(np.uint8)


@cache
def _detector():
    return make_detector("neural", Settings())


def _on_face(alter):
    """Gives `alter` the map from an aligned face's pixels to those of the face nearest the photo's middle."""

    def altered(image, **options):
        middle = np.array(image.shape[1::-1]) / 2
        faces = sorted(find_in_photo(_detector(), image), key=lambda face: np.hypot(*(face.box.centre - middle)))
        if not faces:
            return image
        return alter(image.copy(), cv2.invertAffineTransform(similarity_transform(faces[0].landmarks)), **options)

    return altered


def _scale(place):
    return np.hypot(*place[0, :2])


def _fill(image, place, outline, colour):
    return cv2.fillPoly(image, [(outline @ place[:, :2].T + place[:, 2]).round().astype(np.int32)], colour, cv2.LINE_AA)


@_on_face
def mask(image, place, colour=MASK_COLOURS[0]):
    return _fill(image, place, MASK, colour)


@_on_face
def sunglasses(image, place, size=(15, 11), shade=15):
    for x, y in CANONICAL[:2].round().astype(int).tolist():
        _fill(image, place, cv2.ellipse2Poly((x, y + 1), size, 0, 0, 360, 15), (shade,) * 3)
    return _fill(image, place, np.array([(17, 46), (95, 46), (95, 49), (17, 49)]), (shade,) * 3)


@_on_face
def infrared_dots(image, place, spacing=6.0, gain=0.6):
    """A grey picture under a depth camera's projector, whose pattern stays put in the frame."""
    grey, step = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), spacing * _scale(place)
    dots = (np.random.default_rng(0).random(grey.shape) < step**-2).astype(np.float32)
    sigma = max(step / 7, 0.6)
    light = 0.7 + gain * np.minimum(cv2.GaussianBlur(dots, (0, 0), sigma) * 2 * np.pi * sigma**2, 1)
    return cv2.cvtColor(_bytes(grey * light), cv2.COLOR_GRAY2BGR)


@_on_face
def motion_blur(image, place, length, degrees=0):
    """`length` is in the pixels of an aligned face, whose eyes are 35 apart."""
    return smear(image, length * _scale(place), degrees)


@_on_face
def defocus(image, place, sigma=3.5):
    return cv2.GaussianBlur(image, (0, 0), sigma * _scale(place))


@_on_face
def tight(image, place):
    """A grey photo that was cut close around the face. Its edges are drawn out, as for any face at a border."""
    (left, top), (right, bottom) = (TIGHT @ place[:, :2].T + place[:, 2]).round().astype(int).tolist()
    face = cv2.cvtColor(cut(image, left, top, right - left, bottom - top), cv2.COLOR_BGR2GRAY)
    return cv2.cvtColor(cut(face, -left, -top, *image.shape[1::-1]), cv2.COLOR_GRAY2BGR)


def smear(image, pixels, degrees=0):
    reach = round(pixels / 2)
    x, y = (round(reach * along(np.radians(degrees))) for along in (np.cos, np.sin))
    path = cv2.line(np.zeros((2 * reach + 1,) * 2, np.float32), (reach - x, reach - y), (reach + x, reach + y), 1)
    return cv2.filter2D(image, -1, path / path.sum())


def dim(image, gain=0.25, sigma=5):
    return _bytes(image * gain + sigma * _chance(image).standard_normal(image.shape, np.float32))


def turn(image, quarters):
    return np.ascontiguousarray(np.rot90(image, quarters))


def find_unrighted(detector, image):
    """The faces as the detector first sees them, largest first: how one looks that is never turned upright."""
    return [make_face(image, each) for each in largest(detector.detect(image, 30)) if each.score >= START_SCORE]


def _cover(image, rows, shade):
    covered = image.copy()
    covered[rows, 72:178] = shade
    return covered


def _darken(image):
    return _bytes(image * 0.12 + _chance(image).normal(0, 2, (*image.shape[:2], 1)))


# For LFW, whose faces are about 120 pixels high and all in one place.
DAMAGE = {
    "lower face covered": lambda image: _cover(image, slice(135, 195), 200),
    "eyes covered": lambda image: _cover(image, slice(101, 126), 20),
    "blurred": lambda image: cv2.GaussianBlur(image, (0, 0), 4),
    "dark": _darken,
    "tiny": lambda image: cv2.resize(image, (50, 50), interpolation=cv2.INTER_AREA),
}
# For any photo: states that the enrolled and the strangers may share.
STATES = {
    "drawn mask": mask,
    "drawn sunglasses": sunglasses,
    "infrared dots": infrared_dots,
    "dim and noisy": dim,
    "motion blur": partial(motion_blur, length=14),
    "heavy motion blur": partial(motion_blur, length=28),
    "upside down": partial(turn, quarters=2),
    "sideways": partial(turn, quarters=1),
}
OVERTURNED = "upside down", "sideways"
ALTERATIONS = DAMAGE | STATES | {"padded": lambda image: cv2.copyMakeBorder(image, *[48] * 4, cv2.BORDER_REPLICATE)}

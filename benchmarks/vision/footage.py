"""The videos that vision is measured on, and the ways in which they are spoiled."""

from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.scenes import read
from face_memory.settings import Settings
from face_memory.vision.align import View
from face_memory.vision.face import Box
from face_memory.vision.finder import FaceFinder

WITH_PEOPLE = ("Maine_Coon_119", "leonberger_167", "scottish_terrier_109")  # model-labelled


class Video(NamedTuple):
    frames: list
    rate: float = 30.0

    def changed(self, change):
        return Video([change(frame) for frame in self.frames], self.rate)


def photos(data, pattern, step=1):
    return [cv2.imread(str(path)) for path in sorted(data.glob(pattern))[::step]]


def padded(image):
    return cv2.copyMakeBorder(image, *[48] * 4, cv2.BORDER_REPLICATE)


def _folders(data, pattern, rate, part):
    return (Video(photos(folder, "*.jpg"), rate) for folder in sorted(data.glob(pattern))[part])


def _pointing(data, part):
    """The level head turning from side to side, in each sitting."""
    for folder in sorted(data.glob("pointing04/Person*"))[part]:
        for series in "12":
            yield Video(photos(folder, f"person??{series}??+0[+-]*.jpg"), 5.0)


def animals(data):
    """Without the photos that also show a person."""
    return [cv2.imread(str(path)) for path in sorted(data.glob("pets/*.jpg")) if path.stem not in WITH_PEOPLE]


def prints(data):
    return _folders(data, "nuaa/prints/*/*", 5.0, slice(None))


def videos(data, name, part=slice(None)):
    """The videos of real people in one set. `part` chooses among them."""
    return {
        "clips": lambda: (Video(read(path)) for path in sorted(data.glob("clips/*/*.mkv"))[part]),
        "door": lambda: _folders(data, "door/img", 30.0, part),
        "david": lambda: [Video(read(data / "david/david.webm"))],
        "crossing": lambda: _folders(data, "crossing/img", 30.0, part),
        "nuaa": lambda: _folders(data, "nuaa/live/*/*", 5.0, part),
        "faces96": lambda: _folders(data, "faces96/*", 10.0, part),
        "pointing04": lambda: _pointing(data, part),
    }[name]()


SETS = ("clips", "door", "david", "crossing", "nuaa", "faces96", "pointing04")


def turned(image, degrees):
    """Clockwise, on a canvas that holds all of it."""
    return View.whole(image, -degrees).pixels


def grey(image):
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def noisy(image, sigma=2):
    noise = np.empty((len(image), image[0].size), np.int16)
    cv2.randn(noise, 0, sigma)
    return cv2.add(image, noise.reshape(image.shape), dtype=cv2.CV_8U)


def dim(image):
    """A quarter of the light."""
    return noisy(image // 4, 5)


def smeared(image, length=15, degrees=0):
    """Motion blur."""
    line = np.zeros((length | 1, length | 1), np.float32)
    line[length // 2, :length] = 1
    line = cv2.warpAffine(line, cv2.getRotationMatrix2D((length // 2, length // 2), degrees, 1), line.shape)
    return cv2.filter2D(image, -1, line / line.sum())


def shifted(image, right, down=0):
    move = np.array([[1.0, 0, right], [0, 1, down]])
    return cv2.warpAffine(image, move, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def panned(video, speed, reach=200):
    """Swung from side to side at `speed` pixels a frame, with the blur of an exposure of a third of a frame."""
    offsets = (abs((i * speed + reach) % (4 * reach) - 2 * reach) - reach for i in range(len(video.frames)))
    frames = [smeared(shifted(frame, by), speed // 3) for frame, by in zip(video.frames, offsets, strict=True)]
    return Video(frames, video.rate)


def held(photo, count=10):
    """A still photo as a shaky, noisy camera would film its subject."""
    return Video([noisy(shifted(photo, 3 * np.sin(i), 2 * np.cos(2 * i))) for i in range(count)], 10.0)


def follow(detector, video, **settings):
    """The faces of each frame."""
    finder = FaceFinder(detector, Settings(**settings))
    return [finder.process(frame, i / video.rate) for i, frame in enumerate(video.frames)]


def stands(face, degrees, within=35):
    """Whether the face was found leaning clockwise by about so many degrees."""
    return abs((np.degrees(face.quality.roll) - degrees + 180) % 360 - 180) < within


def is_skull(face):
    """On signer a's sweatshirt."""
    return face.box.overlap(Box(240, 180, 160, 160)) > 0.15

"""However a camera encodes a scene, the same people are named in it."""

import cv2
import numpy as np
import pytest
from camera_messages import ENCODINGS, compressed_message, image_message
from rendered_faces import portrait

from face_memory.api import FaceMemory
from face_memory.media.frames import decode_image
from face_memory.media.photos import read_photo

NAMES = {1: "Ann", 2: None, 3: "Cem"}  # left to right


@pytest.fixture(scope="module", params=["neural", "classic"])
def memory(request, data, tmp_path_factory):
    if request.param == "neural":
        request.getfixturevalue("models")
    with FaceMemory(str(tmp_path_factory.mktemp("memory") / "people.db"), engine=request.param) as memory:
        for person, name in NAMES.items():
            if name:
                memory.enroll(name, [portrait(data, person, pan=pan) for pan in (-15, 0, 15)])
        yield memory


@pytest.fixture(scope="module")
def scene(data):
    return cv2.resize(np.hstack([portrait(data, person) for person in NAMES]), (768, 192), interpolation=cv2.INTER_AREA)


def names_in(memory, image):
    return [face.name for face in sorted(memory.identify(image), key=lambda face: face.box.x)]


def test_every_encoding_gives_the_same_names(memory, scene):
    messages = {encoding: image_message(scene, encoding, padding=2) for encoding in ENCODINGS}
    messages |= {f"{bits} bits": image_message(scene, "mono16", bits=bits, big_endian=True) for bits in (10, 12)}
    messages |= {suffix: compressed_message(scene, suffix) for suffix in ("jpg", "png")}
    messages["step 1924"] = image_message(cv2.resize(scene, (641, 160)), "bgr8", padding=1)
    found = {kind: names_in(memory, decode_image(message)) for kind, message in messages.items()}
    assert found == {kind: list(NAMES.values()) for kind in messages}


def test_48_megapixels_give_the_same_names(memory, scene):
    large = cv2.copyMakeBorder(cv2.resize(scene, (8000, 2000)), 2000, 2000, 0, 0, cv2.BORDER_REPLICATE)
    assert names_in(memory, read_photo(cv2.imencode(".jpg", large)[1].tobytes())) == list(NAMES.values())


def test_a_photo_cropped_to_the_face_gives_its_name(memory, data):
    photo = portrait(data, 1)
    x, y, w, h = (round(value) for value in memory.identify(photo)[0].box)
    assert names_in(memory, photo[y : y + h, x : x + w]) == ["Ann"]

"""The nodes' way in, with real messages and whichever cv_bridge is installed."""

import array
from importlib.util import find_spec

import numpy as np
import pytest
from camera_messages import ENCODINGS, colour_chart, compressed_message, image_message

from face_memory.errors import FaceMemoryError
from face_memory.media.frames import decode_image

if find_spec("cv_bridge"):
    from sensor_msgs.msg import CompressedImage, Image

    from face_memory.ros.images import to_bgr, to_message

pytestmark = pytest.mark.skipif(not find_spec("cv_bridge"), reason="needs cv_bridge")
SCENE = colour_chart()


def real(message):
    kind = CompressedImage if hasattr(message, "format") else Image
    return kind(**{**vars(message), "data": array.array("B", message.data)})


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_nodes_see_the_same_pixels_as_bags(encoding):
    for options in ({}, {"padding": 1}, {"padding": 12}, {"big_endian": True}):
        message = image_message(SCENE, encoding, **options)
        assert np.array_equal(to_bgr(real(message)), decode_image(message)), options


def test_a_compressed_message_is_read():
    assert np.array_equal(to_bgr(real(compressed_message(SCENE, "png"))), SCENE)


def test_an_image_survives_the_round_trip():
    assert np.array_equal(to_bgr(to_message(SCENE[:, 3:40])), SCENE[:, 3:40])


def test_a_truncated_or_blank_message_is_refused_with_its_cause():
    message = to_message(SCENE)
    message.data = message.data[:100]
    for bad, cause in [(message, "truncated"), (Image(), "empty"), (CompressedImage(), "empty")]:
        with pytest.raises(FaceMemoryError, match=cause):
            to_bgr(bad)

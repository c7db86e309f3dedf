import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from camera_messages import (
    ENCODINGS,
    FULL_COLOUR,
    GREY,
    MOSAICS,
    colour_chart,
    compressed_message,
    difference,
    grey,
    image_message,
    raw_message,
    transported,
    zstd_message,
)

from face_memory.errors import Code, FaceMemoryError
from face_memory.media.frames import decode_depth, decode_image

SCENE = colour_chart()
METRES = np.linspace(0.5, 4, 48 * 64, dtype=np.float32).reshape(48, 64)
MILLIMETRES = np.round(METRES * 1000).astype(np.uint16)


def changed(message, **fields):
    return SimpleNamespace(**{**vars(message), **fields})


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("padding", [0, 1, 32])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_scene(encoding, padding, big_endian):
    image = decode_image(image_message(SCENE, encoding, padding=padding, big_endian=big_endian))
    assert difference(image, grey(SCENE) if encoding in GREY else SCENE) < 2
    assert image.flags.c_contiguous


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("encoding", ["mono16", "rgba16", "bayer_rggb16"])
def test_fewer_bits_in_sixteen_are_not_dark(encoding, bits):
    image = decode_image(image_message(SCENE, encoding, bits=bits, big_endian=True))
    assert difference(image, grey(SCENE) if encoding in GREY else SCENE) < 2


def test_a_step_that_is_no_multiple_of_the_pixel_is_honoured():
    scene = colour_chart(641, 20)
    message = image_message(scene, "bgr8", padding=1)
    assert message.step == 1924
    assert np.array_equal(decode_image(message), scene)
    assert np.array_equal(decode_image(changed(message, data=message.data[:-1])), scene)


@pytest.mark.parametrize(("encoding", "step"), [("bgr8", 0), ("nv12", 96)])
def test_a_careless_step_is_settled_by_the_size_of_the_data(encoding, step):
    assert difference(decode_image(changed(image_message(SCENE, encoding), step=step)), SCENE) < 2


def test_bgr8_is_not_copied():
    message = changed(image_message(SCENE, "bgr8"), data=SCENE.ravel())
    assert np.shares_memory(decode_image(message), SCENE)


@pytest.mark.parametrize(
    ("suffix", "description"), [("jpg", "jpeg"), ("jpg", "rgb8; jpeg compressed bgr8"), ("png", "png"), ("png", " ")]
)
def test_compressed_frames_give_the_scene(suffix, description):
    assert difference(decode_image(compressed_message(SCENE, suffix, description)), SCENE) < 2


def test_a_compressed_bayer_mosaic_gets_its_colour():
    mosaic = np.frombuffer(image_message(SCENE, "bayer_grbg8").data, np.uint8).reshape(48, 64)
    assert difference(decode_image(compressed_message(mosaic, "png", "bayer_grbg8; png compressed ")), SCENE) < 2


@pytest.mark.parametrize("encoding", GREY + FULL_COLOUR + MOSAICS)
def test_tiff_from_image_transport_gives_what_the_raw_frame_gives(encoding):
    raw = decode_image(image_message(SCENE, encoding, bits=12))
    assert np.array_equal(decode_image(transported(SCENE, encoding, "tiff", bits=12)), raw)


def test_twelve_bits_in_a_compressed_png_are_not_dark():
    message = changed(transported(SCENE, "bgr16", "png", bits=12), format="rgb16; png compressed bgr16")
    assert difference(decode_image(message), SCENE) < 1


@pytest.mark.parametrize("encoding", ["bayer_rggb8", "bayer_gbrg16"])
def test_a_mosaic_that_was_made_grey_before_it_was_compressed_is_not_demosaiced_again(encoding):
    stripes = np.tile(np.uint8([60, 200]), (48, 32))
    message = compressed_message(stripes, "jpg", f"{encoding}; jpeg compressed mono8")
    assert difference(decode_image(message), np.dstack([stripes] * 3)) < 2


def test_a_mosaic_that_was_kept_in_a_jpeg_gets_its_colour():
    message = changed(transported(SCENE, "bayer_rggb8", "jpeg"), format="bayer_rggb8; jpeg compressed bayer_rggb8")
    assert difference(decode_image(message), SCENE) < 3


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_zstd_from_image_transport_gives_what_the_raw_frame_gives(encoding):
    raw = image_message(SCENE, encoding, padding=3, big_endian=True)
    assert np.array_equal(decode_image(zstd_message(raw)), decode_image(raw))


GOOD, JPEG = image_message(SCENE, "bgr8"), compressed_message(SCENE, "jpg")
ZSTD, TIFF = zstd_message(GOOD), transported(SCENE, "rgb8", "tiff")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (changed(GOOD, data=GOOD.data[:-1]), "truncated"),
        (changed(GOOD, data=b""), "empty"),
        (changed(GOOD, width=0, height=0, encoding="", data=b""), "empty"),
        (changed(GOOD, step=64), "step is 64"),
        (changed(GOOD, encoding="h264"), "'h264' is not supported"),
        (changed(image_message(SCENE, "nv12"), height=47), "even"),
        (changed(GOOD, width=100_000, height=100_000), "too large"),
        (raw_message(MILLIMETRES, "16UC1"), "depth"),
        (raw_message(METRES, "32FC1"), "depth"),
        (compressed_message(MILLIMETRES, "png", "16UC1; compressedDepth png"), "depth"),
        (changed(JPEG, data=JPEG.data[:-200]), "truncated"),
        (changed(JPEG, data=b""), "empty"),
        (changed(TIFF, format="rgba8; tiff compressed "), "does not hold rgba8"),
        (changed(TIFF, data=TIFF.data[:500]), "damaged"),
        (changed(ZSTD, data=ZSTD.data[:-20]), "truncated"),
        (changed(ZSTD, data=ZSTD.data[:9]), "damaged"),
        (changed(ZSTD, data=ZSTD.data[:21] + b"\x28\xb5\x2f\xfd" + bytes(20)), "not gzip"),
        (zstd_message(changed(GOOD, data=bytes(10**6))), "far more than 64x48"),
        (zstd_message(changed(GOOD, width=100_000)), "too large"),
        (zstd_message(raw_message(MILLIMETRES, "16UC1")), "depth"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(message, cause):
    with pytest.raises(FaceMemoryError, match=cause) as refusal:
        decode_image(message)
    assert refusal.value.code == (Code.TOO_LARGE if cause == "too large" else Code.BAD_IMAGE)


def test_any_header_gives_an_image_of_that_size_or_a_refusal():
    random, decoded = np.random.default_rng(0), 0
    for _ in range(3000):
        width, height, step, length = (int(random.integers(limit)) for limit in (7, 7, 30, 200))
        encoding = str(random.choice(ENCODINGS))
        message = changed(GOOD, width=width, height=height, step=step, encoding=encoding, data=random.bytes(length))
        try:
            image = decode_image(message)
        except FaceMemoryError:
            continue
        decoded += 1
        assert image.shape == (height, width, 3) and image.dtype == np.uint8
    assert decoded > 300


def compressed_depth(samples, encoding, scale=0.0, offset=0.0):
    data = struct.pack("<iff", 0, scale, offset) + cv2.imencode(".png", samples)[1].tobytes()
    return SimpleNamespace(format=f"{encoding}; compressedDepth png", data=data)


@pytest.mark.parametrize(
    "message",
    [
        raw_message(MILLIMETRES, "16UC1"),
        raw_message(MILLIMETRES, "16UC1", padding=3, big_endian=True),
        raw_message(METRES, "32FC1", padding=4, big_endian=True),
        zstd_message(raw_message(MILLIMETRES, "16UC1")),
        compressed_message(MILLIMETRES, "tiff", "16UC1; tiff compressed "),
        compressed_message(METRES, "tiff", "32FC1; tiff compressed "),
        compressed_depth(MILLIMETRES, "16UC1"),
        compressed_depth(np.round(10100 / METRES - 1009).astype(np.uint16), "32FC1", 10100, -1009),
    ],
)
def test_depth_comes_out_in_metres(message):
    depth = decode_depth(message)
    assert depth.dtype == np.float32
    assert np.allclose(depth, METRES, atol=0.002)


def test_a_colour_frame_is_not_taken_for_depth():
    with pytest.raises(FaceMemoryError, match="not a depth image"):
        decode_depth(GOOD)

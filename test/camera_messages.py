"""One BGR scene as every kind of camera would send it, written from the encodings' definitions."""

import gzip
import struct
from types import SimpleNamespace

import cv2
import numpy as np

BAYER = ("rggb", "bggr", "gbrg", "grbg")
GREY = ["mono8", "8UC1", "mono16"]
FULL_COLOUR = ["bgr8", "rgb8", "bgra8", "rgba8", "8UC3", "8UC4", "bgr16", "rgb16", "bgra16", "rgba16", "16UC3"]
SHARED_COLOUR = ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21"]
MOSAICS = [f"bayer_{pattern}{bits}" for pattern in BAYER for bits in (8, 16)]
ENCODINGS = GREY + FULL_COLOUR + SHARED_COLOUR + MOSAICS


def raw_message(samples, encoding, height=None, padding=0, big_endian=False):
    rows = samples.astype(samples.dtype.newbyteorder(">" if big_endian else "<")).reshape(len(samples), -1)
    rows = np.pad(np.ascontiguousarray(rows).view(np.uint8), ((0, 0), (0, padding)), constant_values=255)
    return SimpleNamespace(
        height=height or len(samples),
        width=samples.shape[1],
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=rows.shape[1],
        data=rows.tobytes(),
    )


def image_message(bgr, encoding, bits=16, **options):
    samples = _samples(bgr, encoding)
    if "16" in encoding:
        samples = np.round(samples * ((2**bits - 1) / 255)).astype(np.uint16)
        if samples.shape[2:] == (4,):
            samples[..., 3] = 65535
    return raw_message(samples, encoding, height=len(bgr), **options)


def compressed_message(image, suffix, description=None):
    return SimpleNamespace(format=description or suffix, data=cv2.imencode(f".{suffix}", image)[1].tobytes())


def transported(bgr, encoding, codec, bits=16):
    """As compressed_image_transport sends what it does not convert: OpenCV takes the camera's samples for BGR."""
    raw = image_message(bgr, encoding, bits)
    samples = np.frombuffer(raw.data, "u2" if "16" in encoding else "u1").reshape(*bgr.shape[:2], -1).copy()
    if samples.shape[2] == 4:
        samples[..., 3] = 0  # as some cameras leave it
    return compressed_message(samples, codec, f"{encoding}; {codec} compressed ")


def zstd_message(raw):
    """As zstd_image_transport sends an Image."""
    header = struct.pack("<IIBII", raw.height, raw.width, raw.is_bigendian, raw.step, len(raw.encoding))
    return SimpleNamespace(format="zstd", data=header + raw.encoding.encode() + gzip.compress(raw.data))


def _samples(bgr, encoding):
    planes = dict(zip("bgr", cv2.split(bgr), strict=True), a=np.full(bgr.shape[:2], 255, np.uint8))
    if encoding in GREY:
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    if encoding in FULL_COLOUR:
        order = {"8UC3": "bgr", "16UC3": "bgr", "8UC4": "bgra"}.get(encoding, encoding.rstrip("168"))
        return np.dstack([planes[letter] for letter in order])
    if encoding in MOSAICS:
        mosaic = np.empty(bgr.shape[:2], np.uint8)
        for site, letter in enumerate(encoding[6:10]):
            mosaic[site // 2 :: 2, site % 2 :: 2] = planes[letter][site // 2 :: 2, site % 2 :: 2]
        return mosaic
    bt601 = np.array([[24.966, 128.553, 65.481], [112, -74.203, -37.797], [-18.214, -93.786, 112]])
    y, u, v = np.round(bgr / 255 @ bt601.T + (16, 128, 128)).astype(np.uint8).transpose(2, 0, 1)
    first, second = (v, u) if encoding == "nv21" else (u, v)
    chroma = np.dstack([first[:, ::2], second[:, ::2]]).reshape(y.shape)
    if encoding.startswith("nv"):
        return np.vstack([y, chroma[::2]])
    return np.dstack([chroma, y] if encoding in ("yuv422", "uyvy") else [y, chroma])


def colour_chart(width=64, height=48):
    """Smooth, with no symmetry, and with three channels that differ."""
    x, y = np.meshgrid(np.linspace(0, 1, width), np.linspace(0, 1, height))
    return np.dstack([30 + 200 * x, 220 - 120 * y, 20 + 90 * y + 40 * x]).astype(np.uint8)


def grey(bgr):
    return cv2.cvtColor(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def difference(a, b):
    assert a.shape == b.shape and a.dtype == b.dtype
    return cv2.absdiff(a, b).mean()

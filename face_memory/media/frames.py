"""Camera messages to arrays. Anything with the fields of sensor_msgs' Image or CompressedImage will do."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import cv2
import numpy as np

from face_memory.errors import Code, FaceMemoryError
from face_memory.media.photos import MAX_FILE_BYTES, open_photo, read_photo
from face_memory.media.pixels import check_size, to_8_bits
from face_memory.vision.face import Array


class Layout(NamedTuple):
    dtype: str
    channels: int
    to_bgr: int | None = None  # OpenCV's conversion code
    block: tuple[int, int] = (1, 1)  # the width and height over which colour is shared
    planar: bool = False  # half as many rows again follow, with the colour


_CHANNEL_ORDERS = {
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    # ROS names a Bayer pattern from its first row, and OpenCV from its second.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
COLOUR = {
    f"{name}{bits}": Layout(f"u{bits // 8}", *order) for name, order in _CHANNEL_ORDERS.items() for bits in (8, 16)
}
COLOUR |= {"8uc1": COLOUR["mono8"], "8uc3": COLOUR["bgr8"], "8uc4": COLOUR["bgra8"], "16uc3": COLOUR["bgr16"]}
COLOUR |= dict.fromkeys(("uyvy", "yuv422"), Layout("u1", 2, cv2.COLOR_YUV2BGR_UYVY, (2, 1)))
COLOUR |= dict.fromkeys(("yuyv", "yuy2", "yuv422_yuy2"), Layout("u1", 2, cv2.COLOR_YUV2BGR_YUY2, (2, 1)))
COLOUR["nv12"] = Layout("u1", 1, cv2.COLOR_YUV2BGR_NV12, (2, 2), planar=True)
COLOUR["nv21"] = Layout("u1", 1, cv2.COLOR_YUV2BGR_NV21, (2, 2), planar=True)
DEPTH = {"16uc1": Layout("u2", 1), "mono16": Layout("u2", 1), "32fc1": Layout("f4", 1)}

_DEPTH_HEADER = struct.Struct("<iff")  # of compressed_depth_image_transport: a format and two quantisation terms
_ZSTD_HEADER = struct.Struct("<IIBII")  # height, width, is_bigendian, step, and the length of the encoding's name


def unpack(message: Any, layout: Layout) -> Array:
    """The samples of a checked Image, without row padding, in this machine's byte order. A view, where it can be."""
    dtype = np.dtype(layout.dtype).newbyteorder(">" if message.is_bigendian else "<")
    shape = (_rows(message, layout), message.width, layout.channels)
    strides = (_step(message, layout), layout.channels * dtype.itemsize, dtype.itemsize)
    samples = np.ndarray(shape, dtype, buffer=message.data, strides=strides)
    return samples.astype(layout.dtype, copy=False).ravel().reshape(shape[:2] if layout.channels == 1 else shape)


def decode_image(message: Any, unpack: Callable[[Any, Layout], Array] = unpack) -> Array:
    """A BGR array. For `bgr8` without padding it shares the message's memory."""
    if _is_zstd(message):
        return decode_image(_inflate(message))
    encoding = _encoding(message)
    if encoding in ("16uc1", "32fc1", "64fc1") or "compresseddepth" in getattr(message, "format", "").lower():
        raise _bad(f"this is a depth image ({encoding.upper()}); faces need a colour or grey one")
    if hasattr(message, "format"):
        return _decompress(bytes(message.data), message.format.lower())
    if encoding not in COLOUR:
        _check_not_empty(message)
        raise _bad(f"the encoding {message.encoding!r} is not supported; use one of {', '.join(sorted(COLOUR))}")
    layout = COLOUR[encoding]
    _check(message, layout)
    return _convert(unpack(message, layout), layout)


def decode_depth(message: Any) -> Array:
    """Metres along the optical axis, as float32. Where nothing was measured it is 0 or not finite (REP 118)."""
    if _is_zstd(message):
        return decode_depth(_inflate(message))
    encoding = _encoding(message)
    if encoding not in DEPTH:
        raise _bad(f"this is not a depth image: its encoding is {encoding!r}, not 16UC1 or 32FC1")
    if hasattr(message, "format"):
        samples = _decompress_depth(bytes(message.data), message.format.lower())
    else:
        _check(message, DEPTH[encoding])
        samples = unpack(message, DEPTH[encoding])
    return samples if encoding == "32fc1" else np.multiply(samples, np.float32(0.001), dtype=np.float32)


def _decompress(data: bytes, description: str) -> Array:
    """compressed_image_transport's format is "ENCODING; CODEC compressed", then what it converted to, if anything."""
    encoding, _, rest = (part.strip() for part in description.partition(";"))
    codec, _, converted = (part.strip() for part in rest.partition("compressed"))
    stored = converted or encoding
    if stored in COLOUR and stored.startswith("bayer"):  # a mosaic, compressed as if it were a grey picture
        return _convert(read_photo(data)[..., 0], COLOUR[stored])
    if stored in COLOUR and (codec == "tiff" or (codec, converted) == ("png", "bgr16")):
        # OpenCV wrote the camera's samples as if they were BGR, and gives them back with all their bits.
        with open_photo(data):
            samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        if samples is None:
            raise _bad("the image cannot be read: it is truncated or damaged")
        layout = COLOUR[stored]
        if samples.dtype.kind != "u" or np.atleast_3d(samples).shape[2] != layout.channels or layout.planar:
            raise _bad(f"the image is malformed: its {codec.upper()} does not hold {stored}")
        return _convert(samples, layout)
    return read_photo(data)


def _is_zstd(message: Any) -> bool:
    return hasattr(message, "format") and _encoding(message) == "zstd"


def _inflate(message: Any) -> Any:
    """The Image within a message of zstd_image_transport, which despite its name compresses with gzip."""
    data = bytes(message.data)
    try:
        height, width, is_bigendian, step, length = _ZSTD_HEADER.unpack_from(data)
        check_size(width, height)
        start = _ZSTD_HEADER.size + length
        encoding = data[_ZSTD_HEADER.size : start].decode("ascii")
        most = min(2 * height * max(step, 8 * width), MAX_FILE_BYTES)  # more than any encoding takes
        stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
        pixels = stream.decompress(data[start:], most)
    except (struct.error, zlib.error, UnicodeDecodeError) as error:
        raise _bad(f"the zstd image is damaged, or is not gzip as image_transport writes it ({error})") from None
    if not stream.eof:
        raise _bad(f"the zstd image is truncated, or holds far more than {width}x{height} pixels")
    return SimpleNamespace(
        height=height, width=width, encoding=encoding, is_bigendian=is_bigendian, step=step, data=bytearray(pixels)
    )


def _decompress_depth(data: bytes, description: str) -> Array:
    has_header, is_tiff = "compresseddepth" in description, "tiff" in description
    if "rvl" in description or "jpeg" in description or ("32fc1" in description and not has_header and not is_tiff):
        raise _bad(f"depth compressed as {description!r} is not supported; use PNG or the raw topic")
    with open_photo(data[_DEPTH_HEADER.size :] if has_header else data) as photo:
        samples = np.asarray(photo).astype(np.float32)
    if samples.ndim != 2:
        raise _bad("this is not a depth image: it has colour")
    if "32fc1" in description and has_header:
        _, scale, offset = _DEPTH_HEADER.unpack_from(data)
        return np.divide(scale, samples - offset, out=np.zeros_like(samples), where=samples > 0)
    return samples


def _convert(samples: Array, layout: Layout) -> Array:
    if samples.dtype != np.uint8:
        samples = to_8_bits(samples[..., :3] if layout.channels == 4 else samples)  # opaque alpha is not brightness
    return samples if layout.to_bgr is None else cv2.cvtColor(samples, layout.to_bgr)


def _encoding(message: Any) -> str:
    """A CompressedImage's format reads "jpeg", or with the camera's encoding first, "rgb8; jpeg compressed bgr8"."""
    return str(message.format.split(";")[0] if hasattr(message, "format") else message.encoding).strip().lower()


def _rows(message: Any, layout: Layout) -> int:
    return int(message.height * 3 // 2 if layout.planar else message.height)


def _row_bytes(message: Any, layout: Layout) -> int:
    return int(message.width * layout.channels * np.dtype(layout.dtype).itemsize)


def _step(message: Any, layout: Layout) -> int:
    """Some drivers leave `step` 0, or count the colour plane in it. Data of just the unpadded size settles it."""
    row = _row_bytes(message, layout)
    loose = message.step == 0 or (layout.planar and message.step == row * 3 // 2)
    return row if loose and len(message.data) == row * _rows(message, layout) else int(message.step)


def _check_not_empty(message: Any) -> None:
    check_size(message.width, message.height)
    if len(message.data) == 0:
        raise _bad(f"the image is empty: {message.width}x{message.height} with no data")


def _check(message: Any, layout: Layout) -> None:
    _check_not_empty(message)
    what = f"{message.width}x{message.height} {message.encoding}"
    row, step = _row_bytes(message, layout), _step(message, layout)
    if message.width % layout.block[0] or message.height % layout.block[1]:
        raise _bad(f"{what} is malformed: this encoding shares colour between pixels, so it needs even sides")
    if message.width * message.height == 1:
        raise _bad("the image is empty: it is a single pixel")
    if step < row:
        raise _bad(f"{what} is malformed: step is {step}, but a row takes {row} bytes")
    needed = step * (_rows(message, layout) - 1) + row
    if len(message.data) < needed:
        raise _bad(f"the image is truncated: {what} takes {needed} bytes, but {len(message.data)} came")


def _bad(message: str) -> FaceMemoryError:
    return FaceMemoryError(Code.BAD_IMAGE, message)

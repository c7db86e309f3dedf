"""One BGR scene saved as each kind of photo file, and sequences of frames saved as videos and bags."""

import struct
import zlib
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, features

HEIC_FILES = Path(__file__).with_name("heic_files")
HAS_HEIC, HAS_AVIF = find_spec("pi_heif") is not None, "avif" in features.get_supported_modules()

# What a camera stores for each EXIF orientation, given what a viewer must show.
STORED = {
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def save_every_kind(bgr, folder):
    """The paths. Those with "grey" in their name have lost their colour."""
    folder.mkdir(exist_ok=True)
    rgb = Image.fromarray(bgr[..., ::-1].copy())
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    for name in ("plain.jpg", "UPPER.JPG", "a.png", "a.webp", "a.bmp", "a.tiff", "a.gif", "a.ppm", "Zoë 李's.jpeg"):
        rgb.save(folder / name, quality=95) if name.lower().endswith(("g", "webp")) else rgb.save(folder / name)
    for mode, name in [("RGBA", "alpha.png"), ("LA", "grey-alpha.png"), ("CMYK", "cmyk.jpg"), ("L", "grey.pgm")]:
        rgb.convert(mode).save(folder / name, quality=95)
    rgb.quantize(256).save(folder / "palette.png")
    rgb.save(folder / "progressive.jpg", quality=95, progressive=True)
    rgb.save(folder / "misnamed.jpg", "PNG")
    (folder / "no-end-marker.jpg").write_bytes((folder / "plain.jpg").read_bytes()[:-2])
    if HAS_AVIF:
        rgb.save(folder / "a.avif", quality=95, speed=10)
    cv2.imwrite(str(folder / "16-bit.png"), bgr.astype(np.uint16) * 257)
    cv2.imwrite(str(folder / "grey-16-bit.png"), grey.astype(np.uint16) * 257)
    cv2.imwrite(str(folder / "grey-12-in-16.tif"), grey.astype(np.uint16) * 16)
    cv2.imwrite(str(folder / "grey-float.tif"), grey.astype(np.float32) / 255)
    for orientation, store in STORED.items():
        exif = Image.Exif()
        exif[0x0112] = orientation
        stored = Image.fromarray(store(np.asarray(rgb)).copy())
        stored.save(folder / f"exif-{orientation}.jpg", exif=exif.tobytes(), quality=95)
        if orientation == 6:
            if HAS_AVIF:
                stored.save(folder / "exif-6.avif", exif=exif.tobytes(), quality=95, speed=10)
            stored.save(folder / "exif-6.webp", exif=exif.tobytes(), quality=95)
            stored.save(folder / "exif-6.tif", tiffinfo={0x0112: 6}, compression="tiff_lzw")
    return sorted(folder.iterdir())


def png_that_claims(width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(bytes(99))) + chunk(b"IEND", b"")
    )


def save_video(path, frames, fps=20, codec="MJPG"):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def save_bag(path, topics, storage="MCAP"):
    """`topics` maps names to lists of messages from camera_messages. They are recorded at 20 Hz, with zero stamps."""
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS2_JAZZY)
    header = store.types["std_msgs/msg/Header"](store.types["builtin_interfaces/msg/Time"](0, 0), "camera")
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage]) as writer:
        for topic, messages in topics.items():
            kind = "sensor_msgs/msg/" + ("CompressedImage" if hasattr(messages[0], "format") else "Image")
            connection = writer.add_connection(topic, kind, typestore=store)
            for index, message in enumerate(messages):
                fields = {**vars(message), "header": header, "data": np.frombuffer(message.data, np.uint8)}
                writer.write(
                    connection, 10**9 + index * 50_000_000, store.serialize_cdr(store.types[kind](**fields), kind)
                )
    return path

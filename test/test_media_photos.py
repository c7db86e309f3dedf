import io
import itertools
import os
import struct
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from camera_messages import colour_chart, difference, grey
from photo_files import HAS_AVIF, HAS_HEIC, HEIC_FILES, png_that_claims, save_every_kind
from PIL import Image, features

from face_memory.errors import Code, FaceMemoryError
from face_memory.media.photos import MAX_FILE_BYTES, find_photos, read_photo

SCENE = colour_chart()
JPEG = cv2.imencode(".jpg", SCENE)[1].tobytes()


def test_every_kind_of_file_gives_the_upright_scene(tmp_path):
    paths = save_every_kind(SCENE, tmp_path)
    assert set(find_photos(tmp_path)) == set(paths)
    for path in paths:
        assert difference(read_photo(path), grey(SCENE) if "grey" in path.name else SCENE) < 3, path.name
        assert np.array_equal(read_photo(path.read_bytes()), read_photo(path))


needs_heic = pytest.mark.skipif(not HAS_HEIC, reason="needs pi-heif")


@needs_heic
@pytest.mark.parametrize("name", ["chart.heic", "chart-sideways.heic", "chart-10-bit.heic"])
def test_heic_gives_the_upright_scene_and_is_refused_when_cut_anywhere(name):
    content = (HEIC_FILES / name).read_bytes()
    assert difference(read_photo(content), SCENE) < 3
    for length in range(30, len(content) - 10, 37):
        with pytest.raises(FaceMemoryError, match="truncated"):
            read_photo(content[:length])


@pytest.mark.skipif(not HAS_AVIF, reason="needs Pillow 11.3")
def test_avif_is_known_by_any_of_its_brands_and_is_refused_when_cut(tmp_path):
    Image.fromarray(SCENE[..., ::-1].copy()).save(tmp_path / "a.avif", quality=95)
    content = (tmp_path / "a.avif").read_bytes().replace(b"ftypavif", b"ftypmif1")
    assert difference(read_photo(content), SCENE) < 3
    with pytest.raises(FaceMemoryError, match="truncated"):
        read_photo(content[:-50])


def test_a_missing_decoder_is_named_and_other_photos_are_still_read(monkeypatch):
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    monkeypatch.setattr(features, "get_supported_modules", list)
    with pytest.raises(FaceMemoryError, match="pip install pi-heif"):
        read_photo(HEIC_FILES / "chart.heic")
    with pytest.raises(FaceMemoryError, match="pip install --upgrade pillow"):
        read_photo(b"\0\0\0\x18ftypavif\0\0\0\0mif1miaf")
    assert difference(read_photo(JPEG), SCENE) < 3


def jpegs():
    """Flat and noisy, so that the last pixel's bits end at many places."""
    random = np.random.default_rng(0)
    for trial in range(60):
        scene = random.integers(1 + 255 * (trial % 3) // 2, size=(*random.integers(90, 130, 2), 3), dtype=np.uint8)
        file = io.BytesIO()
        options = {"subsampling": trial // 3 % 3, "optimize": trial % 2, "restart_marker_rows": trial % 5 == 0}
        Image.fromarray(scene).save(file, "JPEG", **options)
        yield file.getvalue()


def test_a_jpeg_without_its_end_marker_gives_the_same_pixels():
    for jpeg in jpegs():
        assert np.array_equal(read_photo(jpeg[:-2]), read_photo(jpeg))
        assert np.array_equal(read_photo(jpeg[:-1]), read_photo(jpeg))


def test_a_jpeg_that_lacks_more_than_its_last_block_of_pixels_is_refused():
    for jpeg, missing in itertools.product(jpegs(), (3, 5, 9, 17, 40)):
        try:
            image = read_photo(jpeg[:-missing])
        except FaceMemoryError as error:
            assert "truncated" in str(error) or "damaged" in str(error)
        else:
            rows, columns = np.nonzero((image != read_photo(jpeg)).any(axis=2))
            assert (rows >= image.shape[0] - 17).all() and (columns >= image.shape[1] - 33).all()


def test_what_is_transparent_is_white_whatever_lies_under_it():
    hidden = np.dstack([SCENE, np.zeros(SCENE.shape[:2], np.uint8)])
    hidden[:10, :, 3] = 255
    image = read_photo(cv2.imencode(".png", hidden)[1].tobytes())
    assert np.array_equal(image[:10], SCENE[:10]) and (image[10:] == 255).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("header", [b"II*\0", b"junk"])
def test_a_malformed_orientation_leaves_the_photo_as_stored(tmp_path, header):
    for kind, count in itertools.product(range(19), (0, 1, 2)):
        entry = struct.pack("<HHII", 0x0112, kind, count, 0)
        exif = b"Exif\0\0" + header + struct.pack("<IH", 8, 1) + entry + bytes(4)
        Image.fromarray(SCENE[..., ::-1]).save(tmp_path / "a.png", exif=exif)
        assert np.array_equal(read_photo(tmp_path / "a.png"), SCENE), (kind, count)


def test_a_photo_may_come_through_a_pipe():
    reader, writer = os.pipe()
    os.write(writer, JPEG)
    os.close(writer)
    assert difference(read_photo(f"/dev/fd/{reader}"), SCENE) < 3
    os.close(reader)


def test_a_photo_of_several_strips_is_whole():
    scene = colour_chart(1500, 1501)
    assert np.array_equal(read_photo(cv2.imencode(".bmp", scene)[1].tobytes()), scene)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        (b"", Code.BAD_IMAGE, "empty"),
        (b"some notes", Code.BAD_IMAGE, "not a JPEG"),
        (JPEG[:-200], Code.BAD_IMAGE, "truncated"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", Code.BAD_IMAGE, "HEIC"),
        (png_that_claims(9000, 9000), Code.TOO_LARGE, "80 megapixels"),
        (png_that_claims(12_000, 12_000), Code.TOO_LARGE, "80 megapixels"),
        (png_that_claims(60_000, 60_000), Code.TOO_LARGE, "80 megapixels"),
        (png_that_claims(1, 60_000), Code.TOO_LARGE, "a side"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(content, code, cause):
    with pytest.raises(FaceMemoryError, match=cause) as refusal:
        read_photo(content)
    assert refusal.value.code == code


def test_a_missing_file_a_folder_and_a_huge_file_are_explained(tmp_path):
    with open(tmp_path / "huge.webp", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    for name, cause in [("missing.jpg", "no such file"), (".", "directory"), ("huge.webp", "500 MB")]:
        with pytest.raises(FaceMemoryError, match=cause):
            read_photo(tmp_path / name)


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_gives_an_image_or_a_refusal(tmp_path):
    random, refused = np.random.default_rng(0), 0
    for path in save_every_kind(SCENE, tmp_path):
        for _ in range(20):
            content = np.frombuffer(path.read_bytes(), np.uint8).copy()
            content[random.integers(min(len(content), 200), size=2)] = random.integers(256, size=2)
            try:
                assert read_photo(content[: random.choice([len(content), 300])].tobytes()).shape[2] == 3
            except FaceMemoryError:
                refused += 1
    assert refused > 100


UNDER_A_CAP = """
import resource, sys
from face_memory.errors import FaceMemoryError
from face_memory.media.photos import read_photo
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + int(sys.argv[2]) * 10**6,) * 2)
try:
    print(read_photo(sys.argv[1]).shape)
except FaceMemoryError as error:
    print(error)
"""


def read_under_a_cap(path, megabytes):
    command = [sys.executable, "-c", UNDER_A_CAP, path, str(megabytes)]
    return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=True).stdout


def test_48_megapixels_on_their_side_are_read_in_450_megabytes_and_explained_in_less(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (8000, 6000), "teal").save(tmp_path / "large.jpg", exif=exif.tobytes())
    assert "(8000, 6000, 3)" in read_under_a_cap(tmp_path / "large.jpg", 450)
    assert "not enough memory" in read_under_a_cap(tmp_path / "large.jpg", 50)


def test_an_oversized_photo_is_refused_before_its_pixels_are_read(tmp_path):
    Image.new("1", (10_000, 8_500)).save(tmp_path / "huge.png")
    assert "too large (10000x8500)" in read_under_a_cap(tmp_path / "huge.png", 30)


def test_folders_give_their_photos_in_natural_order_without_the_stray_files(tmp_path):
    photos = ["2.JPG", "10.jpg", os.fsdecode(b"caf\xe9.png"), "more/1.heic"]
    for name in [*photos, "notes.txt", "Thumbs.db", ".DS_Store", "._2.JPG", ".cache/1.jpg", "__MACOSX/1.jpg"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "broken-link.jpg").symlink_to("nowhere")
    assert find_photos(tmp_path) == [tmp_path / name for name in photos]

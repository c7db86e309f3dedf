import cv2
import numpy as np
import pytest
from support import photo

from face_memory.matching.fused import Basis, FusedMatcher
from face_memory.vision.cascade import CascadeDetector
from face_memory.vision.finder import find_in_photo
from face_memory.vision.landmarks import LandmarkModel


@pytest.fixture
def main():
    pytest.importorskip("sklearn", reason="fitting needs the evaluate extra")
    from tools.fit_classic import main

    return main


def test_a_small_fit_places_landmarks_and_tells_people_apart(data, models, tmp_path, main):
    main([str(data), "--out", str(tmp_path), "--faces", "1000", "--without", "pointing04", "clips", "s01"])
    detector = CascadeDetector(LandmarkModel.load(tmp_path / "landmarks.npz"))
    matcher = FusedMatcher(Basis.load(tmp_path / "whitening.npz"))
    images = [cv2.imread(str(data / "orl" / "s01" / f"{number}.pgm")) for number in (1, 7)] + [photo(data, 40, 15)]
    faces = [find_in_photo(detector, image)[0] for image in images]
    shipped = find_in_photo(CascadeDetector(), images[0])[0]
    assert np.abs(faces[0].landmarks - shipped.landmarks).mean() < 0.03 * shipped.box.h
    first, again, other = (matcher.describe(face.crop) for face in faces)
    assert first @ again > first @ other + 0.1


@pytest.mark.parametrize(
    ("without", "complaint"), [(["clips"], "no pointing04"), (["clips", "pointing04", "s9"], "s9")]
)
def test_a_missing_set_or_person_is_named(tmp_path, capsys, without, complaint, main):
    (tmp_path / "orl").mkdir()
    with pytest.raises(SystemExit):
        main([str(tmp_path), "--out", str(tmp_path), "--without", *without])
    assert complaint in capsys.readouterr().err

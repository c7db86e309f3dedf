"""`face-memory evaluate` on folders such as a user would bring."""

import json
import shutil
import sys

import cv2
import numpy as np
import pytest

from face_memory.cli.main import main
from face_memory.evaluation import folders


@pytest.fixture
def evaluate(capsys, tmp_path):
    """Runs the command, and gives its JSON and its stderr."""

    def run(*words, code=0):
        database = tmp_path / "untouched.db"
        assert main(["--db", str(database), "evaluate", *map(str, words), "--json"]) == code
        assert not database.exists()
        printed = capsys.readouterr()
        return json.loads(printed.out), printed.err

    return run


def save(root, names):
    """Patterns, not faces: those in one top folder are alike."""
    for i, name in enumerate(names):
        pattern = np.random.default_rng(ord(name[0])).integers(0, 240, (7, 6), np.uint8) + np.uint8(i % 7)
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(root / name), cv2.resize(pattern, (46 + i % 2, 56)))
    return root


@pytest.fixture
def patterns(tmp_path):
    return save(tmp_path / "patterns", [f"{person}/{n}.png" for person in "abcdef" for n in range(4)])


def test_papers_gives_every_method_for_each_size_that_leaves_a_test(evaluate, patterns, tmp_path):
    results, _ = evaluate("papers", patterns, "--splits", 2, "--plot", tmp_path / "sweeps.png")
    assert {"gabor", "pca-1-mahalanobis", "pca-2-drop3", "sweep-p2", "sweep-sfull"} < results.keys()
    assert all(row.keys() == {"1", "3"} for row in results.values())
    assert [results[name]["1"] for name in ("arena-l0", "fused", "pca-1", "pca-2")] == pytest.approx([1] * 4)
    assert results["sweep-s1"]["1"] < 1
    assert cv2.imread(str(tmp_path / "sweeps.png")).std() > 0


def test_only_pca_and_plots_need_the_extra(evaluate, patterns, tmp_path, monkeypatch):
    for module in ("sklearn", "matplotlib"):
        monkeypatch.setitem(sys.modules, module, None)
    assert list(evaluate("papers", patterns, "--method", "arena-l0")[0]) == ["arena-l0"]
    for words in (["papers", patterns], [patterns, "--plot", tmp_path / "plot.png"]):
        assert "pip install scikit-learn matplotlib" in evaluate(*words, code=1)[0]["error"]


@pytest.mark.parametrize(
    ("names", "words", "cause"),
    [
        ([], [], "is not a folder"),
        (["a/1.png", "a/2.png"], [], "two people or more"),
        (["a/1.png", "b/1.png"], [], "two photos or two visits"),
        (["a/1.png", "b/1.png"], ["papers"], "none is left to test"),
        (["a/1.png", "b/1.png"], ["--method", "magic", "papers"], "no method magic"),
        (["a/1.png", "b/1.png"], ["--plot", "plot.doc"], "must end in"),
    ],
)
def test_a_refusal_names_its_cause(evaluate, tmp_path, names, words, cause):
    assert cause in evaluate(*words, save(tmp_path / "people", names), code=1)[0]["error"]


def test_no_picture_is_both_learned_from_and_tested(tmp_path):
    layouts = {
        "photos": [f"{n}.png" for n in range(8)],
        "two": ["1.png", "2.png"],
        "visits": [f"{visit}/{n}.png" for visit in ("day2", "day10") for n in range(3)],
        "mixed": ["1.png", "day/1.png", "day/2.png"],
        "once": ["day/1.png", "day/2.png"],
    }
    names = [f"{person}/{name}" for person, files in layouts.items() for name in files]
    for shade, name in enumerate(names):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(tmp_path / name), np.full((8, 8), shade, np.uint8))
    (tmp_path / "photos" / "damaged.png").write_bytes(b"not a photo")
    regulars, (stranger,) = folders.subjects(tmp_path, 3)
    tested = {}
    for subject in regulars:
        taught = {names[image.max()] for part in (subject.enrolled, *subject.visits) for image in part}
        tested[subject.name] = {names[image.max()] for image in subject.tests}
        assert taught and tested[subject.name] and not taught & tested[subject.name]
    assert tested["visits"] == {f"visits/day10/{n}.png" for n in range(3)}
    assert (stranger.name, len(list(stranger.tests))) == ("once", 2)


def test_people_without_a_face_count_as_missed(evaluate, patterns):
    results, warnings = evaluate(patterns, "--engine", "classic", "--folds", 1)
    assert len(results["not_enrolled"]) == results["known"] == 4
    assert (results["enrolled_only"]["named"], results["enrolled_only"]["eer"]) == (0, 1)
    assert "could not be enrolled" in warnings


def test_a_folder_of_photos_is_measured_with_and_without_learning(evaluate, data, models, tmp_path):
    for person in ("p40", "p41", "p42"):
        shutil.copytree(data / "faces96" / person, tmp_path / "people" / person, copy_function=shutil.copyfile)
    results, warnings = evaluate(tmp_path / "people", "--plot", tmp_path / "rates.png")
    assert (results["engine"], results["known"], results["folds"]) == ("neural", 2, 3)
    after = results["after_learning"]
    assert (after["known_faces"], after["stranger_faces"], after["strangers_named"]) == (54, 27, 0)
    assert after["named"] >= max(results["enrolled_only"]["named"], 0.9)
    assert results["views_learned"] > results["views_of_someone_else"] == 0
    assert "too few to measure" in warnings
    assert cv2.imread(str(tmp_path / "rates.png")).std() > 0

    plain = evaluate(tmp_path / "people", "--descriptor", "gabor")[0]["after_learning"]
    assert plain["named"] is None
    assert plain["rank1"] > 0.6


def test_videos_are_visits(evaluate, data, models, tmp_path):
    for signer in ("signer_c", "signer_d"):
        shutil.copytree(data / "clips" / signer, tmp_path / "people" / signer, copy_function=shutil.copyfile)
    results, _ = evaluate(tmp_path / "people", "--folds", 1)
    assert results["after_learning"]["named"] > 0.5
    assert results["after_learning"]["stranger_faces"] > 10
    assert results["after_learning"]["strangers_named"] == 0

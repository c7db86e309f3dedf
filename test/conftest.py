import os
from pathlib import Path

import pytest

from face_memory.api import FaceMemory

SHARED = Path(__file__).resolve().parents[2] / "shared"


def folder_or_skip(variable, default, what):
    folder = Path(os.environ.get(variable) or default)
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("FACE_MEMORY_NO_SKIP") else pytest.skip
        give_up(f"needs {what}: set {variable}")
    return folder


@pytest.fixture(scope="session")
def data():
    return folder_or_skip("FACE_MEMORY_DATA_DIR", SHARED / "data", "the labelled faces and clips")


@pytest.fixture(scope="session")
def models():
    folder = folder_or_skip("FACE_MEMORY_MODEL_DIR", SHARED / "models", "the YuNet and SFace models")
    os.environ["FACE_MEMORY_MODEL_DIR"] = str(folder)
    return folder


@pytest.fixture(scope="session", autouse=True)
def away_from_the_users_own_things(tmp_path_factory):
    """No test reads the user's database or cache, or reaches the model hub."""
    home = tmp_path_factory.mktemp("home")
    os.environ.update(XDG_DATA_HOME=str(home / "data"), XDG_CACHE_HOME=str(home / "cache"))
    os.environ["HF_ENDPOINT"] = (home / "no-hub").as_uri()


@pytest.fixture
def memory(models, tmp_path):
    """An empty memory with the neural engine."""
    with FaceMemory(tmp_path / "people.db", "neural") as opened:
        yield opened

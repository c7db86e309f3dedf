"""Every setting of the core, with its default, bounds and meaning, declared once."""

from __future__ import annotations

import os
import platform
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from face_memory.errors import Code, FaceMemoryError

DETECTOR = ("face_detector",)
RECOGNIZER = ("face_recognizer",)
BOTH = DETECTOR + RECOGNIZER
ENGINES = ("auto", "neural", "classic", "papers")
MAX_LABEL = 200


def setting(default: Any, nodes: tuple[str, ...], description: str, live: bool = False, **limits: Any) -> Any:
    """A dataclass field. `limits` is `bounds=(low, high)` or `choices=(...)`. A `live` one may change while in use."""
    return field(default=default, metadata={"nodes": nodes, "description": description, "live": live, **limits})


def check(settings: Any) -> None:
    """Raise if a `setting` field of this dataclass has the wrong type or is out of bounds."""
    for each in fields(settings):
        value, kind = getattr(settings, each.name), type(each.default)
        valid = isinstance(value, (int, float) if kind is float else kind)
        wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}[kind]
        if "bounds" in each.metadata:
            low, high = each.metadata["bounds"]
            valid, wanted = valid and low <= value <= high, f"{wanted} from {low} to {high}"
        if "choices" in each.metadata:
            choices = each.metadata["choices"]
            valid, wanted = value in choices, f"one of {', '.join(choices)}"
        if not valid:
            raise FaceMemoryError(Code.INVALID, f"{each.name} must be {wanted}, not {value!r}")


@dataclass(frozen=True)
class Settings:
    """The keyword arguments of `FaceMemory`, which are node parameters too."""

    database: str = setting(
        "", RECOGNIZER, "The SQLite file. Empty means face_memory/people.db in the user's data folder."
    )
    engine: str = setting(
        "auto", BOTH, "auto is neural if the models can be had, and classic until then.", choices=ENGINES
    )
    model_dir: str = setting(
        "", BOTH, "The folder with the model files. Empty means FACE_MEMORY_MODEL_DIR, or else the user's cache."
    )
    threads: int = setting(1, BOTH, "The most threads that the arithmetic may use.", bounds=(1, 64))
    min_face_size: int = setting(
        40,
        DETECTOR,
        "Faces this many pixels high are found in video. Smaller costs more CPU.",
        live=True,
        bounds=(16, 1000),
    )
    scan_interval: int = setting(
        5, DETECTOR, "The whole frame is searched for new faces once in this many frames.", live=True, bounds=(1, 300)
    )
    rotation: str = setting(
        "auto",
        BOTH,
        "How the camera is mounted: the degrees clockwise by which its image must be turned to be upright.",
        choices=("auto", "0", "90", "180", "270"),
    )
    pictures: str = setting(
        "ignore", DETECTOR, "count treats a face on a print or a screen as a person.", choices=("ignore", "count")
    )
    stranger_rate: float = setting(
        0.0,
        RECOGNIZER,
        "The tolerated share of strangers who get a name. 0 means 0.001 for neural, and 0.01 for the others.",
        live=True,
        bounds=(0.0, 0.2),
    )
    learning: bool = setting(True, RECOGNIZER, "Learn new views of enrolled people from their tracks.", live=True)
    read_only: bool = setting(False, RECOGNIZER, "Refuse every change to the database.")
    visit_timeout: float = setting(
        3.0,
        RECOGNIZER,
        "Seconds that someone may be out of view before they have LEFT.",
        live=True,
        bounds=(0.0, 3600.0),
    )
    event_min_face_size: int = setting(
        0, RECOGNIZER, "A face lower than this many pixels starts no visit.", live=True, bounds=(0, 4000)
    )
    event_max_distance: float = setting(
        0.0,
        RECOGNIZER,
        "A face farther than this many metres starts no visit. 0 means no limit.",
        live=True,
        bounds=(0.0, 100.0),
    )
    retention_days: float = setting(
        0.0, RECOGNIZER, "Forget people who have not been seen for this long. 0 means never.", bounds=(0.0, 36500.0)
    )
    history_days: float = setting(
        0.0, RECOGNIZER, "Keep a log of visits for this long. 0 means that none is logged.", bounds=(0.0, 36500.0)
    )
    remember_visitors_days: float = setting(
        0.0,
        RECOGNIZER,
        "Remember people without a name for this long after their last visit. 0 means not at all.",
        bounds=(0.0, 36500.0),
    )
    target_frame: str = setting(
        "", RECOGNIZER, "Give and store positions in this TF frame, such as map. Empty means the camera's own."
    )
    robot: str = setting("", RECOGNIZER, "This robot's name in sightings and the history. Empty means the host's name.")

    def __post_init__(self) -> None:
        if type(self.rotation) is int:
            object.__setattr__(self, "rotation", str(self.rotation))
        for name in ("target_frame", "robot"):
            if getattr(self, name) is None:
                object.__setattr__(self, name, "")
        check(self)
        for name in ("target_frame", "robot"):
            if not (text := getattr(self, name)).isprintable() or len(text) > MAX_LABEL:
                raise FaceMemoryError(Code.INVALID, f"{name} must be printable text of up to {MAX_LABEL} characters")

    @property
    def robot_name(self) -> str:
        return self.robot or platform.node()

    @property
    def database_path(self) -> Path:
        data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
        return Path(self.database or data / "face_memory" / "people.db").expanduser()

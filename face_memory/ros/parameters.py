"""The nodes' parameters: the core's settings, and those that only a node has."""

from __future__ import annotations

import json
from dataclasses import Field, dataclass, fields, replace
from importlib.util import find_spec
from typing import Any

from face_memory.settings import BOTH, DETECTOR, RECOGNIZER, Settings, setting

PUBLISHER = ("video_publisher",)


@dataclass(frozen=True)
class NodeSettings(Settings):
    autostart: bool = setting(True, BOTH + PUBLISHER, "Configure and activate at start-up.")
    camera: str = setting("", DETECTOR, "This camera's name in messages. Empty means its image topic.")
    max_rate: float = setting(
        0.0, DETECTOR, "The most frames a second to process. 0 means every frame.", live=True, bounds=(0.0, 1000.0)
    )
    camera_timeout: float = setting(
        3.0,
        RECOGNIZER,
        "Seconds without a frame after which a camera's people have LEFT.",
        live=True,
        bounds=(0.1, 3600.0),
    )
    publish_tf: bool = setting(
        find_spec("tf2_msgs") is not None, RECOGNIZER, "TF frames for each face. On where tf2_msgs is installed."
    )
    publish_vision_msgs: bool = setting(False, RECOGNIZER, "Publish `detections`. Needs vision_msgs.")
    publish_hri: bool = setting(False, RECOGNIZER, "Publish the REP-155 topics under /humans. Needs hri_msgs.")
    source: str = setting(
        "0", PUBLISHER, "A webcam's number, an rtsp:// or http:// address, a video file, a folder of photos or a bag."
    )
    loop: bool = setting(True, PUBLISHER, "Start a file again at its end.", live=True)

    def of_core(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(Settings)}

    def changed(self, values: dict[str, Any]) -> NodeSettings:
        """A checked copy. YAML reads `source:=0` as a number, so a whole number may stand for text."""
        as_text = {name: str(v) for name, v in values.items() if type(v) is int and type(getattr(self, name)) is str}
        values = values | as_text
        return replace(self, **values)


PARAMETERS = {each.name: each for each in fields(NodeSettings)}
LIVE = {name for name, each in PARAMETERS.items() if each.metadata["live"]}  # the others change only while unconfigured


def parameters_of(executable: str) -> list[Field[Any]]:
    return [each for each in PARAMETERS.values() if executable in each.metadata["nodes"]]


def limits_of(parameter: Field[Any]) -> str:
    if "bounds" in parameter.metadata:
        return "{:g} to {:g}".format(*parameter.metadata["bounds"])
    return ", ".join(parameter.metadata.get("choices", ()))


def explain(parameter: Field[Any]) -> str:
    limits = f" ({limits_of(parameter)})" if limits_of(parameter) else ""
    return f"{parameter.metadata['description']}{limits}{' Live.' if parameter.name in LIVE else ''}"


def defaults_file() -> str:
    """config/face_memory.yaml: `python -m face_memory.ros.parameters` prints it."""
    lines = ["# Every parameter, at its default. Copy what you change, and pass your file as params_file:=FILE."]
    lines += ["# A live one can be set while its node runs."]
    for executable in BOTH + PUBLISHER:
        lines += ["", f"/**/{executable}:", "  ros__parameters:"]
        for each in parameters_of(executable):
            value = "# publish_tf: true" if each.name == "publish_tf" else f"{each.name}: {json.dumps(each.default)}"
            lines += [f"    # {explain(each)}", f"    {value}"]
    return "\n".join(lines)


if __name__ == "__main__":
    print(defaults_file())

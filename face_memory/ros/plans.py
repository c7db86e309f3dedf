"""What each launch file starts, as plain data. The launch files, the demo and the tests all run these plans."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from face_memory.errors import Code, FaceMemoryError
from face_memory.ros.dds import profile_variable
from face_memory.ros.parameters import PARAMETERS, NodeSettings, explain, parameters_of

Arguments = Mapping[str, str]

_SHORT_FOR = {"tf": "publish_tf", "vision_msgs": "publish_vision_msgs", "hri": "publish_hri"}
# Name: (default, description). A parameter's argument that is left empty keeps the value of `params_file`.
ARGUMENTS = {
    "image": ("/camera/image_raw", "The camera's Image or CompressedImage topic."),
    "depth": ("", "A depth topic aligned with the image."),
    "camera_info": ("", "Only if it is not beside the image topic."),
    "cameras": ("", "NAME=IMAGE_TOPIC or NAME=IMAGE_TOPIC+DEPTH_TOPIC, joined by commas. Empty starts no detector."),
    "namespace": ("face_memory", "The namespace of the nodes, topics and services."),
    "params_file": ("", "A YAML file like config/face_memory.yaml."),
    "use_sim_time": ("", "true to follow /clock."),
    "console": ("false", "true to serve the operator's page."),
    **{short: ("", f"Short for {name}.") for short, name in _SHORT_FOR.items()},
    **{name: ("", explain(each)) for name, each in PARAMETERS.items()},
    "camera": ("", "The camera's name. Several detectors in one namespace need one each."),
    "source": ("0", explain(PARAMETERS["source"])),
}


@dataclass
class Process:
    executable: str
    namespace: str | None = None  # None for a program that takes no ROS arguments
    params_file: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    remappings: dict[str, str] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)

    def command_line(self) -> list[str]:
        """What follows the executable's path."""
        if self.namespace is None:
            return self.arguments
        options = [("-r", f"__ns:=/{self.namespace.strip('/')}")]
        options += [("--params-file", self.params_file)] if self.params_file else []
        options += [("-p", f"{name}:={json.dumps(v, ensure_ascii=False)}") for name, v in self.parameters.items()]
        options += [("-r", f"{name}:={topic}") for name, topic in self.remappings.items()]
        return ["--ros-args", *(word for option in options for word in option)]


def _truth(name: str, text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise FaceMemoryError(Code.INVALID, f"{name} must be true or false, not {text!r}")
    return text.lower() == "true"


def _value(name: str, text: str, default: Any) -> Any:
    """The text as the parameter's type. What is not of that type stays text, for the settings to refuse."""
    if isinstance(default, bool):
        return _truth(name, text)
    try:
        return type(default)(text)
    except ValueError:
        return text


def _node(executable: str, arguments: Arguments) -> Process:
    defaults = {each.name: each.default for each in parameters_of(executable)} | {"use_sim_time": False}
    params_file = os.path.expanduser(arguments["params_file"])
    if params_file and not os.path.isfile(params_file):
        raise FaceMemoryError(Code.NOT_FOUND, f"params_file {params_file} does not exist")
    process = Process(executable, arguments["namespace"], params_file)
    for name, text in arguments.items():
        if text and (parameter := _SHORT_FOR.get(name, name)) in defaults:
            process.parameters[parameter] = _value(name, text, defaults[parameter])
    NodeSettings().changed({name: value for name, value in process.parameters.items() if name in PARAMETERS})
    return process


def _detector(arguments: Arguments) -> list[Process]:
    process = _node("face_detector", arguments)
    process.remappings = {name: arguments[name] for name in ("image", "depth", "camera_info") if arguments.get(name)}
    if camera := arguments.get("camera"):
        if not re.fullmatch(r"[A-Za-z]\w*", camera, re.ASCII):
            raise FaceMemoryError(Code.INVALID, f"a camera's name is a letter, then letters, digits or _: {camera!r}")
        # Each detector keeps its node name, and with it its parameters, in a namespace of its own.
        process.namespace = f"{arguments['namespace'].rstrip('/')}/{camera}"
        shared = "/" + arguments["namespace"].strip("/")
        process.remappings |= {name: f"{shared.rstrip('/')}/{name}" for name in ("faces", "identities")}
    return [process]


def _recognizer(arguments: Arguments) -> list[Process]:
    recognizer = _node("face_recognizer", arguments)
    if not _truth("console", arguments["console"]):
        return [recognizer]
    given = _from_file(recognizer.params_file) | recognizer.parameters
    shared = given.keys() & {"database", "engine", "model_dir", "read_only"}
    settings = NodeSettings().changed({name: given[name] for name in shared})
    options = ["--db", str(settings.database_path), "--engine", settings.engine]
    options += ["--model-dir", settings.model_dir] if settings.model_dir else []
    options += ["console", "--namespace", arguments["namespace"], *(["--read-only"] if settings.read_only else [])]
    return [recognizer, Process("face-memory", arguments=options)]


def _from_file(params_file: str) -> dict[str, Any]:
    """The recognizer's parameters, so that the console opens the same database."""
    import yaml

    def under(key: str, section: dict[str, Any]) -> dict[str, Any]:
        if "ros__parameters" in section:
            return dict(section["ros__parameters"]) if key.endswith(("*", "face_recognizer")) else {}
        return {name: value for pair in section.items() for name, value in under(*pair).items()}

    return under("", yaml.safe_load(Path(params_file).read_text()) or {}) if params_file else {}


def _main(arguments: Arguments) -> list[Process]:
    return _detector(arguments) + _recognizer(arguments)


def _cameras(arguments: Arguments) -> list[Process]:
    processes = _recognizer(arguments)
    for entry in filter(None, arguments["cameras"].replace(" ", "").split(",")):
        name, _, topics = entry.partition("=")
        image, _, depth = topics.partition("+")
        if not name or not image or any(each.parameters.get("camera") == name for each in processes):
            raise FaceMemoryError(Code.INVALID, f"each of cameras must be NAME=TOPIC with its own name, not {entry!r}")
        processes += _detector({**arguments, "camera": name, "image": image, "depth": depth})
    return processes


def _demo(arguments: Arguments) -> list[Process]:
    detector, recognizer, *console = _main(arguments)
    if os.path.exists(os.path.expanduser(arguments["source"])) and not arguments["database"]:
        recognizer.parameters.setdefault("learning", False)  # a recording must not teach the user's own memory unasked
    return [detector, recognizer, *console, _node("video_publisher", arguments)]


class Plan:
    def __init__(self, build: Callable[[Arguments], list[Process]], *arguments: str, without: str = "") -> None:
        self._build = build
        every = dict.fromkeys((*arguments, "namespace", "params_file", "use_sim_time"))
        self.arguments = tuple(name for name in every if name != without)

    def processes(self, **given: str) -> list[Process]:
        """Raises if an argument is unknown, or has a value that its node would refuse."""
        for name in given.keys() - self.arguments:
            meant = "".join(f" Did you mean {each}?" for each in get_close_matches(name, self.arguments, 1))
            raise FaceMemoryError(Code.INVALID, f"{name} is not an argument of this launch file.{meant}")
        return self._build({name: ARGUMENTS[name][0] for name in self.arguments} | given)


def _settings(executable: str) -> tuple[str, ...]:
    return tuple(each.name for each in parameters_of(executable))


_TOPICS = ("image", "depth", "camera_info")
_DETECTOR = _settings("face_detector")
_RECOGNIZER = (*_settings("face_recognizer"), *_SHORT_FOR, "console")
PLANS = {
    "face_memory": Plan(_main, *_TOPICS, *_DETECTOR, *_RECOGNIZER),
    "detector": Plan(_detector, *_TOPICS, *_DETECTOR),
    "cameras": Plan(_cameras, "cameras", *_DETECTOR, *_RECOGNIZER, without="camera"),
    "demo": Plan(_demo, *_settings("video_publisher"), *_DETECTOR, *_RECOGNIZER, without="camera"),
}


def dds_environment(profile: Path) -> dict[str, str]:
    """Selects our Fast DDS profile, unless the user has DDS settings of their own."""
    theirs = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")
    files = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
    if any(map(os.environ.get, (*theirs, "ROS_DISCOVERY_SERVER"))) or any(map(os.path.exists, files)):
        return {}
    return {profile_variable(): str(profile)}

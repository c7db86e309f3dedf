"""Turns a plan into a launch description."""

from __future__ import annotations

import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, EmitEvent, ExecuteProcess, GroupAction, OpaqueFunction
from launch.events import matches_action
from launch.events.process import ShutdownProcess
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage
from launch_ros.utilities import prefix_namespace

from face_memory.errors import Code, FaceMemoryError
from face_memory.ros.local import dds_profile
from face_memory.ros.plans import ARGUMENTS, PLANS, Process, dds_environment
from face_memory.ros.process import CANNOT_START, WRONG_PARAMETER
from launch import LaunchDescription

# Arguments that launch itself reads.
_OF_LAUNCH = {
    "launch-prefix",
    "launch-prefix-filter",
    "emulate_tty",
    "sigterm_timeout",
    "sigkill_timeout",
    "ros_namespace",
}


def describe(name: str, large_frames: bool = False) -> LaunchDescription:
    plan = PLANS[name]
    environment = dds_environment(dds_profile()) if large_frames else {}

    def start(context: Any) -> list[Any]:
        known, included = context.launch_configurations, _is_included(context)
        given = {each: known[each] for each in plan.arguments}
        if included:  # the other names may be the parent's own
            _warn_of_near_misses(known, plan.arguments)
        else:
            typed = {each.partition(":=")[0] for each in context.argv} - _OF_LAUNCH
            given |= {each: known[each] for each in typed}
        # Absolute, because a named detector's remappings and the console do not follow a pushed namespace.
        given["namespace"] = prefix_namespace(known.get("ros_namespace") or "/", given["namespace"]) or "/"
        return [_action(each, environment, included) for each in plan.processes(**given)]

    declared = [
        DeclareLaunchArgument(each, default_value=ARGUMENTS[each][0], description=ARGUMENTS[each][1])
        for each in plan.arguments
    ]
    # The group keeps our defaults from a launch file that includes this one.
    return LaunchDescription([GroupAction([*declared, OpaqueFunction(function=start)])])


def _is_included(context: Any) -> bool:
    """False only if the command line names this very file. Launch itself does not tell."""
    file = Path(context.locals.current_launch_file_path)
    by_package = ("face_memory", file.name) in zip(sys.argv, sys.argv[1:], strict=False)
    return not by_package and not any(Path(each).absolute() == file for each in sys.argv[1:])


def _warn_of_near_misses(known: dict[str, Any], arguments: tuple[str, ...]) -> None:
    for name in known.keys() - ARGUMENTS.keys():
        for meant in get_close_matches(name, arguments, 1, cutoff=0.85):
            get_logger("face_memory").warning(f"{name} is not an argument of face_memory. Did you mean {meant}?")


def _action(process: Process, environment: dict[str, str], included: bool) -> Any:
    common = {"output": "screen", "additional_env": {"PYTHONUNBUFFERED": "1", **environment}}
    if process.namespace is None:
        return ExecuteProcess(
            cmd=[ExecutableInPackage(process.executable, "face_memory"), *process.arguments], **common
        )

    def on_exit(exited: Any, context: Any) -> Any:
        if context.is_shutdown or exited.returncode not in (CANNOT_START, WRONG_PARAMETER):
            return None
        if included and exited.returncode == CANNOT_START:  # no respawn, and the rest of the robot goes on
            return EmitEvent(event=ShutdownProcess(process_matcher=matches_action(exited.action)))
        # After a Shutdown action launch exits 0. Only an exception makes it fail.
        raise FaceMemoryError(Code.INVALID, f"{process.executable} cannot start. Its own message above says why")

    values = {name: ParameterValue(value, value_type=type(value)) for name, value in process.parameters.items()}
    return Node(
        package="face_memory",
        executable=process.executable,
        name=process.executable,
        namespace=process.namespace,
        parameters=[each for each in (process.params_file, values) if each],
        remappings=list(process.remappings.items()),
        respawn=True,
        respawn_delay=2.0,
        on_exit=on_exit,
        **common,
    )

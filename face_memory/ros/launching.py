"""Turns a plan into a launch description."""

from __future__ import annotations

from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage

from face_memory.ros.local import dds_profile
from face_memory.ros.plans import ARGUMENTS, PLANS, Process, dds_environment
from face_memory.ros.process import WRONG_PARAMETER
from launch import LaunchDescription


def describe(name: str, large_frames: bool = False) -> LaunchDescription:
    plan = PLANS[name]
    environment = dds_environment(dds_profile()) if large_frames else {}

    def start(context: Any) -> list[Any]:
        given = {each: context.launch_configurations[each] for each in plan.arguments}
        return [_action(each, environment) for each in plan.processes(**given)]

    declared = [
        DeclareLaunchArgument(each, default_value=ARGUMENTS[each][0], description=ARGUMENTS[each][1])
        for each in plan.arguments
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _action(process: Process, environment: dict[str, str]) -> Any:
    common = {"output": "screen", "additional_env": {"PYTHONUNBUFFERED": "1", **environment}}
    if process.namespace is None:
        return ExecuteProcess(
            cmd=[ExecutableInPackage(process.executable, "face_memory"), *process.arguments], **common
        )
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
        on_exit=lambda exited, _: Shutdown(reason="wrong parameter") if exited.returncode == WRONG_PARAMETER else None,
        **common,
    )

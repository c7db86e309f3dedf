"""What differs between ROS distributions and DDS vendors."""

from __future__ import annotations

import os
from importlib.metadata import version
from pathlib import Path


def profile_variable() -> str:
    """Fast DDS 3, which came with Kilted and its rclpy 9, has a new name for it, and ROS warns of the old one."""
    renamed = int(version("rclpy").split(".")[0]) >= 9
    return "FASTDDS_DEFAULT_PROFILES_FILE" if renamed else "FASTRTPS_DEFAULT_PROFILES_FILE"


def this_machine_only() -> dict[str, str]:
    """The environment that keeps other machines from discovering a process. Humble knows only the older variable."""
    older = {"ROS_LOCALHOST_ONLY": "1"} if os.environ.get("ROS_DISTRO") == "humble" else {}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", **older}


def cure_for_lost_frames(rmw: str) -> str:
    profile = Path(os.environ.get(profile_variable(), ""))
    if "fastrtps" in rmw and not (profile.is_file() and b"segment_size" in profile.read_bytes()):
        first = f"Start the camera with face_memory's config/fastdds.xml ({profile_variable()})"
    elif "fastrtps" in rmw:
        first = "Check that the camera runs on this machine, with this node's DDS settings"
    elif "cyclonedds" in rmw:
        first = "Raise net.core.rmem_max and Cyclone's SocketReceiveBufferSize"
    else:
        first = "Raise the middleware's buffer sizes"
    return f"{first}, or use a reliable or compressed topic"

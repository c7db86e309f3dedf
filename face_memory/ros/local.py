"""Starts a plan's processes without `ros2 launch`, which has no wheel on PyPI."""

from __future__ import annotations

import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ament_index_python.packages import get_package_prefix, get_package_share_directory

from face_memory.ros.plans import Process

T = TypeVar("T")


def dds_profile() -> Path:
    return Path(get_package_share_directory("face_memory"), "config", "fastdds.xml")


def command(process: Process) -> list[str]:
    executable = Path(get_package_prefix("face_memory"), "lib", "face_memory", process.executable)
    return [sys.executable, str(executable), *process.command_line()]


def stop(child: subprocess.Popen[Any], how: int = signal.SIGTERM) -> int:
    child.send_signal(how)
    try:
        return child.wait(15)
    except subprocess.TimeoutExpired:
        child.kill()
        return child.wait()


def wait_for(condition: Callable[[], T], what: str, timeout: float = 30.0) -> T:
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(0.005)
    return result

"""The shipped DDS profile, and what the detector says about lost frames."""

import os
import subprocess
import sys
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest
from rclpy.utilities import get_rmw_implementation_identifier
from robot import isolated

from face_memory.ros.dds import cure_for_lost_frames, profile_variable, this_machine_only
from face_memory.ros.local import dds_profile
from face_memory.ros.losses import Losses
from face_memory.ros.plans import dds_environment

fast_dds = pytest.mark.skipif(get_rmw_implementation_identifier() != "rmw_fastrtps_cpp", reason="is about Fast DDS")
NODE = """
import psutil, rclpy
rclpy.init()
node, process = rclpy.create_node("node"), psutil.Process()
print(sorted(each.laddr.ip for each in psutil.net_connections()))
print(max((each.size for each in process.memory_maps() if "/dev/shm/" in each.path), default=0))
"""


def sockets_and_segment(environment):
    """Of a node in a network of its own: the addresses that it listens on, and its largest shared memory."""
    plain = {name: value for name, value in os.environ.items() if name != profile_variable()}
    words = [*isolated(), sys.executable, "-c", NODE]
    done = subprocess.run(words, env=plain | environment, capture_output=True, text=True, check=True, timeout=60)
    assert "PROFILES_FILE" not in done.stderr  # a deprecation
    sockets, segment = done.stdout.splitlines()[-2:]
    return sockets, int(segment)


@fast_dds
@pytest.mark.parametrize(
    "restriction",
    [
        {"ROS_LOCALHOST_ONLY": "1"},
        {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"},
        # As ROS_LOCALHOST_ONLY does on Humble, this replaces only the built-in transports.
        {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_LOCALHOST_ONLY": "0", "FASTDDS_BUILTIN_TRANSPORTS": "SHM"},
    ],
)
def test_the_profile_enlarges_shared_memory_and_opens_no_socket_of_its_own(restriction):
    sockets, segment = sockets_and_segment(restriction)
    with_profile = sockets_and_segment(restriction | {profile_variable(): str(dds_profile())})
    assert with_profile[0] == sockets
    assert segment < 64e6 < with_profile[1]


def test_a_robots_own_dds_settings_are_never_overridden(monkeypatch):
    assert dds_environment(Path("ours.xml")) == {}
    monkeypatch.delenv(profile_variable())
    assert dds_environment(Path("ours.xml")) == {profile_variable(): "ours.xml"}


def test_the_demo_stays_on_this_machine_on_humble_too(monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "humble")
    assert this_machine_only()["ROS_LOCALHOST_ONLY"] == "1"


def test_the_profile_is_advised_only_under_fast_dds_and_only_if_it_is_not_in_use(monkeypatch):
    assert "fastdds.xml" not in cure_for_lost_frames("rmw_fastrtps_cpp")
    monkeypatch.delenv(profile_variable())
    assert "fastdds.xml" in cure_for_lost_frames("rmw_fastrtps_cpp")
    assert "rmem_max" in cure_for_lost_frames("rmw_cyclonedds_cpp")
    assert not any("fastdds" in cure_for_lost_frames(each) for each in ("rmw_cyclonedds_cpp", "rmw_zenoh_cpp"))


# Frames missed before each that came, from a best-effort VGA camera under Fast DDS's defaults.
RECORDED = [1, 4, 1, 1, 1, 3, 5, 2, 1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 2, 1, 8, 1, 1, 2, 3, 2, 2, 3, 4, 1, 1, 1, 2, 2]


def warnings(missed, numbered=False, waited=True):
    """Whether losses are called heavy after each frame of a 30 Hz camera whose stamps jitter."""
    losses, jitter = Losses(), np.random.default_rng(0).normal(0, 0.002, len(missed))
    for count, number, error in zip(missed, accumulate(each + 1 for each in missed), jitter, strict=True):
        losses.add(1000 + number / 30 + error, count if numbered else None, waited)
        yield losses.heavy


@pytest.mark.parametrize("numbered", [True, False])
def test_losses_are_noticed_with_and_without_message_numbers_until_they_stop(numbered):
    said = list(warnings(RECORDED + [0] * 30, numbered))
    assert said[len(RECORDED) - 1] and not said[-1]
    assert not any(warnings(RECORDED, numbered, waited=False))  # those were skipped because we were busy


@pytest.mark.parametrize(
    "missed", [[0] * 200, [0] * 50 + [2] * 50, [0] * 50 + [300] + [0] * 50], ids=["steady", "slows down", "pauses"]
)
def test_a_cameras_own_pace_is_not_taken_for_losses(missed):
    assert not any(warnings(missed))

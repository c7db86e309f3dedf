"""Real nodes, as processes, over real DDS. `robot` (see robot.py) starts them and plays the camera."""

import os
from importlib.util import find_spec

import pytest

MISSING = [name for name in ("rclpy", "face_memory.msg", "nimfa") if not find_spec(name)]

# Fast DDS drops the shared-memory port of a process that gets no CPU for a second or two, and sends what was lost only
# after its next heartbeat. At the default of 3 s, that leaves a gap in the frames longer than `camera_timeout`.
QUICK_REPAIR = """
  <data_writer profile_name="quick_repair" is_default_profile="true">
    <times><{0}><sec>0</sec><nanosec>200000000</nanosec></{0}></times>
  </data_writer>
</profiles>"""


class Unavailable(pytest.Module):
    def collect(self):
        give_up = pytest.fail if os.environ.get("FACE_MEMORY_NO_SKIP") else pytest.skip
        give_up(f"needs {', '.join(MISSING)}, which `make test` sets up")


if MISSING and int(pytest.__version__.split(".")[0]) < 7:  # Humble's

    def pytest_pycollect_makemodule(path, parent):
        return Unavailable.from_parent(parent, fspath=path)

elif MISSING:

    def pytest_pycollect_makemodule(module_path, parent):
        return Unavailable.from_parent(parent, path=module_path)


@pytest.fixture(scope="session", autouse=True)
def own_ros_network(tmp_path_factory):
    """Nothing here is seen from another machine, or by a robot that runs on this one."""
    from face_memory.ros.dds import profile_variable, this_machine_only
    from face_memory.ros.local import dds_profile

    heartbeat = "heartbeat_period" if profile_variable().startswith("FASTDDS") else "heartbeatPeriod"
    profile = tmp_path_factory.mktemp("dds") / "profile.xml"
    profile.write_text(dds_profile().read_text().replace("</profiles>", QUICK_REPAIR.format(heartbeat)))
    profiles = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", *profiles):
        os.environ.pop(name, None)
    os.environ.update(
        this_machine_only() | {profile_variable(): str(profile)},
        ROS_DOMAIN_ID=str(70 + os.getpid() % 30),
        ROS_LOG_DIR=str(tmp_path_factory.mktemp("ros_log")),
    )


@pytest.fixture
def robot(tmp_path):
    from robot import Robot

    with Robot(tmp_path) as running:
        yield running


@pytest.fixture(scope="module")
def shared_robot(tmp_path_factory):
    from robot import Robot

    with Robot(tmp_path_factory.mktemp("robot")) as running:
        yield running

"""What an integrator has after rosdep, colcon and copying the systemd unit."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest
from robot import ALAN, Camera, names, portrait

ROOT = Path(__file__).parents[2]
MODULE_OF_KEY = {"python3-opencv": "cv2", "python3-pil": "PIL"}
# Refuses to our own code, not counting the generated messages, anything in ABSENT, as if it were not installed.
SITECUSTOMIZE = """
import builtins, importlib.util, re

def guarded(real):
    def call(name, *arguments, **keywords):
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if name.split(".")[0] in ABSENT and re.match("face_memory.(?!msg|srv|action)", caller):
            if real is not real_import:
                return None
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return real(name, *arguments, **keywords)
    return call

real_import = builtins.__import__
builtins.__import__, importlib.util.find_spec = guarded(real_import), guarded(importlib.util.find_spec)
"""


def without(modules, folder):
    (folder / "sitecustomize.py").write_text(f"import sys\nABSENT = {set(modules)!r}\n{SITECUSTOMIZE}")
    return os.environ | {"PYTHONPATH": f"{folder}:{os.environ.get('PYTHONPATH', '')}"}


@pytest.mark.parametrize("engine", ["auto", "classic"])
def test_what_rosdep_installs_is_enough_to_name_someone(robot, engine):
    manifest = ElementTree.parse(ROOT / "package.xml").getroot()
    keys = [each.text for each in manifest if each.tag in ("depend", "exec_depend")]
    declared = {MODULE_OF_KEY.get(key, key.removeprefix("python3-")) for key in keys}
    absent = packages_distributions().keys() - declared - {"face_memory"} - sys.stdlib_module_names
    camera = robot.start(engine, env=without(absent, robot.folder))
    robot.enroll("Alan", ALAN)
    assert names(camera.hold(portrait(ALAN), 30)) == ["Alan"]
    assert robot.diagnosis("face_recognizer")[1]["engine"] == "classic"
    assert not any("Traceback" in each.log for each in robot.children)


def test_a_missing_dependency_is_named_in_one_line(robot):
    detector = robot.start_detector(env=without(["cv2"], robot.folder))
    assert detector.process.wait(30) == 1
    assert "cv2" in detector.log and "rosdep install" in detector.log and "Traceback" not in detector.log


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
def test_symlink_install_links_every_file_of_the_python_package(tmp_path):
    """Runs only ament's linking step, since compiling the messages takes minutes."""
    options = ["-DAMENT_CMAKE_SYMLINK_INSTALL=1", "-DBUILD_TESTING=0", f"-DPython3_EXECUTABLE={sys.executable}"]
    words = ["cmake", "-Wno-dev", "-S", ROOT, "-B", tmp_path, f"-DCMAKE_INSTALL_PREFIX={tmp_path}/install", *options]
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    script = tmp_path / "ament_cmake_symlink_install" / "ament_cmake_symlink_install.cmake"
    functions, *steps = script.read_text().split("\n# install(")
    script.write_text("\n# install(".join([functions, *(each for each in steps if f'"{ROOT}/face_memory/' in each)]))
    subprocess.run(["cmake", "-P", script], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    linked = {path.resolve() for path in (tmp_path / "install").rglob("*") if path.is_symlink()}
    package = (ROOT / "face_memory").resolve()
    sources = {path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc"}
    assert linked == sources - {package / "__init__.py"}


@pytest.mark.skipif(not shutil.which("ros2"), reason="needs the ros2 command")
def test_the_units_command_runs_the_nodes_on_this_machine_only_and_stops_on_its_signal(robot):
    lines = [line.partition("=") for line in (ROOT / "config" / "face-memory.service").read_text().splitlines()]
    unit = {key: value for key, _, value in lines}
    variables = dict(shlex.split(value)[0].split("=", 1) for key, _, value in lines if key == "Environment")
    assert {"ROS_DOMAIN_ID", "RMW_IMPLEMENTATION"} <= variables.keys()
    assert (variables["ROS_AUTOMATIC_DISCOVERY_RANGE"], variables["ROS_LOCALHOST_ONLY"]) == ("LOCALHOST", "1")
    assert unit["ExecStartPre"].endswith(f"enable-linger {unit['User']}")

    (robot.folder / "install").mkdir()
    (robot.folder / "install" / "setup.bash").touch()  # this workspace is sourced already
    arguments = f"image:={robot.topic} namespace:={robot.namespace} database:={robot.database} engine:=classic"
    ours = {"WORKSPACE": str(robot.folder), "ARGUMENTS": arguments, "ROS_DOMAIN_ID": os.environ["ROS_DOMAIN_ID"]}
    words = shlex.split(unit["ExecStart"].replace("$$", "$"))
    service = robot.run(words, env=os.environ | variables | ours, stdin=subprocess.DEVNULL)
    robot.callback(service.stop, signal.SIGINT)
    Camera(robot, robot.topic).connect()
    nodes = psutil.Process(service.process.pid).children()
    assert service.stop(signal.Signals[unit["KillSignal"]]) == 0
    assert len(nodes) == 2 and not any(each.is_running() for each in nodes)

"""The launch files: held to the nodes without `ros2`, and run for real where it is installed."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import psutil
import pytest
import yaml
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from robot import ALAN, Camera, command, names, portrait, to_message, wait_for

from face_memory.api import FaceMemory
from face_memory.errors import FaceMemoryError
from face_memory.ros.parameters import LIVE, PARAMETERS, defaults_file, parameters_of
from face_memory.ros.plans import ARGUMENTS, PLANS
from face_memory.ros.services import SERVICES

ROOT = Path(__file__).parents[2]
needs_ros2 = pytest.mark.skipif(not shutil.which("ros2"), reason="needs the ros2 command")


@pytest.fixture
def video(tmp_path):
    path = tmp_path / "alan.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 30, (640, 480))
    for _ in range(30):
        writer.write(portrait(ALAN))
    writer.release()
    return path


def arguments_for(name, robot, video):
    given = {
        "namespace": robot.namespace,
        "database": str(robot.database),
        "engine": "classic",
        "image": robot.topic,
        "cameras": f"front={robot.topic}",
        "source": str(video),
        "params_file": str(ROOT / "config" / "face_memory.yaml"),
        "use_sim_time": "false",
        "tf": "false",
        "vision_msgs": "false",
        "hri": "false",
    }
    return {key: value for key, value in given.items() if key in PLANS[name].arguments}


def test_each_launch_file_describes_the_plan_of_its_name():
    files = {path.name.removesuffix(".launch.py"): path.read_text() for path in ROOT.glob("launch/*.launch.py")}
    assert files.keys() == PLANS.keys()
    assert all(f'describe("{name}"' in text for name, text in files.items())


@pytest.mark.parametrize("name", PLANS)
def test_a_plans_executables_exist_and_declare_its_parameters(name, robot, video):
    processes = PLANS[name].processes(**arguments_for(name, robot, video))
    for process in processes:
        robot.run(command(process))
    for process in processes:
        service = f"{process.namespace}/{process.executable}/get_parameters"
        values = robot.client.call(GetParameters, service, names=list(process.parameters)).values
        assert [parameter_value_to_python(each) for each in values] == list(process.parameters.values())


def test_the_config_file_holds_the_defaults():
    text = (ROOT / "config" / "face_memory.yaml").read_text()
    assert text == defaults_file() + "\n", "run: python -m face_memory.ros.parameters > config/face_memory.yaml"


def test_the_reference_page_has_every_argument_and_service():
    page = (ROOT / "docs" / "ros.md").read_text()
    assert [each for each in (*(ARGUMENTS.keys() - PARAMETERS), *LIVE, *SERVICES) if f"`{each}`" not in page] == []


def test_an_empty_argument_keeps_the_params_file_and_the_console_opens_the_same_database(tmp_path):
    file, mine = tmp_path / "mine.yaml", {"database": "/data/mine.db", "read_only": True}
    file.write_text(yaml.safe_dump({"robot": {"face_recognizer": {"ros__parameters": mine}}}))
    _, recognizer, console = PLANS["face_memory"].processes(params_file=str(file), console="true", namespace="robot")
    assert recognizer.parameters == {}
    assert " ".join(console.arguments) == "--db /data/mine.db --engine auto console --namespace robot --read-only"


def test_the_demo_learns_from_a_file_only_into_a_database_that_is_named(video):
    assert PLANS["demo"].processes(source=str(video))[1].parameters == {"learning": False}
    assert PLANS["demo"].processes(source=str(video), database="try.db")[1].parameters == {"database": "try.db"}


@pytest.mark.parametrize("name", PARAMETERS)
def test_every_parameter_is_an_argument_that_reaches_each_node_that_has_it(name):
    default = "door" if name == "camera" else PARAMETERS[name].default
    value = "text" if default == "" else default
    plan = PLANS["face_memory" if name == "camera" else "demo"]
    for process in plan.processes(**{name: str(value)}):
        has_it = PARAMETERS[name] in parameters_of(process.executable)
        assert process.parameters.get(name) == (value if has_it else None)


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"read_only": "yes"}, "read_only must be true or false"),
        ({"threads": "1.5"}, "threads must be a whole number from 1 to 64"),
        ({"visit_timeout": "nan"}, "visit_timeout must be a number"),
        ({"rotation": "45"}, "rotation must be one of"),
        ({"readonly": "true"}, "Did you mean read_only"),
    ],
)
def test_a_wrong_argument_is_refused_before_anything_starts(given, complaint):
    with pytest.raises(FaceMemoryError, match=complaint):
        PLANS["face_memory"].processes(**given)


@pytest.mark.parametrize("cameras", ["front", "a=/x,a=/y", "1st=/x"])
def test_a_wrong_list_of_cameras_is_refused(cameras):
    with pytest.raises(FaceMemoryError, match="name"):
        PLANS["cameras"].processes(cameras=cameras)


@pytest.mark.parametrize("case", ["classic", "neural", "video"])
def test_the_demo_names_people_and_saves_a_picture(case, video, tmp_path, request):
    folder = request.getfixturevalue("models") if case == "neural" else tmp_path
    words = [sys.executable, "-m", "face_memory.ros.demo", "--picture", tmp_path / "demo.png"]
    words += ["--source", video, "--seconds", "4"] if case == "video" else []
    environment = os.environ | {"FACE_MEMORY_MODEL_DIR": str(folder), "XDG_DATA_HOME": str(tmp_path / "own")}
    output = subprocess.run(words, env=environment, stdout=subprocess.PIPE, text=True, timeout=180, check=True).stdout
    expected = ["enrolled Guest"] if case == "video" else ["Alan left", "Ben left", "A stranger arrived"]
    assert all(each in output for each in expected), output
    assert cv2.imread(str(tmp_path / "demo.png")).shape == (480, 640, 3)
    assert not (tmp_path / "own").exists()


def launch(robot, name, **arguments):
    """`name` is one of ours, or a path."""
    file = [name] if isinstance(name, Path) else ["face_memory", f"{name}.launch.py"]
    words = ["ros2", "launch", *file, *(f"{k}:={v}" for k, v in arguments.items())]
    child = robot.run(words, stdin=subprocess.DEVNULL)
    robot.callback(child.stop, signal.SIGINT)  # on SIGTERM, launch would leave its nodes running
    return child


def ros2(*words):
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    return subprocess.run(
        ["ros2", *words], env=environment, capture_output=True, text=True, timeout=60, check=True
    ).stdout


@needs_ros2
@pytest.mark.parametrize("name", PLANS)
def test_ros2_launch_gives_names_and_ends_cleanly(name, robot, video):
    launched = launch(robot, name, **arguments_for(name, robot, video))
    if name == "detector":
        robot.start_recognizer()
    robot.enroll("Alan", ALAN)
    with Camera(robot, robot.topic).playing(portrait(ALAN)):
        wait_for(lambda: robot.present == ["Alan"], "a name")
        assert launched.stop(signal.SIGINT) == 0
    assert "Traceback" not in launched.log and "process has died" not in launched.log


@needs_ros2
def test_ros2_launch_respawns_a_node_that_dies_and_the_ros2_commands_work(robot, video):
    launched = launch(robot, "face_memory", **arguments_for("face_memory", robot, video))
    camera, prefix = Camera(robot, robot.topic).connect(), robot.namespace
    with camera.playing(portrait(ALAN)):
        enrolled = ros2("service", "call", f"{prefix}/enroll", "face_memory/srv/Enroll", "{name: Alan}")
        assert "success=True" in enrolled
        assert "name='Alan'" in ros2("service", "call", f"{prefix}/identify", "face_memory/srv/Identify")
        assert "name: Alan" in ros2(
            "topic", "echo", "--no-daemon", "--once", f"{prefix}/identities", "face_memory/msg/IdentityArray"
        )
    assert "Alan" in ros2("run", "face_memory", "face-memory", "--db", str(robot.database), "people")
    for pid in re.findall(r"process started with pid \[(\d+)\]", launched.log):
        psutil.Process(int(pid)).kill()
    assert names(camera.connect().hold(portrait(ALAN), 30)) == ["Alan"]


@needs_ros2
def test_settings_given_to_ros2_launch_reach_the_nodes(robot, video):
    given = {"read_only": "true", "rotation": "90", "visit_timeout": "7", "sigterm_timeout": "9"}
    FaceMemory(robot.database, "classic").close()
    launch(robot, "face_memory", **arguments_for("face_memory", robot, video), **given)
    assert robot.call("enroll", name="Alan", images=[to_message(portrait(ALAN))]).code == "read_only"
    reply = robot.client.call(GetParameters, "face_recognizer/get_parameters", names=list(given)[:3])
    assert [parameter_value_to_python(each) for each in reply.values] == [True, "90", 7.0]


@needs_ros2
@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("detector", {"engine": "best"}, "engine must be one of"),
        ("detector", {"params_file": "{folder}/wrong.yaml"}, "max_rate must be a number"),
        ("detector", {"max_rat": "5"}, "Did you mean max_rate?"),
        (ROOT / "launch" / "detector.launch.py", {"database": "people.db"}, "database is not an argument"),
        ("face_memory", {"database": "{folder}/wrong.yaml"}, "wrong.yaml"),
    ],
)
def test_what_a_restart_cannot_cure_is_said_once_and_ros2_launch_fails(robot, name, given, cause):
    (robot.folder / "wrong.yaml").write_text("/**:\n  ros__parameters:\n    max_rate: fast\n")
    given = {key: value.format(folder=robot.folder) for key, value in given.items()}
    launched = launch(robot, name, **{"namespace": robot.namespace, "engine": "classic", **given})
    assert launched.process.wait(60) == 1
    assert launched.log.count(cause) == 1 and "Traceback" not in launched.log


def documented_include(robot, **changes):
    """The launch file that docs/ros.md shows, in the robot's namespace and with these arguments."""
    (text,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "ros.md").read_text(), re.DOTALL)
    given = {"database": str(robot.database), "engine": "classic", "image": robot.topic, **changes}
    text = text.replace('"robot1"', repr(robot.root[1:])).replace("}.items()", f", **{given!r}}}.items()")
    (robot.folder / "robot.launch.py").write_text(text)
    return robot.folder / "robot.launch.py"


@needs_ros2
def test_the_documented_include_works_under_a_pushed_namespace(robot):
    launched = launch(robot, documented_include(robot, visit_timout="5"))
    assert Camera(robot, robot.topic).connect().show(portrait(ALAN)).camera == "head"
    assert robot.state("head/face_detector") == "active"
    launched.says("Did you mean visit_timeout?")


@needs_ros2
def test_an_include_that_cannot_start_is_not_respawned_and_leaves_the_rest_running(robot):
    robot.database.write_bytes(b"not a database" * 100)
    launched = launch(robot, documented_include(robot))
    launched.says("process has died")
    for _ in range(6):  # a second each, and a respawn comes after two
        robot.diagnosis("head/face_detector")
    assert launched.log.count("process started") == 2 and launched.stop(signal.SIGINT) == 0


UNSCOPED = """<launch>
  <push_ros_namespace namespace="{robot.root}"/>
  <include file="$(find-pkg-share face_memory)/launch/cameras.launch.py">
    <arg name="cameras" value="front={robot.topic}"/>
    <arg name="database" value="{robot.database}"/>
    <arg name="engine" value="classic"/>
  </include>
  <arg name="namespace" default="mine"/>
  <arg name="use_sim_time" default="mine"/>
  <arg name="params_file" default="mine"/>
  <executable cmd="echo parent: $(var namespace) $(var use_sim_time) $(var params_file)" output="screen"/>
</launch>"""


@needs_ros2
def test_an_unscoped_include_leaves_no_defaults_in_its_parent(robot):
    (robot.folder / "robot.launch.xml").write_text(UNSCOPED.format(robot=robot))
    launch(robot, robot.folder / "robot.launch.xml").says("parent: mine mine mine")
    assert Camera(robot, robot.topic).connect().show(portrait(ALAN)).camera == "front"

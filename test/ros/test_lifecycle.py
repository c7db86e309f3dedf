import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from rcl_interfaces.srv import DescribeParameters
from robot import ALAN, BEN, CARL, EMPTY, Camera, names, portrait, scene, to_message, wait_for

from face_memory.ros.parameters import parameters_of

NODES = ("face_detector", "face_recognizer")


def cpu_seconds(robot):
    return sum(sum(psutil.Process(each.process.pid).cpu_times()[:2]) for each in (robot.detector, robot.recognizer))


def test_every_transition_works_repeatedly(robot):
    robot.start_detector(autostart=False)
    robot.start_recognizer(autostart=False)
    camera = Camera(robot, robot.topic)
    assert [robot.state(node) for node in NODES] == ["unconfigured"] * 2
    assert not robot.transition("face_detector", number=Transition.TRANSITION_DEACTIVATE)
    for turn in range(2):
        assert robot.call("list_people").code == "inactive"
        assert robot.set_parameter("face_detector", "camera", f"turn{turn}").successful
        assert all(robot.transition(node, "configure") for node in NODES)
        for _ in range(2):
            assert all(robot.transition(node, "activate") for node in NODES)
            if not robot.people():
                robot.enroll("Alan", ALAN)
            answer = camera.connect().hold(portrait(ALAN), 30)
            assert (answer.camera, names(answer)) == (f"turn{turn}", ["Alan"])
            assert all(robot.transition(node, "deactivate") for node in NODES)
            wait_for(lambda: robot.present == [] and robot.story()[-1:] == [("left", "Alan")], "LEFT")
        assert all(robot.transition(node, "cleanup") for node in NODES)
    assert all(robot.transition(node, "shutdown") and robot.state(node) == "finalized" for node in NODES)
    assert (robot.detector.stop(), robot.recognizer.stop()) == (0, 0)


def test_deactivated_nodes_use_almost_no_cpu(robot):
    with robot.start().playing(portrait(ALAN)):
        assert all(robot.transition(node, "deactivate") for node in NODES)
        before = cpu_seconds(robot)
        time.sleep(2)
        assert cpu_seconds(robot) - before < 0.1


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_mid_frame_and_mid_service_exits_cleanly(robot, how):
    with robot.start().playing(portrait(ALAN)), ThreadPoolExecutor() as pool:
        pool.submit(robot.call, "enroll", wait=3, name="Nobody", camera="unplugged", timeout=60.0)
        wait_for(lambda: robot.present == [""], "the visit")
        for child in (robot.recognizer, robot.detector):
            assert child.stop(how) == 0 and "Traceback" not in child.log
    wait_for(lambda: len(robot.events) >= 2, "LEFT")
    assert robot.story() == [("arrived", ""), ("left", "")]


LISTENER = """
import sys
from face_memory.msg import IdentityEvent
from face_memory.ros.client import Client
client = Client(sys.argv[1])
client.subscribe(IdentityEvent, "events", print)
client.meet("face_recognizer")
print("listening", flush=True)
sys.stdin.read()
"""


def test_a_stopping_node_waits_for_a_stalled_subscriber_to_confirm_the_left_but_not_for_ever(robot):
    camera = robot.start(camera_timeout=600.0)
    camera.hold(portrait(ALAN), 60)
    wait_for(lambda: robot.events, "the visit")
    listener = robot.run([sys.executable, "-c", LISTENER, robot.namespace], stdin=subprocess.PIPE)
    listener.says("listening")
    listener.process.send_signal(signal.SIGSTOP)
    robot.callback(listener.process.send_signal, signal.SIGCONT)
    start = time.monotonic()
    assert robot.recognizer.stop(signal.SIGINT) == 0
    assert time.monotonic() - start > 3  # a busy machine only makes it longer


def test_live_parameters_and_no_others_can_be_set_while_the_nodes_run(robot):
    robot.start()
    for node in NODES:
        for each in parameters_of(node):
            accepted = robot.set_parameter(node, each.name, each.default).successful
            assert accepted == each.metadata["live"], each.name


def test_visit_timeout_changes_a_running_visit(robot):
    camera = robot.start(visit_timeout=3600.0, camera_timeout=600.0)
    camera.hold(portrait(ALAN), 60)
    for _ in range(10):
        camera.stamp += 1
        camera.show(EMPTY)
    wait_for(lambda: robot.present == [""], "the visit")
    assert robot.story() == [("arrived", "")]
    assert robot.set_parameter("face_recognizer", "visit_timeout", 1).successful
    robot.everyone_leaves()


def test_a_stopped_node_leaves_the_graph_at_once(robot):
    def running():
        return {name for name, space in robot.node.get_node_names_and_namespaces() if space == robot.namespace}

    robot.start()
    wait_for(lambda: running() >= set(NODES), "the nodes")
    for child in (robot.recognizer, robot.detector):
        child.stop(signal.SIGINT)
    wait_for(lambda: not running() & set(NODES), "the nodes to leave", 15)  # a dead node's lease lasts 20 s


@pytest.mark.parametrize("node", ["detector", "recognizer"])
def test_one_node_restarts_without_a_name_landing_on_the_wrong_track(robot, node):
    camera = robot.start()
    robot.enroll("Alan", ALAN)
    assert names(camera.hold(portrait(ALAN), 30)) == ["Alan"]
    getattr(robot, node).stop(signal.SIGKILL)
    since = len(robot.answers)
    getattr(robot, f"start_{node}")()
    camera.connect(portrait(CARL)).hold(portrait(CARL), 30)  # a stranger now stands just where Alan stood
    assert {name for answer in robot.answers[since:] for name in names(answer)} == {""}
    robot.everyone_leaves()
    assert names(camera.hold(portrait(ALAN), 30)) == ["Alan"]


@pytest.mark.parametrize(
    ("parameter", "complaint"),
    [
        ({"min_face_size": 3}, "min_face_size must be a whole number from 16 to 1000"),
        ({"max_rate": "fast"}, "max_rate must be a number from 0.0 to 1000.0"),
        ({"rotation": 45}, "rotation must be one of auto, 0, 90"),
    ],
)
def test_a_wrong_parameter_stops_start_up_with_its_name_and_bounds(robot, parameter, complaint):
    detector = robot.start_detector(**parameter)
    assert detector.process.wait(30) == 2
    assert complaint in detector.log and "Traceback" not in detector.log


def test_a_cause_that_may_pass_has_an_exit_code_of_its_own(robot, tmp_path):
    pytest.importorskip("openvino")
    assert robot.start_detector("neural", model_dir=str(tmp_path)).process.wait(30) == os.EX_TEMPFAIL
    assert "could not download" in robot.detector.log


def test_a_parameter_file_that_is_not_yaml_is_a_wrong_parameter(robot, tmp_path):
    (tmp_path / "bad.yaml").write_text("engine: [")
    assert robot.start_detector(arguments={"params_file": str(tmp_path / "bad.yaml")}).process.wait(30) == 2
    assert "bad.yaml" in robot.detector.log and "Traceback" not in robot.detector.log


def test_a_damaged_database_stops_start_up_and_is_left_alone(robot):
    robot.database.write_bytes(b"not a database" * 100)
    assert robot.start_recognizer().process.wait(30) == 1
    assert str(robot.database) in robot.recognizer.log and "Traceback" not in robot.recognizer.log
    assert robot.database.read_bytes() == b"not a database" * 100


def test_parameters_are_described_and_learning_can_be_frozen_at_run_time(robot):
    camera = robot.start()
    for node in NODES:
        wanted = [each.name for each in parameters_of(node)]
        described = robot.client.call(DescribeParameters, f"{node}/describe_parameters", names=wanted).descriptors
        assert len(described) == len(wanted) and all(each.description for each in described)
        assert described[wanted.index("threads")].integer_range[0].to_value == 64
    assert "unconfigured" in robot.set_parameter("face_recognizer", "database", "other.db").reason
    assert not robot.set_parameter("face_detector", "max_rate", -1.0).successful

    subject = 15  # the classic engine learns from only some of ORL's turning heads

    def views_after_a_visit():
        for frame in scene.visit([subject], range(2, 11), 8):
            camera.show(frame)
        robot.everyone_leaves()
        robot.diagnosis("face_recognizer")
        return robot.people()["Alan"].views

    enrolled = robot.enroll("Alan", subject, (2, 3)).views
    assert robot.set_parameter("face_recognizer", "learning", False).successful
    assert views_after_a_visit() == enrolled
    assert robot.set_parameter("face_recognizer", "learning", True).successful
    wait_for(lambda: views_after_a_visit() > enrolled, "a learned view")


def test_read_only_refuses_every_change_and_still_recognises(robot):
    camera = robot.start()
    robot.enroll("Alan", ALAN), robot.enroll("Ben", BEN)
    robot.recognizer.stop()
    before = robot.database.read_bytes()
    robot.start_recognizer(read_only=True)
    (face,) = camera.connect().hold(portrait(ALAN), 30).identities
    assert face.name == "Alan"
    for service, fields in {
        "enroll": {"name": "Carl", "images": [to_message(portrait(CARL))]},
        "correct": {"track_id": face.track_id, "name": "Ben"},
        "rename": {"name": "Alan", "new_name": "Al"},
        "merge": {"source": "Ben", "target": "Alan"},
        "forget": {"name": "Alan"},
    }.items():
        assert robot.call(service, **fields).code == "read_only", service
    robot.recognizer.stop()
    assert robot.database.read_bytes() == before


def test_a_hub_that_never_answers_leaves_the_classic_engine_and_a_neural_database_frozen(robot, models, tmp_path):
    robot.start_recognizer("neural")
    robot.enroll("Alan", ALAN)
    robot.recognizer.stop()
    with socket.create_server(("127.0.0.1", 0)) as hub:
        offline = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        robot.start_recognizer("auto", env=os.environ | offline, model_dir=str(tmp_path))
        robot.recognizer.says("People enrolled: 1", timeout=20)
    assert robot.recognizer.log.count("face-memory models") == 1
    status, values = robot.diagnosis("face_recognizer")
    assert (status.level, values["engine"], values["learning"]) == (DiagnosticStatus.ERROR, "classic", "False")

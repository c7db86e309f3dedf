"""Places in `map`, through the real nodes and real tf2, from a robot that turns."""

import array
import math
import os

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from face_memory.msg import Identity
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.time import Time
from robot import DAN, Camera, time_message, wait_for
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from test_places import FOCAL, rendered_at, vector

from face_memory.ros.messages import xyz

BASE, MOUNT = np.array([2.0, -1.0, 0.0]), np.array([0.1, 0.0, 1.4])  # in map, and on the base
OPTICAL = Rotation.from_quat([-0.5, 0.5, -0.5, 0.5])
HEADING = 0.7  # radians in map, toward Dan
DAN_AT = BASE + np.array([1.1 * math.cos(HEADING), 1.1 * math.sin(HEADING), 1.5])


def link(parent, child, stamp, shift, turn):
    rotation = Quaternion(**dict(zip("xyzw", turn.as_quat().tolist(), strict=True)))
    header, transform = Header(stamp=time_message(stamp), frame_id=parent), Transform(rotation=rotation)
    transform.translation = xyz(Vector3, shift)
    return TransformStamped(header=header, child_frame_id=child, transform=transform)


class Turning:
    """A robot that swings 20 degrees each way, at up to 60 degrees a second, while Dan stands still."""

    def __init__(self, robot, **parameters):
        tf2_ros = pytest.importorskip("tf2_ros")
        self.robot, self.buffer = robot, tf2_ros.Buffer()
        self.map, self.base = f"{robot.root[1:]}_map", f"{robot.root[1:]}_base"
        self._listener = tf2_ros.TransformListener(self.buffer, robot.node)
        self._tf = tf2_ros.TransformBroadcaster(robot.node)
        self._static = tf2_ros.StaticTransformBroadcaster(robot.node)
        self._static.sendTransform(link(self.base, "optical", 0, MOUNT, OPTICAL))
        robot.start_detector(arguments={"depth": f"{robot.root}/depth"})
        robot.start_recognizer(**{"target_frame": self.map, "visit_timeout": 2.0, "camera_timeout": 30.0} | parameters)
        self._depth = Camera(robot, f"{robot.root}/depth")
        robot.camera = self.camera = Camera(robot, robot.topic).connect()
        self.camera.calibrate(FOCAL)
        self.dan, self._start = robot.enroll("Dan", DAN, numbers=[1]), self.camera.stamp

    def heading(self, stamp):
        return Rotation.from_euler("z", HEADING + math.radians(20) * math.sin(3 * (stamp - self._start)))

    def look(self, tf_ahead=0.2, hidden=False):
        """One frame, after the odometry of so many seconds later. None sends no odometry."""
        stamp = self.camera.stamp + 1 / 30
        if tf_ahead is not None:
            self._tf.sendTransform(link(self.map, self.base, stamp + tf_ahead, BASE, self.heading(stamp + tf_ahead)))
        seen = OPTICAL.inv().apply(self.heading(stamp).inv().apply(DAN_AT - BASE) - MOUNT)
        frame = np.full((480, 640, 3), 50, np.uint8) if hidden else rendered_at(seen)
        millimetres = np.where((frame != 50).any(axis=2), 1000 * seen[2], 4000).astype("u2").tobytes()
        depth = Image(width=640, height=480, step=1280, encoding="16UC1", data=array.array("B", millimetres))
        self._depth.send(depth, stamp)
        return self.camera.show(frame).identities

    def find(self, tf_ahead=0.2):
        def placed():
            faces = self.look(tf_ahead)
            return [each for each in faces if each.name and each.position_source == Identity.POSITION_FROM_DEPTH]

        return wait_for(placed, "Dan's place", 60)[0]

    def person_frame(self, parent):
        """Where TF has Dan at the last frame."""
        query = parent, f"person_{self.dan.id}", Time.from_msg(time_message(self.camera.stamp))
        wait_for(lambda: self.buffer.can_transform(*query), "Dan's frame")
        return vector(self.buffer.lookup_transform(*query).transform.translation)


def error(point):
    return np.linalg.norm(point - DAN_AT)


@pytest.mark.parametrize("tf_ahead", [0.2, -0.2], ids=["tf ahead", "tf behind"])
def test_someone_who_stands_still_stays_within_10_cm_in_map_while_the_robot_turns(robot, tf_ahead):
    turning = Turning(robot, history_days=1.0)
    turning.find(tf_ahead)
    faces = [face for _ in range(65) for face in turning.look(tf_ahead)]
    measured = [each for each in faces if each.position_source == Identity.POSITION_FROM_DEPTH]
    assert len(measured) > 40 and np.ptp([each.bearing.x for each in measured]) > 0.6
    assert {(each.frame_id, each.camera_frame_id) for each in measured} == {(turning.map, "optical")}
    worst = max(error(vector(each.position)) for each in measured)
    print(f"The worst of {len(measured)} places is {100 * worst:.1f} cm off")
    assert worst < 0.1
    assert robot.diagnosis("face_recognizer")[0].level == DiagnosticStatus.OK

    turning.find(tf_ahead)
    here = robot.call("locate", name="Dan")
    assert here.present and here.point.header.frame_id == turning.map and error(vector(here.point.point)) < 0.1
    robot.everyone_leaves()
    gone, (visit, *_) = robot.call("locate", name="Dan"), robot.call("history").visits
    assert not gone.present and gone.point.point == here.point.point == visit.position
    assert gone.point.header == Header(frame_id=turning.map) and visit.frame_id == turning.map


def test_a_persons_frame_outlives_their_track(robot):
    turning = Turning(robot)
    first = turning.find()
    assert error(turning.person_frame(turning.map)) < 0.1
    for _ in range(50):
        assert not turning.look(hidden=True)
    assert error(turning.person_frame(turning.map)) < 0.1
    assert turning.find().track_id != first.track_id
    assert error(turning.person_frame(turning.map)) < 0.1


def test_without_a_target_frame_a_persons_frame_hangs_on_the_camera(robot):
    turning = Turning(robot, target_frame="")
    face = turning.find()
    assert face.frame_id == "optical" and turning.person_frame("optical") == pytest.approx(vector(face.position))


def test_a_missing_or_stale_transform_gives_a_diagnostic_and_no_place(robot):
    turning = Turning(robot)

    def without_odometry():
        for _ in range(45):
            turning.look(None)
        face = wait_for(lambda: [each for each in turning.look(None) if each.bearing.z], "a bearing")[0]
        assert face.name == "Dan" and face.position_source == Identity.POSITION_UNKNOWN
        assert not vector(face.position).any()
        robot.diagnosis("face_recognizer")  # this one may have been made before
        status, _ = robot.diagnosis("face_recognizer")
        assert status.level == DiagnosticStatus.WARN
        assert f"No transform from 'optical' to '{turning.map}'" in status.message
        found = robot.call("locate", name="Dan")
        assert found.present and not found.has_position and turning.map in found.message

    without_odometry()
    assert error(vector(turning.find().position)) < 0.1
    robot.diagnosis("face_recognizer")
    assert robot.diagnosis("face_recognizer")[0].level == DiagnosticStatus.OK
    without_odometry()


def test_places_come_again_when_a_bag_is_played_a_second_time(robot):
    turning = Turning(robot, camera_timeout=3.0)
    turning.find()
    wait_for(lambda: robot.diagnosis("face_recognizer")[1]["cameras"] == "0", "the camera to be given up")
    turning.camera.stamp -= 1000
    assert error(vector(turning.find().position)) < 0.1


def test_tf2_is_needed_only_for_a_target_frame(robot, tmp_path):
    (tmp_path / "tf2_ros.py").write_text("raise ImportError")
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"}
    assert robot.start_recognizer(env=environment, target_frame="map").process.wait(30) == 1
    assert "target_frame needs the package tf2_ros_py" in robot.recognizer.log
    assert robot.start_recognizer(env=environment).says("People enrolled")

"""Any camera, in any state. The pixel formats themselves are tested with the decoder."""

import array
import os
import sys
import time

import cv2
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from face_memory.msg import FaceArray
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from rclpy.utilities import get_rmw_implementation_identifier
from robot import ALAN, EMPTY, Camera, names, portrait, to_message, wait_for
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from face_memory.ros.dds import profile_variable
from face_memory.ros.images import to_bgr

FRAME = portrait(ALAN)


@pytest.fixture(scope="module")
def alan(shared_robot):
    shared_robot.start(camera_timeout=600.0)
    shared_robot.enroll("Alan", ALAN)
    return shared_robot


def raw(pixels, encoding, width=640, **more):
    step = pixels[0].nbytes
    return Image(width=width, height=480, step=step, encoding=encoding, data=array.array("B", pixels.tobytes()), **more)


def test_encodings_and_resolutions_may_change_mid_stream(alan):
    grey = FRAME[..., 0]
    for frame in (
        raw(grey, "mono8"),
        raw((grey.astype("u2") * 4).astype(">u2"), "mono16", is_bigendian=1),
        raw(cv2.copyMakeBorder(FRAME.reshape(480, -1), 0, 0, 0, 4, cv2.BORDER_CONSTANT), "rgb8", width=641),
        raw(cv2.merge([grey, grey * 0 + 128]), "yuv422_yuy2"),
        raw(grey, "bayer_rggb8"),
        to_message(cv2.resize(FRAME, (1280, 960))),
    ):
        alan.everyone_leaves()
        assert names(alan.camera.hold(frame, 30)) == ["Alan"], frame.encoding


def test_each_kind_of_bad_frame_gives_one_error_and_the_next_frame_works(alan):
    truncated = to_message(FRAME)
    truncated.data = truncated.data[:1000]
    for bad, cause in (
        (truncated, "truncated"),
        (Image(), "empty"),
        (raw(FRAME[..., 0].astype("u2"), "16UC1"), "depth"),
    ):
        with alan.camera.playing(bad):
            alan.detector.says(cause)
            status, _ = alan.diagnosis("face_detector")
        assert status.level != DiagnosticStatus.OK
        (line,) = [each for each in alan.detector.log.splitlines() if cause in each]
        assert "ERROR" in line and alan.topic in line
        assert names(alan.camera.hold(FRAME, 30)) == ["Alan"]


@pytest.mark.parametrize("stamps", [[0.0] * 40, [7.0] * 40, [100 + k % 10 / 30 for k in range(40)]])
def test_stamps_may_be_zero_repeat_or_jump_back(alan, stamps):
    alan.everyone_leaves()
    assert names([alan.camera.show(FRAME, stamp) for stamp in stamps][-1]) == ["Alan"]


def test_when_a_camera_stops_its_people_leave_and_it_may_return_with_another_qos(alan):
    alan.everyone_leaves()
    for qos in (qos_profile_sensor_data, 1):
        alan.camera.close()
        alan.camera, since = Camera(alan, alan.topic, qos=qos), len(alan.events)
        with alan.camera.playing(FRAME):  # frames get lost while the detector subscribes anew, and at best effort
            wait_for(lambda: alan.diagnosis("face_detector")[1]["reliable"] == str(qos == 1), "the new QoS")  # noqa: B023
            wait_for(lambda: alan.present == ["Alan"], "a name")
        alan.diagnosis("face_detector"), alan.diagnosis("face_recognizer")  # the last frame is through
        assert alan.set_parameter("face_recognizer", "camera_timeout", 0.5).successful
        wait_for(lambda: len(alan.events) >= since + 2, "a whole visit")  # noqa: B023
        assert alan.set_parameter("face_recognizer", "camera_timeout", 600.0).successful
        assert alan.story(since) == [("arrived", "Alan"), ("left", "Alan")]


def test_a_compressed_topic_is_recognised_by_its_type(alan):
    compressed = CompressedImage(format="png", data=array.array("B", cv2.imencode(".png", FRAME)[1].tobytes()))
    alan.start_detector(arguments={"image": f"{alan.root}/jpeg", "camera": "second"})
    assert names(Camera(alan, f"{alan.root}/jpeg", CompressedImage).connect(compressed).hold(compressed)) == ["Alan"]


def test_the_debug_image_shows_the_names_and_costs_nothing_unwatched(robot):
    camera = robot.start()
    robot.enroll("Alan", ALAN)
    assert robot.node.count_subscribers(f"{robot.namespace}/identities") == 1  # only this test
    pictures = robot.record(Image, "debug_image")
    with camera.playing(FRAME):
        known_green = lambda picture: (to_bgr(picture) == (80, 200, 60)).all(axis=2).sum()  # noqa: E731
        wait_for(lambda: pictures and known_green(pictures[-1]) > 500, "a box in the colour of known people")


def test_max_rate_caps_the_frames_and_takes_the_newest(robot):
    faces = robot.record(FaceArray, "faces")
    robot.start_detector(max_rate=4)
    robot.meet("face_detector")
    camera, start = Camera(robot, robot.topic), time.monotonic()
    with camera.playing(EMPTY):
        wait_for(lambda: len(faces) >= 10, "frames")
    assert time.monotonic() - start > 2  # a busy machine only makes it longer
    assert "never arrive" not in robot.detector.log

    assert robot.set_parameter("face_detector", "max_rate", 1e-9).successful
    robot.diagnosis("face_detector"), robot.diagnosis("face_detector")  # it has gone round its loop since
    sent = [camera.send(EMPTY) for _ in range(5)]
    assert camera.publisher.wait_for_all_acked(Duration(seconds=30))
    assert robot.set_parameter("face_detector", "max_rate", 0.0).successful
    assert wait_for(lambda: [each.header for each in faces if each.header in sent], "a frame") == sent[-1:]


def test_silence_is_explained(robot):
    topics = {name: f"{robot.root}/{name}" for name in ("absent", "text", "quiet")}
    robot.node.create_publisher(String, topics["text"], 1)
    Camera(robot, topics["quiet"])
    detectors = {name: robot.start_detector(arguments={"image": t, "camera": name}) for name, t in topics.items()}
    detectors["absent"].says(f"{topics['absent']} has no publisher")
    detectors["absent"].says(topics["quiet"])
    detectors["text"].says("has the type std_msgs/msg/String")
    detectors["quiet"].says("no frame has come")
    assert "config/fastdds.xml" not in detectors["quiet"].log  # these tests use it already
    status, _ = robot.diagnosis("absent/face_detector")
    assert status.level == DiagnosticStatus.WARN and "no publisher" in status.message


BEST_EFFORT_CAMERA = """
import array, sys, time, rclpy
from sensor_msgs.msg import Image
rclpy.init()
publisher = rclpy.create_node("camera").create_publisher(Image, sys.argv[1], rclpy.qos.qos_profile_sensor_data)
frame = Image(width=1920, height=1080, step=5760, encoding="bgr8", data=array.array("B", bytes(1080 * 5760)))
while True:
    publisher.publish(frame)
    time.sleep(0.2)
"""


def test_lost_large_frames_are_explained_and_the_shipped_profile_cures_them(robot):
    if get_rmw_implementation_identifier() != "rmw_fastrtps_cpp":
        pytest.skip("is about Fast DDS")
    plain = {name: value for name, value in os.environ.items() if name != profile_variable()}
    words, faces = [sys.executable, "-c", BEST_EFFORT_CAMERA, robot.topic], robot.record(FaceArray, "faces")
    camera = robot.run(words, env=plain)
    robot.start_detector(env=plain).says(f"config/fastdds.xml ({profile_variable()})")
    camera.stop()
    faces.clear()
    robot.run(words)
    wait_for(lambda: len(faces) >= 15, "frames from a camera with the profile")


def test_diagnostics_give_rates_drops_latency_engine_and_store(robot):
    with robot.start().playing(FRAME):
        wait_for(lambda: float(robot.diagnosis("face_recognizer")[1]["rate_hz"]) > 5, "a rate")
        for node in ("face_detector", "face_recognizer"):
            status, values = robot.diagnosis(node)
            assert status.level == DiagnosticStatus.OK and values["engine"] == "classic"
            assert int(values["frames"]) > 0 and int(values["dropped"]) >= 0 and float(values["latency_median_ms"]) > 0
        assert values["store"] == "ok"

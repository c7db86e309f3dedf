"""A misheard name, a bad message, a held lock and late models, through the real nodes."""

import os
import shutil
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from diagnostic_msgs.msg import DiagnosticStatus
from face_memory.msg import FaceArray
from robot import ALAN, BEN, CARL, EMPTY, Camera, names, portrait, wait_for

from face_memory.engine import make_detector
from face_memory.ros.messages import face_message, seconds
from face_memory.settings import Settings
from face_memory.vision.finder import find_in_photo


def test_a_misheard_name_is_corrected_for_good_and_a_slip_is_refused(robot):
    camera = robot.start()
    robot.enroll("Ben", BEN)
    (face,) = camera.hold(portrait(ALAN), 40).identities
    assert robot.call("enroll", name="Bob", track_id=face.track_id).success
    assert not robot.call("correct", track_id=face.track_id, name="p0123456789ab").success
    assert list(robot.people()) == ["Ben", "Bob"]  # a refusal withdraws nothing
    reply = robot.call("correct", track_id=face.track_id, name="Alan")
    assert [each.name for each in reply.removed] == ["Bob"] and "Bob" in reply.message
    robot.everyone_leaves()
    robot.recognizer.stop()
    robot.start_recognizer()
    (face,) = camera.connect().hold(portrait(ALAN), 30).identities
    assert face.name == "Alan" and list(robot.people()) == ["Ben", "Alan"]
    assert robot.call("correct", track_id=face.track_id, name="Ben").code == "already_enrolled"
    reply = robot.call("correct", track_id=face.track_id, name="Ben", force=True)
    assert reply.success and [each.name for each in reply.still_enrolled] == ["Alan"]


def test_left_is_stamped_with_the_last_sight(robot):
    camera = robot.start()
    robot.enroll("Alan", ALAN)
    camera.hold(portrait(ALAN), 30)
    start = time.time()
    camera.show(portrait(ALAN))
    end = time.time()
    robot.everyone_leaves()
    wait_for(lambda: robot.story()[-1:] == [("left", "Alan")], "LEFT")
    assert start <= seconds(robot.events[-1].header.stamp) <= end
    wait_for(lambda: start <= seconds(robot.people()["Alan"].last_seen) <= end, "the last sighting")


def test_a_malformed_face_is_skipped_and_its_neighbour_still_named(robot):
    robot.start_recognizer()
    robot.enroll("Alan", ALAN)
    publisher = robot.node.create_publisher(FaceArray, "faces", 10)
    robot.meet("face_recognizer")
    wait_for(publisher.get_subscription_count, "the recognizer")
    detector = make_detector("classic", Settings())
    good, bad = (face_message(find_in_photo(detector, portrait(each))[0]) for each in (ALAN, CARL))
    good.track_id, bad.track_id, bad.quality.yaw = "good", "bad", float("nan")

    def answered():
        publisher.publish(FaceArray(camera="made_up", source="s", engine="classic", faces=[bad, good]))
        return robot.answers

    assert [(each.track_id, each.name) for each in wait_for(answered, "an answer")[0].identities] == [("good", "Alan")]
    robot.recognizer.says("quality.yaw of nan")


def test_a_held_lock_stops_neither_names_nor_reads_nor_sigint(robot):
    camera = robot.start()
    robot.enroll("Alan", ALAN)
    with closing(sqlite3.connect(robot.database, timeout=30)) as other, ThreadPoolExecutor() as pool:
        other.execute("BEGIN EXCLUSIVE")
        waiting = [pool.submit(robot.call, "forget", wait=12, name="Alan") for _ in range(4)]
        assert names(camera.hold(portrait(ALAN), 30)) == list(robot.people()) == ["Alan"]
        assert robot.recognizer.stop(signal.SIGINT) == 0  # it would be killed if it waited for them in turn
        assert not any(each.result().success for each in waiting if not each.exception())


def test_nodes_that_fell_back_work_together_while_each_moves_to_neural(robot, models, tmp_path):
    folders = {node: tmp_path / node for node in ("detector", "recognizer")}
    for node, folder in folders.items():
        getattr(robot, f"start_{node}")("auto", env=os.environ | {"FACE_MEMORY_MODEL_DIR": str(folder)})
    camera = robot.camera = Camera(robot, robot.topic).connect()
    robot.enroll("Alan", ALAN)

    def engines():
        return [robot.diagnosis(f"face_{node}")[1]["engine"] for node in folders]

    def works():
        robot.everyone_leaves()
        return [names(camera.hold(frame, 30)) for frame in (portrait(ALAN), EMPTY, portrait(CARL))] == [
            ["Alan"],
            [],
            [""],
        ]

    assert engines() == ["classic", "classic"] and works()
    for folder, expected in zip(folders.values(), (["neural", "classic"], ["neural", "neural"]), strict=True):
        shutil.copytree(models, folder, dirs_exist_ok=True)
        wait_for(lambda expected=expected: engines() == expected, f"the engines {expected}", 60)
        assert works()
    assert robot.diagnosis("face_recognizer")[0].level == DiagnosticStatus.OK


def test_a_neural_recognizer_takes_a_classic_detectors_faces(robot, models):
    robot.start_detector("classic")
    robot.start_recognizer("neural")
    robot.enroll("Alan", ALAN)
    camera = Camera(robot, robot.topic).connect()
    assert [names(camera.hold(portrait(each), 30)) for each in (ALAN, CARL)] == [["Alan"], [""]]

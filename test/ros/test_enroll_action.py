"""The action `enroll_live`, through the real nodes."""

import cv2
import pytest
from action_msgs.msg import GoalStatus, GoalStatusArray
from face_memory.action import EnrollLive
from rclpy.action import ActionClient
from robot import ALAN, BEN, EMPTY, Robot, portrait, scene, wait_for

from face_memory.ros.recognizer import LATCHED

FAR = scene.room((cv2.resize(scene.photo(BEN, 1), None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA), 320))


def outcome(future):
    wait_for(future.done, "the action server", 60)
    return future.result()


class Goal:
    def __init__(self, robot, **fields):
        self.feedback = []
        sent = robot.action.send_goal_async(EnrollLive.Goal(**fields), lambda each: self.feedback.append(each.feedback))
        self.handle = outcome(sent)
        self._result = self.handle.get_result_async()

    def hears(self, hint):
        return wait_for(lambda: [each for each in self.feedback if each.hint == hint], repr(hint))[0]

    def end(self):
        ended = outcome(self._result)
        return ended.status, ended.result


@pytest.fixture(scope="module")
def running(shared_robot, models):
    shared_robot.action = ActionClient(shared_robot.node, EnrollLive, "enroll_live")
    shared_robot.start("neural", visit_timeout=0.5, min_face_size=20)
    assert shared_robot.action.wait_for_server(30)
    yield shared_robot
    shared_robot.action.destroy()


@pytest.fixture
def robot(running):
    running.everyone_leaves()
    for person in running.call("list_people").people:
        running.call("forget", name=person.id)
    return running


def test_a_guest_is_asked_closer_and_enrolled_once_they_are(robot):
    with robot.camera.playing(EMPTY) as view:
        goal = Goal(robot, name="Ben", timeout=60.0)
        assert goal.hears("look at the camera").code == "no_face"
        view[0] = FAR
        far = goal.hears("come closer")
        assert (far.code, far.views) == ("too_far", 0) and not robot.people()
        view[0] = portrait(BEN)
        near = goal.hears("turn your head a little")
        status, result = goal.end()
    assert near.code == "ok" and 1 <= near.views <= near.wanted and near.track_id
    assert (status, result.code, result.person.name) == (GoalStatus.STATUS_SUCCEEDED, "ok", "Ben")
    assert robot.people()["Ben"].id == result.person.id and result.added >= 1


def test_an_identity_says_what_is_wrong_with_its_face(robot):
    tiny = cv2.resize(scene.photo(BEN, 1), None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
    assert [each.problem for each in robot.camera.hold(scene.room((tiny, 320))).identities] == ["too_far"]
    robot.everyone_leaves()
    assert [each.problem for each in robot.camera.hold(portrait(BEN)).identities] == [""]


def test_a_cancelled_goal_leaves_nothing_and_another_goal_goes_on(robot):
    with robot.camera.playing(FAR) as view:
        wrong, right = Goal(robot, name="Pen", timeout=60.0), Goal(robot, name="Ben", timeout=60.0)
        wrong.hears("come closer")
        assert outcome(wrong.handle.cancel_goal_async()).goals_canceling
        status, result = wrong.end()
        assert (status, result.code, result.success) == (GoalStatus.STATUS_CANCELED, "cancelled", False)
        assert not robot.people()
        view[0] = portrait(BEN)
        assert right.end()[1].success
    assert list(robot.people()) == ["Ben"]


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"name": ""}, "invalid"),
        ({"name": "A", "timeout": float("nan")}, "invalid"),
        ({"name": "A", "learning": 9}, "invalid"),
        ({"name": "A", "track_id": "nobody"}, "not_found"),
        ({"name": "A", "timeout": 0.1}, "no_face"),
    ],
)
def test_a_goal_that_cannot_be_met_is_aborted_with_the_services_code(robot, fields, code):
    status, result = Goal(robot, **fields).end()
    assert (status, result.code) == (GoalStatus.STATUS_ABORTED, code) and result.message
    assert robot.call("enroll", **fields).code == code


def test_someone_elses_face_is_refused(robot):
    robot.enroll("Alan", ALAN)
    with robot.camera.playing(portrait(ALAN)):
        assert Goal(robot, name="Ben").end()[1].code == "already_enrolled"


def test_a_goal_that_every_client_has_left_is_aborted(robot):
    statuses = robot.record(GoalStatusArray, "enroll_live/_action/status", LATCHED)
    goal = Goal(robot, name="Ben", timeout=60.0)
    goal.hears("look at the camera")
    robot.action.destroy()

    def aborted():
        mine = (each for each in statuses[-1].status_list if each.goal_info.goal_id == goal.handle.goal_id)
        return any(each.status == GoalStatus.STATUS_ABORTED for each in mine)

    try:
        wait_for(lambda: statuses and aborted(), "the goal to be given up", 30)
    finally:
        robot.action = ActionClient(robot.node, EnrollLive, "enroll_live")
        assert robot.action.wait_for_server(30)
        robot.meet("face_recognizer")


def test_deactivating_the_recognizer_ends_a_goal(robot):
    goal = Goal(robot, name="Ben", timeout=60.0)
    goal.hears("look at the camera")
    assert robot.transition("face_recognizer", "deactivate")
    status, result = goal.end()
    assert robot.transition("face_recognizer", "activate")
    robot.camera.connect()
    assert (status, result.code) == (GoalStatus.STATUS_ABORTED, "inactive")


def test_stopping_the_recognizer_ends_a_goal(tmp_path):
    with Robot(tmp_path) as robot:
        robot.action = ActionClient(robot.node, EnrollLive, "enroll_live")
        robot.start_recognizer()
        robot.meet("face_recognizer")
        assert robot.action.wait_for_server(30)
        goal = Goal(robot, name="Ben", timeout=60.0)
        goal.hears("look at the camera")
        assert robot.recognizer.stop() == 0
        assert goal.end()[0] == GoalStatus.STATUS_ABORTED

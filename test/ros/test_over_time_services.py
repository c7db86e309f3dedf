"""Visitors, the history, attributes, `locate` and duplicates, through the real nodes."""

import time

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from face_memory.msg import Identity, IdentityEvent
from robot import ALAN, BEN, CARL, Robot, names, portrait, time_message, wait_for

from face_memory.ros.messages import seconds

KEEPING = {"history_days": 7.0, "remember_visitors_days": 7.0, "robot": "pepper", "visit_timeout": 0.5}


@pytest.fixture(scope="module")
def running(shared_robot):
    shared_robot.start(**KEEPING).calibrate()
    wait_for(lambda: any(each.position_source for each in shared_robot.camera.show(portrait(ALAN)).identities), "info")
    return shared_robot


@pytest.fixture
def robot(running):
    running.everyone_leaves()
    for person in [*running.call("list_people").people, *running.call("list_visitors").visitors]:
        running.call("forget", name=person.id)
    running.events.clear()
    return running


def texts(attributes):
    return [(each.key, each.value) for each in attributes]


def visit(robot, subject):
    (face,) = robot.camera.hold(portrait(subject), 20).identities
    robot.everyone_leaves()
    return face


def test_attributes_come_with_the_person_and_their_arrival_and_follow_a_merge(robot):
    robot.enroll("Alan", ALAN), robot.enroll("Other", BEN)
    robot.call("set_attribute", name="Other", key="seat", value="sofa")
    reply = robot.call("set_attribute", name="alan", key="drink", value="té")
    assert reply.success and texts(reply.person.attributes) == [("drink", "té")]
    robot.call("merge", source="Other", target="Alan")
    visit(robot, ALAN)
    arrival = wait_for(lambda: [each for each in robot.events if each.kind == IdentityEvent.ARRIVED], "ARRIVED")[0]
    assert texts(arrival.attributes) == [("drink", "té"), ("seat", "sofa")]
    robot.call("set_attribute", name="Alan", key="seat")
    assert texts(robot.people()["Alan"].attributes) == [("drink", "té")]


def test_the_history_comes_in_pages_and_by_person_and_time(robot):
    robot.enroll("Alan", ALAN), robot.enroll("Ben", BEN)
    visit(robot, ALAN), visit(robot, BEN)
    between = time_message(time.time())
    robot.camera.hold(portrait(ALAN), 20)
    first = robot.call("history", limit=2)
    assert [(each.name, each.running) for each in first.visits] == [("Alan", True), ("Ben", False)]
    last = robot.call("history", limit=2, page=first.next_page)
    (oldest,) = last.visits
    assert (last.next_page, last.total, oldest.id) == ("", -1, robot.events[0].visit_id)
    assert (oldest.name, oldest.cameras, oldest.robot, oldest.frame_id) == ("Alan", [robot.topic], "pepper", "optical")
    assert oldest.has_position and seconds(oldest.arrived) < seconds(oldest.last_seen) < seconds(between)
    assert robot.call("history", name="alan", limit=1).total == 2
    assert [each.name for each in robot.call("history", since=between).visits] == ["Alan"]
    assert [each.name for each in robot.call("history", until=between).visits] == ["Ben", "Alan"]


def test_locate_says_where_someone_is_and_then_where_they_were(robot):
    robot.enroll("Alan", ALAN)
    assert robot.call("locate", name="Alan").code == "not_seen"
    answer = robot.camera.hold(portrait(ALAN, x=200), 20)
    here = robot.call("locate", name="Alan")
    assert here.present and here.has_position and here.point.header.frame_id == "optical"
    assert here.point.point == answer.identities[0].position
    assert seconds(here.point.header.stamp) == pytest.approx(seconds(answer.header.stamp), abs=1e-3)
    robot.everyone_leaves()
    gone = robot.call("locate", name="Alan")
    assert not gone.present and (gone.point.point, gone.person.last_frame_id) == (here.point.point, "optical")
    assert gone.point.header.stamp == gone.person.last_seen


@pytest.mark.parametrize(
    ("service", "fields", "code"),
    [
        ("set_attribute", {"name": "nobody", "key": "a", "value": "b"}, "not_found"),
        ("set_attribute", {"name": "Alan", "value": "b"}, "invalid"),
        ("set_attribute", {"name": "Alan", "key": "a", "value": "b" * 1001}, "too_large"),
        ("history", {"name": "nobody"}, "not_found"),
        ("history", {"limit": 1001}, "invalid"),
        ("history", {"page": "2"}, "invalid"),
        ("history", {"since": time_message(2), "until": time_message(1)}, "invalid"),
        ("locate", {"name": "nobody"}, "not_found"),
    ],
)
def test_a_bad_request_gets_a_code_and_a_message(robot, service, fields, code):
    robot.enroll("Alan", ALAN, numbers=[1])
    reply = robot.call(service, **fields)
    assert (reply.success, reply.code) == (False, code) and reply.message


def test_one_face_under_two_names_is_in_the_diagnostics_by_id_until_they_are_merged(robot):
    ids = robot.enroll("Alan", ALAN).id, robot.enroll("Allen", ALAN, force=True).id
    robot.diagnosis("face_recognizer")  # this one may have been made before
    status, values = robot.diagnosis("face_recognizer")
    assert status.level == DiagnosticStatus.WARN and " and ".join(ids) in status.message
    assert values["duplicates"] == "1" and "Alan" not in str(status)
    robot.call("merge", source="Allen", target="Alan")
    robot.diagnosis("face_recognizer")
    assert robot.diagnosis("face_recognizer")[1]["duplicates"] == "0"


def test_by_default_nothing_is_kept_and_the_replies_say_how_to_keep_it(tmp_path):
    with Robot(tmp_path) as robot:
        robot.start(visit_timeout=0.5)
        robot.enroll("Alan", ALAN)
        visit(robot, ALAN)
        assert not robot.camera.hold(portrait(CARL), 90).identities[0].visitor_id
        history, visitors = robot.call("history"), robot.call("list_visitors")
        assert history.code == "history_off" and "history_days" in history.message
        assert not visitors.visitors and "remember_visitors_days" in visitors.message
        found = robot.call("locate", name="Alan")
        assert found.success and not found.has_position and "camera_info" in found.message


def visit_as_visitor(robot, subject):
    def remembered():
        return [each for each in robot.camera.show(portrait(subject)).identities if each.visitor_id]

    (face,) = wait_for(remembered, "a visitor's id", 60)
    assert (face.state, face.name, face.person_id) == (Identity.UNKNOWN, "", "")
    wait_for(lambda: [each.visitor_id for each in robot.presence[-1].identities] == [face.visitor_id], "present")
    robot.everyone_leaves()
    return face.visitor_id


def test_a_visitor_is_known_again_and_becomes_a_person_with_their_id_history_and_attributes(robot):
    visitor = visit_as_visitor(robot, CARL)
    assert [(each.id, each.name) for each in robot.call("list_visitors").visitors] == [(visitor, "")]
    assert robot.call("set_attribute", name=visitor, key="drink", value="tea").success and not robot.people()
    assert visit_as_visitor(robot, CARL) == visitor
    assert robot.call("rename", name=visitor, new_name="Carl").person.id == visitor
    assert not robot.call("list_visitors").visitors and texts(robot.people()["Carl"].attributes) == [("drink", "tea")]
    assert [each.name for each in robot.call("history", name=visitor).visits] == ["Carl", "Carl"]
    face = visit(robot, CARL)
    assert (face.name, face.person_id, face.visitor_id) == ("Carl", visitor, "")


def test_a_visitor_is_merged_into_someone_known_or_forgotten(robot):
    carl, ben = visit_as_visitor(robot, CARL), visit_as_visitor(robot, BEN)
    alan = robot.enroll("Alan", ALAN)
    assert robot.call("merge", source=carl, target="Alan").person.id == alan.id
    forgotten = robot.call("forget", name=ben)
    assert forgotten.person_id == ben and ben in forgotten.message
    assert not robot.call("list_visitors").visitors
    assert [each.name for each in robot.call("history").visits] == ["Alan"]
    assert names(robot.camera.hold(portrait(CARL))) == ["Alan"]

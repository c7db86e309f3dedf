import array
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from face_memory.msg import Identity, IdentityArray
from face_memory.srv import Enroll
from robot import ALAN, BEN, CARL, DAN, EMPTY, names, portrait, scene, to_message, wait_for
from sensor_msgs.msg import CompressedImage, Image

from face_memory.ros.recognizer import LATCHED
from face_memory.ros.services import MAX_IMAGES


@pytest.fixture(scope="module")
def running(shared_robot):
    shared_robot.start(visit_timeout=0.5)
    return shared_robot


@pytest.fixture
def robot(running):
    running.everyone_leaves()
    for person in running.call("list_people").people:
        running.call("forget", name=person.id)
    running.events.clear()
    return running


def jpeg(frame):
    return CompressedImage(format="jpeg", data=array.array("B", cv2.imencode(".jpg", frame)[1].tobytes()))


def test_a_visit_has_one_arrival_and_one_departure_for_strangers_too(robot):
    alan = robot.enroll("Alan", ALAN)
    known = robot.camera.hold(portrait(ALAN), 30).identities[0]
    assert (known.state, known.name, known.person_id) == (Identity.KNOWN, "Alan", alan.id)
    wait_for(lambda: robot.present == ["Alan"], "present")
    robot.everyone_leaves()
    stranger = robot.camera.hold(portrait(CARL), 60).identities[0]
    assert (stranger.state, stranger.name, stranger.person_id) == (Identity.UNKNOWN, "", "")
    robot.everyone_leaves()
    wait_for(lambda: len(robot.events) >= 4, "events")
    assert robot.story() == [("arrived", "Alan"), ("left", "Alan"), ("arrived", ""), ("left", "")]
    seen = robot.people()["Alan"]
    assert seen.seen and seen.last_camera == robot.topic and abs(seen.last_seen.sec - time.time()) < 60


def test_present_is_sent_only_on_change(robot):
    robot.enroll("Alan", ALAN)
    robot.camera.hold(portrait(ALAN), 30)
    wait_for(lambda: robot.present == ["Alan"], "present")
    sent = len(robot.presence)
    robot.camera.hold(portrait(ALAN), 30)
    assert len(robot.presence) == sent


def test_bad_images_are_reported_by_index_and_the_rest_go_in(robot):
    torn = Image(width=64, height=64, step=192, encoding="bgr8", data=array.array("B", b"abc"))
    images = [torn, to_message(EMPTY), to_message(portrait(ALAN))]
    reply = robot.call("enroll", name="Alan", images=images, compressed_images=[jpeg(portrait(ALAN, 2))])
    assert reply.success and reply.added == 2
    assert [(each.index, each.code) for each in reply.skipped] == [(0, "bad_image"), (1, "no_face")]


def test_identify_gives_candidates_for_a_photo_and_for_the_view(robot):
    robot.enroll("Alan", ALAN, learning=Enroll.Request.LEARNING_OFF)
    robot.enroll("Ben", BEN)
    assert [each.learn for each in robot.people().values()] == [False, True]
    for request in ({"image": to_message(portrait(ALAN))}, {"compressed_image": jpeg(portrait(ALAN))}):
        (face,) = robot.call("identify", **request).identities
        assert face.name == "Alan" and [each.name for each in face.candidates] == ["Alan", "Ben"]
    assert not robot.call("identify").identities
    robot.camera.hold(portrait(BEN))
    assert names(robot.call("identify")) == ["Ben"]


def test_the_face_in_view_is_enrolled_and_then_named(robot):
    with robot.camera.playing(portrait(BEN)):
        assert robot.call("enroll", name="Ben").success
        wait_for(lambda: robot.present == ["Ben"], "the new name")


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        (EMPTY, "no_face"),
        (scene.room((scene.photo(BEN, 1), 200), (scene.photo(CARL, 1), 440)), "several_faces"),
        (portrait(ALAN), "already_enrolled"),
    ],
    ids=["nobody", "two", "Alan"],
)
def test_enrolling_from_the_view_refuses_with_a_reason(robot, frame, code):
    robot.enroll("Alan", ALAN)
    robot.camera.hold(frame)
    with robot.camera.playing(frame):
        reply = robot.call("enroll", name="Someone", timeout=1.5)
    assert (reply.success, reply.code) == (False, code) and reply.message
    assert list(robot.people()) == ["Alan"]


def test_a_stranger_who_just_left_is_listed_with_a_face_and_can_be_named(robot):
    robot.camera.hold(portrait(CARL), 60)
    robot.everyone_leaves()
    visit = robot.call("list_visits").visits[0]
    assert not visit.running and visit.left.sec >= visit.arrived.sec > 0
    assert cv2.imdecode(np.frombuffer(visit.face.data, np.uint8), cv2.IMREAD_COLOR).std() > 10
    assert robot.call("enroll", name="Carl", track_id=visit.identity.track_id).success
    assert names(robot.camera.hold(portrait(CARL))) == ["Carl"]


def test_a_correction_takes_effect_at_once(robot):
    robot.enroll("Dan", DAN, (1,))
    (face,) = robot.camera.hold(portrait(DAN)).identities
    assert face.name == "Dan"
    assert robot.call("correct", track_id=face.track_id).success
    assert names(robot.camera.show(portrait(DAN))) == [""]


def test_rename_merge_and_forget_reach_the_latched_topic_without_a_frame(robot):
    alan, other = robot.enroll("Alan", ALAN), robot.enroll("Other", BEN)
    assert names(robot.camera.hold(portrait(ALAN))) == ["Alan"]
    assert robot.call("rename", name="alan", new_name="Zoë 'Z'/1").person.id == alan.id
    wait_for(lambda: robot.present == ["Zoë 'Z'/1"], "the new name")
    assert robot.call("merge", source=other.id, target=alan.id).person.id == alan.id
    assert robot.call("forget", name=alan.id).person_id == alan.id
    late = robot.record(IdentityArray, "present", LATCHED)
    assert not any(names(wait_for(lambda: late, "the latched message")[0]))
    assert not any(each.identity.name for each in robot.call("list_visits").visits)
    assert not robot.people()
    assert not any(name in robot.recognizer.log + robot.detector.log for name in ("Alan", "Zoë", "Other"))


def test_a_name_that_two_people_share_is_refused_with_both_ids(robot):
    ids = [robot.enroll("Anna", ALAN).id, robot.enroll("Anna", BEN, new_person=True).id]
    reply = robot.call("forget", name="Anna")
    assert reply.code == "ambiguous_name" and all(each in reply.message for each in ids)


@pytest.mark.parametrize(
    ("service", "fields", "code"),
    [
        ("enroll", {"name": "", "images": [to_message(portrait(ALAN))]}, "invalid"),
        ("enroll", {"name": "A", "timeout": 1e6}, "invalid"),
        ("enroll", {"name": "A", "learning": 9}, "invalid"),
        ("enroll", {"name": "A", "images": [Image()], "track_id": "t"}, "invalid"),
        ("enroll", {"name": "A", "images": [Image()]}, "bad_image"),
        ("enroll", {"name": "A", "images": [Image()] * (MAX_IMAGES + 1)}, "too_large"),
        ("identify", {"image": Image(width=10**5, height=10**5, encoding="bgr8")}, "too_large"),
        ("correct", {"track_id": "nobody"}, "not_found"),
        ("forget", {"name": "nobody"}, "not_found"),
    ],
)
def test_a_bad_request_gets_a_code_and_a_message(robot, service, fields, code):
    reply = robot.call(service, **fields)
    assert (reply.success, reply.code) == (False, code) and reply.message


def test_services_and_frames_go_on_while_an_enrollment_waits(robot):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(robot.call, "enroll", name="Ben", timeout=30.0)
        robot.camera.hold(EMPTY, 30)
        assert robot.call("list_people").success and not waiting.done()
        with robot.camera.playing(portrait(BEN)):
            assert waiting.result().success

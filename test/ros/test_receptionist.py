"""examples/receptionist.py, as a process beside the real nodes."""

import math
import sys
from pathlib import Path

import pytest
from robot import ALAN, BEN, CARL, EMPTY, names, portrait, scene, wait_for
from std_msgs.msg import String
from test_enroll_action import FAR

EXAMPLE = Path(__file__).parents[2] / "examples" / "receptionist.py"


class Party:
    def __init__(self, robot):
        self._said = robot.record(String, f"{robot.root}/say")
        self._ear = robot.node.create_publisher(String, f"{robot.root}/heard", 10)
        robot.start("neural", visit_timeout=0.5, min_face_size=20).calibrate(525.0)
        robot.enroll("Alan", ALAN)
        robot.call("set_attribute", name="Alan", key="drink", value="milk")
        robot.run([sys.executable, EXAMPLE, "--ros-args", "-r", f"__ns:={robot.root}"])

        def connected():
            """It replies so only once the recognizer has answered its newest client."""
            self.tell("Where is Nobody?")
            robot.diagnosis("face_recognizer")
            return "I do not know Nobody." in self.said

        wait_for(connected, "the receptionist to find the recognizer", 60)

    @property
    def said(self):
        return [each.data for each in self._said]

    def tell(self, text):
        self._ear.publish(String(data=text))

    def hears(self, text):
        return wait_for(lambda: [each for each in self.said if text in each], repr(text), 60)[0]


@pytest.fixture
def party(robot, models):
    party = Party(robot)
    yield party
    print(party.said)


def sees(robot, *wanted):
    wait_for(lambda: names(robot.answers[-1]) == sorted(wanted), f"{wanted} in view")


def test_a_guest_is_greeted_once_enrolled_with_hints_and_later_introduced(robot, party):
    with robot.camera.playing(portrait(ALAN)) as view:
        party.hears("Hello, Alan. Would you like some milk?")
        view[0] = EMPTY
        wait_for(lambda: robot.present == [], "Alan to leave")
        view[0] = FAR
        party.hears("What is your name?")
        party.tell("I am Pen")
        party.hears("Come closer.")
        view[0] = portrait(BEN)
        party.hears("Nice to meet you, Pen.")
        party.tell("I like tea")
        party.hears("I will remember that, Pen.")
        party.tell("No, I am Ben.")
        party.hears("Sorry, Ben.")
        view[0] = EMPTY
        wait_for(lambda: robot.present == [], "Ben to leave")
        party.tell("Where is Ben?")
        party.hears("I last saw Ben")
        view[0] = scene.room((scene.photo(BEN, 1), 110), (scene.photo(ALAN, 1), 320), (scene.photo(CARL, 1), 530))
        sees(robot, "", "Alan", "Ben")
        robot.diagnosis("face_recognizer")
        party.tell("Introduce Ben")
        introduction = party.hears("This is Ben")
    assert introduction.endswith("degrees to my left. Ben likes tea.")
    assert int(introduction.split()[3]) == pytest.approx(math.degrees(math.atan(210 / 525)), abs=2)
    assert [each for each in party.said if each.startswith("Hello,")] == ["Hello, Alan. Would you like some milk?"]
    assert sorted(robot.people()) == ["Alan", "Ben"]


def test_a_name_misheard_as_someone_elses_costs_them_nothing_and_a_guest_may_decline(robot, party):
    alan = robot.people()["Alan"]
    with robot.camera.playing(FAR) as view:
        party.hears("What is your name?")
        party.tell("I am Ben")
        party.hears("Come closer.")
        party.tell("Never mind")
        party.hears("All right.")
        assert list(robot.people()) == ["Alan"]
        view[0] = portrait(BEN)
        wait_for(lambda: [each for each in robot.answers[-1].identities if each.box.h > 80], "the guest")
        robot.diagnosis("face_recognizer")
        party.tell("I am Alan")
        party.hears("Nice to meet you, Alan.")
        party.tell("No, I am Ben")
        party.hears("Sorry, Ben.")
    people = robot.people()
    assert sorted(people) == ["Alan", "Ben"] and (people["Alan"].id, people["Alan"].views) == (alan.id, alan.views)
    assert party.said.count("Hello. What is your name?") == 1

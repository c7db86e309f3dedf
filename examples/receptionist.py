#!/usr/bin/env python3
"""The RoboCup@Home receptionist: it meets each guest, keeps their favourite drink, and later introduces them.

Speech is text here. It publishes on `say`, and understands these on `heard`:

    I am Ada          enrolls the stranger who is speaking, with hints
    No, I am Ida      mends a name that it misheard
    Never mind        cancels the enrollment
    I like tea        keeps the guest's drink
    Introduce Ida     finds her among the others, and says who she is. So does "Where is Ida?"
"""

import math
import re
import time

import rclpy
from face_memory.action import EnrollLive
from face_memory.msg import Identity, IdentityArray, IdentityEvent
from face_memory.srv import Forget, Locate, Rename, SetAttribute
from rclpy.action import ActionClient
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String

ASK_AGAIN = 30.0  # seconds. A stranger who looks away and back is not asked twice
GIVE_UP = 30.0  # seconds. A goal that takes longer was lost with a recognizer that died
HINT_PAUSE = 2.0  # seconds, for a hint to be said and followed


def drink_of(attributes):
    return next((each.value for each in attributes if each.key == "drink"), "")


class Receptionist(Node):
    def __init__(self):
        super().__init__("receptionist")
        self.frames = {}  # camera: (when, the identities of its last frame)
        self.greeted = set()  # person ids
        self.asked = self.hinted = -math.inf  # when it last asked for a name, and last gave a hint
        self.hint = ""
        self.guest = None  # the Person whom it met last
        self.meeting = ""  # the name of whoever is being enrolled
        self.goal, self.track_id = None, ""  # of that enrollment
        self.patience = self.create_timer(GIVE_UP, self.give_up)
        self.patience.cancel()
        self.voice = self.create_publisher(String, "say", 10)
        self.enroll = ActionClient(self, EnrollLive, "face_memory/enroll_live")
        kinds = {"forget": Forget, "locate": Locate, "rename": Rename, "set_attribute": SetAttribute}
        self.memory = {name: self.create_client(kind, f"face_memory/{name}") for name, kind in kinds.items()}
        self.create_subscription(IdentityEvent, "face_memory/events", self.on_event, 10)
        self.create_subscription(IdentityArray, "face_memory/identities", self.on_identities, 10)
        # In a group of its own, so that it goes on listening while it awaits a reply.
        self.create_subscription(String, "heard", self.on_heard, 10, callback_group=ReentrantCallbackGroup())

    def say(self, text):
        self.voice.publish(String(data=text))

    async def call(self, service, **fields):
        client = self.memory[service]
        return await client.call_async(client.srv_type.Request(**fields))

    def on_identities(self, message):
        self.frames[message.camera] = time.monotonic(), message.identities

    def in_view(self):
        return [each for when, faces in self.frames.values() if time.monotonic() - when < 1 for each in faces]

    def on_event(self, event):
        face = event.identity
        if event.kind == IdentityEvent.LEFT or face.person_id in self.greeted:
            return
        if self.meeting and (face.track_id == self.track_id or face.name in ("", self.meeting)):
            return  # the new name is announced before the enrollment's result comes
        if face.name:
            self.greeted.add(face.person_id)
            drink = drink_of(event.attributes)
            self.say(f"Hello, {face.name}." + (f" Would you like some {drink}?" if drink else ""))
        elif event.kind == IdentityEvent.ARRIVED and time.monotonic() - self.asked > ASK_AGAIN:
            self.asked = time.monotonic()
            self.say("Hello. What is your name?")

    async def on_heard(self, message):
        if not self.enroll.server_is_ready():
            return self.say("My memory for faces is not running.")
        phrases = {
            r"(?:I am|I'm|my name is) (.+)": self.meet,
            r"no,? (?:I am|I'm|my name is) (.+)": self.mend,
            r"never mind": self.cancel,
            r"(?:I like|my favou?rite drink is) (.+)": self.keep_drink,
            r"(?:introduce|where is) (.+)": self.introduce,
        }
        for pattern, respond in phrases.items():
            if match := re.fullmatch(pattern, message.data.strip(" .!?"), re.IGNORECASE):
                return await respond(*match.groups())
        self.say("Sorry, I did not understand.")

    async def meet(self, name):
        if self.meeting:
            return await self.mend(name)
        strangers = [each for each in self.in_view() if each.state in (Identity.UNKNOWN, Identity.PENDING)]
        if not strangers:
            return self.say("I cannot see anyone new.")
        speaker = max(strangers, key=lambda each: (each.facing_camera, each.box.h))  # not a bystander
        await self.enroll_as(name, speaker.track_id)

    async def enroll_as(self, name, track_id):
        self.meeting, self.guest, self.hint, self.track_id = name, None, "", track_id
        # As a new person, so that a misheard name never adds this face to someone else.
        goal = EnrollLive.Goal(name=name, track_id=track_id, new_person=True)
        self.patience.reset()
        self.goal = await self.enroll.send_goal_async(goal, self.on_progress)
        result = (await self.goal.get_result_async()).result
        self.patience.cancel()
        meant, self.meeting, self.goal = self.meeting, "", None
        if not result.success:
            return self.say("All right." if result.code == "cancelled" else f"Sorry: {result.message}.")
        self.guest, self.asked = result.person, -math.inf
        self.greeted.add(self.guest.id)
        if meant != name:
            return await self.mend(meant)
        self.say(f"Nice to meet you, {name}. What is your favourite drink?")

    def give_up(self):
        self.patience.cancel()
        self.meeting, self.goal = "", None
        self.say("Sorry, I lost track. What is your name?")

    def on_progress(self, message):
        hint = message.feedback.hint
        if self.meeting and hint != self.hint and time.monotonic() - self.hinted > HINT_PAUSE:
            self.hint, self.hinted = hint, time.monotonic()
            self.say(f"{hint.capitalize()}.")

    async def cancel(self):
        if self.goal:
            await self.goal.cancel_goal_async()

    async def mend(self, name):
        if self.meeting:  # it is mended once the enrollment is done
            self.meeting = name
            return
        if not self.guest:
            return await self.meet(name)
        reply = await self.call("rename", name=self.guest.id, new_name=name)
        if reply.code == "name_taken":  # a namesake is made only by enrolling
            await self.call("forget", name=self.guest.id)
            return await self.enroll_as(name, self.track_id)
        if not reply.success:
            return self.say(f"Sorry: {reply.message}.")
        self.say(f"Sorry, {name}." + ("" if drink_of(reply.person.attributes) else " What is your favourite drink?"))

    async def keep_drink(self, drink):
        if not self.guest:
            return self.say("Tell me your name first.")
        reply = await self.call("set_attribute", name=self.guest.id, key="drink", value=drink)
        self.say(f"I will remember that, {reply.person.name}." if reply.success else f"Sorry: {reply.message}.")

    async def introduce(self, name):
        face = next((each for each in self.in_view() if each.name.casefold() == name.casefold()), None)
        reply = await self.call("locate", name=face.person_id if face else name)
        if not reply.success:
            return self.say(f"I do not know {name}." if reply.code == "not_found" else f"Sorry: {reply.message}.")
        person = reply.person
        if not face:  # a robot that moves would drive or turn toward reply.point
            return self.say(f"I last saw {person.name} {time.time() - person.last_seen.sec:.0f} seconds ago.")
        degrees = math.degrees(math.atan2(face.bearing.x, face.bearing.z))
        where = f", {abs(degrees):.0f} degrees to my {'right' if degrees > 0 else 'left'}" if face.bearing.z else ""
        drink = drink_of(person.attributes)
        self.say(f"This is {person.name}{where}." + (f" {person.name} likes {drink}." if drink else ""))


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(Receptionist())
    except (KeyboardInterrupt, ExternalShutdownException):
        rclpy.try_shutdown()

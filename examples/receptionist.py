#!/usr/bin/env python3
"""Greets the people it knows, learns a stranger's name, and says where to turn to find someone.

Speech is text here: it publishes on `say`, and listens on `heard` for "I am NAME" and "Where is NAME".
"""

import math
import time

import rclpy
from face_memory.msg import Identity, IdentityArray, IdentityEvent
from face_memory.srv import Enroll
from rclpy.node import Node
from std_msgs.msg import String


class Receptionist(Node):
    def __init__(self):
        super().__init__("receptionist")
        self.frames = {}  # camera: (when, the identities of its last frame)
        self.voice = self.create_publisher(String, "say", 10)
        self.enroll = self.create_client(Enroll, "face_memory/enroll")
        self.create_subscription(IdentityEvent, "face_memory/events", self.on_event, 10)
        self.create_subscription(IdentityArray, "face_memory/identities", self.on_identities, 10)
        self.create_subscription(String, "heard", self.on_heard, 10)

    def say(self, text):
        self.voice.publish(String(data=text))

    def on_identities(self, message):
        self.frames[message.camera] = time.monotonic(), message.identities

    def in_view(self):
        return [each for when, faces in self.frames.values() if time.monotonic() - when < 1 for each in faces]

    def on_event(self, event):
        if event.kind != IdentityEvent.LEFT and event.identity.name:
            self.say(f"Hello, {event.identity.name}.")
        elif event.kind == IdentityEvent.ARRIVED:
            self.say("Hello. What is your name?")

    def on_heard(self, message):
        if message.data.startswith("I am "):
            self.meet(message.data.removeprefix("I am ").strip(" ."))
        elif message.data.startswith("Where is "):
            self.find(message.data.removeprefix("Where is ").strip(" ?"))

    def meet(self, name):
        strangers = [each for each in self.in_view() if each.state == Identity.UNKNOWN]
        if not strangers:
            return self.say("I cannot see anyone new.")
        speaker = max(strangers, key=lambda each: (each.facing_camera, each.box.h))  # not a bystander
        call = self.enroll.call_async(Enroll.Request(name=name, track_id=speaker.track_id))
        call.add_done_callback(lambda done: self.on_enrolled(done.result()))

    def on_enrolled(self, reply):
        self.say(f"Nice to meet you, {reply.person.name}." if reply.success else f"Sorry: {reply.message}.")

    def find(self, name):
        found = next((each for each in self.in_view() if each.name.casefold() == name.casefold()), None)
        if found is None:
            self.say(f"I cannot see {name}.")
        elif found.position_source == Identity.POSITION_UNKNOWN:
            self.say(f"I see {name}, but my camera is not calibrated.")
        else:
            degrees = math.degrees(math.atan2(found.bearing.x, found.bearing.z))
            self.say(f"{name} is {abs(degrees):.0f} degrees to my {'right' if degrees > 0 else 'left'}.")


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(Receptionist())
    except (KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
        rclpy.try_shutdown()

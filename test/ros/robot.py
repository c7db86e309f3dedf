"""Starts the nodes in a namespace of their own, plays their cameras and records what they say."""

import itertools
import secrets
import shutil
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from face_memory.msg import IdentityArray, IdentityEvent
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from face_memory.ros import demo_scene as scene
from face_memory.ros.client import Client
from face_memory.ros.images import to_message
from face_memory.ros.local import command, stop, wait_for
from face_memory.ros.messages import time_message
from face_memory.ros.plans import PLANS
from face_memory.ros.recognizer import LATCHED
from face_memory.ros.services import SERVICES

ALAN, BEN, CARL, DAN = 6, 22, 27, 12  # ORL subjects
EMPTY = scene.room()


def portrait(subject, number=1, x=320):
    return scene.room((scene.photo(subject, number), x))


def isolated():
    """The prefix that runs a command in a network of its own, or skips."""
    prefix = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("ip") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs iproute2, and the right to make network namespaces")
    return [*prefix, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def names(answer):
    return sorted(each.name for each in answer.identities)


class Child:
    def __init__(self, words, log, **options):
        self._log = log
        with log.open("wb") as file:
            self.process = subprocess.Popen(words, stdout=file, stderr=subprocess.STDOUT, **options)

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def says(self, text, timeout=30):
        try:
            wait_for(lambda: text in self.log, repr(text), timeout)
        except TimeoutError as error:
            raise AssertionError(f"{error} in:\n{self.log}") from None
        return True

    def stop(self, *how):
        return stop(self.process, *how)


class Camera:
    def __init__(self, robot, topic, kind=Image, qos=1):
        self.robot, self.topic = robot, topic
        self.publisher = robot.node.create_publisher(kind, topic, qos)
        self.stamp = time.time()

    def header(self):
        self.stamp += 1 / 30
        return Header(stamp=time_message(self.stamp), frame_id="optical")

    def send(self, frame, stamp=None):
        message = frame if hasattr(frame, "header") else to_message(frame)
        message.header = self.header() if stamp is None else Header(stamp=time_message(stamp), frame_id="optical")
        self.publisher.publish(message)
        return message.header

    def show(self, frame, stamp=None, timeout=30):
        """Send one frame and return its identities."""
        seen = len(self.robot.answers)
        header = self.send(frame, stamp)
        mine = lambda: [each for each in self.robot.answers[seen:] if each.header == header]  # noqa: E731
        return wait_for(mine, "the identities of a frame", timeout)[0]

    def hold(self, frame, count=15):
        return [self.show(frame) for _ in range(count)][-1]

    def connect(self, frame=EMPTY):
        """Wait for discovery: until the recognizer knows the robot's subscriptions, and frames get through."""
        self.robot.meet("face_recognizer")

        def answered():
            try:
                return self.show(frame, timeout=0.5)
            except TimeoutError:
                return None

        wait_for(answered, f"an answer to {self.topic}", 60)
        return self

    @contextmanager
    def playing(self, *frames):
        """Loop the frames at 30 Hz, stamped with the time. The list that is yielded may be changed meanwhile."""
        frames, done = list(frames), threading.Event()

        def play():
            start = time.monotonic()
            for index in itertools.count():
                if done.wait(max(start + index / 30 - time.monotonic(), 0)):
                    return
                self.stamp = max(time.time() - 1 / 30, self.stamp - 1 / 30 + 1e-3)
                self.send(frames[index % len(frames)])

        thread = threading.Thread(target=play)
        thread.start()
        try:
            yield frames
        finally:
            done.set()
            thread.join()

    def calibrate(self, focal=525.0, distortion=()):
        info = CameraInfo(width=640, height=480, distortion_model="plumb_bob", d=list(distortion))
        info.k = [focal, 0.0, 319.5, 0.0, focal, 239.5, 0.0, 0.0, 1.0]
        self.robot.node.create_publisher(CameraInfo, self.topic.rpartition("/")[0] + "/camera_info", LATCHED).publish(
            info
        )

    def close(self):
        self.robot.node.destroy_publisher(self.publisher)


class Robot(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.database = folder, folder / "people.db"
        self.root = f"/t{secrets.token_hex(4)}"
        self.namespace, self.topic = f"{self.root}/face_memory", f"{self.root}/camera/image_raw"
        self.client = self.enter_context(Client(self.namespace))
        self.node, self.children = self.client.node, []
        self.answers = self.record(IdentityArray, "identities")
        self.events = self.record(IdentityEvent, "events")
        self.presence = self.record(IdentityArray, "present", LATCHED)
        self._diagnostics = {}
        remember = lambda message: self._diagnostics.update({each.name: each for each in message.status})  # noqa: E731
        self.client.subscribe(DiagnosticArray, "/diagnostics", remember)

    def __exit__(self, *error):
        super().__exit__(*error)
        print(*(child.log for child in self.children), self.story()[-20:])  # pytest shows it on failure

    def record(self, kind, topic, qos=100):
        messages = []
        self.client.subscribe(kind, topic, messages.append, qos)
        return messages

    def run(self, words, **options):
        child = Child(words, self.folder / f"{len(self.children)}.log", **options)
        self.children.append(child)
        self.callback(child.stop)
        return child

    def _launch(self, process, parameters, env=None):
        process.parameters.update(parameters)
        return self.run(command(process), env=env)

    def start_detector(self, engine="classic", arguments=None, env=None, **parameters):
        given = {"image": self.topic, "engine": engine, "namespace": self.namespace, **(arguments or {})}
        self.detector = self._launch(PLANS["detector"].processes(**given)[0], parameters, env)
        return self.detector

    def start_recognizer(self, engine="classic", env=None, **parameters):
        given = {"database": str(self.database), "engine": engine, "namespace": self.namespace}
        self.recognizer = self._launch(PLANS["cameras"].processes(**given)[0], parameters, env)
        return self.recognizer

    def start(self, engine="classic", **parameters):
        """Both nodes, and a camera that is known to get through. Each node ignores the other's parameters."""
        self.start_detector(engine, **parameters)
        self.start_recognizer(engine, **parameters)
        if not hasattr(self, "camera"):
            self.camera = Camera(self, self.topic)
        return self.camera.connect()

    def meet(self, node):
        self.client.meet(node, 60)

    def call(self, service, /, **fields):
        return self.client.call(SERVICES[service], service, **fields)

    def enroll(self, name, subject, numbers=(1, 2, 3), **fields):
        reply = self.call("enroll", name=name, images=[to_message(portrait(subject, k)) for k in numbers], **fields)
        assert reply.success, reply.message
        return reply.person

    def everyone_leaves(self):
        def nobody():
            self.camera.stamp += 0.5
            return not self.camera.show(EMPTY).identities and self.present == []

        for _ in range(8):  # long enough for the tracks to end too
            nobody()
        wait_for(nobody, "everyone to leave")

    def people(self):
        return {each.name: each for each in self.call("list_people").people}

    @property
    def present(self):
        return names(self.presence[-1]) if self.presence else None

    def story(self, since=0):
        words = {IdentityEvent.ARRIVED: "arrived", IdentityEvent.LEFT: "left", IdentityEvent.IDENTIFIED: "identified"}
        return [(words[each.kind], each.identity.name) for each in self.events[since:]]

    def diagnosis(self, node):
        """The next status of that node, and its values."""
        name = f"{self.namespace}/{node}"
        self._diagnostics.pop(name, None)
        status = wait_for(lambda: self._diagnostics.get(name), f"diagnostics of {node}")
        return status, {each.key: each.value for each in status.values}

    def transition(self, node, label="", number=0):
        wanted = Transition(label=label, id=number)
        return self.client.call(ChangeState, f"{node}/change_state", transition=wanted).success

    def state(self, node):
        return self.client.call(GetState, f"{node}/get_state").current_state.label

    def set_parameter(self, node, name, value):
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.client.call(SetParameters, f"{node}/set_parameters", parameters=[parameter]).results[0]

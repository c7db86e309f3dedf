"""The recognizer, and a detector for each of several cameras."""

from face_memory.ros.launching import describe


def generate_launch_description():
    return describe("cameras")

"""A detector for one camera, and the recognizer."""

from face_memory.ros.launching import describe


def generate_launch_description():
    return describe("face_memory")

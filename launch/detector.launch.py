"""A detector alone, for a recognizer that runs elsewhere."""

from face_memory.ros.launching import describe


def generate_launch_description():
    return describe("detector")

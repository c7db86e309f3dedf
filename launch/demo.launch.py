"""Both nodes on a webcam or a video file."""

from face_memory.ros.launching import describe


def generate_launch_description():
    return describe("demo", large_frames=True)

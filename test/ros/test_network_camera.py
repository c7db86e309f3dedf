"""video_publisher before an RTSP camera that starts late and drops out."""

from camera_messages import colour_chart, difference
from diagnostic_msgs.msg import DiagnosticArray
from network_cameras import PASSWORD, Camera
from sensor_msgs.msg import Image

from face_memory.ros.images import to_bgr
from face_memory.ros.local import command, wait_for
from face_memory.ros.plans import PLANS


def test_the_publisher_outlasts_its_camera_and_never_tells_the_password(robot):
    images, reports = robot.record(Image, "image"), robot.record(DiagnosticArray, "/diagnostics")

    def diagnosis():
        mine = [status for report in reports[:] for status in report.status if status.name.startswith(robot.root)]
        return mine[-1].message if mine else ""

    with Camera("rtsp", colour_chart()) as camera:
        camera.state = "off"
        plan = PLANS["demo"].processes(source=camera.address(), namespace=robot.namespace)
        publisher = robot.run(command(next(each for each in plan if each.executable == "video_publisher")))
        for scene in (colour_chart(), 255 - colour_chart()):
            wait_for(lambda: f"127.0.0.1:{camera.port}" in diagnosis(), "the camera's absence", 60)
            camera.image, camera.state = scene, "on"
            wait_for(lambda s=scene: images and difference(to_bgr(images[-1]), s) < 4, "the camera's picture", 60)
            wait_for(lambda: diagnosis() == "Publishing", "the recovery", 60)
            camera.state = "off"
        assert publisher.stop() == 0
    assert "VIDEOIO" not in publisher.log
    assert "trying again" in publisher.log and PASSWORD[:6] not in publisher.log + str(reports)

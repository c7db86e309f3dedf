import json
import subprocess
import sys
from pathlib import Path

from robot import ALAN, EMPTY, PLANS, Camera, command, isolated, names, portrait, wait_for


def test_two_machines_never_exchange_names_or_track_ids(tmp_path):
    script = Path(__file__).with_name("two_machines.py")
    subprocess.run([*isolated(), sys.executable, script, tmp_path], check=True, timeout=180)
    result = json.loads((tmp_path / "result.json").read_text())
    assert {(camera, name) for camera, name, _ in result["seen"] if name} == {("front", "Alan"), ("back", "Ben")}
    tracks = [{track for camera, _, track in result["seen"] if camera == each} for each in ("front", "back")]
    assert not tracks[0] & tracks[1]
    for port, camera in (("port2", "front"), ("port3", "back")):  # the crops did cross the network
        assert result["received"][port] > 10_000 * sum(each[0] == camera for each in result["seen"])


def test_a_visit_survives_looking_away_and_crossing_to_another_camera(robot):
    topics = {name: f"{robot.root}/{name}/image_raw" for name in ("front", "back")}
    listed = ",".join(f"{name}={topic}" for name, topic in topics.items())
    given = {"namespace": robot.namespace, "database": str(robot.database), "engine": "classic"}
    for process in PLANS["cameras"].processes(cameras=listed, **given):
        robot.run(command(process))
    front, back = (Camera(robot, topic).connect() for topic in topics.values())
    robot.enroll("Alan", ALAN)

    def wait_until_shown(camera, expected):
        since = len(robot.answers)
        wait_for(lambda: sum((a.camera, names(a)) == (camera, expected) for a in robot.answers[since:]) > 10, camera)

    with front.playing(EMPTY) as in_front, back.playing(EMPTY) as behind:
        for camera, view in (("front", in_front), ("front", in_front), ("back", behind)):
            for frame, expected in ((portrait(ALAN), ["Alan"]), (EMPTY, [])):
                view[0] = frame
                wait_until_shown(camera, expected)
        wait_for(lambda: robot.present == [] and len(robot.events) >= 2, "the visit to end")
    assert robot.story() == [("arrived", "Alan"), ("left", "Alan")]
    assert robot.people()["Alan"].last_camera == "back"

"""Run in a network namespace of its own: a recognizer here, and a camera with its detector in each of two others."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
from robot import ALAN, BEN, PLANS, Robot, command, portrait, wait_for

PEOPLE = {"front": ("Alan", ALAN), "back": ("Ben", BEN)}


def network_of(pid):
    return os.readlink(f"/proc/{pid}/ns/net")


def ip(words, inside=()):
    subprocess.run([*inside, "ip", *words.split()], check=True)


def add_machine(number):
    """Returns the prefix that runs a command there. The machine goes when this process does."""
    holder = subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    wait_for(lambda: network_of(holder.pid) != network_of("self"), "a namespace")
    inside = ["nsenter", "--target", str(holder.pid), "--net"]
    ip(f"link add port{number} type veth peer name eth0 netns {holder.pid}")
    ip(f"link set port{number} master switch up")
    for words in ("link set lo up", f"address add 192.0.2.{number}/24 dev eth0", "link set eth0 up"):
        ip(words, inside)
    return holder, inside


def main(folder):
    for words in ("link add switch type bridge", "address add 192.0.2.1/24 dev switch"):
        ip(words)
    ip("link set switch up")
    machines = [add_machine(number) for number in (2, 3)]
    os.environ["ROS_STATIC_PEERS"] = "192.0.2.1;192.0.2.2;192.0.2.3"
    with Robot(folder) as robot:
        robot.start_recognizer()
        for (camera, (name, subject)), (_, inside) in zip(PEOPLE.items(), machines, strict=True):
            robot.enroll(name, subject)
            (folder / camera).mkdir()
            cv2.imwrite(str(folder / camera / "frame.png"), portrait(subject))  # both in the same place
            where = {"namespace": robot.namespace, "engine": "classic"}
            (detector,) = PLANS["detector"].processes(camera=camera, image="image", **where)
            video = PLANS["demo"].processes(source=str(folder / camera), namespace=detector.namespace)[-1]
            robot.run([*inside, *command(detector)]), robot.run([*inside, *command(video)])
        wait_for(lambda: robot.present == ["Alan", "Ben"], "both people", 60)
        since = len(robot.answers)
        wait_for(lambda: len(robot.answers) > since + 40, "more frames")
        seen = [(answer.camera, each.name, each.track_id) for answer in robot.answers for each in answer.identities]
        links = json.loads(subprocess.check_output(["ip", "-json", "-statistics", "link"]))
    received = {each["ifname"]: each["stats64"]["rx"]["bytes"] for each in links}
    (folder / "result.json").write_text(json.dumps({"seen": seen, "received": received}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

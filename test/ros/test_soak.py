import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from face_memory.srv import Enroll, Forget, Identify, ListPeople, ListVisits
from robot import ALAN, BEN, CARL, DAN, EMPTY, Client, portrait, scene, to_message, wait_for

from face_memory.engine import choose_engine
from face_memory.settings import Settings


def keep_calling(namespace, number, until, pause):
    """Returns how many rounds were answered. A call without an answer raises."""
    photo, rounds = to_message(portrait(ALAN)), 0
    with Client(namespace) as client:
        while time.monotonic() < until or not rounds:
            assert client.call(ListPeople, "list_people").success
            assert client.call(ListVisits, "list_visits").success
            assert client.call(Identify, "identify").success
            assert client.call(Identify, "identify", image=photo).identities[0].name == "Alan"
            if number == 0:
                assert client.call(Enroll, "enroll", name="Guest", images=[to_message(portrait(DAN))]).success
                assert client.call(Forget, "forget", name="Guest").success
            rounds += 1
            time.sleep(pause)
    return rounds


@pytest.mark.parametrize(
    ("seconds", "pause", "growth_mb"), [(16, 0.5, 60), pytest.param(1800, 3.0, 10, marks=pytest.mark.stress)]
)
def test_eight_clients_get_answers_during_video_and_memory_stays_flat(robot, seconds, pause, growth_mb):
    camera = robot.start(choose_engine(Settings()), visit_timeout=0.5)
    robot.enroll("Alan", ALAN), robot.enroll("Ben", BEN)
    casts = ([ALAN], [CARL], [BEN, CARL])
    frames = [frame for cast in casts for frame in [*scene.visit(cast, range(1, 6)), *[EMPTY] * 30]]
    processes = [psutil.Process(each.process.pid) for each in (robot.detector, robot.recognizer)]
    until, megabytes, named, answered = time.monotonic() + seconds, [], set(), 0
    with camera.playing(*frames), ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(keep_calling, robot.namespace, number, until, pause) for number in range(8)]
        while time.monotonic() < until:
            time.sleep(seconds / 60)
            megabytes.append(sum(each.memory_info().rss for each in processes) / 1e6)
            answers, robot.answers[:] = robot.answers[:], []
            named |= {each.name for answer in answers for each in answer.identities}
            answered += len(answers)
        rounds = sum(each.result() for each in clients)

        def all_seen():  # a busy machine may have skipped someone's frames so far
            named.update(each.name for answer in robot.answers[:] for each in answer.identities)
            return named >= {"Alan", "Ben", ""}

        wait_for(all_seen, "everyone's name", 60)
    _, second, _, last = (float(np.median(part)) for part in np.array_split(megabytes, 4))
    print(f"{answered} frames, {rounds} rounds of calls; {second:.1f} MB in the second quarter, {last:.1f} in the last")
    assert named == {"Alan", "Ben", ""}
    assert last - second < growth_mb
    assert not any("Traceback" in each.log or "ERROR" in each.log for each in robot.children)

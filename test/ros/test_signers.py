"""Real video through the real nodes, at default settings."""

from collections import Counter

import pytest

from face_memory.media.sources import open_source

ENROLLED_FROM = {"signer_a": "again", "signer_b": "bird", "signer_c": "book"}


def frames(path):
    return [frame for frame, _ in open_source(path)]


def watch_the_other_clips(robot, data):
    count = Counter()
    for path in sorted(data.glob("clips/signer_*/*.mkv")):
        signer = path.parent.name
        if ENROLLED_FROM.get(signer) != path.stem:
            for frame in frames(path):
                faces = sorted(robot.camera.show(frame).identities, key=lambda each: -each.box.h)
                # The signer's is the largest face. Any other is a bystander's, or a print on a shirt.
                count["wrong"] += sum(bool(f.name) and (f.name != signer or k > 0) for k, f in enumerate(faces))
                count["frames"] += signer in ENROLLED_FROM
                count["named"] += bool(faces) and faces[0].name == signer
            robot.everyone_leaves()
    return count


@pytest.mark.parametrize(("engine", "floor"), [("neural", 0.9), ("classic", 0.2)])
def test_signers_are_named_in_other_clips_and_after_a_restart_and_the_stranger_never(
    robot, data, models, engine, floor
):
    camera = robot.start(engine)
    for signer, clip in ENROLLED_FROM.items():
        with camera.playing(*frames(data / "clips" / signer / f"{clip}.mkv")):
            reply = robot.call("enroll", name=signer)
        assert reply.success, reply.message
        robot.everyone_leaves()

    for run in ("first run", "after a restart"):
        count = watch_the_other_clips(robot, data)
        print(f"{engine}, {run}: {count['named']} of {count['frames']} frames named, {count['wrong']} wrong")
        assert count["wrong"] == 0
        assert count["named"] / count["frames"] >= floor
        assert (robot.detector.stop(), robot.recognizer.stop()) == (0, 0)
        if run == "first run":
            robot.start(engine)

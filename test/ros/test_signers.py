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


@pytest.mark.parametrize("engine", ["neural", "classic"])
def test_signers_never_get_a_wrong_name_and_neural_names_them_also_after_a_restart(robot, data, models, engine):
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
        if engine == "neural":
            assert count["named"] / count["frames"] >= 0.9
        if run == "first run":
            assert (robot.detector.stop(), robot.recognizer.stop()) == (0, 0)
            robot.start(engine)

    # Classic has no floor above. This shows that it would name someone at all.
    again = [camera.show(frame) for frame in frames(data / "clips" / "signer_c" / "book.mkv")]
    assert {each.name for answer in again for each in answer.identities} - {""} == {"signer_c"}

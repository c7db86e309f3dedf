"""Turned cameras, turned photos and tilted heads."""

from benchmarks.measure import table
from benchmarks.vision.footage import Video, follow, padded, photos, stands, turned, videos
from face_memory.vision.finder import find_in_photo

ANGLES = (0, 90, 180, 270, 45, -45)
WRONG = 60  # degrees off, from which a face counts as handed on the wrong way up


def cell(faces, degrees, whole):
    right = sum(stands(face, degrees) for face in faces)
    return f"{100 * right / max(whole, 1):.1f}% / {sum(not stands(face, degrees, WRONG) for face in faces)}"


def streams(detector, data, engine):
    chosen = {"clips": slice(0, None, 3), "door": slice(1), "nuaa": slice(0, None, 4), "faces96": slice(36, None, 3)}
    for name, part in chosen.items():
        found, switched = {degrees: [] for degrees in ANGLES}, []
        for video in videos(data, name, part):
            for degrees in ANGLES:
                frames = video.changed(lambda frame, degrees=degrees: turned(frame, degrees))
                results = follow(detector, frames, engine=engine, pictures="count")
                found[degrees] += [face for faces in results for face in faces]
            flipped = Video(video.frames[:10] + [turned(frame, 180) for frame in video.frames], video.rate)
            results = follow(detector, flipped, engine=engine, pictures="count")
            switched += [face for faces in results[10:] for face in faces]
        whole = len(found[0])
        yield name, whole, *(cell(found[each], each, whole) for each in ANGLES), cell(switched, 180, whole)


def stills(detector, data):
    chosen = {
        "lfw": photos(data, "lfw/strangers/*", 30),
        "cfp frontal": map(padded, photos(data, "cfp/*/frontal*", 13)),
        "cfp profile": map(padded, photos(data, "cfp/*/profile*", 11)),
        "masks": map(padded, photos(data, "masks/*/masked*")),
    }
    for name, images in chosen.items():
        found = {degrees: [] for degrees in ANGLES}
        for image in images:
            for degrees in ANGLES:
                found[degrees] += find_in_photo(detector, turned(image, degrees))[:1]
        yield name, len(found[0]), *(cell(found[each], each, len(found[0])) for each in ANGLES)


def report(detector, data, engine):
    title = "faces found the right way up, of those found upright / faces handed on the wrong way up"
    header = ["Set", "Faces", *(f"{each}°" for each in ANGLES)]
    table(f"Video, {engine}: {title}", [*header, "Flipped in use"], list(streams(detector, data, engine)))
    table(f"Photos, {engine}: {title}", header, list(stills(detector, data)))

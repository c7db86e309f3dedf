"""How many frames pass before a new face is tracked and named, and what one photo costs."""

import tempfile

import cv2
import numpy as np

from benchmarks import peers, scenes
from benchmarks.measure import cpu_ms, table
from face_memory.api import FaceMemory

PEOPLE = range(37, 73)  # of faces96; nothing was tuned on them


def _photo(person, number):
    return cv2.imread(str(scenes.DATA / "faces96" / f"p{person:02}" / f"{number:02}.jpg"))


def _delays(memory, person, height, room):
    """Frames, counting the first in which the face shows as 1, until it is tracked; and further ones until named."""
    photo = _photo(person, 3)
    if not (faces := memory.identify(photo)):
        return np.inf, np.inf
    scale = height / faces[0].box.h
    small, occupied = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), room.copy()
    occupied[150 : 150 + len(small), 300 : 300 + len(small)] = small
    wait = 1 + person % 15  # every phase of the scan
    with memory.stream(learn=False) as camera:
        results = [camera.process(frame, i / 30) for i, frame in enumerate([room] * wait + [occupied] * 30)][wait:]
    tracked = next((i for i, faces in enumerate(results, 1) if faces), np.inf)
    named = next((i for i, faces in enumerate(results, 1) if any(each.name == str(person) for each in faces)), np.inf)
    return tracked, named - tracked if named < np.inf else np.inf


def reaction(folder):
    rows, room = [], scenes.empty()[0].frames[0]
    for engine, height, limit in (("neural", 40, 5), ("classic", 60, 15)):
        with FaceMemory(f"{folder}/{engine}.db", engine) as memory:
            for person in PEOPLE:
                memory.enroll(str(person), [_photo(person, number) for number in (6, 10, 14)], force=True)
            tracked, named = np.transpose([_delays(memory, person, height, room) for person in PEOPLE])
        rows.append([engine, height, f"{sum(tracked <= limit)} in {limit} frames", f"{sum(named <= 3)} in 3 more"])
    table(f"{len(PEOPLE)} known people appear in an empty room", ["Engine", "Face px", "Tracked", "Named"], rows)


def stills(folder):
    frames = [take.frames[10] for take in scenes.clips()]
    photos = {
        "196x196": [_photo(person, 3) for person in PEOPLE],
        "640x480": frames,
        "4000x3000": [cv2.resize(frame, (4000, 3000)) for frame in frames[:2]],
    }
    rows, plain = [], peers.Plain()
    with FaceMemory(f"{folder}/neural.db", "neural") as memory:
        for size, images in photos.items():
            costs = [
                float(np.median([cpu_ms(identify, image) for image in images[:1] + images][1:]))
                for identify in (plain.process, memory.identify)
            ]
            rows.append([size, *costs, f"{costs[0] / costs[1]:.1f}x"])
    table("One photo, CPU ms", ["Size", "plain", "neural", "Less"], rows)


def main():
    with tempfile.TemporaryDirectory() as folder:
        reaction(folder)
        stills(folder)


if __name__ == "__main__":
    main()

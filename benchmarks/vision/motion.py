"""Motion blur, and a camera that pans."""

from benchmarks.measure import table
from benchmarks.vision import footage
from benchmarks.vision.footage import follow, is_skull, panned, smeared
from face_memory.errors import Code
from face_memory.vision.finder import find_in_photo


def blurred(detector, images, length, degrees):
    """Whether each face that is found rates as blurred."""
    found = (find_in_photo(detector, smeared(image, length, degrees)) for image in images)
    return [face.quality.problem is Code.BLURRED for faces in found for face in faces if not is_skull(face)]


def report(detector, data, engine):
    clips = list(footage.videos(data, "clips"))
    images, rows = [frame for video in clips for frame in video.frames[::15]], []
    for length in (1, 5, 10, 15, 20):
        rated = (blurred(detector, images, length, degrees) for degrees in (0, 45, 90))
        rows.append((f"{length} px", *(f"{sum(each)} of {len(each)}" for each in rated)))
    table(f"The signers' faces that rate as blurred, {engine}", ["Blur", "Level", "Slanted", "Upright"], rows)
    rows = []
    for speed in (10, 20, 40, 60):
        results = [faces for video in clips for faces in follow(detector, panned(video, speed), engine=engine)]
        faces = [face for faces in results for face in faces]
        tracks = len({face.track_id for face in faces})
        rows.append((speed, len(results), len(faces), tracks, sum(face.jumped for face in faces)))
    table(f"The {len(clips)} clips, panned, {engine}", ["Pixels a frame", "Frames", "Faces", "Tracks", "Jumps"], rows)

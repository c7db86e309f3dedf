"""What working out the rotation and judging pictures cost."""

import cv2

from benchmarks.measure import cpu_ms, table
from benchmarks.vision import footage
from benchmarks.vision.footage import Video, follow

CHOICES = {
    "Defaults": {},
    "`rotation` 0": {"rotation": "0"},
    "and `pictures` count": {"rotation": "0", "pictures": "count"},
}


def report(detector, data, engine):
    clips = list(footage.videos(data, "clips"))
    wall = cv2.resize(clips[0].frames[0][:, :170], (640, 480))
    scenes = {
        "An empty room": [Video([footage.noisy(wall) for _ in range(30)] * 30)],
        "An empty room, panned": [Video(footage.panned(Video([wall] * 80), 10).frames * 8)],
        "The clips": clips,
        "The door": list(footage.videos(data, "door")),
    }
    rows = []
    for name, videos in scenes.items():
        follow(detector, Video(videos[0].frames[:5]), engine=engine)

        def play(settings, videos=videos):
            return [follow(detector, video, engine=engine, **settings) for video in videos]

        frames = sum(len(video.frames) for video in videos)
        rows.append((name, *(cpu_ms(play, settings) / frames for settings in CHOICES.values())))
    table(f"CPU ms a frame to find, track and judge faces, {engine}", ["Scene", *CHOICES], rows)

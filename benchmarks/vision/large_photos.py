"""Small faces in large photos, and the memory that photos of many sizes take."""

import cv2
import numpy as np

from benchmarks.measure import apart, cpu_ms, megabytes, table
from benchmarks.vision.footage import photos
from face_memory.engine import make_detector
from face_memory.settings import Settings
from face_memory.vision.finder import find_in_photo


def group(detector, data, width, size):
    """A 4:3 photo with 20 faces of that height, scattered over it."""
    image, rng = np.full((width * 3 // 4, width, 3), 120, np.uint8), np.random.default_rng(0)
    for index, portrait in enumerate(photos(data, "london/*/neutral.jpg", 5)[:20]):
        scale = size / find_in_photo(detector, portrait)[0].quality.size
        small = cv2.resize(portrait, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        cell = np.array([len(image) // 4, width // 5])
        y, x = cell * divmod(index, 5) + rng.integers(0, cell - small.shape[:2])
        image[y : y + len(small), x : x + small.shape[1]] = small
    return image


def memory_after_mixed_photos(data, engine, count=300):
    """Megabytes now and at the peak."""
    detector, rng = make_detector(engine, Settings()), np.random.default_rng(0)
    (portrait,) = photos(data, "london/p001/neutral.jpg")
    for _ in range(count):
        width = np.exp(rng.uniform(np.log(200), np.log(4000)))
        find_in_photo(detector, cv2.resize(portrait, (int(width), int(width * rng.uniform(0.7, 1.3)))))
    return megabytes(), megabytes("VmHWM")


def report(detector, data, engine):
    rows = []
    for width in (1000, 2000, 4000, 8000):
        images = [group(detector, data, width, size) for size in (40, 55)]
        found = [len(find_in_photo(detector, image)) for image in images]
        rows.append((width, *found, round(cpu_ms(find_in_photo, detector, images[0]))))
    table(f"Faces found of 20, {engine}", ["Photo's width", "40 px", "55 px", "CPU ms"], rows)
    sizes = apart(memory_after_mixed_photos, data, engine)
    table("The process after 300 photos from 200 to 4,000 px wide", ["MB", "At the peak"], [sizes])

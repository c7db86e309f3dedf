"""Rates a face: its size, sharpness, light, clipping and pose."""

from __future__ import annotations

import math

import cv2
import numpy as np

from face_memory.vision.align import crop_face, shrink
from face_memory.vision.face import MIN_SHARPNESS, Array, Detection, Face, Quality

# A frontal face, in units of the distance from eyes to mouth (medians over Pointing'04).
EYE_WIDTH, NOSE_DOWN, NOSE_OUT = 0.98, 0.535, 0.48
_PATCH = 32

# Motion blur wipes out detail along one direction and leaves the rest. These weights turn the three second derivatives
# into those along eight directions. Brows, eyes and mouth lie level, so more detail is asked for from top to bottom.
_ANGLES = np.arange(8) * np.pi / 8
_DIRECTIONS = np.array([np.cos(_ANGLES) ** 2, np.sin(2 * _ANGLES), np.sin(_ANGLES) ** 2])
_DIRECTIONS /= 64 * (1 + 0.3 * np.sin(_ANGLES) ** 2)  # 64 is the gain of Sobel's kernels
SMEARED, UNSMEARED = 0.078, 0.11  # the weakest direction's detail: too little to enroll, and all that a face needs


def head_pose(landmarks: Array) -> tuple[float, float, float]:
    """Rough yaw, pitch and roll, from where the nose lies against the line from eyes to mouth."""
    left, right, nose, mouth_left, mouth_right = (complex(x, y) for x, y in landmarks.tolist())
    eyes = (left + right) / 2
    down = (mouth_left + mouth_right) / 2 - eyes or 1j
    nose = (nose - eyes) / down
    yaw = math.atan2(-nose.imag / NOSE_OUT, abs((right - left) / down) / EYE_WIDTH)
    pitch = math.atan2((NOSE_DOWN - nose.real) * math.cos(yaw) ** 2, NOSE_OUT / 2)  # landmarks show about half a nod
    return yaw, pitch, math.atan2(-down.real, down.imag)


def _sharpness(grey: Array, contrast: float) -> float:
    """The lesser of the fine detail in all directions together, and the coarser detail in the weakest one."""
    detail = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item() / contrast
    bends = np.array([cv2.Sobel(grey, cv2.CV_32F, 2 - down, down, ksize=5)[2:-2, 2:-2] for down in range(3)])
    bends = bends.reshape(3, -1)
    energies = (bends @ bends.T @ _DIRECTIONS * _DIRECTIONS).sum(axis=0) / bends.shape[1]
    weakest = math.sqrt(max(energies.min(), 0.0)) / contrast
    return min(detail, float(np.interp(weakest, (0, SMEARED, UNSMEARED), (0, MIN_SHARPNESS, 1))))


def make_face(image: Array, detection: Detection) -> Face:
    """Cut the face out of its frame and rate it."""
    box, crop = detection.box, crop_face(image, detection)
    side = len(crop.pixels)
    middle = crop.pixels[side * 3 // 10 : side * 3 // 4, side * 3 // 10 : side * 7 // 10]
    grey = cv2.cvtColor(shrink(middle, _PATCH, _PATCH), cv2.COLOR_BGR2GRAY)
    brightness, contrast = (value.item() for value in cv2.meanStdDev(grey))
    inside_w = min(box.x + box.w, image.shape[1]) - max(box.x, 0)
    inside_h = min(box.y + box.h, image.shape[0]) - max(box.y, 0)
    clipped = 1 - max(inside_w, 0) * max(inside_h, 0) / (box.w * box.h)
    sharpness = _sharpness(grey, contrast + 2)
    pose = head_pose(detection.landmarks)
    quality = Quality(detection.height, sharpness, brightness / 255, max(clipped, 0.0), *pose, detection.score)
    return Face(box, detection.landmarks, crop, quality)

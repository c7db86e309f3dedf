"""Switches off what OpenCV and its FFmpeg print by themselves: they quote addresses, passwords included."""

from __future__ import annotations

import ctypes
import os
import re
from functools import cache
from pathlib import Path

import cv2

_FFMPEG_QUIET, _OPENCV_ERRORS_ONLY = "-8", 2


def silence_decoders() -> None:
    """For the whole process, and from now on."""
    # OpenCV sets FFmpeg's logging anew from these at each opening.
    os.environ.pop("OPENCV_FFMPEG_DEBUG", None)
    if os.environ.get("OPENCV_FFMPEG_LOGLEVEL") != _FFMPEG_QUIET:
        os.environ["OPENCV_FFMPEG_LOGLEVEL"] = _FFMPEG_QUIET
    for library in _loaded_ffmpegs():  # Humble's OpenCV 4.5.4 has no variable for silence
        library.av_log_set_callback(None)
    logging = getattr(cv2.utils, "logging", cv2)  # the functions have moved between releases
    logging.setLogLevel(min(logging.getLogLevel(), _OPENCV_ERRORS_ONLY))


@cache
def _loaded_ffmpegs() -> list[ctypes.CDLL]:
    """A wheel brings its own copy under a name of its own, so it is found by what is in memory."""
    maps = Path("/proc/self/maps")
    paths = re.findall(rb"(/.*/libavutil[^/\s]*)$", maps.read_bytes(), re.MULTILINE) if maps.exists() else []
    return [ctypes.CDLL(os.fsdecode(path)) for path in set(paths)]

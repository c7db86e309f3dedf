"""Boxes and names on a picture, in any script."""

from __future__ import annotations

import shutil
import subprocess
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from face_memory.vision.face import Array

if TYPE_CHECKING:
    from face_memory.recognition.identity import Identity

KNOWN_COLOUR = (80, 200, 60)
OTHER_COLOUR = (0, 170, 255)
_LONGEST_TEXT = 60


class Label(NamedTuple):
    box: tuple[float, float, float, float]  # x, y, w, h
    text: str
    known: bool

    @staticmethod
    def of(identity: Identity) -> Label:
        return Label(identity.box, identity.name or str(identity.state).lower(), identity.name is not None)


def annotate(image: Array, labels: Iterable[Label]) -> Array:
    """A copy of a BGR image with the labels drawn on it."""
    image = image.copy()
    height, width = image.shape[:2]
    size = max(min(height, width) // 30, 12)
    for box, text, known in labels:
        x, y, w, h = (round(value) for value in box)
        colour = KNOWN_COLOUR if known else OTHER_COLOUR
        cv2.rectangle(image, (x, y), (x + w, y + h), colour, max(size // 8, 1))
        if text.strip():
            ink = render_text(text, size)[:height, :width]
            rows, columns = ink.shape
            top = max(min(y - rows if y >= rows else y + h, height - rows), 0)
            left = max(min(x, width - columns), 0)
            image[top : top + rows, left : left + columns] = (1 - ink[..., None] / 255) * colour
    return image


def render_text(text: str, size: int) -> Array:
    """Ink from 0 to 255. Letters that no font has are spelled as code points, so that names still differ."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    text = text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "..."
    margin = size // 5
    if shutil.which("fc-match"):
        # Joiners and direction marks shape the text and need no glyph.
        letters = frozenset(each for each in text if not each.isascii() and unicodedata.category(each) != "Cf")
        font, missing = _find_font(letters, size)
        if font is not None:
            text = "".join(_spell(letter) if letter in missing else letter for letter in text)
            canvas = Image.new("L", (int(font.getlength(text)) + 2 * margin, sum(font.getmetrics()) + margin))
            ImageDraw.Draw(canvas).text((margin, margin // 2), text, fill=255, font=font)
            return np.asarray(canvas)
    text, face, scale = _spell(text), cv2.FONT_HERSHEY_SIMPLEX, size / 30
    (width, height), below = cv2.getTextSize(text, face, scale, 1)
    ink = np.zeros((height + below + 2 * margin, width + 2 * margin), np.uint8)
    return cv2.putText(ink, text, (margin, margin + height), face, scale, (255,), max(size // 16, 1), cv2.LINE_AA)


def _spell(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode()


@lru_cache(maxsize=64)
def _find_font(letters: frozenset[str], size: int) -> tuple[ImageFont.FreeTypeFont | None, frozenset[str]]:
    """The installed font that fontconfig finds best for ASCII and these letters, and the letters that it lacks."""
    charset = " ".join(["20-7e", *(f"{ord(letter):x}" for letter in sorted(letters))])
    command = ["fc-match", "--format=%{file}\n%{index}\n%{charset}", f"sans-serif:scalable=true:charset={charset}"]
    try:
        file, index, covered = subprocess.run(command, capture_output=True, text=True).stdout.split("\n")
        font = ImageFont.truetype(file, size, index=int(index))
    except (ValueError, OSError):  # no font is installed
        return None, letters
    spans = [[int(end, 16) for end in span.split("-")] for span in covered.split()]
    return font, frozenset(each for each in letters if not any(span[0] <= ord(each) <= span[-1] for span in spans))

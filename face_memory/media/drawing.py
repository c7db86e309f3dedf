"""Boxes and names on a picture, in any script."""

from __future__ import annotations

import subprocess
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, groupby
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
    margin, latin = size // 5, _find_font("a", size)
    if latin is None:
        return _render_without_fonts(_spell(text), size, margin)
    # One font for the whole name where there is one, since letters join and change direction only within a run.
    main = _find_font("".join(sorted(each for each in set(text) if not each.isascii())) or "a", size)

    def font_of(letter: str) -> Font | None:
        return next((font for font in (main, latin) if font and font.has(letter)), None) or _find_font(letter, size)

    runs = [
        (font.face, "".join(letters)) if font else (latin.face, _spell("".join(letters)))
        for font, letters in groupby(text, font_of)
    ]
    starts = list(accumulate((face.getlength(run) for face, run in runs), initial=float(margin)))
    ascent, descent = np.max([face.getmetrics() for face, _ in runs], axis=0).tolist()
    canvas = Image.new("L", (int(starts[-1]) + margin, ascent + descent + margin))
    for (face, run), x in zip(runs, starts[:-1], strict=True):
        ImageDraw.Draw(canvas).text((x, ascent + margin // 2), run, fill=255, font=face, anchor="ls")
    return np.asarray(canvas)


def _render_without_fonts(text: str, size: int, margin: int) -> Array:
    face, scale = cv2.FONT_HERSHEY_SIMPLEX, size / 30
    (width, height), below = cv2.getTextSize(text, face, scale, 1)
    ink = np.zeros((height + below + 2 * margin, width + 2 * margin), np.uint8)
    return cv2.putText(ink, text, (margin, margin + height), face, scale, (255,), max(size // 16, 1), cv2.LINE_AA)


def _spell(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode()


class Font(NamedTuple):
    face: ImageFont.FreeTypeFont
    spans: list[list[int]]  # of the code points that it covers

    def has(self, letter: str) -> bool:
        """Joiners and direction marks shape the text and need no glyph."""
        return any(span[0] <= ord(letter) <= span[-1] for span in self.spans) or unicodedata.category(letter) == "Cf"


@lru_cache(maxsize=256)
def _find_font(letters: str, size: int) -> Font | None:
    """The installed font that fontconfig finds best for these letters, if it has any of them."""
    pattern = "sans-serif:scalable=true:charset=" + " ".join(f"{ord(letter):x}" for letter in letters)
    command = ["fc-match", "--format=%{file}\n%{index}\n%{charset}", pattern]
    try:
        file, index, charset = subprocess.run(command, capture_output=True, text=True).stdout.split("\n")
        font = _load_font(file, int(index), charset, size)
    except (ValueError, OSError):  # no fontconfig, no font, or only one of coloured bitmaps
        return None
    return font if any(map(font.has, letters)) else None


@lru_cache(maxsize=16)
def _load_font(file: str, index: int, charset: str, size: int) -> Font:
    spans = [[int(end, 16) for end in span.split("-")] for span in charset.split()]
    return Font(ImageFont.truetype(file, size, index=index), spans)

import numpy as np
import pytest

from face_memory.media.drawing import KNOWN_COLOUR, OTHER_COLOUR, Label, _find_font, annotate

BLANK = np.zeros((240, 320, 3), np.uint8)
# Pairs of equal length in one script: question marks or empty boxes would make them look the same.
NAMES = ["Zoë", "Zoé", "李雷", "王芳", "Иван", "Олег", "علي", "عمر", "राम", "जया", "민수", "지우", 'O\'Neil/"2"']


@pytest.fixture(params=["with fonts", "without"])
def fonts(request, monkeypatch):
    if request.param == "without":
        monkeypatch.setenv("PATH", "")
    _find_font.cache_clear()
    yield
    _find_font.cache_clear()


def draw(text, box=(100, 100, 60, 60), known=True):
    return annotate(BLANK, [Label(box, text, known)])


def test_names_in_any_script_are_drawn_differently(fonts):
    assert len({draw(name).tobytes() for name in ["", *NAMES]}) == len(NAMES) + 1


def test_a_decomposed_name_looks_like_the_composed_one():
    assert np.array_equal(draw("Zoe\u0308"), draw("Zo\u00eb"))


@pytest.mark.parametrize("box", [(-30, -30, 60, 60), (300, 220, 60, 60), (-50, -50, 900, 900), (5.5, 0.2, 1, 1)])
def test_a_name_stays_in_the_picture_wherever_its_box_is(fonts, box):
    for name in ("Ada", "long " * 50):
        assert (draw(name, box) != draw("", box)).sum() > 300


def test_the_colour_tells_known_from_unknown_and_the_original_is_untouched():
    assert tuple(draw("Ada")[130, 100]) == KNOWN_COLOUR
    assert tuple(draw("unknown", known=False)[130, 100]) == OTHER_COLOUR
    assert not BLANK.any()

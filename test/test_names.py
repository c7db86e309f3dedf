import pytest
from support import refused

from face_memory.errors import Code
from face_memory.gallery import names

INVISIBLE = ["\u3164", "\u200d", "\u2800", "\u115f\u1160", "\uffa0", "\ufe0f", "\u034f", "\U000e0041", "\u200c \u2800"]


@pytest.mark.parametrize("name", INVISIBLE, ids=ascii)
def test_an_invisible_name_cannot_be_given_but_can_still_be_looked_up(name):
    with refused(Code.INVALID, f"only invisible characters (U+{ord(name[0]):04X}"):
        names.new(name)
    assert names.clean(name) == name and names.key(name)


@pytest.mark.parametrize(
    "name", ["李", "7", "?", "\u0645\u06cc\u200c\u0646\u0627", "👩\u200d🔬", "❤\ufe0f", "⠁⠙⠁", "श्री", "p1"], ids=ascii
)
def test_a_name_in_any_script_keeps_its_joiners(name):
    assert names.new(name) == name


@pytest.mark.parametrize("name", ["p0123456789ab", "P0123456789AB", "\uff500123456789ab"])
def test_what_would_be_looked_up_as_an_id_is_no_name(name):
    with refused(Code.NOT_FOUND, "an id cannot be a name"):
        names.new(name)

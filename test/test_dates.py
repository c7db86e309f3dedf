import time
from datetime import datetime

import pytest
from support import refused

from face_memory.cli.dates import span
from face_memory.errors import Code

NOW = datetime(2027, 3, 31, 15, 45)  # a Wednesday, three days after Berlin's clocks went forward


@pytest.fixture(autouse=True)
def in_berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("today", "2027-03-31", "2027-04-01"),
        (" Yesterday ", "2027-03-30", "2027-03-31"),
        ("yesterday at 2pm", "2027-03-30 14:00", None),
        ("9:30", "2027-03-31 09:30", None),
        ("sunday", "2027-03-28", "2027-03-29"),
        ("wed", "2027-03-31", "2027-04-01"),
        ("last wednesday", "2027-03-24", "2027-03-25"),
        ("monday 8:00", "2027-03-29 08:00", None),
        ("this week", "2027-03-29", "2027-04-05"),
        ("last month", "2027-02-01", "2027-03-01"),
        ("an hour ago", "2027-03-31 14:45", None),
        ("96 hours ago", "2027-03-27 14:45", None),
        ("4 days ago", "2027-03-27 15:45", None),
        ("3 jan", "2027-01-03", "2027-01-04"),
        ("Dec 24", "2026-12-24", "2026-12-25"),
        ("february", "2027-02-01", "2027-03-01"),
        ("2026", "2026-01-01", "2027-01-01"),
        ("2027-01-03", "2027-01-03", "2027-01-04"),
        ("24.12.2026", "2026-12-24", "2026-12-25"),
        ("2027-01-03T10:00:00Z", "2027-01-03 11:00", None),
    ],
)
def test_a_date_is_read_as_the_latest_such_one_in_local_time(text, start, end):
    assert span(text, NOW) == tuple(datetime.fromisoformat(each).timestamp() for each in (start, end or start))


@pytest.mark.parametrize("text", ["", "soon", "12", "2027-02-30", "9" * 30, "99999 years ago", "10:00 XYZ", "last "])
def test_what_is_no_date_is_refused_with_examples(text):
    with refused(Code.INVALID, "yesterday"):
        span(text, NOW)


def test_a_date_that_countries_read_differently_is_refused():
    with refused(Code.INVALID, "two dates"):
        span("01/02/2027", NOW)

"""Dates as people type them, in local time, and times as they are shown."""

from __future__ import annotations

import re
import warnings
from datetime import datetime, timedelta
from typing import Any

from dateutil import parser
from dateutil.relativedelta import relativedelta, weekdays

from face_memory.errors import Code, FaceMemoryError

_FORMS = 'today, yesterday, monday, "last week", "2 hours ago", 14:30, "3 jan" or "2027-01-03 14:30"'
_UNITS = "minute", "hour", "day", "week", "month", "year"
_FIELDS = "year", "month", "day", "hour"
# What a text leaves out is taken from a default, so it differs between these two. So do their weekdays.
_DEFAULTS = datetime(2000, 1, 1, 0), datetime(2004, 3, 16, 1)


def span(text: str, now: datetime | None = None) -> tuple[float, float]:
    """The Unix times at which it begins and ends. They are the same for a time of day."""
    words = " ".join(text.split())
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", parser.UnknownTimezoneWarning)
            start, unit = _read(words, now or datetime.now())
        return start.timestamp(), (start + _some(1, unit) if unit else start).timestamp()
    except (ValueError, OverflowError, OSError, parser.UnknownTimezoneWarning):
        raise FaceMemoryError(Code.INVALID, f"cannot read {text!r} as a date; write it like {_FORMS}") from None


def _some(number: int, unit: str) -> relativedelta:
    amount: dict[str, Any] = {f"{unit}s": number}
    return relativedelta(**amount)


def _read(text: str, now: datetime) -> tuple[datetime, str]:
    """Its start, and the unit that it lasts."""
    today, lower = datetime(now.year, now.month, now.day), text.lower()
    if lower == "now":
        return now, ""
    if found := re.fullmatch(rf"(\d+|an?) ?({'|'.join(_UNITS)})s?(?: ago)?", lower):
        back = _some(int(found[1]) if found[1].isdigit() else 1, found[2])
        if found[2] in ("minute", "hour"):  # elapsed time, whatever the clocks did meanwhile
            return now.astimezone() - back, ""
        return now - back, ""
    if found := re.fullmatch("(this|last) (week|month|year)", lower):
        starts = {"week": today - timedelta(today.weekday()), "month": today.replace(day=1)}
        return starts.get(found[2], datetime(now.year, 1, 1)) - _some(found[1] == "last", found[2]), found[2]
    if found := re.match(r"(today|yesterday)\b", lower):
        return _read(f"{today - timedelta(found[1] == 'yesterday'):%Y-%m-%d}{text[found.end() :]}", now)
    if lower.startswith("last "):
        return _dated(text[5:], today - timedelta(1))
    return _dated(text, today)


def _dated(text: str, today: datetime) -> tuple[datetime, str]:
    """What is left out is filled in so that the day is the latest such one that has begun."""
    one, other = (parser.parse(text, default=default) for default in _DEFAULTS)
    if not re.match(r"\d{4}", text) and parser.parse(text, default=_DEFAULTS[0], dayfirst=True) != one:
        raise FaceMemoryError(Code.INVALID, f"{text!r} could be two dates; write the month's name, or 2027-01-03")
    given = [name for name in _FIELDS if getattr(one, name) == getattr(other, name)]
    unit = "" if "hour" in given else given[-1] if given else "day"
    if "year" in given:
        return one, unit
    if "month" in given:
        start = one + relativedelta(year=today.year)
        return start - _some(start.date() > today.date(), "year"), unit
    if "day" in given:
        raise ValueError("a day of no month")
    start = one.replace(today.year, today.month, today.day)
    return start + relativedelta(
        weekday=weekdays[one.weekday()](-1)
    ) if one.weekday() == other.weekday() else start, unit

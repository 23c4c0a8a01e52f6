"""Dates, times and calendar months. A time with no zone is taken as it stands, as if it were UTC."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sizer.errors import BadValue, quoted
from sizer.quantity import parse
from sizer.quantity.units import Number

DAY = 86_400
YEAR = 365.25 * DAY
SHORT_SPAN = re.compile(r"(?:[0-9]{1,9}[smhdwy]){1,6}")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_EPOCH = re.compile(r"([0-9]{9,10}|[0-9]{12,13}|[0-9]{16}|[0-9]{19})(?:\.[0-9]+)?")  # seconds down to nanoseconds
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Period(NamedTuple):
    """A span of time, in seconds since 1970. Both ends are inside it."""

    first: float
    last: float


def now() -> float:
    return datetime.now(UTC).timestamp()


def read_span(text: str) -> Number:
    """Seconds, from `90d` or `1h30m` as monitoring tools write them, or from `90 days`."""
    if SHORT_SPAN.fullmatch(text := text.strip()):
        parts = re.findall(r"([0-9]+)(.)", text)
        return parse.positive(sum(int(number) * _SECONDS[unit] for number, unit in parts))
    return parse.positive(parse.duration(text))


def read_time(text: str) -> datetime:
    """Read a time from ISO 8601, or from seconds, or parts of one, since 1970."""
    text = text.strip()
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(text) / 1000 ** ((len(epoch[1]) - 8) // 3), UTC)
    try:
        time = datetime.fromisoformat(text.replace(" UTC", "Z"))
    except ValueError:
        raise BadValue(f"{quoted(text)} is no time", "write it as 2026-03-04 or 2026-03-04T09:00:00Z") from None
    if not 1970 <= time.year < 3000:
        raise BadValue(f"{quoted(text)} is out of range", "write a time from 1970 on")
    return time


def seconds_of(time: datetime) -> float:
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def seconds_between(start: str, end: str) -> float:
    return seconds_of(read_time(end)) - seconds_of(read_time(start))


def read_period(text: str) -> Period:
    """Read `FIRST/LAST`, or one date. A date stands for its whole day."""
    first, slash, last = text.partition("/")
    if "/" in last:
        raise BadValue(f"{quoted(text)} is no period", "write it as 2026-03-04/2026-03-05")
    last = last if slash else first
    start, end = read_time(first), read_time(last)
    if re.fullmatch(r"[0-9]{4}-?[0-9]{2}-?[0-9]{2}", last.strip()):
        end += timedelta(days=1, microseconds=-1)
    if seconds_of(end) < seconds_of(start):
        raise BadValue(f"{quoted(text)} ends before it starts", f"write {last}/{first}")
    return Period(seconds_of(start), seconds_of(end))


def iso(seconds: float, *, is_utc: bool = True) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S") + ("Z" if is_utc else "")


def shown(iso_time: str) -> str:
    """To the minute. A daily export has dates alone."""
    if iso_time.endswith("T00:00:00"):
        return iso_time[:10]
    return iso_time[:16].replace("T", " ") + (" UTC" if iso_time.endswith("Z") else "")


def read_month(text: str) -> str:
    if not re.fullmatch(r"[12][0-9]{3}-(0[1-9]|1[0-2])", text.strip()):
        raise BadValue(f"{quoted(text)} is no month", "write it as 2027-01")
    return text.strip()


def month_after(start: str, months: int) -> str:
    year, month = divmod(12 * int(start[:4]) + int(start[5:7]) - 1 + months, 12)
    return f"{year}-{month + 1:02}"


def months_between(start: str, end: str) -> int:
    return 12 * (int(end[:4]) - int(start[:4])) + int(end[5:7]) - int(start[5:7])


def month_name(month: str) -> str:
    return f"{MONTHS[int(month[5:7]) - 1]} {month[:4]}"

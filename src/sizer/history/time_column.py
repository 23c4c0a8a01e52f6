"""An export's column of times."""

import re
from contextlib import suppress
from datetime import datetime
from itertools import chain

import numpy as np

from sizer.errors import BadValue, bad_input, quoted
from sizer.quantity import times
from sizer.reading.cells import Floats
from sizer.reading.columns import Column
from sizer.reading.tables import CsvTable

# As a spreadsheet saves them. Whether the day or the month comes first is told by the whole column.
_LOCAL = re.compile(
    r"([0-9]{1,4})([/.-])([0-9]{1,2})\2([0-9]{1,4})(?:,? +([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,][0-9]+)?)?"
    r" ?([AP]M)?)?",
    re.IGNORECASE,
)
_MONTH = rf"({'|'.join(times.MONTHS)})[a-z]*"
_NAMED_MONTH = re.compile(rf"^(?:([0-9]{{1,2}})[ -]{_MONTH}|{_MONTH} ([0-9]{{1,2}}),?)[ -]([0-9]{{4}})")
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}( [0-9]{2}[:0-9]*)?$")
# An hour as 2026030215, perhaps with minutes and seconds. As seconds since 1970, it would be years from now.
_COMPACT = re.compile(r"(20[0-9]{2})(0[1-9]|1[0-2])([0-3][0-9])([0-2][0-9])([0-5][0-9])?([0-5][0-9])?")
# A spreadsheet counts days. These are the years 1982 to 2091.
_SERIAL = re.compile(r"[3-6][0-9]{4}(?:[.,][0-9]+)?")
_SERIAL_OF_1970 = 25_569
# What the brackets of a time's heading may hold: a zone, or a layout such as YYYYMMDD.
_ABOUT_TIMES = re.compile(
    r"[A-Z]{2,5} ?([-+][0-9:]+)?|\w+/\w+|(?i:local( time)?|utc|epoch|unix|iso ?8601|[ymdhs/:. -]+)"
)
_WINDOWS = re.compile(r"\(PDH-[CT]SV ")  # Performance Monitor's heading; it always writes the month first
_CLOCKS_GO_BACK_BY = 4 * 3600  # seconds after midnight
_MOST_REPEATED = 0.05


def time_column(table: CsvTable, columns: list[Column]) -> Column:
    """The one that is named as times are. Failing that, the first that starts with a time; an ID may come before it."""

    def starts_with_a_time(column: Column) -> bool:
        cell = table.columns[column.position][0].strip()
        with suppress(ValueError):
            return bool(_LOCAL.fullmatch(cell) or _NAMED_MONTH.match(cell) or times.read_time(cell))
        return False

    named = (column for column in columns if column.is_timestamp)
    time = next(chain(named, filter(starts_with_a_time, columns)), columns[0])
    if time.unknown and not (_ABOUT_TIMES.fullmatch(time.unknown) or _WINDOWS.match(time.heading)):
        message = f"sizer doesn't understand {quoted(time.unknown)} in the brackets of the times' heading"
        raise bad_input(table.place(None, time.position), message, "delete it")
    return time


def read_times(table: CsvTable, column: int) -> tuple[Floats, bool]:
    """Seconds since 1970, and whether the file gives their zone."""
    cells = table.columns[column]
    if all(_SERIAL.fullmatch(cell.strip()) for cell in cells):
        days = np.array([cell.replace(",", ".") for cell in cells], dtype=np.float64)
        return np.round((days - _SERIAL_OF_1970) * times.DAY), False
    if all(_COMPACT.fullmatch(cell.strip()) for cell in cells):
        cells = tuple(_COMPACT.sub(_with_separators, cell.strip()) for cell in cells)
    if _NAMED_MONTH.match(cells[0].strip()):
        cells = tuple(_NAMED_MONTH.sub(_year_first, cell.strip()) for cell in cells)
    readings, faults = [], []
    is_local = _LOCAL.fullmatch(cells[0].strip()) and not _ISO.match(cells[0].strip())
    orders = (False,) if _WINDOWS.match(table.headings[column]) else (True, False)
    for day_first in orders if is_local else (None,):
        read: list[datetime] = []
        try:
            for cell in cells:
                read.append(times.read_time(cell) if day_first is None else _local_time(cell, day_first))
            readings.append(read)
        except BadValue as error:
            faults.append((len(read), error.cause, error.advice))
    if not readings:
        row, cause, advice = max(faults)
        raise bad_input(table.place(row, column), cause, advice)
    if readings[0] != readings[-1]:
        cause = f"in dates such as {quoted(cells[-1])}, the day could be the month"
        raise bad_input(table.place(-1, column), cause, "save them as 2026-03-04 09:00")
    return np.array([times.seconds_of(time) for time in readings[0]]), readings[0][0].tzinfo is not None


def _with_separators(time: re.Match[str]) -> str:
    return "{}-{}-{} {}:{}:{}".format(*time.groups("00"))


def _year_first(date: re.Match[str]) -> str:
    """Rewrite a date such as `3 Aug 2026` or `August 3, 2026` with its year first."""
    return f"{date[5]}/{times.MONTHS.index(date[2] or date[3]) + 1}/{date[1] or date[4]}"


def _local_time(cell: str, day_first: bool) -> datetime:
    if found := _LOCAL.fullmatch(cell.strip()):
        first, mark, second, third, hour, minute, seconds, half = found.groups("")
        day, month, year = (first, second, third) if day_first or mark == "." else (second, first, third)
        if len(first) == 4:
            year, month, day = first, second, third
        hours = int(hour or 0)
        if half:
            hours = hours % 12 + (12 if half.upper() == "PM" else 0)
        full_year = int(year) + (2000 if len(year) == 2 else 0)
        with suppress(ValueError):
            time = datetime(full_year, int(month), int(day), hours, int(minute or 0), int(seconds or 0))
            return times.read_time(time.isoformat())
    raise BadValue(f"{quoted(cell)} is no time", "write it as 2026-03-04 09:00")


def refuse_repeats(table: CsvTable, column: int, seconds: Floats, *, is_utc: bool) -> None:
    """Raise an error if a time has several rows.

    Rows of one time may be a node each, and the largest would then pass for their sum. Local times repeat for an hour
    as the clocks go back, and so do the rows of exports that overlap.
    """
    order = np.argsort(seconds, kind="stable")
    repeats = np.flatnonzero(np.diff(seconds[order]) == 0)
    earlier, later = order[repeats], order[repeats + 1]
    is_copy = [
        all(cells[first] == cells[other] for cells in table.columns)
        for first, other in zip(earlier, later, strict=True)
    ]
    differing = later[~np.array(is_copy, dtype=bool)]
    at_night = (seconds[differing] % times.DAY < _CLOCKS_GO_BACK_BY).all() and (seconds % times.DAY).any()
    if len(differing) and (is_utc or not at_night or len(differing) > _MOST_REPEATED * len(seconds)):
        message = "an earlier row has this time too"
        raise bad_input(
            table.place(int(differing.min()), column),
            message,
            "export one row for each time, with a column for each series",
        )

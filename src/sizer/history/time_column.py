"""An export's column of times."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np

from sizer.errors import bad_input, quoted
from sizer.quantity import times
from sizer.reading.cells import Floats
from sizer.reading.tables import Table

# As a spreadsheet saves them. Whether the day or the month comes first is told by the whole column.
_LOCAL = re.compile(
    r"([0-9]{1,4})([/.-])([0-9]{1,2})\2([0-9]{1,4})(?:,? +([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))? ?([AP]M)?)?",
    re.IGNORECASE,
)
_MONTH = rf"({'|'.join(times.MONTHS)})[a-z]*"
_NAMED_MONTH = re.compile(rf"^(?:([0-9]{{1,2}})[ -]{_MONTH}|{_MONTH} ([0-9]{{1,2}}),?)[ -]([0-9]{{4}})")
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}( [0-9]{2}[:0-9]*)?$")
_CLOCKS_GO_BACK_BY = 4 * 3600  # seconds after midnight
_MOST_REPEATED = 0.05


def read_times(table: Table, column: int) -> tuple[Floats, bool]:
    """Seconds since 1970, and whether the file gives their zone."""
    cells = table.columns[column]
    if _NAMED_MONTH.match(cells[0].strip()):
        cells = tuple(_NAMED_MONTH.sub(_year_first, cell.strip()) for cell in cells)
    readings, faults = [], []
    is_local = _LOCAL.fullmatch(cells[0].strip()) and not _ISO.match(cells[0].strip())
    for day_first in (True, False) if is_local else (None,):
        read: list[datetime] = []
        try:
            for cell in cells:
                read.append(times.read_time(cell) if day_first is None else _local_time(cell, day_first))
            readings.append(read)
        except ValueError as error:
            faults.append((len(read), str(error)))
    if not readings:
        row, message = max(faults)
        raise bad_input(table.place(row, column), message)
    if readings[0] != readings[-1]:
        cause = f"in dates such as {quoted(cells[-1])}, the day could be the month"
        raise bad_input(table.place(-1, column), f"{cause}; save them as 2026-03-04 09:00")
    return np.array([times.seconds_of(time) for time in readings[0]]), readings[0][0].tzinfo is not None


def _year_first(date: re.Match[str]) -> str:
    """From `3 Aug 2026` or `August 3, 2026`."""
    return f"{date[5]}/{times.MONTHS.index(date[2] or date[3]) + 1}/{date[1] or date[4]}"


def _local_time(cell: str, day_first: bool) -> datetime:
    if found := _LOCAL.fullmatch(cell.strip()):
        first, mark, second, third, hour, minute, seconds, half = found.groups("")
        day, month, year = (first, second, third) if day_first or mark == "." else (second, first, third)
        if len(first) == 4:
            year, month, day = first, second, third
        hours = int(hour or 0) % 12 + 12 * (half.upper() == "PM") if half else int(hour or 0)
        full_year = int(year) + (2000 if len(year) == 2 else 0)
        with suppress(ValueError):
            time = datetime(full_year, int(month), int(day), hours, int(minute or 0), int(seconds or 0))
            return times.read_time(time.isoformat())
    raise ValueError(f"{quoted(cell)} is no time; write it as 2026-03-04 09:00")


def refuse_repeats(table: Table, column: int, seconds: Floats, *, is_utc: bool) -> None:
    """Rows of one time may be a node each, and the largest would then pass for their sum.

    Local times repeat for an hour as the clocks go back, and so do the rows of exports that overlap.
    """
    order = np.argsort(seconds, kind="stable")
    repeats = np.flatnonzero(np.diff(seconds[order]) == 0)
    earlier, later = order[repeats], order[repeats + 1]
    is_copy = [
        all(cells[one] == cells[other] for cells in table.columns) for one, other in zip(earlier, later, strict=True)
    ]
    differing = later[~np.array(is_copy, dtype=bool)]
    at_night = (seconds[differing] % times.DAY < _CLOCKS_GO_BACK_BY).all() and (seconds % times.DAY).any()
    if len(differing) and (is_utc or not at_night or len(differing) > _MOST_REPEATED * len(seconds)):
        message = "an earlier row has this time too; export one row for each time, with a column for each series"
        raise bad_input(table.place(int(differing.min()), column), message)

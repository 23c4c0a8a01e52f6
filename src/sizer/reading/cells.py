"""A table's columns as arrays of numbers, with the units that headings and cells give. A gap is NaN."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sizer import limits
from sizer.errors import quoted
from sizer.quantity import parse
from sizer.quantity.units import PLAIN, Quantity, read_unit
from sizer.reading.tables import Table, cell_number, column_key, with_decimal_point
from sizer.reading.validation import Problems

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_GAPS = frozenset(("", "-", "na", "n/a", "#n/a", "nan", "null", "none", "no data", "undefined"))
_NOT_PLAIN = re.compile(r"[^0-9.eE+\n ]")
_TIMESTAMP = re.compile(
    r"((start|end|unix|sample)_?)?(time|timestamp|time_stamp|date|datetime|date_time|ts|epoch|day)(_(utc|ms|s))?"
)
_BRACKETED = re.compile(r"(.*?)\s*[(\[]\s*([^()\[\]]*?)\s*[)\]]")
_PER_TIME = re.compile(r"(.+?)(?:\s*/\s*|[ _]per[ _])(s|sec|second|min|minute|h|hour|day)", re.IGNORECASE)
_DATA_RATE = re.compile(r"(.*?)[ _]*((?:[kKMGT]i?|(?<![A-Za-z]))(?:b|B|bits?|[Bb]ytes?))")
_COUNTED_THING = re.compile(r"([kKMG] )?(?![KMGT]?i?(?:bit|byte))(?:[A-Za-z]{4,}|c)\s*(/.+)", re.IGNORECASE)
_MULTIPLES = {"Mil": "M", "Bil": "G"}
_VCPU_UNITS = {"": 1.0, "vcpu": 1.0, "vcpus": 1.0, "core": 1.0, "cores": 1.0, "m": 1e-3, "millicores": 1e-3}


class Column(NamedTuple):
    """`name` is the heading as a formula could use it, without its unit."""

    position: int
    heading: str
    name: str
    unit: str

    @classmethod
    def headed(cls, heading: str, position: int = 0) -> "Column":
        title, unit = _title_and_unit(" ".join(heading.split()))
        name = column_key(unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode())
        return cls(position=position, heading=heading, name=name, unit=unit)

    @property
    def is_timestamp(self) -> bool:
        return bool(_TIMESTAMP.fullmatch(self.name)) and "/" not in self.unit


def _title_and_unit(heading: str) -> tuple[str, str]:
    """As in `requests (/s)`, `Requests/s`, `rx kB/s` and `CPU %`."""
    if found := _BRACKETED.fullmatch(heading):
        return found[1], found[2]
    if found := _PER_TIME.fullmatch(heading):
        data = _DATA_RATE.fullmatch(found[1])
        return (
            (data[1] or data[2], f"{data[2]}/{found[2]}")
            if data
            else (found[1], f"/{found[2]}".lower().replace("second", "s"))
        )
    return heading, "%" if "%" in heading else ""


def columns_of(table: Table) -> list[Column]:
    return [Column.headed(heading, position) for position, heading in enumerate(table.headings)]


def plain_unit(text: str) -> str:
    """As sizer writes it. Whatever is counted, `handshakes/s` is a rate."""
    if text.lower() in ("count", "#", "n"):
        return ""
    if counted := _COUNTED_THING.fullmatch(text):
        return f"{counted[1] or ''}{counted[2]}"
    return _MULTIPLES.get(text) or re.sub(r"^1\s*/", "/", text)


class CellReader:
    """Reads these `columns`, which between them tell the file's decimal mark. Faults go to `problems`."""

    def __init__(self, table: Table, columns: Iterable[Column], problems: Problems) -> None:
        self.table = table
        self.mark = table.decimal_mark(column.position for column in columns)
        self.problems = problems

    def fault(self, row: int | None, column: Column, message: str) -> None:
        where = "" if row is None else f"row {self.table.lines[row]}, "
        self.problems.add(self.table.place(row, column.position), f"{where}column {quoted(column.heading)}: {message}")

    def refuse(self, wrong: Mask, column: Column, message: str) -> None:
        for row in np.flatnonzero(wrong):
            self.fault(int(row), column, message)

    def numbers(self, column: Column, unit: str) -> Floats:
        """In `unit`. A cell may carry a unit of its own, as dashboards write them."""
        size, wanted = read_unit(unit)

        def read(number: float, own: str) -> float:
            factor, dimension = read_unit(plain_unit(own)) if own else Quantity(1, PLAIN)
            if own and (dimension not in (wanted, PLAIN) or (own == "%") != (unit == "%")):
                raise ValueError(f"its unit, {quoted(own)}, isn't the column's")
            return number * float(factor) / (float(size) if own and dimension == wanted else 1)

        return self.read(column, read)

    def vcpu(self, column: Column, unit: str) -> Floats:
        """From cores or millicores."""

        def read(number: float, own: str) -> float:
            if (size := _VCPU_UNITS.get((own or unit).lower())) is None:
                raise ValueError(f"{quoted(own or unit)} is no unit of busy CPU; give it in vCPU or millicores")
            return number * size

        return self.read(column, read)

    def memory(self, column: Column) -> Floats:
        """In bytes. As for any machine's memory, GB and MB are binary."""

        def read(number: float, own: str) -> float:
            if not (own or column.unit):
                raise ValueError("it has no unit; head the column as `memory (MiB)`")
            return number * float(parse.memory(f"1 {own or column.unit}"))

        return self.read(column, read)

    def read(self, column: Column, read: Callable[[float, str], float]) -> Floats:
        """`read` takes a cell's number and its own unit, and must be in proportion to the number."""
        if (plain := self._plain(column)) is not None:
            try:
                return plain * read(1, "")
            except ValueError as error:
                self.fault(None, column, str(error))
                return plain * np.nan
        values = np.full(len(self.table.lines), np.nan)
        for row, text in enumerate(self.table.columns[column.position]):
            try:
                if text.strip().lower() not in _GAPS:
                    number, own = cell_number(text, self.mark)
                    values[row] = read(float(number), own) if number else 0
            except ValueError as error:
                self.fault(row, column, str(error))
        return values

    def _plain(self, column: Column) -> Floats | None:
        """A whole column of bare numbers at once; None if any cell needs a closer look."""
        cells = self.table.columns[column.position]
        text = with_decimal_point("\n".join(cells), self.mark)
        if _NOT_PLAIN.search(text.replace("e-", "e").replace("E-", "E")) or (self.mark is None and "." in text):
            return None
        try:
            values = np.array([cell or "nan" for cell in text.split("\n")], dtype=np.float64)
        except ValueError:
            return None
        return values if len(values) == len(cells) and not (values > limits.NUMBER_SIZE).any() else None

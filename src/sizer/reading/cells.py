"""A table's columns as arrays of numbers, with the units that headings and cells give. A gap is NaN."""

import re
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from sizer import limits
from sizer.errors import BadValue, quoted
from sizer.quantity import parse
from sizer.quantity.units import PLAIN, Quantity, read_unit
from sizer.reading.columns import VCPU_UNITS, Column, plain_unit
from sizer.reading.tables import GAPS, CsvTable, cell_number, with_decimal_point
from sizer.reading.validation import Problems

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_NOT_PLAIN = re.compile(r"[^0-9.eE+\n ]")


class CellReader:
    """Reads these `columns`, which between them tell the file's decimal mark. Faults go to `problems`.

    `advice` says how to give the unit of a column whose heading isn't understood.
    """

    def __init__(self, table: CsvTable, columns: Iterable[Column], problems: Problems, advice: str) -> None:
        self.advice = advice
        self.table = table
        positions = [column.position for column in columns]
        self.is_mark_proven = table.proven_mark(positions) is not None
        self.mark = table.decimal_mark(positions)
        self.problems = problems

    def fault(self, row: int | None, column: Column, cause: str, advice: str = "") -> None:
        where = "" if row is None else f"row {self.table.lines[row]}, "
        cause = f"{where}column {quoted(column.heading)}: {cause}"
        self.problems.add(self.table.place(row, column.position), cause, advice)

    def refuse(self, wrong: Mask, column: Column, cause: str, advice: str = "") -> None:
        for row in np.flatnonzero(wrong):
            self.fault(int(row), column, cause, advice)

    def _refuse_ambiguous(self, column: Column, mark: str) -> None:
        """Report a cell that this mark makes either a decimal or thousands, unless the file shows which."""
        if self.mark and not self.is_mark_proven and (found := self.table.ambiguous_cell(column.position, mark)):
            row, fault = found
            self.fault(row, column, fault.cause, fault.advice)

    def numbers(self, column: Column, unit: str) -> Floats:
        """Read a column of numbers in `unit`. A cell may carry a unit of its own, as dashboards write them."""
        size, wanted = read_unit(unit)

        def read(number: float, own: str) -> float:
            factor, dimension = read_unit(plain_unit(own)) if own else Quantity(1, PLAIN)
            if own and (dimension not in (wanted, PLAIN) or (own == "%") != (unit == "%")):
                raise BadValue(f"its unit, {quoted(own)}, isn't the column's")
            return number * float(factor) / (float(size) if own and dimension == wanted else 1)

        return self.read(column, read)

    def vcpu(self, column: Column, unit: str) -> Floats:
        """Read a column of vCPU, from cores or millicores."""

        def read(number: float, own: str) -> float:
            if (size := VCPU_UNITS.get((own or unit).lower())) is None:
                raise BadValue(f"{quoted(own or unit)} is no unit of busy CPU", "give it in vCPU or millicores")
            return number * size

        if VCPU_UNITS.get(unit.lower()) == 1 and not any("m" in cell for cell in self.table.columns[column.position]):
            self._refuse_ambiguous(column, ",")  # thousands of cores are rare
        return self.read(column, read)

    def memory(self, column: Column) -> Floats:
        """Read a column of memory, in bytes. As for any machine's memory, GB and MB are binary."""

        def read(number: float, own: str) -> float:
            if not (own or column.unit):
                raise BadValue("it has no unit", "head the column as `memory (MiB)`")
            return number * float(parse.memory(re.sub("(?i)bytes?$", "B", f"1 {own or column.unit}")))

        if column.unit.lower().startswith("g"):
            self._refuse_ambiguous(column, ",")  # and so are thousands of GiB
        return self.read(column, read)

    def read(self, column: Column, read: Callable[[float, str], float]) -> Floats:
        """Read a column with this reader.

        `read` takes a cell's number and its own unit, and must be in proportion to the number.
        """
        if column.unknown:
            cause = f"sizer doesn't understand {quoted(column.unknown)} in its brackets"
            self.fault(None, column, cause, self.advice)
            return np.full(len(self.table.lines), np.nan)
        if not self.is_mark_proven and self.table.has_whole_numbers(column.position):
            self._refuse_ambiguous(column, ".")
        if (plain := self._plain(column)) is not None:
            try:
                return plain * read(column.scale, "")
            except BadValue as error:
                self.fault(None, column, error.cause, error.advice)
                return plain * np.nan
        values = np.full(len(self.table.lines), np.nan)
        for row, text in enumerate(self.table.columns[column.position]):
            try:
                if text.strip().lower() not in GAPS:
                    number, own = cell_number(text, self.mark)
                    values[row] = read(float(number) * column.scale, own) if number else 0
            except BadValue as error:
                self.fault(row, column, error.cause, error.advice)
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

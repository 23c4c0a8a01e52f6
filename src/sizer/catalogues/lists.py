"""A list of machine types, read from CSV or from a table as a cloud's command prints it."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from sizer.catalogues.headings import REQUIRED, Column, Field, is_header, read_headings
from sizer.errors import quoted
from sizer.model.machine import Catalogue, Machine
from sizer.quantity import parse
from sizer.quantity.units import MBPS, MIB, Number, exact
from sizer.reading.tables import GAPS, Table, cell_number, column_key, read_table
from sizer.reading.validation import Problems

T = TypeVar("T")

_ARCHITECTURES = {"x86_64": "amd64", "x86-64": "amd64", "x64": "amd64", "aarch64": "arm64"}
_CURRENCY = re.compile(r"^\s*[$€£¥]\s*|\s*[$€£¥]\s*$")
# Azure lists a constrained size with all its cores, though only those after the hyphen are on: E8-2s has 2.
_CONSTRAINED = re.compile(r"Standard_[A-Z]+[0-9]+-([1-9][0-9]{0,3})", re.IGNORECASE)
_VCPU_UNIT = re.compile(r"(v?cpus?|cores?)?( for .* burst)?", re.IGNORECASE)


class MachineList(NamedTuple):
    """`unused` has the headings of the columns that were passed over."""

    machines: Catalogue
    unused: list[str]


def _is_header(headings: list[str]) -> bool:
    return is_header([column_key(heading) for heading in headings])


def read_machine_list(path: str) -> MachineList:
    table = read_table(path, _is_header, f"it needs {', '.join(REQUIRED.values())}", may_be_aligned=True)
    columns, unused = read_headings(table)
    problems = Problems()
    cells = _Cells(table, columns, problems)
    names, vcpus, memories = cells.each("name", str), cells.each("vcpu", cells.vcpu), cells.each("memory", cells.memory)
    links, prices = cells.each("link", cells.link), cells.each("price", cells.price)
    architectures, bursts = cells.each("arch", _architecture), cells.each("vcpu", lambda cell: "burst" in cell)
    burstable, old, accelerated = (
        cells.each(field, parse.flag) for field in ("burstable", "previous_generation", "accelerated")
    )
    machines: Catalogue = {}
    for row, name in enumerate(names):
        machine = Machine(
            name=name or "",
            vcpu=_usable_vcpu(name or "", vcpus[row] or 0),
            memory=memories[row] or 0,
            link=links[row],
            architectures=architectures[row] or (),
            price=prices[row],
            is_burstable=bool(burstable[row] or bursts[row]),
            is_niche=bool(old[row] or accelerated[row]),
        )
        place = table.place(row, columns["name"].position)
        if not name:
            problems.add(place, "the name is empty; fill it in")
        elif machines.setdefault(name.lower(), machine) != machine:  # a cloud lists a type again for each zone
            problems.add(place, f"{quoted(name)} is repeated, with other values; keep one row")
    problems.raise_any()
    return MachineList(machines, unused)


def _usable_vcpu(name: str, listed: Number) -> Number:
    constrained = _CONSTRAINED.match(name)
    return min(listed, int(constrained[1])) if constrained else listed


def _architecture(cell: str) -> tuple[str, ...]:
    """Of several, as in `i386, x86_64`, the last is the widest."""
    name = cell.lower().split(",")[-1].strip()
    return (_ARCHITECTURES.get(name, name),)


class _Cells:
    """Reads a list's columns. Most of a column's cells repeat, so each text is read once."""

    def __init__(self, table: Table, columns: dict[Field, Column], problems: Problems) -> None:
        self.table = table
        self.columns = columns
        self.problems = problems
        numeric: tuple[Field, ...] = ("vcpu", "memory", "link", "price")
        self.mark = table.decimal_mark(columns[field].position for field in numeric if field in columns)

    def each(self, field: Field, read: Callable[[str], T]) -> list[T | None]:
        """An optional column may be absent, and its cells empty."""
        if field not in self.columns:
            return [None] * len(self.table.lines)
        position = self.columns[field].position
        cells = [cell.strip() for cell in self.table.columns[position]]
        values: dict[str, T | None] = {}
        for row, cell in enumerate(cells):
            if cell not in values and (field in REQUIRED or cell.lower() not in GAPS):
                try:
                    values[cell] = read(cell)
                except ValueError as error:
                    self.problems.add(self.table.place(row, position), f"{self.table.headings[position]}: {error}")
        return [values.get(cell) for cell in cells]

    def vcpu(self, cell: str) -> Number:
        value, unit = cell_number(cell, self.mark)
        if not _VCPU_UNIT.fullmatch(unit):
            raise ValueError(f"{quoted(cell)} is no number of vCPU")
        return parse.positive(value)

    def memory(self, cell: str) -> Number:
        """As for any machine's memory, GB and MB are binary."""
        value, own_unit = cell_number(cell, self.mark)
        if not (unit := own_unit or self.columns["memory"].unit):
            raise ValueError(f"{quoted(cell)} has no unit; head the column as memory_mib or memory_gib")
        unit_size = parse.memory(f"1 {unit}")
        if unit_size == MIB and not isinstance(value, int):
            raise ValueError(f"{quoted(cell)} is fractional; write whole MiB, with no thousands mark")
        return parse.positive(math.floor(value * unit_size / MIB) * MIB)

    def link(self, cell: str) -> Number:
        value, unit = cell_number(cell, self.mark)
        if unit:
            return parse.positive(exact(value * parse.bandwidth(f"1 {unit}")))
        return parse.positive(exact(value * MBPS * (1000 if self.columns["link"].unit.startswith("g") else 1)))

    def price(self, cell: str) -> Number:
        value, unit = cell_number(_CURRENCY.sub("", cell), self.mark)
        if unit:
            raise ValueError(f"{quoted(cell)} is no plain number; a price is for one node and one month")
        return value

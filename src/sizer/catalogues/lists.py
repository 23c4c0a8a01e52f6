"""Machine types, read from CSV."""

import re
from difflib import get_close_matches

from sizer.errors import quoted, unknown
from sizer.model.machine import Catalogue, Machine
from sizer.quantity import parse
from sizer.quantity.units import MBPS, MIB, Number, exact
from sizer.reading.tables import Table, cell_number, column_key, read_table
from sizer.reading.validation import Problems

_REQUIRED = ("name", "vcpu", "memory_mib")
_NUMBERS = {"vcpu": 1, "memory_mib": MIB, "baseline_mbps": MBPS, "price": 1}
_KNOWN = ("name", "arch", *_NUMBERS)
_ARCHITECTURES = {"x86_64": "amd64", "x86-64": "amd64", "x64": "amd64", "aarch64": "arm64"}
_CURRENCY = re.compile(r"^\s*[$€£¥]\s*|\s*[$€£¥]\s*$")


def read_catalogue(path: str) -> Catalogue:
    table = read_table(path, lambda keys: len({*keys} & {*_REQUIRED}) > 1, f"it needs {', '.join(_REQUIRED)}")
    columns = _columns(table)
    mark = table.decimal_mark(columns[key] for key in _NUMBERS if key in columns)
    problems = Problems()
    numbers = {key: _numbers(table, columns.get(key), key, mark, problems) for key in _NUMBERS}
    machines: Catalogue = {}
    for row, cell in enumerate(table.columns[columns["name"]]):
        name = cell.strip()
        if not name or name.lower() in machines:
            problem = f"{quoted(name)} is repeated; keep one row" if name else "the name is empty; fill it in"
            problems.add(table.place(row, columns["name"]), problem)
        arch = table.columns[columns["arch"]][row].strip().lower() if "arch" in columns else ""
        machines[name.lower()] = Machine(
            name=name,
            vcpu=numbers["vcpu"][row] or 0,
            memory=numbers["memory_mib"][row] or 0,
            link=numbers["baseline_mbps"][row],
            architectures=(_ARCHITECTURES.get(arch, arch),) if arch else (),
            price=numbers["price"][row],
        )
    problems.raise_any()
    return machines


def _columns(table: Table) -> dict[str, int]:
    problems = Problems()
    columns: dict[str, int] = {}
    keys = [column_key(heading) for heading in table.headings]
    for index, key in enumerate(keys):
        if key in columns:
            problems.add(table.place(None, index), f"the column {key} is repeated; keep one")
        elif key in _KNOWN:
            columns[key] = index
        elif meant := get_close_matches(key, {*_KNOWN} - {*keys}, n=1, cutoff=0.75):
            # Other columns are the user's own business, but a misspelt one would be lost in silence.
            problems.add(table.place(None, index), unknown("column", key, meant, listed=0))
    for key in _REQUIRED:
        if key not in columns:
            problems.add(table.place(None, 0), f"the column {key} is missing; add it")
    problems.raise_any()
    return columns


def _numbers(table: Table, column: int | None, key: str, mark: str | None, problems: Problems) -> list[Number | None]:
    if column is None:
        return [None] * len(table.lines)
    values: dict[str, Number | None] = {} if key in _REQUIRED else {"": None}
    for row, text in enumerate(table.columns[column]):
        if (cell := text.strip()) not in values:
            try:
                value, unit = cell_number(_CURRENCY.sub("", cell) if key == "price" else cell, mark)
                if unit:
                    raise ValueError(f"{quoted(cell)} is no plain number; the heading gives the unit")
                if key == "memory_mib" and not isinstance(value, int):
                    raise ValueError(f"{quoted(cell)} is fractional; write whole MiB, with no thousands mark")
                values[cell] = exact((value if key == "price" else parse.positive(value)) * _NUMBERS[key])
            except ValueError as error:
                problems.add(table.place(row, column), f"{key}: {error}")
    return [values.get(text.strip()) for text in table.columns[column]]

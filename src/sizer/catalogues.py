"""Machine types, read from CSV."""

import re
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from sizer.errors import Place, bad_input, quoted, unknown
from sizer.profile.library import Library, beside, is_path
from sizer.quantity import parse
from sizer.quantity.units import MBPS, MIB, Number, exact
from sizer.reading.tables import Table, cell_number, column_key, read_table
from sizer.reading.validation import Problems
from sizer.workload.model import Catalogue, Machine

_REQUIRED = ("name", "vcpu", "memory_mib")
_NUMBERS = {"vcpu": 1, "memory_mib": MIB, "baseline_mbps": MBPS, "price": 1}
_KNOWN = ("name", "arch", *_NUMBERS)
_ARCHITECTURES = {"x86_64": "amd64", "x86-64": "amd64", "x64": "amd64", "aarch64": "arm64"}
_CURRENCY = re.compile(r"^\s*[$€£¥]\s*|\s*[$€£¥]\s*$")
HOW_TO_SUPPLY = "list it in a CSV (name, vcpu, memory_mib) and name that file in `machines: {from: FILE.csv}`"


class Catalogues:
    """Named catalogues are `machines/NAME.csv` in a folder of profiles."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._read: dict[Path, Catalogue] = {}

    @cached_property
    def _named(self) -> list[Path]:
        return self.library.data_files("machines/*.csv")

    def open(self, reference: str, folder: Path, asked_at: Place) -> Catalogue:
        if is_path(reference, (".csv", ".tsv", ".txt")):
            if not beside(folder, reference).is_file():
                raise bad_input(asked_at, f"there is no machine list at {beside(folder, reference)}")
            return self._at(beside(folder, reference))
        for path in self._named:
            if path.stem.lower() == reference.lower():
                return self._at(path)
        message = unknown("catalogue", reference, [path.stem for path in self._named])
        raise bad_input(asked_at, f"{message}, or the path of a .csv file")

    def find(self, name: str, own: Catalogue | None) -> Machine:
        """Look in the role's own catalogue, then in the named ones."""
        key = name.strip().lower()
        if own and key in own:
            return own[key]
        named = [self._at(path) for path in self._named]
        if found := next((catalogue[key] for catalogue in named if key in catalogue), None):
            return found
        known = [name for catalogue in (own or {}, *named) for name in catalogue]
        raise ValueError(f"{unknown('machine type', name, known, listed=0)} To supply it, {HOW_TO_SUPPLY}")

    def _at(self, path: Path) -> Catalogue:
        if path not in self._read:
            self._read[path] = read_catalogue(str(path))
        return self._read[path]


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
        vcpu, memory, link, price = (numbers[key][row] for key in _NUMBERS)
        machines[name.lower()] = Machine(name, vcpu or 0, memory or 0, link, _ARCHITECTURES.get(arch, arch), price)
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

"""A load test's CSV: what each column means, and its numbers."""

import re
import unicodedata
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sizer import limits
from sizer.errors import Place, quoted, unknown
from sizer.quantity import parse
from sizer.quantity.units import BANDWIDTH, PLAIN, RATE, SIZE, Dimension, read_unit
from sizer.reading.names import RESERVED
from sizer.reading.tables import Table, cell_number, column_key, read_table, with_decimal_point
from sizer.reading.validation import Problems

Floats = NDArray[np.float64]

KINDS = {PLAIN: "count", RATE: "rate", BANDWIDTH: "bandwidth", SIZE: "size"}
FULL_NODE = 1.05  # sampling can read a saturated node as a little over 100%
_CPU = ("busy_vcpu", "cpu_percent")
_OWN = (*_CPU, "vcpu", "memory")
_TIMESTAMP = re.compile(
    r"((start|end|unix|sample)_?)?(time|timestamp|time_stamp|date|datetime|date_time|ts|epoch)(_(utc|ms|s))?"
)
_HEADING = re.compile(r"(.*?)\s*(?:[(\[]\s*([^()\[\]]*?)\s*[)\]])?\s*", re.DOTALL)
_NOT_PLAIN = re.compile(r"[^0-9.eE+\n ]")
_EXPECTED = "it needs `busy_vcpu`, or `cpu_percent` and `vcpu`, and a column such as `requests (/s)`"


class Column(NamedTuple):
    """`name` is the heading as a formula can use it, without its unit."""

    position: int
    heading: str
    name: str
    unit: str


class Demand(NamedTuple):
    """`values` are in `unit`, as the file has them."""

    name: str
    heading: str
    unit: str
    dimension: Dimension
    values: Floats


class Measurements(NamedTuple):
    """A value for each row. `busy` is in vCPU, `sizes` are the nodes' vCPU, and `left_out` names columns."""

    place: Place
    demands: list[Demand]
    busy: Floats
    sizes: list[int]
    memory: Floats | None
    left_out: list[str]


def read_measurements(path: str, ignore: Collection[str], vcpu: int | None) -> Measurements:
    table = read_table(path, lambda keys: any(key.startswith(_CPU) for key in keys), _EXPECTED)
    problems = Problems()
    columns, left_out = _sort_columns(table, ignore, problems)
    problems.raise_any()
    reader = _CellReader(table, table.decimal_mark(column.position for column in columns.values()), problems)
    place = Place(table.file, table.header_line)
    demands = [reader.demand(column) for name, column in columns.items() if name not in _OWN]
    if not 0 < len(demands) <= limits.DEMAND_COLUMNS:
        problems.add(place, f"there must be 1 to {limits.DEMAND_COLUMNS} columns of demand, such as `requests (/s)`")
    sizes = reader.numbers(columns["vcpu"], "") if "vcpu" in columns else np.full(len(table.lines), float(vcpu or 0))
    busy = np.zeros(len(table.lines))
    if "busy_vcpu" in columns:
        busy = reader.numbers(columns["busy_vcpu"], "")
        reader.refuse((sizes > 0) & (busy > sizes * FULL_NODE), columns["busy_vcpu"], "it is more than the node's vCPU")
    elif "cpu_percent" in columns and ("vcpu" in columns or vcpu):
        percent = reader.numbers(columns["cpu_percent"], "%")
        reader.refuse(
            percent > 100 * FULL_NODE,
            columns["cpu_percent"],
            "it is over 100%; for top's figure, give busy_vcpu instead",
        )
        if 0 < percent.max() <= 1 and "%" not in table.columns[columns["cpu_percent"].position][0]:
            problems.add(place, "cpu_percent never passes 1, so it may be a fraction; write 45 for 45%")
        busy = percent * sizes / 100
    else:
        problems.add(place, f"the CPU that was used isn't known; {_EXPECTED}")
    if "vcpu" in columns:
        reader.refuse((sizes == 0) | (sizes > 4096), columns["vcpu"], "a node has above 0 and up to 4096 vCPU")
    memory = reader.memory(columns["memory"]) if "memory" in columns else None
    problems.raise_any()
    whole_sizes = [int(size) for size in np.unique(np.ceil(sizes)) if size]
    return Measurements(place=place, demands=demands, busy=busy, sizes=whole_sizes, memory=memory, left_out=left_out)


def _sort_columns(table: Table, ignore: Collection[str], problems: Problems) -> tuple[dict[str, Column], list[str]]:
    columns: dict[str, Column] = {}
    left_out = []
    unmatched = {column_key(name): name for name in ignore}
    ignored = set(unmatched)
    for index, heading in enumerate(table.headings):
        column = _column(index, heading)
        cells, place = table.columns[index], table.place(None, index)
        if matched := ignored & {column_key(heading), column_key(re.split(r"[(\[]", heading)[0]), column.name}:
            unmatched = {key: text for key, text in unmatched.items() if key not in matched}
        elif _TIMESTAMP.fullmatch(column.name) and "/" not in column.unit:
            left_out.append(f"{heading} (a timestamp)")
        elif column.name not in _OWN and not column.unit and not any(map(_is_number, cells[:200])):
            left_out += [f"{heading} (not numbers)"] if heading else []
        elif not heading and all(cell.strip() in (str(row), str(row + 1)) for row, cell in enumerate(cells)):
            left_out.append(f"column {index + 1} (row numbers)")
        elif not column.name:
            problems.add(place, "this column has numbers but no usable name; name it in Latin letters, or delete it")
        elif len(column.name) > limits.COLUMN_NAME_LENGTH:
            problems.add(place, f"this column's name is over {limits.COLUMN_NAME_LENGTH} characters; shorten it")
        elif column.name in columns:
            problems.add(place, f"two columns are named {column.name}; rename one")
        else:
            columns[column.name] = column
    for text in unmatched.values():
        problems.add(Place("--ignore"), unknown("column", text, table.headings))
    return columns, left_out


def _column(index: int, heading: str) -> Column:
    found = _HEADING.fullmatch(" ".join(heading.split()))
    title, unit = found.groups("") if found else (heading, "")
    name = column_key(unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode())
    if sized := re.fullmatch(r"memory_([kmg]i?b)", name):
        name, unit = "memory", unit or sized[1]
    if name in RESERVED or name[:1].isdigit():
        name = f"load_{name}"
    return Column(position=index, heading=heading, name=name, unit=unit)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+]?[0-9][0-9 ,]*\.?[0-9,]*(e[-+]?[0-9]+)?\s*[A-Za-z%/]{0,8}\s*", cell[:80]))


class _CellReader:
    """Reads columns of numbers, with the file's decimal `mark`."""

    def __init__(self, table: Table, mark: str | None, problems: Problems) -> None:
        self.table = table
        self.mark = mark
        self.problems = problems

    def fault(self, row: int | None, column: Column, message: str) -> None:
        where = "" if row is None else f"row {self.table.lines[row]}, "
        self.problems.add(self.table.place(row, column.position), f"{where}column {quoted(column.heading)}: {message}")

    def refuse(self, wrong: NDArray[np.bool_], column: Column, message: str) -> None:
        for row in np.flatnonzero(wrong):
            self.fault(int(row), column, message)

    def demand(self, column: Column) -> Demand:
        unit = "" if column.unit.lower() in ("count", "#", "n") else re.sub(r"^1\s*/", "/", column.unit)
        dimension = PLAIN
        try:
            if not column.unit:
                raise ValueError("it has no unit")
            # Whatever is counted, `handshakes/s` is a rate.
            counted = re.fullmatch(r"(?![KMGT]?i?(?:bit|byte))[A-Za-z]{4,}\s*(/.+)", unit, re.IGNORECASE)
            unit = counted[1] if counted else unit
            dimension = read_unit(unit).dimension
            unit = re.sub("/.*", lambda period: period[0].lower(), unit)
            if dimension not in KINDS or "%" in unit:
                raise ValueError("that is no kind of demand")
        except ValueError as error:
            advice = f"head it as `{column.name} (/s)`, `(Gb/s)` or `(count)`, or pass --ignore {column.name}"
            self.fault(None, column, f"{error}; {advice}")
            return Demand(column.name, column.heading, unit="", dimension=PLAIN, values=np.zeros(0))
        return Demand(column.name, column.heading, unit=unit, dimension=dimension, values=self.numbers(column, unit))

    def memory(self, column: Column) -> Floats:
        """In bytes. As for any machine's memory, GB and MB are binary."""

        def read(text: str) -> float:
            value, unit = cell_number(text, self.mark)
            if not (unit or column.unit):
                raise ValueError("it has no unit; head the column as `memory (MiB)`")
            return float(value * parse.memory(f"1 {unit or column.unit}"))

        try:
            plain = self._plain(column)
            if plain is not None and column.unit:
                return plain * float(parse.memory(f"1 {column.unit}"))
            read(self.table.columns[column.position][0] if plain is not None else "1 B")
        except ValueError as error:
            self.fault(None, column, str(error))
            return np.zeros(0)
        return self._cell_by_cell(column, read)

    def numbers(self, column: Column, unit: str) -> Floats:
        """In `unit`. A cell may carry a unit of its own, as dashboards write them."""

        def read(text: str) -> float:
            value, own = cell_number(text, self.mark)
            if not own:
                return float(value)
            (factor, dimension), (size, wanted) = read_unit(own), read_unit(unit)
            if (dimension not in (wanted, PLAIN)) or (own == "%") != (unit == "%"):
                raise ValueError(f"{quoted(text)} isn't in the column's unit")
            return float(value * factor) / (float(size) if dimension == wanted else 1)

        plain = self._plain(column)
        return self._cell_by_cell(column, read) if plain is None else plain

    def _plain(self, column: Column) -> Floats | None:
        """A whole column of bare numbers at once; None if any cell needs a closer look."""
        cells = self.table.columns[column.position]
        text = with_decimal_point("\n".join(cells), self.mark)
        if _NOT_PLAIN.search(text.replace("e-", "e").replace("E-", "E")) or (self.mark is None and "." in text):
            return None
        try:
            values = np.array(text.split("\n"), dtype=np.float64)
        except ValueError:
            return None
        return values if len(values) == len(cells) and values.max() <= limits.NUMBER_SIZE else None

    def _cell_by_cell(self, column: Column, read: Callable[[str], float]) -> Floats:
        values = np.zeros(len(self.table.lines))
        for row, text in enumerate(self.table.columns[column.position]):
            try:
                values[row] = read(text)
            except ValueError as error:
                self.fault(row, column, str(error))
                values[row] = np.nan
        return values

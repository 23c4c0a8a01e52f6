"""A load test's CSV, as numbers."""

import re
from typing import NamedTuple

import numpy as np

from sizer import limits
from sizer.calibration.columns import Wanted, sort_columns
from sizer.errors import Place
from sizer.quantity.units import BANDWIDTH, PLAIN, RATE, SIZE, Dimension, read_unit
from sizer.reading.cells import CellReader, Floats, Mask
from sizer.reading.columns import Column, plain_unit
from sizer.reading.tables import headings_found, read_table
from sizer.reading.validation import Problems

KINDS = {PLAIN: "count", RATE: "rate", BANDWIDTH: "bandwidth", SIZE: "size"}
FULL_NODE = 1.05  # sampling can read a saturated node as a little over 100%
_MOST_VCPU = 4096
_EXPECTED = "it needs the CPU that was used, as `busy_vcpu` or `CPU %`, or a column named with --cpu"


class Demand(NamedTuple):
    """`values` are in `unit`, as the file has them."""

    name: str
    heading: str
    unit: str
    dimension: Dimension
    values: Floats


class Measurements(NamedTuple):
    """A value for each row. `busy` and `sizes` are in vCPU, and a size that isn't known is 0.

    `remarks` say what was left out, and what was assumed.
    """

    place: Place
    lines: Floats
    demands: list[Demand]
    busy: Floats
    sizes: Floats
    memory: Floats | None
    remarks: list[str]

    @property
    def amounts(self) -> Floats:
        return np.column_stack([demand.values for demand in self.demands])

    @property
    def node_sizes(self) -> list[int]:
        return [int(size) for size in np.unique(np.ceil(self.sizes)) if size]

    def without(self, rows: Mask, why: str) -> "Measurements":
        if not rows.any():
            return self
        return self._replace(
            lines=self.lines[~rows],
            demands=[demand._replace(values=demand.values[~rows]) for demand in self.demands],
            busy=self.busy[~rows],
            sizes=self.sizes[~rows],
            memory=None if self.memory is None else self.memory[~rows],
            remarks=[*self.remarks, f"left out: {_rows_named(self.lines[rows])} ({why})"],
        )


def _rows_named(lines: Floats) -> str:
    """As in `rows 3, 7 to 9`."""
    runs = np.split(lines.astype(int), np.flatnonzero(np.diff(lines) > 1) + 1)
    listed = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)
    return f"row{'s' if len(lines) > 1 else ''} {listed}"


def read_measurements(path: str, wanted: Wanted, vcpu: int | None) -> Measurements:
    table = read_table(path, wanted.is_header, _EXPECTED)
    place, problems = Place(table.file, table.header_line), Problems()
    columns = sort_columns(table, wanted, problems)
    problems.raise_any()
    if columns.cpu is None:
        problems.add(place, f"{_EXPECTED}. {headings_found(table.headings)}")
    if not 0 < len(columns.demands) <= limits.DEMAND_COLUMNS:
        message = f"there must be 1 to {limits.DEMAND_COLUMNS} columns of demand, such as `requests (/s)`"
        problems.add(place, f"{message}; name them with --demand. {headings_found(table.headings)}")
    problems.raise_any()
    assert columns.cpu is not None

    used = filter(None, [*columns.demands, columns.cpu, columns.size, columns.memory])
    reader = CellReader(table, used, problems, advice="put a unit or a scale there, such as (/s) or (thousands)")
    remarks = [f"left out: {column}" for column in columns.left_out]
    remarks += [f"left out: row {line} (it is labelled as a total)" for line in table.totals]
    demands = [_demand(reader, column, remarks) for column in columns.demands]
    sizes = np.full(len(table.lines), float(vcpu or 0))
    if columns.size:
        sizes = reader.numbers(columns.size, "")
        reader.refuse(
            (sizes == 0) | (sizes > _MOST_VCPU), columns.size, f"a node has above 0 and up to {_MOST_VCPU} vCPU"
        )
    busy = _busy(reader, columns.cpu, sizes)
    memory = reader.memory(columns.memory) if columns.memory else None
    problems.raise_any()
    lines = np.array(table.lines, dtype=np.float64)
    read = Measurements(place, lines, demands=demands, busy=busy, sizes=sizes, memory=memory, remarks=remarks)
    needed = np.column_stack([read.amounts, busy, sizes, *([] if memory is None else [memory])])
    return read.without(np.asarray(np.isnan(needed).any(axis=1)), "a gap")


def _busy(reader: CellReader, column: Column, sizes: Floats) -> Floats:
    cells = reader.table.columns[column.position]
    has_percent_signs = any("%" in cell for cell in cells)
    if column.unit != "%" and not has_percent_signs:
        if not (column.unit or column.unknown) and not any(cell.rstrip().endswith("m") for cell in cells):
            reader.fault(None, column, f"it has no unit; pass --cpu '{column.name} (vCPU)', or '(m)' or '(%)'")
            return sizes
        busy = reader.vcpu(column, column.unit)
        reader.refuse((sizes > 0) & (busy > sizes * FULL_NODE), column, "it is more than the node's vCPU")
        return busy
    percent = reader.numbers(column, "%")
    if not sizes.any():
        reader.fault(
            None, column, "the CPU that was used isn't known from a share; pass --vcpu, or add a column `vcpu`"
        )
    reader.refuse(percent > 100 * FULL_NODE, column, "it is over 100%; for top's figure, give busy_vcpu instead")
    if (percent > 0).any() and not (percent > 1).any() and not has_percent_signs:
        reader.fault(None, column, "it never passes 1, so it may be a fraction; write 45 for 45%")
    return percent * sizes / 100


def _demand(reader: CellReader, column: Column, remarks: list[str]) -> Demand:
    unit = plain_unit(column.unit)
    if not column.unit and re.search(r"(^|_)(rate|[rtq]ps)$", column.name):
        unit = "/s"
        remarks.append(f"assumed: {column.name} is for one second")
    try:
        if not (unit or column.unit or column.unknown):
            raise ValueError("it has no unit")
        dimension = read_unit(unit).dimension
        if dimension not in KINDS or "%" in unit:
            raise ValueError("that is no kind of demand")
    except ValueError as error:
        advice = f"head it as `{column.name} (/s)`, `(Gb/s)` or `(count)`, or pass --ignore {column.name}"
        reader.fault(None, column, f"{error}; {advice}, or name the columns that you want with --demand")
        return Demand(column.name, column.heading, unit="", dimension=PLAIN, values=np.zeros(0))
    unit = re.sub("/.*", lambda period: period[0].lower(), unit)
    return Demand(column.name, column.heading, unit=unit, dimension=dimension, values=reader.numbers(column, unit))

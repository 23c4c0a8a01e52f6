"""A load test's CSV: what each column is for, and its rows as numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sizer import limits
from sizer.errors import BadValue, Place, quoted, unknown
from sizer.quantity.units import BANDWIDTH, PLAIN, RATE, SIZE, Dimension, read_unit
from sizer.reading.cells import CellReader, Floats, Mask
from sizer.reading.columns import Column, columns_of, plain_unit
from sizer.reading.tables import CsvTable, column_key, headings_found, read_table
from sizer.reading.validation import RESERVED, Problems

_CPU = re.compile(r"(.*_)?(busy_vcpu|cpu|millicores)(_(percent|pct|cores|vcpu|m|millicores|usage|used|util\w*))*")
_PERCENT = re.compile(r"percent|pct|util")
_MEMORY = re.compile(r"(?:.*_)?(?:memory|mem|rss|ram|heap)(?:_.*?)??(?:_([kmg]i?b|bytes))?")
_SIZE = re.compile(r"[kmg]i?b?|b", re.IGNORECASE)
_NOT_IN_USE = re.compile(r"free|avail|total|limit|request|max")
_NUMBER = re.compile(r"\s*[-+]?[0-9][0-9 ,]*\.?[0-9,]*(e[-+]?[0-9]+)?\s*[A-Za-z%/]{0,8}\s*")
_CELLS_LOOKED_AT = 200
KINDS = {PLAIN: "count", RATE: "rate", BANDWIDTH: "bandwidth", SIZE: "size"}
FULL_NODE = 1.05  # sampling can read a saturated node as a little over 100%
_MOST_VCPU = 4096
_EXPECTED = "it needs the CPU that was used, as `busy_vcpu` or `CPU %`, or a column named with --cpu"


class Wanted(NamedTuple):
    """The columns that the user names. A demand or the CPU may be followed by its unit, as in a heading."""

    demands: Sequence[str] = ()
    cpu: str | None = None
    ignore: Sequence[str] = ()

    def is_header(self, headings: list[str]) -> bool:
        columns = map(Column.headed, headings)
        return any(_is_named(column, self.cpu) if self.cpu else _as_cpu(column) for column in columns)


class Sorted(NamedTuple):
    """A load test's columns, by what they are for.

    `size` has the node's vCPU, and `left_out` says why each other column is.
    """

    demands: list[Column]
    cpu: Column | None
    size: Column | None
    memory: Column | None
    left_out: list[str]


def _is_named(column: Column, text: str) -> bool:
    key = column_key(text)
    return key in (column_key(column.heading), column.name) or "" != Column.headed(text).name == column.name


def _as_cpu(column: Column) -> Column | None:
    """Return the column if it has the CPU in use, with the unit that its name gives where the heading has none."""
    if not _CPU.fullmatch(column.name) or "/" in column.unit or column.unit == "count":
        return None
    return column._replace(unit=column.unit or _cpu_unit(column.name))


def _cpu_unit(name: str) -> str:
    if _PERCENT.search(name):
        return "%"
    if name.endswith(("_m", "millicores")):
        return "m"
    return "vCPU" if name.endswith(("vcpu", "cores")) else ""


def _as_memory(column: Column) -> Column | None:
    if not (found := _MEMORY.fullmatch(column.name)) or "/" in column.unit or column.unit == "count":
        return None
    return column._replace(unit=(column.unit or found[1] or "").replace("bytes", "B"))


def sort_columns(table: CsvTable, wanted: Wanted, problems: Problems) -> Sorted:
    def named(option: str, text: str, among: list[Column]) -> list[Column]:
        exactly = [column for column in among if column.heading == text.strip()]
        if not (found := exactly or [column for column in among if _is_named(column, text)]):
            problems.add(Place(option), unknown("column", text, table.headings))
        unit = Column.headed(text).unit
        return [
            column._replace(unit=unit, unknown="") if unit and text != column.heading else column for column in found
        ]

    every = columns_of(table)
    demands = [column for text in wanted.demands for column in named("--demand", text, every)]
    ignored = [column for text in wanted.ignore for column in named("--ignore", text, every)]
    rest = _without(every, [*demands, *ignored])
    if wanted.cpu:
        cpus = [
            column._replace(unit=column.unit or _cpu_unit(column.name)) for column in named("--cpu", wanted.cpu, rest)
        ]
    else:
        cpus = sorted(filter(None, map(_as_cpu, rest)), key=_cpu_preference)
    rest = _without(rest, cpus)
    sizes = [column for column in rest if column.name == "vcpu"]
    about_memory = sorted(filter(None, map(_as_memory, rest)), key=lambda column: column.name != "memory")
    memories = [column for column in about_memory if _is_memory_in_use(column)]
    left_out = [f"{column.heading} (the CPU is from {cpus[0].heading})" for column in cpus[1:]]
    left_out += [f"{column.heading} (memory, not load)" for column in _without(about_memory, memories[:1])]
    for column in _without(rest, [*sizes[:1], *about_memory]):
        if why := "not among --demand" if wanted.demands else _why_no_demand(table, column):
            left_out += [f"{column.heading or f'column {column.position + 1}'} ({why})"]
        elif column.heading or "".join(table.columns[column.position]).strip():
            demands.append(column)
    return Sorted(
        demands=_checked(table, demands, problems),
        cpu=next(iter(cpus), None),
        size=next(iter(sizes), None),
        memory=next(iter(memories), None),
        left_out=left_out,
    )


def _without(columns: list[Column], others: list[Column]) -> list[Column]:
    taken = {column.position for column in others}
    return [column for column in columns if column.position not in taken]


def _cpu_preference(column: Column) -> tuple[bool, bool, bool]:
    """The two documented names come first. Cores come before a share, which may be a whole host's."""
    return column.name != "busy_vcpu", column.name != "cpu_percent", column.unit in ("%", "")


def _is_memory_in_use(column: Column) -> bool:
    is_size = column.name == "memory" if not column.unit else bool(_SIZE.fullmatch(column.unit))
    return is_size and not _NOT_IN_USE.search(column.name)


def _why_no_demand(table: CsvTable, column: Column) -> str | None:
    cells = table.columns[column.position]
    if column.is_timestamp:
        return "a timestamp"
    if not column.heading and all(cell.strip() in (str(row), str(row + 1)) for row, cell in enumerate(cells)):
        return "row numbers"
    has_numbers = any(_NUMBER.fullmatch(cell[: limits.QUANTITY_LENGTH]) for cell in cells[:_CELLS_LOOKED_AT])
    has_text = column.heading or "".join(cells).strip()
    return "not numbers" if has_text and not (column.unit or has_numbers) else None


def _checked(table: CsvTable, demands: list[Column], problems: Problems) -> list[Column]:
    """Return the columns of the demands, each under a name that a formula can use."""
    checked: dict[str, Column] = {}
    for column in demands:
        name, place = column.name, table.place(None, column.position)
        name = f"load_{name}" if name in RESERVED or name[:1].isdigit() else name
        if not name:
            problems.add(place, "this column has numbers but no usable name", "name it in Latin letters, or delete it")
        elif len(name) > limits.COLUMN_NAME_LENGTH:
            problems.add(place, f"this column's name is over {limits.COLUMN_NAME_LENGTH} characters", "shorten it")
        elif name in checked and checked[name].position != column.position:
            problems.add(place, f"two columns are named {quoted(name)}", "rename one")
        else:
            checked[name] = column._replace(name=name)
    return list(checked.values())


class TestedLoad(NamedTuple):
    """One demand's column in a load test. Its `values` are in `unit`, as the file has them."""

    name: str
    heading: str
    unit: str
    dimension: Dimension
    values: Floats


class Measurements(NamedTuple):
    """A value for each row. `busy` and `sizes` are in vCPU, and a size that isn't known is 0.

    `notes` say what was left out, and what was assumed.
    """

    place: Place
    lines: Floats
    demands: list[TestedLoad]
    busy: Floats
    sizes: Floats
    memory: Floats | None
    notes: list[str]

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
            notes=[*self.notes, f"left out: {_rows_named(self.lines[rows])} ({why})"],
        )


def _rows_named(lines: Floats) -> str:
    """Name some rows, as in `rows 3, 7 to 9`."""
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
        problems.add(place, message, f"name them with --demand. {headings_found(table.headings)}")
    problems.raise_any()
    assert columns.cpu is not None

    used = filter(None, [*columns.demands, columns.cpu, columns.size, columns.memory])
    reader = CellReader(table, used, problems, advice="put a unit or a scale there, such as (/s) or (thousands)")
    notes = [f"left out: {column}" for column in columns.left_out]
    notes += [f"left out: row {line} (it is labelled as a total)" for line in table.totals]
    demands = [_demand(reader, column, notes) for column in columns.demands]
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
    read = Measurements(place, lines, demands=demands, busy=busy, sizes=sizes, memory=memory, notes=notes)
    needed = np.column_stack([read.amounts, busy, sizes, *([] if memory is None else [memory])])
    return read.without(np.asarray(np.isnan(needed).any(axis=1)), "a gap")


def _busy(reader: CellReader, column: Column, sizes: Floats) -> Floats:
    cells = reader.table.columns[column.position]
    has_percent_signs = any("%" in cell for cell in cells)
    if column.unit != "%" and not has_percent_signs:
        if not (column.unit or column.unknown) and not any(cell.rstrip().endswith("m") for cell in cells):
            reader.fault(None, column, "it has no unit", f"pass --cpu '{column.name} (vCPU)', or '(m)' or '(%)'")
            return sizes
        busy = reader.vcpu(column, column.unit)
        reader.refuse((sizes > 0) & (busy > sizes * FULL_NODE), column, "it is more than the node's vCPU")
        return busy
    percent = reader.numbers(column, "%")
    if not sizes.any():
        reader.fault(
            None, column, "the CPU that was used isn't known from a share", "pass --vcpu, or add a column `vcpu`"
        )
    reader.refuse(percent > 100 * FULL_NODE, column, "it is over 100%", "for top's figure, give busy_vcpu instead")
    if (percent > 0).any() and not (percent > 1).any() and not has_percent_signs:
        reader.fault(None, column, "it never passes 1, so it may be a fraction", "write 45 for 45%")
    return percent * sizes / 100


def _demand(reader: CellReader, column: Column, notes: list[str]) -> TestedLoad:
    unit = plain_unit(column.unit)
    if not column.unit and re.search(r"(^|_)(rate|[rtq]ps)$", column.name):
        unit = "/s"
        notes.append(f"assumed: {column.name} is for one second")
    try:
        if not (unit or column.unit or column.unknown):
            raise BadValue("it has no unit")
        dimension = read_unit(unit).dimension
        if dimension not in KINDS or "%" in unit:
            raise BadValue("that is no kind of demand")
    except BadValue as error:
        advice = f"head it as `{column.name} (/s)`, `(Gb/s)` or `(count)`, or pass --ignore {column.name}"
        reader.fault(None, column, error.cause, f"{advice}, or name the columns that you want with --demand")
        return TestedLoad(column.name, column.heading, unit="", dimension=PLAIN, values=np.zeros(0))
    unit = re.sub("/.*", lambda period: period[0].lower(), unit)
    return TestedLoad(column.name, column.heading, unit=unit, dimension=dimension, values=reader.numbers(column, unit))

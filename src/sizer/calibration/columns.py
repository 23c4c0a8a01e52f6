"""What each column of a load test's CSV is for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sizer import limits
from sizer.errors import Place, quoted, unknown
from sizer.reading.columns import Column, columns_of
from sizer.reading.names import RESERVED
from sizer.reading.tables import Table, column_key
from sizer.reading.validation import Problems

_CPU = re.compile(r"(.*_)?(busy_vcpu|cpu|millicores)(_(percent|pct|cores|vcpu|m|millicores|usage|used|util\w*))*")
_PERCENT = re.compile(r"percent|pct|util")
_MEMORY = re.compile(r"(?:.*_)?(?:memory|mem|rss|ram|heap)(?:_.*?)??(?:_([kmg]i?b|bytes))?")
_SIZE = re.compile(r"[kmg]i?b?|b", re.IGNORECASE)
_NOT_IN_USE = re.compile(r"free|avail|total|limit|request|max")
_NUMBER = re.compile(r"\s*[-+]?[0-9][0-9 ,]*\.?[0-9,]*(e[-+]?[0-9]+)?\s*[A-Za-z%/]{0,8}\s*")
_CELLS_LOOKED_AT = 200


class Wanted(NamedTuple):
    """The columns that the user names. A demand or the CPU may be followed by its unit, as in a heading."""

    demands: Sequence[str] = ()
    cpu: str | None = None
    ignore: Sequence[str] = ()

    def is_header(self, headings: list[str]) -> bool:
        columns = map(Column.headed, headings)
        return any(_is_named(column, self.cpu) if self.cpu else _as_cpu(column) for column in columns)


class Sorted(NamedTuple):
    """`size` has the node's vCPU, and `left_out` says why each other column is."""

    demands: list[Column]
    cpu: Column | None
    size: Column | None
    memory: Column | None
    left_out: list[str]


def _is_named(column: Column, text: str) -> bool:
    key = column_key(text)
    return key in (column_key(column.heading), column.name) or "" != Column.headed(text).name == column.name


def _as_cpu(column: Column) -> Column | None:
    """With the unit that its name gives, where the heading has none."""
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


def sort_columns(table: Table, wanted: Wanted, problems: Problems) -> Sorted:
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


def _why_no_demand(table: Table, column: Column) -> str | None:
    cells = table.columns[column.position]
    if column.is_timestamp:
        return "a timestamp"
    if not column.heading and all(cell.strip() in (str(row), str(row + 1)) for row, cell in enumerate(cells)):
        return "row numbers"
    has_numbers = any(_NUMBER.fullmatch(cell[: limits.QUANTITY_LENGTH]) for cell in cells[:_CELLS_LOOKED_AT])
    has_text = column.heading or "".join(cells).strip()
    return "not numbers" if has_text and not (column.unit or has_numbers) else None


def _checked(table: Table, demands: list[Column], problems: Problems) -> list[Column]:
    """Each under a name that a formula can use."""
    checked: dict[str, Column] = {}
    for column in demands:
        name, place = column.name, table.place(None, column.position)
        name = f"load_{name}" if name in RESERVED or name[:1].isdigit() else name
        if not name:
            problems.add(place, "this column has numbers but no usable name; name it in Latin letters, or delete it")
        elif len(name) > limits.COLUMN_NAME_LENGTH:
            problems.add(place, f"this column's name is over {limits.COLUMN_NAME_LENGTH} characters; shorten it")
        elif name in checked and checked[name].position != column.position:
            problems.add(place, f"two columns are named {quoted(name)}; rename one")
        else:
            checked[name] = column._replace(name=name)
    return list(checked.values())

"""A service's history from a CSV, such as a dashboard exports."""

from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import numpy as np

from sizer.errors import bad_input, quoted
from sizer.history.series import Findings, Series, without_typed
from sizer.history.time_column import read_times, refuse_repeats
from sizer.model.inputs import Input
from sizer.quantity import display, parse
from sizer.quantity.units import PLAIN, NoAmount, Quantity, read_unit
from sizer.reading import files
from sizer.reading.cells import CellReader, Column, Floats, columns_of, plain_unit
from sizer.reading.tables import column_key, headings_found, read_table
from sizer.reading.validation import Problems
from sizer.workload.requests import CPU, Request, cpu_roles, cpu_series

_EXAMPLE_UNITS = {"bandwidth": "B/s", "size": "B", "duration": "s"}


def read_export(request: Request, folder: Path, findings: Findings) -> Series:
    assert request.spec.csv is not None
    path = files.beside(folder, request.spec.csv)
    table = read_table(str(path), partial(_is_header, request), _expected(request))
    every = columns_of(table)
    time = next((column for column in every if column.is_timestamp), every[0])
    others = [column for column in every if column is not time]
    chosen = _by_pattern(request, others) if request.named else _by_heading(request, others)
    for name, columns in chosen.items():
        if not columns:
            raise bad_input(
                request.named[name].place, f"no column of {path.name} fits. {headings_found(table.headings)}"
            )
        if len(columns) > 1 and not request.named:
            message = f"two columns are named {name}; to add them up, give `observe` a pattern under `columns`"
            raise bad_input(table.place(None, columns[1].position), message)
    chosen = without_typed(chosen, request, findings)

    problems = Problems()
    used = [column for columns in chosen.values() for column in columns]
    reader = CellReader(table, used, problems)
    values = {name: _summed(reader, name, columns, request, findings) for name, columns in chosen.items()}
    problems.raise_any()
    seconds, is_utc = read_times(table, time.position)
    refuse_repeats(table, time.position, seconds, is_utc=is_utc)
    if unused := [column.heading for column in others if column not in used and column.heading]:
        findings.note("unused-columns", f"these columns of {path.name} aren't used: {display.listed(unused)}")
    for line in table.totals:
        findings.note("totals", f"row {line} of {path.name} is left out, since it is labelled as a total")
    if not len(steps := np.diff(np.unique(seconds))):
        raise bad_input(table.place(0, time.position), "a history needs more than one time")
    order = np.argsort(seconds, kind="stable")
    ordered = {name: series[order] for name, series in values.items()}
    return Series(path.name, seconds[order], step=max(1, round(np.median(steps))), is_utc=is_utc, values=ordered)


def _expected(request: Request) -> str:
    if request.named:
        return "it needs a column of times, and those that `columns` names"
    inputs = ", ".join(name for name, input in request.profile.inputs.items() if input.is_demand and not input.keys)
    return f"it needs a column of times, and one named for an input ({inputs}) or under `columns`"


def _is_header(request: Request, headings: list[str]) -> bool:
    columns = [Column.headed(heading) for heading in headings]
    chosen = _by_pattern(request, columns) if request.named else _by_heading(request, columns)
    return any(chosen.values())


def _by_pattern(request: Request, columns: list[Column]) -> dict[str, list[Column]]:
    def fitting(pattern: str) -> list[Column]:
        pattern = pattern.strip().lower()
        exactly = [column for column in columns if column.heading.lower() == pattern]
        # A series' name may have brackets of its own.
        readings = (pattern, pattern.replace("[", "[[]"))
        like = (
            column
            for column in columns
            if column.name == pattern or any(fnmatchcase(column.heading.lower(), wild) for wild in readings)
        )
        return exactly or list(like)

    chosen = {}
    for name, node in request.named.items():
        found = [fitting(pattern) for pattern in (node.value if isinstance(node.value, list) else [node.value])]
        chosen[name] = list(dict.fromkeys(column for some in found for column in some)) if all(found) else []
    return chosen


def _by_heading(request: Request, columns: list[Column]) -> dict[str, list[Column]]:
    profile, roles = request.profile, cpu_roles(request.profile)
    series = {column_key(cpu_series(role)): cpu_series(role) for role in roles}
    if len(roles) == 1:
        series |= dict.fromkeys((CPU, "busy_vcpu"), cpu_series(roles[0]))
    series |= {column_key(name): name for name, input in profile.inputs.items() if input.can_be_observed}
    chosen: dict[str, list[Column]] = {}
    for column in columns:
        if column.name in series:
            chosen.setdefault(series[column.name], []).append(column)
    return chosen


def _summed(reader: CellReader, name: str, columns: list[Column], request: Request, findings: Findings) -> Floats:
    """A node that isn't running has an empty cell, so only a row with no cell at all is a gap."""
    input = request.profile.inputs.get(name)
    parts = np.array(
        [_amounts(reader, column, input) if input else reader.vcpu(column, column.unit) for column in columns]
    )
    is_empty = np.isnan(parts)
    is_gap = is_empty.all(axis=0)
    if len(columns) > 1:
        message = (
            f"{name} is the sum of {len(columns)} columns ({display.listed([column.heading for column in columns])})"
        )
        if partly := int(np.count_nonzero(is_empty.any(axis=0) & ~is_gap)):
            message += f"; some have gaps in {display.counted(partly, 'row')}, and count as zero there"
        findings.note("summed", message)
    return np.where(is_gap, np.nan, np.nansum(parts, axis=0))


def _amounts(reader: CellReader, column: Column, input: Input) -> Floats:
    """In bytes and seconds. As in a workload, a bare rate is for one second."""
    wanted = parse.KINDS[input.kind].dimension

    def read(number: float, own: str) -> float:
        multiple, unit = read_unit(plain_unit(own)), _heading_unit(column)
        if own and (multiple.dimension != PLAIN or "%" in own):
            multiple, unit = Quantity(1, PLAIN), multiple
        if unit.dimension == PLAIN and input.kind in _EXAMPLE_UNITS:
            raise ValueError(f"it has no unit; end the heading with one, such as ({_EXAMPLE_UNITS[input.kind]})")
        is_share = "%" in own + column.unit
        if unit.dimension not in (wanted, PLAIN) or (is_share and input.kind != "share"):
            raise ValueError(
                f"its unit, {quoted(own or column.unit)}, doesn't suit {input.name}, which is a {input.kind}"
            )
        return number * float(multiple.value * unit.value)

    return reader.read(column, read)


def _heading_unit(column: Column) -> Quantity:
    """Brackets in a series' name needn't hold a unit, as in `pod (eu-west)`."""
    try:
        return read_unit(plain_unit(column.unit))
    except NoAmount:
        return Quantity(1, PLAIN)

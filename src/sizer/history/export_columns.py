"""Which columns of an export give each series."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from sizer.errors import Place, bad_input, quoted
from sizer.reading.cells import Floats
from sizer.reading.columns import VCPU_UNITS, Column, plain_unit
from sizer.reading.tables import CsvTable, column_key, headings_found
from sizer.workload.observed_file import CPU, Request, cpu_roles, cpu_series

_TOTAL = frozenset(("total", "totals", "sum", "all", "overall"))
_SAME_SUM = 0.01


def is_cpu(name: str, request: Request) -> bool:
    return name not in request.profile.inputs or request.profile.inputs[name].kind == "vcpu"


def expected(request: Request) -> str:
    if request.named:
        return "it needs a column of times, and those that `columns` names"
    inputs = ", ".join(name for name, input in request.profile.inputs.items() if input.is_demand and not input.keys)
    return f"it needs a column of times, and one named for an input ({inputs}) or under `columns`"


def is_header(request: Request, headings: list[str]) -> bool:
    columns = [Column.headed(heading, known=request.profile.inputs) for heading in headings]
    chosen = _by_pattern(request, columns, {}) if request.named else _by_heading(request, columns)
    return any(chosen.values())


def chosen_columns(request: Request, table: CsvTable, columns: list[Column]) -> dict[str, list[Column]]:
    """The columns of each series, with any unit that the workload gives them."""
    headed = {name: found for name, found in _by_heading(request, columns).items() if name not in request.named}
    chosen = _by_pattern(request, columns, reserved=[column for found in headed.values() for column in found])
    taken = {column for found in chosen.values() for column in found}
    chosen |= {
        name: free for name, found in headed.items() if (free := [column for column in found if column not in taken])
    }
    for name, found in chosen.items():
        if not found:
            message = f"no column of {Path(table.file).name} fits. {headings_found(table.headings)}"
            raise bad_input(request.named[name].place, message)
        if len(found) > 1 and name not in request.named:
            advice = "to add them up, give `observe` a pattern under `columns`"
            raise bad_input(table.place(None, found[1].position), f"two columns are named {name}", advice)
        # Where brackets are all that tell the columns apart, as in pod[1] and pod[2], they hold the series' names.
        are_alike = len({(column.name, column.unit, column.scale) for column in found}) == 1
        if len(found) > 1 and are_alike and len({column.unknown for column in found}) == len(found):
            found = [column._replace(unknown="") for column in found]
        if is_cpu(name, request):
            found = [column._replace(unit=column.unit or _cpu_unit(column)) for column in found]
        if given := request.spec.units.get(name.partition(".")[0]):
            found = [_with_unit(column, given, request.node.at("units").key_place) for column in found]
        chosen[name] = found
    return chosen


def _cpu_unit(column: Column) -> str:
    """A hyphen parts no words, since a pod's name may end in `-m`."""
    words = re.split(r"[\s_()\[\]]+", column.heading.lower())
    return next((word for word in words if VCPU_UNITS.get(word, 1) != 1), "")


def _with_unit(column: Column, text: str, place: Place) -> Column:
    given = Column.headed(f"({text})")
    own, wanted = (
        VCPU_UNITS.get(candidate.unit.lower()) or plain_unit(candidate.unit) for candidate in (column, given)
    )
    has_own = column.unit and (plain_unit(column.unit) or (column.unit in VCPU_UNITS and given.unit in VCPU_UNITS))
    if (has_own and own != wanted) or (column.scale != 1 and given.scale != 1):
        raise bad_input(place, f"units: the column {quoted(column.heading)} has a unit of its own", "delete this one")
    return column._replace(unit=given.unit, scale=column.scale * given.scale, unknown="")


def _by_pattern(request: Request, columns: list[Column], reserved: Collection[Column]) -> dict[str, list[Column]]:
    """Return the columns that each series' patterns match.

    No wildcard takes a `reserved` column, which is named for another series.
    """

    def fitting(pattern: str) -> list[Column]:
        pattern = pattern.strip().lower()
        exactly = [column for column in columns if column.heading.lower() == pattern]
        # A series' name may have brackets of its own.
        readings = (pattern, pattern.replace("[", "[[]"))
        like = (
            column
            for column in columns
            if column.name == pattern
            or (column not in reserved and any(fnmatchcase(column.heading.lower(), wild) for wild in readings))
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
    of_cpu = {key: name for key, name in series.items() if is_cpu(name, request)}
    series = {f"{key}_{unit}": name for key, name in of_cpu.items() for unit in VCPU_UNITS} | series
    chosen: dict[str, list[Column]] = {}
    for column in columns:
        if column.name in series:
            chosen.setdefault(series[column.name], []).append(column)
    return chosen


def total_among(columns: list[Column], values: list[Floats]) -> int | None:
    """The one that alone is named as a total, if it is the sum of the others."""
    words = [set(column_key(column.heading).split("_")) for column in columns]
    for at, own in enumerate(words):
        if own & _TOTAL - set().union(*words[:at], *words[at + 1 :]) and len(columns) > 1:
            total, others = np.nan_to_num(values[at]), np.nansum([*values[:at], *values[at + 1 :]], axis=0)
            if np.allclose(total, others, rtol=0, atol=_SAME_SUM * total.max()):
                return at
    return None

"""A service's history from a CSV, such as a dashboard exports."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sizer.codes import PARTIAL_HISTORY
from sizer.errors import BadValue, Diagnostics, bad_input, quoted
from sizer.history.export_columns import chosen_columns, expected, is_cpu, is_header, total_among
from sizer.history.replicas import hidden_peak, replicas_of, without_startup_spikes
from sizer.history.series import Series, not_ignored, span, without_typed
from sizer.history.time_column import read_times, refuse_repeats, time_column
from sizer.quantity import display, parse, times
from sizer.quantity.units import PLAIN, Quantity, read_unit
from sizer.reading import files
from sizer.reading.cells import CellReader, Floats
from sizer.reading.columns import Column, columns_of, plain_unit
from sizer.reading.tables import GAPS, CsvTable, read_table
from sizer.reading.validation import Problems
from sizer.workload.observed_file import Request

_EXAMPLE_UNITS = {"bandwidth": "B/s", "size": "B", "duration": "s"}
_PERIOD = re.compile(r"/ ?[0-9]* ?[a-z]|ps$|(^|_)(rate|[rtq]ps)(_|$)")
_NAMES_SERIES = re.compile(r"series|metric|name|label|pod|instance|host|node|server|target|(item|host|node)?_?id")
_AVERAGE = re.compile(r"(?<![a-z])(avg|average|mean)(?![a-z])|(?-i:Average)", re.IGNORECASE)
_PERCENTAGE = re.compile(r"percent|(?<![a-z])(pct|util)(?![a-z])|utili[sz]ation", re.IGNORECASE)
_LONGEST_AVERAGE = 3600  # seconds
_WHOLE_HISTORY = 0.9
_CELLS_LOOKED_AT = 50
_FEW_SAMPLES = 2
_NO_SAMPLE_MISSED = 1.5  # steps between two samples
_LEAST_COUNTER_ROWS = 12
_MOST_RESETS = 0.02  # of the rows
_SCRAPES_WITHIN = 3600  # seconds; a longer step may have a column of weekdays


def read_export(request: Request, folder: Path, diagnostics: Diagnostics) -> Series:
    assert request.spec.csv is not None
    path = files.beside(folder, request.spec.csv)
    table = read_table(str(path), partial(is_header, request), expected(request))
    every = columns_of(table, request.profile.inputs)
    time = time_column(table, every)
    if len(table.lines) > 1 and not table.columns[time.position][-1].strip():  # a total needs no time
        table = table.without_last_row()
    others = [column for column in every if column is not time]
    chosen = without_typed(chosen_columns(request, table, others), request, diagnostics)
    taken = {column.position for columns in chosen.values() for column in columns}
    unused = [column for column in others if column.position not in taken]

    problems = Problems()
    advice = "give the column's unit under `observe`, as in `units: {INPUT: /s}`"
    reader = CellReader(table, [column for column in others if column not in unused], problems, advice)
    parts = {name: [_amounts(reader, column, name, request) for column in columns] for name, columns in chosen.items()}
    problems.raise_any()
    seconds, is_utc = read_times(table, time.position)
    refuse_repeats(table, time.position, seconds, is_utc=is_utc)
    if len(np.unique(seconds)) < 2:
        raise bad_input(table.place(0, time.position), "a history needs more than one time")
    order = np.argsort(seconds, kind="stable")
    seconds, parts = seconds[order], {name: [values[order] for values in some] for name, some in parts.items()}
    _refuse_a_row_for_each_series(table, unused, order, seconds)
    for name, columns in chosen.items():
        if (at := total_among(columns, parts[name])) is not None:
            del parts[name][at]
            diagnostics.note("totals", f"the column {quoted(columns.pop(at).heading)} is left out, since it is a total")
        _refuse_running_totals(table, columns, name, seconds, parts[name])

    _report_unused(table, unused, chosen, request, diagnostics)
    for line in table.totals:
        diagnostics.note("totals", f"row {line} of {path.name} is left out, since it is a total")
    steps = [_step(seconds[~np.isnan(values)]) for some in parts.values() for values in some]
    step = max(_step(seconds), min(filter(None, steps), default=0))
    series = Series(path.name, seconds, step=max(1, round(step)), is_utc=is_utc, values={})
    for name, columns in chosen.items():
        _warn_of_averages(columns, step, diagnostics)
        aligned = np.array([_on_every_row(seconds, step, part) for part in parts[name]])
        input = request.profile.inputs.get(name)
        if is_cpu(name, request) and len(columns) > 1:
            aligned = without_startup_spikes(aligned, seconds, step)
            series = series._replace(replicas=replicas_of(aligned)) if input else series
        is_per_node = input and input.is_per_node
        series.values[name] = np.fmax.reduce(aligned) if is_per_node else _summed(name, columns, aligned, diagnostics)
        if input and not is_per_node:
            kept = not_ignored(seconds, request)
            if (row := hidden_peak(aligned[:, kept])) is not None:
                when = times.shown(series.only(kept).time(row))
                message = f"some columns of {name} have holes that may hide a higher peak, as at {when}"
                diagnostics.warn(PARTIAL_HISTORY, message)
    return series


def _warn_of_averages(columns: list[Column], step: float, diagnostics: Diagnostics) -> None:
    averages = [column.heading for column in columns if _AVERAGE.search(column.heading)]
    if averages and step > _LONGEST_AVERAGE:
        cause = f"{quoted(averages[0])} is an average over {span(step)}, which hides the peaks"
        diagnostics.warn(PARTIAL_HISTORY, f"{cause}; export the maximum, or steps of a few minutes")


def _step(seconds: Floats) -> float:
    """The usual time between these; 0 if there is only one."""
    gaps = np.diff(np.unique(seconds))
    return float(np.median(gaps)) if len(gaps) else 0


def _summed(name: str, columns: list[Column], aligned: Floats, diagnostics: Diagnostics) -> Floats:
    """A node that isn't running has an empty cell, so only a row with no cell at all is a gap."""
    is_empty = np.isnan(aligned)
    is_gap = is_empty.all(axis=0)
    if len(columns) > 1:
        message = (
            f"{name} is the sum of {len(columns)} columns ({display.listed([column.heading for column in columns])})"
        )
        if partly := int(np.count_nonzero(is_empty.any(axis=0) & ~is_gap)):
            message += f"; some have gaps in {display.counted(partly, 'row')}, and count as zero there"
        diagnostics.note("summed", message)
    return np.where(is_gap, np.nan, np.nansum(aligned, axis=0))


def _on_every_row(seconds: Floats, step: float, values: Floats) -> Floats:
    """Series that were sampled at different times share few rows. Each is read off between its own samples."""
    known = ~np.isnan(values)
    if known.all() or not known.any():
        return values
    sampled = seconds[known]
    after = np.searchsorted(sampled, seconds)
    since = seconds - np.concatenate([[-np.inf], sampled])[after]
    until = np.concatenate([sampled, [np.inf]])[after] - seconds
    own_step = max(_step(sampled), step) if len(sampled) > _FEW_SAMPLES else step
    is_running = (since + until <= _NO_SAMPLE_MISSED * own_step) | (np.minimum(since, until) < 0.99 * own_step)
    return np.where(known, values, np.where(is_running, np.interp(seconds, sampled, values[known]), np.nan))


def _amounts(reader: CellReader, column: Column, name: str, request: Request) -> Floats:
    """Read a column in bytes and seconds. As in a workload, a bare rate is for one second."""
    if (input := request.profile.inputs.get(name)) is None or input.kind == "vcpu":
        return _busy_vcpu(reader, column, name.partition(".")[0])
    if input.kind == "memory":
        return reader.memory(column)
    wanted = parse.KINDS[input.kind].dimension

    def read(number: float, own: str) -> float:
        multiple, unit = read_unit(plain_unit(own)), read_unit(plain_unit(column.unit))
        if own and (multiple.dimension != PLAIN or "%" in own):
            multiple, unit = Quantity(1, PLAIN), multiple
        if unit.dimension == PLAIN and input.kind in _EXAMPLE_UNITS:
            raise BadValue("it has no unit", f"end the heading with one, such as ({_EXAMPLE_UNITS[input.kind]})")
        if unit.dimension == PLAIN and input.kind == "rate" and column.says_it_is_a_count:
            advice = f"give its period under `observe`, as in `units: {{{name}: /5min}}`"
            raise BadValue("it is a sum or a count, for no stated period", advice)
        is_share = "%" in own + column.unit
        if unit.dimension not in (wanted, PLAIN) or (is_share and input.kind != "share"):
            raise BadValue(
                f"its unit, {quoted(own or column.unit)}, doesn't suit {input.name}, which is a {input.kind}"
            )
        return number * float(multiple.value * unit.value)

    return reader.read(column, read)


def _busy_vcpu(reader: CellReader, column: Column, name: str) -> Floats:
    cells = [cell.strip() for cell in reader.table.columns[column.position]]
    units = f"give its unit under `observe`, as in `units: {{{name}: cores}}`"
    if "%" in column.heading or (_PERCENTAGE.search(column.heading) and not column.unit):
        advice = "export the vCPU in use instead" + ("" if "%" in column.heading else f"; if it is that, {units}")
        reader.fault(None, column, "it is a percentage, and the file doesn't say of how many vCPU", advice)
        return np.full(len(cells), np.nan)
    return reader.vcpu(column, column.unit)


def _has_a_period(table: CsvTable, column: Column) -> bool:
    """Whether its heading or its cells give it as so much a second, a minute or the like."""
    cells = table.columns[column.position][:_CELLS_LOOKED_AT]
    units = [
        plain_unit(column.unit),
        *(plain_unit(cell.lstrip("0123456789., ")) for cell in cells if cell[:1].isdigit()),
    ]
    return any(_PERIOD.search(text) for text in (*units, column.name))


def _refuse_running_totals(
    table: CsvTable, columns: list[Column], name: str, seconds: Floats, parts: list[Floats]
) -> None:
    """A pod that lived only while the load rose never falls either, so the other pods speak for it."""
    known = [(seconds[~np.isnan(values)], values[~np.isnan(values)]) for values in parts]
    any_falls = any(_falls(values) for _, values in known)
    for column, (own_seconds, values) in zip(columns, known, strict=True):
        if len(values) < _LEAST_COUNTER_ROWS or column.unit or not _is_a_counter(own_seconds, values):
            continue
        is_short_lived = np.ptp(own_seconds) < _WHOLE_HISTORY * np.ptp(seconds)
        if not (any_falls and is_short_lived) and not _has_a_period(table, column):
            advice = f"export its rate; if it is one, give its unit, as in `units: {{{name.partition('.')[0]}: /s}}`"
            message = f"the column {quoted(column.heading)} never falls, so it looks like a running total"
            raise bad_input(table.place(None, column.position), message, advice)


def _falls(values: Floats) -> bool:
    """Whether the values fall, as a load does. A counter only rises, apart from a rare reset."""
    falls, resets = np.diff(values) < 0, values[1:] < values[:-1] / 2
    return bool(falls.sum() > resets.sum() or resets.sum() > _MOST_RESETS * len(resets))


def _is_a_counter(seconds: Floats, values: Floats) -> bool:
    """Whether a series is a running total, which rises from nothing or by a day's rhythm."""
    slow, fast = np.quantile(np.diff(values), [0.2, 0.9])
    starts_from_nothing = values.max() >= 10 * values.min() and seconds[-1] - seconds[0] <= times.YEAR
    has_a_rhythm = _step(seconds) < times.DAY and fast >= 2.5 * slow
    return bool(slow > 0 and (starts_from_nothing or has_a_rhythm)) and not _falls(values)


def _refuse_a_row_for_each_series(
    table: CsvTable, unused: list[Column], order: NDArray[np.intp], seconds: Floats
) -> None:
    """A column that names the series takes turns between a few names. Read as one series, they would never add up."""
    for column in unused:
        cells = [table.columns[column.position][row].strip() for row in order]
        names = set(cells) - {""}
        takes_turns = 2 <= len(names) <= len(cells) / 2 and sum(a != b for a, b in pairwise(cells)) > len(cells) / 2
        is_text = not any(name[:1].isdigit() or name.lower() in GAPS for name in names)
        if takes_turns and (_NAMES_SERIES.fullmatch(column.name) or (is_text and _step(seconds) < _SCRAPES_WITHIN)):
            cause = f"the file has a row for each series, named in {quoted(column.heading)}"
            raise bad_input(table.place(None, column.position), cause, "export it with a column for each instead")


def _report_unused(
    table: CsvTable, unused: list[Column], chosen: Collection[str], request: Request, diagnostics: Diagnostics
) -> None:
    file, unused = Path(table.file).name, [column for column in unused if column.heading]
    if unused:
        diagnostics.note(
            "unused-columns",
            f"these columns of {file} aren't used: {display.listed([column.heading for column in unused])}",
        )
    given = {*chosen, *request.typed}
    for input in request.profile.inputs.values():
        named = [column.heading for column in unused if {input.name, *input.aliases} & set(column.name.split("_"))]
        if named and input.is_per_node and input.name not in given:
            cause = f"{file} has {display.listed(named)}, which isn't used, so {input.name} isn't sized"
            diagnostics.warn(PARTIAL_HISTORY, f"{cause}; name it under `columns`")
    left_out = [input.name for input in request.profile.main_demands if input.name not in given]
    doubtful = [
        column.heading
        for column in unused
        if column.name not in given and (_has_a_period(table, column) or get_close_matches(column.name, left_out))
    ]
    if doubtful and left_out:
        cause = (
            f"{file} has {display.listed(doubtful)}, which isn't used, and {' and '.join(left_out)} would count as zero"
        )
        diagnostics.warn(
            PARTIAL_HISTORY, f"{cause}; name each under `columns`, or give it under `inputs`, as 0 if need be"
        )

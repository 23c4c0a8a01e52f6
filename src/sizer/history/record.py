"""What the observed file keeps of a history, and the peaks that are chosen for it."""

import math
from decimal import ROUND_CEILING
from typing import Any, NamedTuple

import numpy as np
import yaml

from sizer import limits
from sizer.codes import LONE_PEAK
from sizer.errors import BadValue, Diagnostic, Diagnostics, bad_input
from sizer.history.replicas import is_uneven
from sizer.history.series import Series
from sizer.history.trends import daily_slope
from sizer.limits import FORMAT_VERSION
from sizer.model.growth import Trend
from sizer.model.inputs import Input
from sizer.model.profile import Profile
from sizer.model.workload import CpuHistory
from sizer.quantity import display, times
from sizer.quantity.units import MBPS, MIB, Number
from sizer.reading.cells import Floats
from sizer.reading.yaml_text import TextDumper
from sizer.workload.observed_file import Request

_MERGED_ONE_BY_ONE = 400  # more than these are first merged by a grid
_FINEST_GRID = 256
_LONE = 2
_LEAST_DAYS = 3
_MOST_VCPU = 100_000
Data = dict[str, Any]

_HEAD = "# Written by `sizer observe`. Commit it with its workload, and don't edit it.\n"
_UNITS = {
    "rate": ("/s", 1),
    "bandwidth": (" Mb/s", MBPS),
    "size": (" B", 1),
    "memory": (" MiB", MIB),
    "duration": (" s", 1),
    "share": ("%", 0.01),
}
_NOISE_DIGITS, _DIGITS = 9, 6


class PeakGroup(NamedTuple):
    """Peaks that are merged by their maxima. `row` is the heaviest of them."""

    row: int
    highest: Floats


def peak_moments(demands: Floats, diagnostics: Diagnostics) -> list[PeakGroup]:
    """Return the times at which the demands peak, in order. `demands` has a row for each time."""
    scale = np.where(demands.any(axis=0), demands.max(axis=0), 1)
    points, rows = demands / scale, np.arange(len(demands))
    grid = _FINEST_GRID
    while (kept := _pareto_front(points, _MERGED_ONE_BY_ONE)) is None:
        points, rows = _merged_by_grid(points, rows, grid)
        grid //= 2
    points, rows = points[kept], rows[kept]
    if len(rows) > limits.MOMENTS or grid < _FINEST_GRID:
        points, rows = _merged_nearest(points, rows)
        message = f"the peaks are merged into {len(rows)}, each a little heavier than any that happened"
        diagnostics.note("merged-peaks", message)
    return [PeakGroup(int(rows[index]), points[index] * scale) for index in np.argsort(rows)]


def _pareto_front(points: Floats, most: int) -> list[int] | None:
    """Return the points that no other beats, or None if there are more than `most`.

    Of equal ones, the latest is kept.
    """
    left = np.argsort(points.sum(axis=1), kind="stable")[::-1]
    kept: list[int] = []
    while len(left) and len(kept) < most:
        kept.append(int(left[0]))
        left = left[(points[left] > points[left[0]]).any(axis=1)]
    return None if len(left) else kept


def _merged_by_grid(points: Floats, rows: np.ndarray, grid: int) -> tuple[Floats, np.ndarray]:
    order = np.argsort(-points.sum(axis=1), kind="stable")
    points, rows = points[order], rows[order]
    _, heaviest, cell = np.unique(np.ceil(points * grid), axis=0, return_index=True, return_inverse=True)
    merged = points[heaviest]
    np.maximum.at(merged, cell.ravel(), points)
    return merged, rows[heaviest]


def _merged_nearest(points: Floats, rows: np.ndarray) -> tuple[Floats, np.ndarray]:
    """Merges the two whose maxima would add the least to the heavier, until few enough are left."""
    points, real = points.copy(), points.sum(axis=1)
    is_left = np.ones(len(points), dtype=bool)

    def added_by_merging(index: int) -> Floats:
        added = np.maximum(points, points[index]).sum(axis=1) - np.maximum(real, real[index])
        return np.where(is_left & (np.arange(len(points)) != index), added, np.inf)

    added = np.array([added_by_merging(index) for index in range(len(points))])
    while is_left.sum() > limits.MOMENTS:
        lighter, heavier = sorted(divmod(int(added.argmin()), len(points)), key=lambda index: real[index])
        points[heavier] = np.maximum(points[heavier], points[lighter])
        is_left[lighter] = False
        added[lighter] = added[:, lighter] = np.inf
        added[heavier] = added[:, heavier] = added_by_merging(heavier)
    return points[is_left], rows[is_left]


def upper_convex_hull(first: Floats, second: Floats) -> set[int]:
    """The rows at which some weighted sum of two series is highest, by Quickhull."""
    points = np.column_stack([first / (first.max() or 1), second / (second.max() or 1)])
    rows = [int((points @ weights).argmax()) for weights in ([1, 1e-9], [1e-9, 1])]
    edges = [(rows[0], rows[1])]
    while edges and len(rows) < limits.MOMENTS:
        start, end = edges.pop(0)
        along = points[end] - points[start]
        beyond = (points - points[start]) @ [along[1], -along[0]]
        if beyond.max() > 1e-9:
            rows.append(furthest := int(beyond.argmax()))
            edges += [(start, furthest), (furthest, end)]
    return set(rows)


def warn_of_lone_peaks(series: Series, profile: Profile, diagnostics: Diagnostics) -> None:
    days, day_of_row = np.unique(series.times // times.DAY, return_inverse=True)
    for name, values in series.loads.items():
        if len(days) < _LEAST_DAYS or not profile.inputs[name].is_demand:
            continue
        daily = np.zeros(len(days))
        np.maximum.at(daily, day_of_row, values)
        second, highest = np.sort(daily)[-2:]
        if highest > _LONE * second:
            day = series.time(int(values.argmax()))[:10]
            how_high = f"{highest / second:,.1f} × any other day's peak" if second else "its only load"
            advice = f"if that was an attack or a test, add `ignore: [{day}/{day}]` to `observe`"
            diagnostics.warn(LONE_PEAK, f"{name} had {how_high} on {day}, and the plan is sized for it; {advice}")


def _typed(input: Input, value: float) -> str:
    """Rounded up, once the noise of floats is gone."""
    unit, size = _UNITS.get(input.kind, ("", 1))
    clean = round(float(f"{value / size:.{_NOISE_DIGITS}g}"), 12)
    return (str(math.ceil(clean)) if input.kind == "count" else display.typed(clean, _DIGITS, ROUND_CEILING)) + unit


class Record:
    """Starts with the peaks. The trend and the costs take the whole workload, and are added once that is read."""

    def __init__(self, request: Request, series: Series, diagnostics: Diagnostics) -> None:
        self.request = request
        self.series = self.for_trend = series
        usage = next((name for name in series.loads if request.profile.inputs[name].kind == "vcpu"), None)
        if percentile := request.spec.percentile:
            if usage is None:
                cause = f"percentile: it is for observed CPU usage, and the profile {request.profile.name} has none"
                raise bad_input(request.node.at("percentile").key_place, cause, "delete it")
            # One ceiling for the whole history would flatten the last weeks of a load that grows.
            self.for_trend = series.clipped(usage, float(percentile), 7 * times.DAY)
            self.series = series = series.clipped(usage, float(percentile))
        self.busiest_share = _busiest_share(series, usage, percentile) if usage else None
        self.diagnostics = diagnostics
        self.trend: Trend | None = Trend(rule="none", slope=0, level=1, scatter=0, years=1)
        self.outline: list[float] = []
        self.cpu_loads: dict[str, CpuHistory] = {}
        self.costs: dict[str, Data] = {}
        self.peak_cpu: dict[str, Data] = {}
        self.lost_inputs: list[str] = []
        self.typed_digest: str | None = None
        self.csv_digest: str | None = None

        inputs = request.profile.inputs
        demands = {name: values for name, values in series.loads.items() if inputs[name].is_demand}
        if not any(values.any() for values in demands.values()):
            message = f"{request.service} has no demand above zero in {series.source}"
            raise bad_input(request.node.key_place, message, "check the labels or the columns")
        self._require_likely_units()
        self._require_in_range()
        # Memory isn't given back as the load falls, so its highest value stands at every peak.
        self._per_node = {
            name: int(values.argmax()) for name, values in series.loads.items() if inputs[name].is_per_node
        }
        warn_of_lone_peaks(series, request.profile, diagnostics)
        self.moments = {
            group.row: self.inputs_at(group.row, dict(zip(demands, group.highest, strict=True)))
            for group in peak_moments(np.column_stack(list(demands.values())), diagnostics)
        }

    def _require_likely_units(self) -> None:
        request = self.request
        for name, values in self.series.values.items():
            kind = request.profile.inputs[name].kind if name in request.profile.inputs else "vcpu"
            peak, key = float(np.nanmax(values, initial=0)), name.partition(".")[0]
            place = request.named.get(name, request.node).key_place
            if kind == "vcpu" and peak > _MOST_VCPU:
                advice = (
                    f"give its unit, as in `units: {{{key}: nanocores}}`" if request.spec.csv else "divide the query"
                )
                raise bad_input(place, f"{name} reaches {peak:,.0f} vCPU, so it is likely in a smaller unit", advice)
            if kind == "memory" and peak < MIB:
                advice = "correct the unit in its heading" if request.spec.csv else "make the query give bytes"
                raise bad_input(place, f"{name} peaks at {peak:,.0f} bytes, so it is likely in a larger unit", advice)

    def _require_in_range(self) -> None:
        for name, values in self.series.loads.items():
            input = self.request.profile.inputs[name]
            for row in (int(values.argmin()), int(values.argmax())):
                try:
                    input.read_amount(_typed(input, values[row]))
                except BadValue as error:
                    place = self.request.named.get(name, self.request.node).key_place
                    raise bad_input(place, error.about(f"{name}, at {self.series.time(row)}")) from None

    def inputs_at(self, row: int, instead: dict[str, float] | None = None) -> dict[str, str]:
        amounts = {name: values[self._per_node.get(name, row)] for name, values in self.series.loads.items()}
        amounts |= instead or {}
        return {
            name: _typed(input, amounts[name]) for name, input in self.request.profile.inputs.items() if name in amounts
        }

    def data(self) -> Data:
        request, series, trend = self.request, self.series, self.trend
        made_from = {
            "profile": request.profile.name,
            "observe": request.digest,
            "typed": request.typed,
            "values": self.typed_digest,
            "csv": self.csv_digest,
        }
        data = {
            "made_from": {key: value for key, value in made_from.items() if value},
            "source": series.source,
            "start": series.time(0),
            "end": series.time(-1),
            "step": f"{series.step:.0f}s",
            "moments": [{"at": series.time(row), "inputs": inputs} for row, inputs in sorted(self.moments.items())],
            "outline": [f"{share:g}" for share in self.outline],
            "trend": trend and _trend(trend),
            "per_node": {
                name: {"at": series.time(row), "per_day": f"{daily_slope(series, series.values[name]):.0f}"}
                for name, row in self._per_node.items()
            },
            "cpu_load": {role: _cpu_history(history) for role, history in self.cpu_loads.items()},
            "cpu": self.costs,
            "peak_cpu": self.peak_cpu,
            "busiest_share": self.busiest_share and display.typed(self.busiest_share, _DIGITS, ROUND_CEILING),
            "kill": series.kill and {"limit": f"{series.kill.limit or 0} B"},
            "percentile": request.spec.percentile and display.percent(request.spec.percentile, _DIGITS),
            "lost_inputs": self.lost_inputs,
            "warnings": [_stored(warning) for warning in self.diagnostics.warnings],
            "notes": [_stored(note) for note in self.diagnostics.notes],
        }
        return {key: value for key, value in data.items() if value}


def _busiest_share(series: Series, usage: str, percentile: Number | None) -> float | None:
    """Return the busiest replica's peak over the peak of them all, if the load is uneven."""
    total = series.values[usage]
    if not (series.replicas and total.any() and is_uneven(total, series.replicas)):
        return None
    busiest = np.quantile(np.nan_to_num(series.replicas.busiest), float(percentile or 1), method="inverted_cdf")
    return min(1, round(float(busiest / total.max()), _NOISE_DIGITS))


def _trend(trend: Trend) -> Data:
    data: Data = {key: str(getattr(trend, key)) for key in ("rule", "slope", "level", "scatter", "years")}
    return data | ({"yearly_peaks": [f"{peak:g}" for peak in trend.yearly_peaks]} if trend.yearly_peaks else {})


def _cpu_history(history: CpuHistory) -> Data:
    return {
        "ramps": {str(steps): f"{float(ramp):g}" for steps, ramp in history.ramps.items()},
        "quantiles": " ".join(f"{share:g}" for share in history.quantiles),
        "recent": " ".join(f"{share:g}" for share in history.recent),
        "recent_seconds": str(history.recent_seconds),
    }


def observed_text(services: dict[str, Data]) -> str:
    document = {"format_version": str(FORMAT_VERSION), "services": services, "complete": "true"}
    return _HEAD + yaml.dump(
        document, Dumper=TextDumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110
    )


def _stored(diagnostic: Diagnostic) -> dict[str, str]:
    return {"code": diagnostic.code, "message": diagnostic.message}

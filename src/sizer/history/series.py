"""Series of numbers on the same times, and how much of the window they really cover."""

import math
from collections.abc import Collection
from typing import NamedTuple, TypeVar

import numpy as np

from sizer.codes import PARTIAL_HISTORY
from sizer.errors import Diagnostics, bad_input
from sizer.model.workload import Kill
from sizer.quantity import display, times
from sizer.quantity.units import DURATION
from sizer.reading.cells import Floats, Mask
from sizer.workload.observed_file import CPU, Request

T = TypeVar("T")

_OUTLINE_PARTS = 60
_WHOLE_DAYS_FROM = 14
_COARSE_SECONDS = 15 * 60
_MANY_GAPS = 0.1  # of the window


class Replicas(NamedTuple):
    """At each time: the CPU of the busiest replica, and how many ran."""

    busiest: Floats
    running: Floats


class Series(NamedTuple):
    """A service's history.

    `times` are rising seconds since 1970, about `step` apart. `values` are in bytes and seconds, and a gap is NaN. A
    series is named by its input, or as `cpu.ROLE`.
    """

    source: str
    times: Floats
    step: float
    is_utc: bool
    values: dict[str, Floats]
    absent: Collection[str] = ()  # those that had no data at all, and count as zero
    replicas: Replicas | None = None
    kill: Kill | None = None

    @property
    def loads(self) -> dict[str, Floats]:
        return {name: values for name, values in self.values.items() if not name.startswith(f"{CPU}.")}

    def only(self, rows: Mask) -> "Series":
        values = {name: values[rows] for name, values in self.values.items()}
        replicas = self.replicas and Replicas(*(part[rows] for part in self.replicas))
        return self._replace(times=self.times[rows], values=values, replicas=replicas)

    def clipped(self, name: str, percentile: float, period: float = math.inf) -> "Series":
        """Return the history with one series capped at its percentile in each period, counting back from the end."""
        values, periods = self.values[name].copy(), (self.times[-1] - self.times) // period
        for rows in (periods == number for number in np.unique(periods)):
            values[rows] = np.minimum(values[rows], np.quantile(values[rows], percentile, method="inverted_cdf"))
        return self._replace(values=self.values | {name: values})

    def time(self, row: int) -> str:
        return times.iso(self.times[row], is_utc=self.is_utc)


def peaks_back_from_end(series: Series, values: Floats, width: float) -> Floats:
    """The peak in each period of this width, the newest first. It is 0 in one that has no rows."""
    periods = ((series.times[-1] - series.times) // width).astype(int)
    peaks = np.zeros(periods[0] + 1)
    np.maximum.at(peaks, periods, values)
    return peaks


def downsampled_peaks(series: Series, values: Floats) -> list[float]:
    """The peak in each of a few equal parts of the window, oldest first, as a share of the highest."""
    span = float(series.times[-1] - series.times[0]) + series.step
    unit = max(series.step, times.DAY if span >= _WHOLE_DAYS_FROM * times.DAY else 0)
    peaks = peaks_back_from_end(series, values, unit * math.ceil(span / _OUTLINE_PARTS / unit))
    return [round(float(share), 2) for share in peaks[::-1] / (peaks.max() or 1)]


def without_typed(named: dict[str, T], request: Request, diagnostics: Diagnostics) -> dict[str, T]:
    """An input that the workload gives isn't observed."""
    if typed := [name for name in named if name in request.typed]:
        diagnostics.note("typed", f"given under `inputs`, and so not observed: {', '.join(typed)}")
    kept = {name: value for name, value in named.items() if name not in typed}
    if not any(name in kept and input.is_demand for name, input in request.profile.inputs.items()):
        message = f"no demand of {request.service} is left to observe: each is given, or has no query or column"
        raise bad_input(request.node.key_place, message)
    return kept


def span(seconds: float) -> str:
    return display.amount(round(seconds), DURATION, 3)


def usable(series: Series, request: Request, diagnostics: Diagnostics) -> Series:
    """Return the history with no ignored row, and no gap in any load."""
    for name, values in series.values.items():
        if np.isnan(values).all():
            raise bad_input(
                request.named.get(name, request.node).key_place, f"{name} has no numbers in {series.source}"
            )
    series = series.only(~np.isnan(np.array(list(series.loads.values()))).all(axis=0))
    _report_gaps(series, diagnostics)
    if series.step > _COARSE_SECONDS:
        message = f"a step of {span(series.step)} is too coarse to show a short peak"
        diagnostics.note("coarse-step", f"{message}, unless each value is the highest of its step")
    series = _without_ignored(series, request, diagnostics)
    filled = {}
    for name, values in series.loads.items():
        known = ~np.isnan(values)
        if not known.any():
            raise bad_input(request.node.at("ignore").key_place, f"ignore: it leaves nothing of {name}")
        filled[name] = np.where(known, values, np.interp(series.times, series.times[known], values[known]))
    return series._replace(values=series.values | filled)


def _report_gaps(series: Series, diagnostics: Diagnostics) -> None:
    def say(share: float, message: str) -> None:
        if share > _MANY_GAPS:
            diagnostics.warn(PARTIAL_HISTORY, message)
        else:
            diagnostics.note("gaps", message)

    whole = series.times[-1] - series.times[0] + series.step
    missing = np.diff(series.times) - series.step
    missing[missing < series.step / 2] = 0
    if missing.any():
        longest, gaps = int(missing.argmax()), display.counted(int(np.count_nonzero(missing)), "gap")
        where = f"the longest is {span(missing[longest])}, after {times.shown(series.time(longest))}"
        say(
            missing.sum() / whole,
            f"a peak may be missing: there is no data for {span(missing.sum())}, in {gaps}; {where}",
        )
    for name, values in series.loads.items():
        if lacking := int(np.isnan(values).sum()):
            message = f"{name} has gaps of {span(lacking * series.step)} in all, which are filled in from either side"
            say(lacking / len(values), message)


def not_ignored(seconds: Floats, request: Request) -> Mask:
    kept = np.ones(len(seconds), dtype=bool)
    for first, last in request.spec.ignore:
        kept &= (seconds < first) | (seconds > last)
    return kept


def _without_ignored(series: Series, request: Request, diagnostics: Diagnostics) -> Series:
    kept = not_ignored(series.times, request)
    if not kept.any():
        raise bad_input(request.node.at("ignore").key_place, "ignore: it leaves nothing of the history")
    if request.spec.ignore:
        left_out = span(np.count_nonzero(~kept) * series.step) if not kept.all() else "none"
        diagnostics.note("ignored", f"`ignore` leaves out {left_out} of the history")
    return series.only(kept)

"""What is fitted to a history: its trends, its ramps, and the CPU that its load takes."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from sizer import limits
from sizer.history.series import Series, peaks_back_from_end
from sizer.model.growth import LEAST_DAYS, Trend
from sizer.model.workload import CpuHistory
from sizer.quantity.samples import Rows
from sizer.quantity.times import DAY, YEAR
from sizer.reading.cells import Floats

_WEEK = 7 * DAY
_RECENT_WEEKS = 4
_MOST_WEEKS = 5 * 52
_MOST_SCATTER = 0.5
_USUAL_PEAK = 0.7  # the quantile of a year's daily peaks that is a busy, ordinary day
_STANDS_OUT = 1.2
_MOVES_BY = 21 * DAY / YEAR  # a holiday's date, from one year to the next
_RECENT_SECONDS = 7 * DAY
_RECENT_ROWS = 12  # a coarse history takes so many, however old
_LEAST_ROWS = 6
_LEAST_CORRELATION = 0.7
_BUSY = 0.7  # of the recent peak
_BUSIEST_TENTH = 0.9
_RAMP = 0.99  # the quantile of the rises
_RAMPS, _RAMP_SECONDS = 10, 1800
_COARSEST_RAMP = DAY / 2  # a step that is so long has only each day's peak or mean, and never its rise
_QUANTILES, _RECENT_PARTS = 120, 84
_LEAST_FACTOR = 0.1
_NO_FIXED_PART = 1e-6  # of the peak; less is the noise of floats


def fit_trend(rule: str, series: Series, values: Floats) -> Trend | None:
    """Fit a trend to the weekly peaks. Return None where there are too few weeks with any load."""
    span = float(series.times[-1] - series.times[0]) + series.step
    whole_weeks = min(int((span + series.step / 2) // _WEEK), _MOST_WEEKS)
    peaks = peaks_back_from_end(series, values, _WEEK)[:whole_weeks][::-1]
    weeks = np.flatnonzero(peaks)
    if len(weeks) < LEAST_DAYS // 7:
        return None
    logs = np.log(peaks[weeks])
    slope = _theil_sen(weeks, logs) * YEAR / _WEEK
    slope = round(min(max(slope, -limits.TREND_SLOPE), limits.TREND_SLOPE), 4)
    return Trend(
        rule=rule,
        slope=slope,
        yearly_peaks=_yearly_peaks(series, values, slope),
        level=max(1e-4, round(float(np.median(peaks[weeks[-_RECENT_WEEKS:]]) / values.max()), 4)),
        scatter=round(min(float(np.abs(np.diff(logs)).mean()), _MOST_SCATTER), 4),
        years=round(float(min(span, (len(peaks) - weeks[0] + 1) * _WEEK)) / YEAR, 4),
    )


def _theil_sen(periods: Rows, values: Floats) -> float:
    """The median of the slopes between every two points."""
    earlier, later = np.triu_indices(len(periods), 1)
    return float(np.median((values[later] - values[earlier]) / (periods[later] - periods[earlier])))


def daily_slope(series: Series, values: Floats) -> float:
    """How much the daily peak rises in a day. A short history, or a falling trend, counts as flat."""
    peaks = peaks_back_from_end(series, values, DAY)[: 7 * _MOST_WEEKS][::-1]
    days = np.flatnonzero(peaks)
    return max(0, _theil_sen(days, peaks[days])) if len(days) > 1 and len(peaks) >= LEAST_DAYS else 0


def _yearly_peaks(series: Series, values: Floats, slope: float) -> list[float]:
    """For each of the next twelve months, its peak in the last two years, if both stood out from their seasons."""
    if series.times[-1] - series.times[0] <= YEAR:
        return []
    days = peaks_back_from_end(series, values, DAY)[: int(3 * YEAR / DAY)]
    years_ago = np.arange(len(days)) * DAY / YEAR
    days *= np.exp(slope * years_ago) / values.max()

    def between(start: float, end: float) -> Floats:
        return days[(years_ago < start) & (years_ago >= end) & (days > 0)]

    def peak(start: float, slack: float) -> float:
        """Return the peak of the month that started so many years ago, or 0 unless it stands out."""
        highest = float(between(start + slack, start - 1 / 12 - slack).max(initial=0))
        if not highest:
            return 0
        usual = np.quantile(between(start + 0.5, start - 0.5), _USUAL_PEAK)
        return highest if highest >= _STANDS_OUT * usual else 0

    peaks = []
    for month in range(12):
        last_year, year_before = peak(1 - month / 12, slack=0), peak(2 - month / 12, slack=_MOVES_BY)
        peaks.append(
            round(min(max(last_year, year_before), limits.GROWTH_FACTOR), 4) if last_year and year_before else 0
        )
    return peaks if any(peaks) else []


def cpu_history(series: Series, load: Floats, startup: float | None) -> CpuHistory:
    """Sum up a history of CPU for autoscalers.

    Ramps are kept for a few steps besides the `startup`'s own, so that changing it seldom needs a new history.
    """
    shares, seconds = load / load.max(), series.times
    steps = {
        *range(1, math.ceil(min(_RAMPS, _RAMP_SECONDS / series.step)) + 1),
        math.ceil((startup or 1) / series.step),
    }
    ramps = {}
    if series.step < _COARSEST_RAMP:
        for count in sorted(steps):
            if (rows := seconds + count * series.step <= seconds[-1]).any():
                rises = np.interp(seconds[rows] + count * series.step, seconds, shares) - shares[rows]
                ramps[count] = Fraction(max(0, math.ceil(round(np.quantile(rises, _RAMP) * 10_000, 6))), 10_000)
    quantiles = np.quantile(shares, (np.arange(_QUANTILES) + 0.5) / _QUANTILES, method="inverted_cdf")
    width = series.step * math.ceil(min(_RECENT_SECONDS, seconds[-1] - seconds[0]) / _RECENT_PARTS / series.step)
    recent = peaks_back_from_end(series, shares, width)[:_RECENT_PARTS][::-1]
    # They are rounded down, so that a load which exactly fills some nodes doesn't take one more.
    return CpuHistory(
        ramps, (np.floor(quantiles * 10_000 + 1e-6) / 10_000).tolist(), recent.round(2).tolist(), round(width)
    )


class CpuFit(NamedTuple):
    """A fit of the observed CPU to the profile's.

    The vCPU in use are `fixed` + `factor` × what the profile says. `row` is the busiest that they are from.
    """

    fixed: float
    factor: float
    row: int


class Unexplained(Exception):
    """CPU can't be put down to the load. The message says why."""


def fit_cpu(times: Floats, expected: Floats, busy: Floats) -> CpuFit:
    """Least squares over the recent days, since a release may change the CPU per request."""
    since = min(times[-1] - _RECENT_SECONDS, times[-min(len(times), _RECENT_ROWS)])
    recent = np.flatnonzero((times >= since) & ~np.isnan(busy))
    if len(recent) < _LEAST_ROWS:
        raise Unexplained(f"it has under {_LEAST_ROWS} recent values")
    load, cpu = expected[recent], busy[recent]
    if np.ptp(load) <= 1e-9 * load.max():
        raise Unexplained("the load is steady, so its cost can't be told from an idle one")
    correlation = float(np.corrcoef(load, cpu)[0, 1]) if np.ptp(cpu) else 0.0
    if correlation < _LEAST_CORRELATION:
        raise Unexplained(f"it doesn't follow the load (their correlation is {correlation:.2f})")
    fixed, factor = _line(load, cpu)
    is_busy = (load >= min(_BUSY * load.max(), np.quantile(load, _BUSIEST_TENTH))) & (load > 0)
    ratios = cpu[is_busy] / (fixed + factor * load[is_busy])
    # The busy hours size the fleet. A rise in the last of them is believed at once, and a fall once it has lasted.
    rise = float(max(1, np.median(ratios), np.median(ratios[len(ratios) * 2 // 3 :])))
    if (share := rise * (fixed / load.max() + factor)) < _LEAST_FACTOR:
        raise Unexplained(f"it is only {share:.1%} of what the profile says, so it may not cover every node")
    return CpuFit(rise * fixed, rise * factor, row=int(recent[load.argmax()]))


def _line(load: Floats, cpu: Floats) -> tuple[float, float]:
    """The intercept and the slope, of a line that rises. An intercept below zero is held at zero."""
    slope, intercept = np.polyfit(load / load.max(), cpu, 1)
    if intercept <= _NO_FIXED_PART * cpu.max():
        return 0, float(load @ cpu / (load @ load))
    return float(intercept), float(slope / load.max())

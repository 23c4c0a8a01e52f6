"""What is fitted to a history: the trend of its weekly peaks, and the CPU that its load takes."""

from typing import NamedTuple

import numpy as np

from sizer import limits
from sizer.measurements.series import Series, peaks_back_from_end
from sizer.model.growth import LEAST_DAYS, Trend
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
_LEAST_FACTOR = 0.1


def fit_trend(rule: str, series: Series, values: Floats) -> Trend | None:
    """None where there are too few weeks with any load."""
    span = float(series.times[-1] - series.times[0]) + series.step
    whole_weeks = min(int((span + series.step / 2) // _WEEK), _MOST_WEEKS)
    peaks = peaks_back_from_end(series, values, _WEEK)[:whole_weeks][::-1]
    weeks = np.flatnonzero(peaks)
    if len(weeks) < LEAST_DAYS // 7:
        return None
    logs = np.log(peaks[weeks])
    # Theil and Sen's slope: the median of those between every two weeks.
    earlier, later = np.triu_indices(len(weeks), 1)
    slope = float(np.median((logs[later] - logs[earlier]) / (weeks[later] - weeks[earlier]))) * YEAR / _WEEK
    slope = round(min(max(slope, -limits.TREND_SLOPE), limits.TREND_SLOPE), 4)
    return Trend(
        rule=rule,
        slope=slope,
        yearly_peaks=_yearly_peaks(series, values, slope),
        level=max(1e-4, round(float(np.median(peaks[weeks[-_RECENT_WEEKS:]]) / values.max()), 4)),
        scatter=round(min(float(np.abs(np.diff(logs)).mean()), _MOST_SCATTER), 4),
        years=round(float(min(span, (len(peaks) - weeks[0] + 1) * _WEEK)) / YEAR, 4),
    )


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
        """Of the month that started so many years ago; 0 unless it stands out."""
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


class Spent(NamedTuple):
    """`row` is the busiest of those that the factor is from."""

    factor: float
    row: int


class Unexplained(Exception):
    """CPU can't be put down to the load. The message says why."""


def spent(times: Floats, expected: Floats, busy: Floats) -> Spent:
    """By the recent days, since a release may change the cost; and by their busy hours, which size the fleet."""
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
    rows = recent[(load >= min(_BUSY * load.max(), np.quantile(load, _BUSIEST_TENTH))) & (load > 0)]
    ratios = busy[rows] / expected[rows]
    # A rise in the last days is believed at once, and a fall only once it has lasted.
    factor = float(max(np.median(ratios), np.median(ratios[len(ratios) * 2 // 3 :])))
    if factor < _LEAST_FACTOR:
        raise Unexplained(f"it is only {factor:.1%} of what the profile says, so it may not cover every node")
    return Spent(factor, row=int(rows[expected[rows].argmax()]))

"""A trend, from one series' weekly peaks."""

import numpy as np

from sizer import limits
from sizer.history.series import Series, peaks_back_from_end
from sizer.model.trend import LEAST_DAYS, Trend
from sizer.quantity.times import DAY, YEAR
from sizer.reading.cells import Floats

_WEEK = 7 * DAY
_RECENT_WEEKS = 4
_MOST_WEEKS = 5 * 52
_MOST_SCATTER = 0.5
_USUAL_PEAK = 0.7  # the quantile of a year's daily peaks that is a busy, ordinary day
_STANDS_OUT = 1.2
_MOVES_BY = 21 * DAY / YEAR  # a holiday's date, from one year to the next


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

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
    return Trend(
        rule=rule,
        slope=round(min(max(slope, -limits.TREND_SLOPE), limits.TREND_SLOPE), 4),
        level=max(1e-4, round(float(np.median(peaks[weeks[-_RECENT_WEEKS:]]) / values.max()), 4)),
        scatter=round(min(float(np.abs(np.diff(logs)).mean()), _MOST_SCATTER), 4),
        years=round(float(min(span, (len(peaks) - weeks[0] + 1) * _WEEK)) / YEAR, 4),
    )

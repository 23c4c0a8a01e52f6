"""How much CPU a role's nodes really spend, against what its profile says."""

from typing import NamedTuple

import numpy as np

from sizer.quantity.times import DAY
from sizer.reading.cells import Floats

_RECENT_SECONDS = 7 * DAY
_RECENT_ROWS = 12  # a coarse history takes so many, however old
_LEAST_ROWS = 6
_LEAST_CORRELATION = 0.7
_BUSY = 0.7  # of the recent peak
_BUSIEST_TENTH = 0.9
_LEAST_FACTOR = 0.1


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

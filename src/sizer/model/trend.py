"""What a service's history says of its future peaks. docs/history.md explains the method."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sizer import limits
from sizer.quantity import display

LEAST_DAYS = 28
_TRIED_MONTHS = 12
_TRIED_LENGTHS = 5  # of the history
_LARGEST = 300  # a logarithm; two of them still fit a float


class Tuning(NamedTuple):
    """The method's constants. `make backtest` scores them, and chooses them again leaving one series out."""

    damping: float = 10
    scatter_weight: float = 8
    surprise: float = 0.4


TUNING = Tuning()


class Trend(NamedTuple):
    """The weekly peaks of a `rule`, over so many `years`. Its `path` names it in a draw.

    `slope` is the yearly change of their logarithm, and `scatter` its mean change from one week to the next.
    `level` is a recent week's peak, as a share of the highest. `yearly_peaks` has the same share for each of the next
    twelve months that had a peak in both of the last two years, brought up to today by the trend; 0 is none.
    """

    rule: str
    slope: float
    level: float
    scatter: float
    years: float
    path: str = ""
    yearly_peaks: Sequence[float] = ()

    @property
    def written(self) -> str:
        return "observed"

    @property
    def yearly_rate(self) -> float:
        return math.expm1(self.slope)

    def _parts(self, month: int, sure: float, tuning: Tuning) -> tuple[float, float]:
        """The logarithms of the growth that is expected, and of the margin."""
        ahead = month / 12
        trust = self.years / (self.years + tuning.damping * self.scatter * ahead)
        margin = tuning.scatter_weight * self.scatter * ahead**0.25 + tuning.surprise * ahead**0.5
        margins = -math.log10(1 - sure)  # one at 90%, and two at 99%
        return min(max(0, self.slope) * ahead * trust, _LARGEST), min(margins * margin, _LARGEST)

    def factor(self, month: int, sure: float, tuning: Tuning = TUNING) -> float:
        """The multiple of today's peak that the load is so `sure` to stay under, until that month."""
        growth, margin = self._parts(month, sure, tuning)
        usual = self.level * math.exp(growth + margin)
        return round(min(max(1, usual, self._yearly_peak(month, sure, tuning)), limits.GROWTH_FACTOR), 4)

    def _yearly_peak(self, month: int, sure: float, tuning: Tuning) -> float:
        """The highest that comes again by that month. It gets no margin for scatter, which stands for such peaks."""
        tuning, highest = tuning._replace(scatter_weight=0), 0.0
        for then in range(max(1, month - 11), month + 1) if len(self.yearly_peaks) == 12 else ():
            if level := self.yearly_peaks[(then - 1) % 12]:
                highest = max(highest, level * math.exp(sum(self._parts(then, sure, tuning))))
        return highest

    def working(self, month: int, sure: float) -> list[str]:
        growth, margin = (display.digits(math.exp(part), 5) for part in self._parts(month, sure, TUNING))
        yearly = self._yearly_peak(month, sure, TUNING)
        again = f"{display.digits(yearly, 5)} (the yearly peak, grown), " if yearly else ""
        return [
            f"max(1, {again}{display.digits(self.level, 4)} (a recent week's peak over the highest)"
            f" × {growth} (the trend) × {margin} (to be {sure:.0%} sure))",
            f"= {display.digits(self.factor(month, sure))}",
        ]

    def doubt(self, month: int) -> str | None:
        """Why that month is too far ahead, if it is."""
        if month / 12 > _TRIED_LENGTHS * self.years:
            days = display.counted(round(self.years * 365.25), "day")
            return f"month {month} is over {_TRIED_LENGTHS} times as far ahead as the {days} of history"
        if month > _TRIED_MONTHS:
            return f"observed growth was tested up to {_TRIED_MONTHS} months ahead, and this is month {month}"
        return None

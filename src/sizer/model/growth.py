"""How a service's load grows: at a rate, or as its history says. docs/guides/history.md explains the trend's method."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sizer import limits
from sizer.model.terms import Range, Sample
from sizer.quantity import display
from sizer.quantity.ranges import SAMPLE_COUNT, Interval, quantile_of
from sizer.quantity.samples import Rows, Samples
from sizer.quantity.units import Amount, Number, divide_up, exact, scalar

LEAST_DAYS = 28
_TRIED_MONTHS = 12
_TRIED_LENGTHS = 5  # of the history
_LARGEST = 300  # a logarithm; two of them still fit a float
OBSERVED = "observed"
_TWELVE_DECIMALS = 10**12
_EXACT_BITS = 512


class Tuning(NamedTuple):
    """The method's constants. `make backtest` scores them, and chooses them again leaving one series out."""

    damping: float = 10
    scatter_weight: float = 8
    surprise: float = 0.4


TUNING = Tuning()


class Trend(NamedTuple):
    """The weekly peaks of a `rule`, over so many `years`. Its `path` names it in a sample.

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

    def _parts(self, month: int, quantile: float, tuning: Tuning) -> tuple[float, float]:
        """The logarithms of the growth that is expected, and of the margin."""
        ahead = month / 12
        trust = self.years / (self.years + tuning.damping * self.scatter * ahead)
        margin = tuning.scatter_weight * self.scatter * ahead**0.25 + tuning.surprise * ahead**0.5
        margins = -math.log10(1 - quantile)  # one at 90%, and two at 99%
        return min(max(0, self.slope) * ahead * trust, _LARGEST), min(margins * margin, _LARGEST)

    def factor(self, month: int, quantile: float, tuning: Tuning = TUNING) -> float:
        """This quantile of the highest load until that month, as a multiple of today's peak."""
        growth, margin = self._parts(month, quantile, tuning)
        usual = self.level * math.exp(growth + margin)
        return round(min(max(1, usual, self._yearly_peak(month, quantile, tuning)), limits.GROWTH_FACTOR), 4)

    def _yearly_peak(self, month: int, quantile: float, tuning: Tuning) -> float:
        """The highest that comes again by that month. It gets no margin for scatter, which stands for such peaks."""
        tuning, highest = tuning._replace(scatter_weight=0), 0.0
        if len(self.yearly_peaks) == 12:
            for then in range(max(1, month - 11), month + 1):
                if level := self.yearly_peaks[(then - 1) % 12]:
                    highest = max(highest, level * math.exp(sum(self._parts(then, quantile, tuning))))
        return highest

    def working(self, month: int, quantile: float) -> list[str]:
        growth, margin = (display.digits(math.exp(part), 5) for part in self._parts(month, quantile, TUNING))
        yearly = self._yearly_peak(month, quantile, TUNING)
        again = f"{display.digits(yearly, 5)} (the yearly peak, grown), " if yearly else ""
        return [
            f"max(1, {again}{display.digits(self.level, 4)} (a recent week's peak over the highest)"
            f" × {growth} (the trend) × {margin} (to be {quantile:.0%} sure))",
            f"= {display.digits(self.factor(month, quantile))}",
        ]

    def doubt(self, month: int) -> str | None:
        """Why that month is too far ahead, if it is."""
        if month / 12 > _TRIED_LENGTHS * self.years:
            days = display.counted(round(self.years * 365.25), "day")
            return f"month {month} is over {_TRIED_LENGTHS} times as far ahead as the {days} of history"
        if month > _TRIED_MONTHS:
            return f"observed growth was tested up to {_TRIED_MONTHS} months ahead, and this is month {month}"
        return None


class Growth(NamedTuple):
    """How demand grows.

    `rate` is the share that demand gains each year. Where that is a `range`, it is at first the median. Observed growth
    follows a `trend`, in the future of one `rank`. At first, that is the rank of the confidence.
    """

    rate: Amount = 0
    years: int = 0
    range: Range | None = None
    is_observed: bool = False
    trend: Trend | None = None
    rank: "int | Rows" = 0

    def sampled(self, sample: Sample) -> "Growth":
        if self.trend:
            return self._replace(rank=sample.get(self.trend.path, self.rank))
        return self._replace(rate=self.range.sampled(sample)) if self.range else self

    def factor(self, month: int) -> Amount:
        """That month's load, as a multiple of today's."""
        if not self.trend:
            return (1 + self.rate) ** (month / 12) if isinstance(self.rate, Samples) else _compounded(self.rate, month)
        if isinstance(self.rank, int):
            return exact(Fraction(repr(self.trend.factor(month, self.quantile))))
        return Samples(_futures(self.trend, month).values[self.rank])

    @property
    def quantile(self) -> float:
        assert isinstance(self.rank, int)
        return quantile_of(self.rank)

    @property
    def is_flat(self) -> bool:
        return not (self.rate or self.is_observed)

    @property
    def as_written(self) -> Number | Interval | str:
        if self.is_observed:
            return OBSERVED
        return self.range.interval if self.range else scalar(self.rate)

    def is_like(self, other: "Growth") -> bool:
        return (self.as_written, self.years, self.trend) == (other.as_written, other.years, other.trend)


@lru_cache(maxsize=16)
def _futures(trend: Trend, month: int) -> Samples:
    return Samples.of([trend.factor(month, quantile_of(rank)) for rank in range(SAMPLE_COUNT)])


@lru_cache(maxsize=2048)
def _compounded(rate: Number, month: int) -> Number:
    """Exact for whole years. Part of a year, or a very long fraction, is rounded up at 12 decimals."""
    yearly = Fraction(1 + rate)
    if month % 12 == 0:
        factor = yearly ** (month // 12)
        is_short = factor.denominator.bit_length() <= _EXACT_BITS
        return exact(factor if is_short else Fraction(divide_up(factor * _TWELVE_DECIMALS, 1), _TWELVE_DECIMALS))
    twelfth_power = divide_up(yearly**month * _TWELVE_DECIMALS**12, 1)
    return exact(Fraction(_twelfth_root_up(twelfth_power), _TWELVE_DECIMALS))


def _twelfth_root_up(power: int) -> int:
    """Newton's method in whole numbers, from a start that is too high."""
    root: int = 2 ** divide_up(power.bit_length(), 12)
    while (lower := (11 * root + power // root**11) // 12) < root:
        root = lower
    return root if root**12 == power else root + 1

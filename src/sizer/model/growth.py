"""How a service's load grows: at a rate, at a range of rates, or as its history says."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, cast

from sizer.model.terms import Draw, Range
from sizer.model.trend import Trend
from sizer.quantity.draws import Draws
from sizer.quantity.ranges import STEPS, Ends
from sizer.quantity.units import Number, divide_up, exact

OBSERVED = "observed"
_TWELVE_DECIMALS = 10**12
_EXACT_BITS = 512


class Growth(NamedTuple):
    """`rate` is the share that demand gains each year. Where that is a `range`, it is the median.

    Observed growth follows a `trend`, at one `step` of its equally likely futures: at first, that of the confidence.
    """

    rate: Number = 0
    years: int = 0
    range: Range | None = None
    is_observed: bool = False
    trend: Trend | None = None
    step: int | Sequence[int] = 0

    def drawn(self, draw: Draw) -> "Growth":
        if self.trend:
            return self._replace(step=draw.get(self.trend.path, self.step))
        return self._replace(rate=self.range.drawn(draw)) if self.range else self

    def factor(self, month: int) -> Number:
        """That month's load, as a multiple of today's."""
        if not self.trend:
            is_batch = isinstance(self.rate, Draws)
            return cast(Number, (1 + self.rate) ** Fraction(month, 12)) if is_batch else _compounded(self.rate, month)
        if isinstance(self.step, int):
            return exact(Fraction(repr(self.rough_factor(month))))
        return cast(Number, Draws(self.trend.factor(month, _sureness(step)) for step in self.step))

    def rough_factor(self, month: int) -> float:
        """The same in floats, for one draw."""
        if self.trend:
            return self.trend.factor(month, self.sureness)
        return math.pow(1 + float(self.rate), month / 12)

    @property
    def sureness(self) -> float:
        return _sureness(cast(int, self.step))

    @property
    def is_flat(self) -> bool:
        return not (self.rate or self.is_observed)

    @property
    def as_written(self) -> Number | Ends | str:
        if self.is_observed:
            return OBSERVED
        return self.range.ends if self.range else self.rate

    def is_like(self, other: "Growth") -> bool:
        return (self.as_written, self.years, self.trend) == (other.as_written, other.years, other.trend)


def step_at(confidence: Number) -> int:
    """The step that this share of all the steps is at or under."""
    return math.ceil(confidence * STEPS) - 1


def _sureness(step: int) -> float:
    return (step + 0.5) / STEPS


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

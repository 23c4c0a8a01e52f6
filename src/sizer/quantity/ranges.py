"""`A to B`: an amount that nobody knows exactly. It is 90% sure to be between the two."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sizer.errors import BadValue, quoted
from sizer.quantity import parse
from sizer.quantity.samples import Samples
from sizer.quantity.units import Number, exact

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

SAMPLE_COUNT = 8192  # the equally likely values that stand for a range

Distribution = Literal["amount", "share", "growth"]
_TO = re.compile(r"(?<=\s)to(?=\s)", re.IGNORECASE)
_NORMAL = NormalDist()
_DIGITS = 6
_Scale = Callable[[Any], Any]


class Interval(NamedTuple):
    """A 90% interval, from the 5th percentile to the 95th."""

    low: Number
    high: Number
    distribution: Distribution

    def at(self, z_scores: "ArrayLike") -> "NDArray[np.float64]":
        """The values at these z-scores. They have six digits, so that a calculation is exact as it is shown."""
        import numpy as np  # a plan with no ranges never loads it

        # To the scale on which each kind is normal, and back.
        scales: dict[Distribution, tuple[_Scale, _Scale]] = {
            "amount": (np.log, np.exp),
            "growth": (np.log1p, np.expm1),
            "share": (lambda share: np.log(share / (1 - share)), lambda odds: 1 / (1 + np.exp(-odds))),
        }
        there, back = scales[self.distribution]
        low, high = there(float(self.low)), there(float(self.high))
        middle, deviation = (low + high) / 2, (high - low) / 2 / _NORMAL.inv_cdf(0.95)
        values = back(middle + np.asarray(z_scores) * deviation)
        places = _DIGITS - 1 - np.floor(np.log10(np.where(values, abs(values), 1)))
        # Only a whole power of ten is exact as a float, so a large value is divided by one.
        power = 10 ** abs(places)
        rounded = np.where(places > 0, np.round(values * power) / power, np.round(values / power) * power)
        return np.asarray(rounded, dtype=np.float64)


@lru_cache(maxsize=1)
def z_scores() -> list[float]:
    """The z-score of each equally likely value, from the lowest rank to the highest."""
    return [_NORMAL.inv_cdf(quantile_of(rank)) for rank in range(SAMPLE_COUNT)]


def quantile_of(rank: int) -> float:
    return (rank + 0.5) / SAMPLE_COUNT


def rank_at(confidence: Number) -> int:
    """The rank that this share of all the samples is at or under."""
    return math.ceil(confidence * SAMPLE_COUNT) - 1


@lru_cache(maxsize=128)
def by_rank(interval: Interval) -> Samples:
    return Samples(interval.at(_every_z_score().values))


@lru_cache(maxsize=1)
def _every_z_score() -> Samples:
    return Samples.of(z_scores())


@lru_cache(maxsize=1024)
def value_at(interval: Interval, rank: int | None) -> Number:
    """Return the value of that rank, or with None the median, as an exact number."""
    [value] = interval.at([0 if rank is None else z_scores()[rank]])
    return exact(Fraction(f"{value:.{_DIGITS}g}"))


def is_range(text: str) -> bool:
    return bool(_TO.search(text))


def ends_of(text: str) -> tuple[str, str]:
    low, high, *more = (end.strip() for end in _TO.split(text))
    if more:
        raise BadValue(f"{quoted(text)} has more than two ends", "write A to B")
    return low, high


def read_amount_or_range(text: str, read: Callable[[str], Number], distribution: Distribution) -> Number | Interval:
    """Read an amount, or a range. `A to A` is A. A fault is a BadValue."""
    if not is_range(text):
        return read(text)
    low_text, high_text = ends_of(text)
    _require_both_units(low_text, high_text)
    low, high = read(low_text), read(high_text)
    if low == high:
        return low
    if low > high:
        raise BadValue(f"{quoted(text)} is the wrong way round", f"write {high_text} to {low_text}")
    if distribution == "share" and not (low > 0 and float(high) < 1):
        raise BadValue(f"{quoted(text)} reaches 0% or 100%", "a share's range lies strictly between them")
    if distribution == "amount" and not low:
        raise BadValue(f"{quoted(text)} starts at zero", "give the least that you would expect, above zero")
    return Interval(low, high, distribution)


def _require_both_units(low: str, high: str) -> None:
    """Refuse a range whose start may lack its unit.

    `150 to 400k` may start at 150 or at 150k. `500 to 2k` can be read one way only.
    """
    (least, own_unit), (most, unit) = parse.split_number(low), parse.split_number(high)
    if 0 < least <= most and unit not in ("", "/s") and not own_unit:
        both = high.replace(high.removesuffix(unit).rstrip(), low, 1)
        raise BadValue(f"'{low} to {high}' is ambiguous", f"give each end its unit, as in {both} to {high}")

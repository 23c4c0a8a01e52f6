"""`A to B`: an amount that nobody knows exactly. It is 90% sure to be between the two."""

import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from statistics import NormalDist
from typing import Literal, NamedTuple

from sizer.errors import BadValue, quoted
from sizer.quantity import parse
from sizer.quantity.samples import Samples
from sizer.quantity.units import Number

SAMPLE_COUNT = 8192  # the equally likely values that stand for a range

Distribution = Literal["amount", "share", "growth"]
_TO = re.compile(r"(?<=\s)to(?=\s)", re.IGNORECASE)
_NORMAL = NormalDist()
# To the scale on which each kind is normal, and back.
_SCALES: dict[Distribution, tuple[Callable[[float], float], Callable[[float], float]]] = {
    "amount": (math.log, math.exp),
    "growth": (math.log1p, math.expm1),
    "share": (lambda share: math.log(share / (1 - share)), lambda odds: 1 / (1 + math.exp(-odds))),
}


class Interval(NamedTuple):
    """A 90% interval, from the 5th percentile to the 95th."""

    low: Number
    high: Number
    distribution: Distribution

    def at(self, z_scores: Iterable[float]) -> list[float]:
        """The values at these z-scores. They have six digits, so that a calculation is exact as it is shown."""
        there, back = _SCALES[self.distribution]
        low, high = there(float(self.low)), there(float(self.high))
        middle, deviation = (low + high) / 2, (high - low) / 2 / _NORMAL.inv_cdf(0.95)
        return [float(f"{back(middle + score * deviation):.6g}") for score in z_scores]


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
    return Samples.of(interval.at(z_scores()))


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

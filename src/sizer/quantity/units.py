"""Units and their dimensions. Values are held in bytes and seconds."""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, overload

from sizer.errors import BadValue, quoted
from sizer.quantity.samples import Samples

Number = int | Fraction
Amount = Number | Samples  # what the rules compute with

MIB = 2**20
GIB = 2**30
GB = 10**9
MBPS = 125_000
MONTH = 730 * 3600  # a twelfth of 365 days, in seconds
MILLICORE = Fraction(1, 1000)
CPU_STEP = 10 * MILLICORE  # of a planned request


class NoAmount(BadValue):
    """Text that is no amount at all. The message has no advice, since only the caller knows what was wanted."""


class Dimension(NamedTuple):
    """Powers of bytes and of seconds."""

    size: int
    time: int

    def times(self, other: "Dimension", power: int = 1) -> "Dimension":
        return Dimension(self.size + power * other.size, self.time + power * other.time)

    def __str__(self) -> str:
        return _NAMES.get(self, f"bytes^{self.size} × seconds^{self.time}")


class Quantity(NamedTuple):
    """An amount, in bytes and seconds."""

    value: Number
    dimension: Dimension


PLAIN = Dimension(0, 0)
RATE = Dimension(0, -1)
SIZE = Dimension(1, 0)
BANDWIDTH = Dimension(1, -1)
DURATION = Dimension(0, 1)

_NAMES = {
    PLAIN: "a plain number",
    RATE: "a rate",
    SIZE: "a size",
    BANDWIDTH: "a bandwidth",
    DURATION: "a duration",
}

_SECONDS: dict[str, Number] = {
    name: seconds
    for names, seconds in (
        ("us µs", Fraction(1, 10**6)),
        ("ms", Fraction(1, 1000)),
        ("s sec secs second seconds", 1),
        ("min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
        ("w wk wks week weeks", 7 * 86400),
        ("mo month months", MONTH),
        ("y yr yrs year years", 12 * MONTH),
    )
    for name in names.split()
}
_MULTIPLIERS = {"": 1, "k": 10**3, "K": 10**3, "M": 10**6, "G": 10**9}
_PERIOD = re.compile(r"\s*(?:/|\bper\b|\bin\b(?= \d))\s*(\d{0,9})\s*", re.IGNORECASE)
_DATA = re.compile(r"(?:([kmgt])(i?))?(bits?|bytes?|b)(ps)?", re.IGNORECASE | re.ASCII)
_COUNTED = re.compile(r"([kKMGm]?)\s*(?i:([rtqc]ps)|req|reqs|requests?|ops|conns?|connections?|logins?|sessions?)?")


def exact(value: Number) -> Number:
    """Give a whole value as an `int`."""
    return value.numerator if value.denominator == 1 else value


def scalar(amount: Amount) -> Number:
    """Return an amount as one number, for code that only ever sees one sample, such as any that shows a number."""
    assert not isinstance(amount, Samples)
    return amount


@overload
def divide(dividend: Number, divisor: Number) -> Number: ...
@overload
def divide(dividend: Amount, divisor: Amount) -> Amount: ...
def divide(dividend: Amount, divisor: Amount) -> Amount:
    """Divide exactly, since `/` on two ints gives a float. This is twice as quick as a fraction's own `/`."""
    if isinstance(dividend, Samples):
        return dividend / divisor
    if isinstance(divisor, Samples):
        return dividend / divisor
    (a, b), (c, d) = dividend.as_integer_ratio(), divisor.as_integer_ratio()
    return Fraction(a * d, b * c)


@overload
def divide_up(dividend: Number, divisor: Number) -> int: ...
@overload
def divide_up(dividend: Amount, divisor: Amount) -> Amount: ...
def divide_up(dividend: Amount, divisor: Amount) -> Amount:
    if isinstance(dividend, Samples):
        return math.ceil(dividend / divisor)
    if isinstance(divisor, Samples):
        return math.ceil(dividend / divisor)
    (a, b), (c, d) = dividend.as_integer_ratio(), divisor.as_integer_ratio()
    return -(-a * d // (b * c))


def floor(value: Amount) -> Amount:
    return math.floor(value) if isinstance(value, Samples) else value.numerator // value.denominator


def larger(first: Amount, second: Amount) -> Amount:
    """Like `max`, but sample by sample."""
    if isinstance(first, Samples):
        return first.at_least(second)
    return second.at_least(first) if isinstance(second, Samples) else max(first, second)


def smaller(first: Amount, second: Amount) -> Amount:
    """Like `min`, but sample by sample."""
    if isinstance(first, Samples):
        return first.at_most(second)
    return second.at_most(first) if isinstance(second, Samples) else min(first, second)


def sign(value: Amount) -> int | Samples:
    """Give something of the same sign, which is quicker to compare with zero than a fraction is."""
    return value if isinstance(value, Samples) else value.numerator


@lru_cache(maxsize=512)
def read_unit(text: str) -> Quantity:
    """What one of this unit is worth, and its dimension."""
    amount, *per = _PERIOD.split(" ".join(text.split()), maxsplit=1)
    if not per:
        return _read_amount(amount, per_time=False)
    periods, period = per
    if amount.endswith("B") and period.isupper():
        raise BadValue(f"in capitals, {quoted(text)} could be bits or bytes", "write b/s for bits or B/s for bytes")
    factor, dimension = _read_amount(amount, per_time=True)
    seconds = _SECONDS.get(period.lower(), 0) * int(periods or 1)
    if not seconds:
        raise BadValue(f"{quoted(text)} has no known period", "write /s, /min, /hour or /day")
    return Quantity(exact(divide(factor, seconds)), dimension.times(RATE))


def _read_amount(text: str, *, per_time: bool) -> Quantity:
    if text == "%":
        return Quantity(Fraction(1, 100), PLAIN)
    if text.lower() in _SECONDS and text not in ("Ms", "MS"):
        return Quantity(_SECONDS[text.lower()], DURATION)
    if text in ("Ki", "Mi", "Gi", "Ti"):  # as Kubernetes writes them
        text += "B"
    if data := _DATA.fullmatch(text):
        return _read_data(data, per_time=per_time)
    if counted := _COUNTED.fullmatch(text):
        if counted[1] == "m":
            raise BadValue("'m' is ambiguous", "write M for million, or min for minutes")
        return Quantity(_MULTIPLIERS[counted[1]], RATE if counted[2] else PLAIN)
    hint = " (a range is written `A to B`)" if re.search(r"[-–—~±]\s*[0-9]", text) else ""
    raise NoAmount(f"{quoted(text)} is no known unit{hint}")


def _read_data(unit: re.Match[str], *, per_time: bool) -> Quantity:
    prefix, binary, word, per_second = unit.groups("")
    if (word == "B" and per_second == "PS") or (word == "b" and not per_second and not per_time):
        raise BadValue(f"{unit[0]!r} could be bits or bytes", "write bit for bits or B for bytes")
    factor: int = (1024 if binary else 1000) ** (" kmgt".index(prefix.lower() or " "))
    in_bytes = word == "B" or word.lower().startswith("byte")
    return Quantity(factor if in_bytes else exact(Fraction(factor, 8)), BANDWIDTH if per_second else SIZE)

"""Numbers with units, read exactly from the text as typed. A fault is a BadValue that says what to write."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Literal, NamedTuple

from sizer import limits
from sizer.errors import BadValue, OutOfRange, quoted
from sizer.quantity.units import (
    BANDWIDTH,
    DURATION,
    MIB,
    PLAIN,
    RATE,
    SIZE,
    Dimension,
    NoAmount,
    Number,
    Quantity,
    exact,
    read_unit,
)

# What East Asian keyboards type. Unicode's own folding would also turn 10² into 102.
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PARTS = re.compile(r"([-+−]?)((?:[0-9]|\.[0-9])(?:[0-9.,_'’ ]*[0-9])?)(?:[eE]([-+]?[0-9]+))? ?(.*)")
_UNGROUPED = re.compile(r"(?:[0-9]+(?:_[0-9]+)*)?(?:\.[0-9]+)?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([, '’])[0-9]{3}(?:\1[0-9]{3})*(?:\.[0-9]+)?")
MAYBE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
# With these units nobody means thousands by a dot: 3.125 Gbps, 1.250M, 12.345%. But 1.500 GB may well be 1,500.
_CLEARLY_DECIMAL = re.compile(r"%|[gGtT]i?([bB]|bits?)(ps|/s)|[kKM]($|[ /])")
_GROWTH_PERIOD = re.compile(r"\s*(?:/|\b(?:per|an?)\s)\s*(\w+)\s*$", re.IGNORECASE)
_MEMORY_UNIT = re.compile(r"([kmgt])i?b?|b", re.IGNORECASE | re.ASCII)
_KUBERNETES_UNITS: dict[str, Number] = {
    "": 1,
    **{unit: Fraction(1, 1000**power) for power, unit in enumerate("mun", 1)},
    **{unit: 1000**power for power, unit in enumerate("kMGTPE", 1)},
    **{f"{unit}i": 1024**power for power, unit in enumerate("KMGTPE", 1)},
}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def split_number(text: str, *, dot_is_decimal: bool = False, as_typed: str | None = None) -> tuple[Number, str]:
    """The number that `text` starts with, and the rest. Messages quote `as_typed`, where `text` was tidied."""
    shown = quoted(as_typed or text)
    if len(text) > limits.QUANTITY_LENGTH:
        raise NoAmount(f"{shown} is over the limit of {limits.QUANTITY_LENGTH} characters")
    parts = _PARTS.fullmatch(" ".join(text.translate(FULL_WIDTH).split()))
    if not parts:
        raise NoAmount(f"{shown} is not a number")
    sign, digits, exponent, unit = parts.groups("")
    if not (_UNGROUPED.fullmatch(digits) or _GROUPED.fullmatch(digits)):
        raise BadValue(f"{shown} is ambiguous", "write decimals as 1.5 and thousands as 1500 or 1,500")
    if MAYBE_THOUSANDS.fullmatch(digits) and not (dot_is_decimal or exponent or _CLEARLY_DECIMAL.match(unit)):
        raise thousands_or_decimal(as_typed or text, digits)
    whole, _, decimals = re.sub(r"[^0-9.]", "", digits).partition(".")
    if max(len(whole + decimals), abs(int(exponent or 0))) > limits.NUMBER_DIGITS:
        raise NoAmount(f"{shown} is over the limit of {limits.NUMBER_DIGITS} digits")
    power = int(exponent or 0) - len(decimals)
    value = int(whole + decimals) * 10**power if power >= 0 else Fraction(int(whole + decimals), 10**-power)
    if value and sign not in ("", "+"):
        raise OutOfRange(f"{shown} is negative", "write zero or more")
    return _within_limit(value, as_typed or text), unit


def thousands_or_decimal(text: str, digits: str) -> BadValue:
    """The fault of a value whose `digits`, such as 1.120 or 3,400, have a mark that can be read both ways."""
    whole, mark, fraction = digits[:-4], digits[-4], digits[-3:]
    # A fourth decimal tells it from thousands where no zero can be dropped.
    decimals = fraction.rstrip("0") if fraction.endswith("0") else f"{fraction}0"
    decimal = f"{whole}{mark}{decimals}" if decimals else whole
    name = "dot" if mark == "." else "comma"
    advice = f"write {whole}{fraction} if the {name} marks thousands, or {decimal} if it is decimal"
    return BadValue(f"{quoted(text)} is ambiguous", advice)


def _within_limit(value: Number, text: str) -> Number:
    if value > limits.NUMBER_SIZE:
        raise OutOfRange(f"{quoted(text)} is over the limit of {limits.NUMBER_SIZE:.0e}", "write a smaller amount")
    return exact(value)


def quantity(text: str, *, dot_is_decimal: bool = False) -> Quantity:
    """An amount of any dimension."""
    number, unit_text = split_number(text, dot_is_decimal=dot_is_decimal)
    unit = read_unit(unit_text)
    return Quantity(_within_limit(number * unit.value, text), unit.dimension)


def _measure(text: str, wanted: Dimension, example: str, *, unit_is_optional: bool = False) -> Number:
    try:
        value, dimension = quantity(text)
    except NoAmount as error:
        raise BadValue(error.cause, f"write {example}") from None
    if "%" in text:
        raise BadValue(f"{quoted(text)} is a share", f"write {example}")
    if dimension == wanted or (dimension == PLAIN and (unit_is_optional or not value)):
        return value
    found = "has no unit" if dimension == PLAIN else f"is {dimension}"
    raise BadValue(f"{quoted(text)} {found}", f"write {example}")


def number(text: str) -> Number:
    return _measure(text, PLAIN, "a plain number, such as 3 or 1.5")


def count(text: str) -> int:
    value = _measure(text, PLAIN, "a count, such as 20000 or 20k")
    if not isinstance(value, int):
        raise BadValue(f"{quoted(text)} is fractional", "write a whole number")
    return value


def rate(text: str) -> Number:
    return _measure(text, RATE, "a rate, such as 500/s or 42k/min", unit_is_optional=True)


def bandwidth(text: str) -> Number:
    return _measure(text, BANDWIDTH, "a bandwidth, such as 5 Gbps or 600 MB/s")


def size(text: str) -> Number:
    return _measure(text, SIZE, "a size, such as 1500 B or 40 kB")


def duration(text: str) -> Number:
    return _measure(text, DURATION, "a duration, such as 180 days or 15 min")


def share(text: str) -> Number:
    value, unit = split_number(text, dot_is_decimal=True)
    if unit == "%":
        return exact(Fraction(value, 100))
    if unit:
        raise BadValue(f"{quoted(text)} is no share", "write it as 70% or 0.7")
    if value > 1:
        raise BadValue(f"{quoted(text)} has no percent sign", f"write {text.strip()}% if that is meant")
    return value


def increase(text: str) -> Number:
    if text.strip() == "1":
        raise BadValue("1 is ambiguous", "write 1% or 100%")
    if text.strip().startswith("-"):
        raise BadValue(f"{quoted(text)} is negative", "a shrinking load is largest today, so write 0% or more")
    return share(text)


def yearly_increase(text: str) -> Number:
    """A rate of growth for a year, which may say so: `12%`, `12%/year` or `12% a year`."""
    period = _GROWTH_PERIOD.search(text)
    if period is None:
        return increase(text)
    rate = increase(text[: period.start()])
    periods_in_a_year = duration("1 year") / duration(f"1 {period[1]}")
    if periods_in_a_year == 1:
        return rate
    yearly = math.expm1(min(periods_in_a_year * math.log1p(rate), math.log(limits.GROWTH_FACTOR)))
    raise BadValue(f"{quoted(text)} isn't for a year", f"write {100 * yearly:.1f}%, which it compounds to in a year")


def memory(text: str) -> Number:
    """A machine's memory. GB and MB are binary here, as vendors and hypervisors mean them."""
    value, unit = split_number(text)
    if not (found := _MEMORY_UNIT.fullmatch(unit)):
        cause = "is no amount of memory" if unit else "has no unit"
        raise BadValue(f"{quoted(text)} {cause}", "write it as 16 GiB or 16384 MiB")
    power = " kmgt".index((found[1] or " ").lower())
    return positive(_within_limit(value * 1024**power, text))


def mebibytes(text: str) -> Number:
    value, unit = split_number(text, dot_is_decimal=True)
    return memory(text) if unit else positive(exact(value * MIB))


def vcpu(text: str) -> Number:
    value, unit = split_number(text, dot_is_decimal=True)
    if unit == "m":
        return positive(exact(Fraction(value, 1000)))
    if unit.lower() not in ("", "vcpu", "vcpus", "core", "cores"):
        raise BadValue(f"{quoted(text)} is no number of vCPU", "write it as 8, 0.5 or 500m")
    return positive(value)


def _or_zero(read: Callable[[str], Number]) -> Callable[[str], Number]:
    """Return a reader that takes zero too. A node can't have nothing, but it may use nothing."""
    return lambda text: read(text) if split_number(text, dot_is_decimal=True)[0] else 0


def kubernetes(text: str) -> Number:
    """A Kubernetes quantity: `500m`, `1G` (decimal), `1Gi` (binary)."""
    value, unit = split_number(re.sub(r"(?<=[0-9])\.(?![0-9])", "", text), dot_is_decimal=True)  # `4.` is 4
    if unit not in _KUBERNETES_UNITS:
        raise BadValue(f"{quoted(text)} is no Kubernetes quantity")
    return exact(value * _KUBERNETES_UNITS[unit])


def flag(text: str) -> bool:
    if (value := _FLAGS.get(text.strip().lower())) is None:
        raise BadValue(f"{quoted(text)} is not true or false", "write one of them")
    return value


def positive(value: Number) -> Number:
    if not value:
        raise OutOfRange("it can't be zero", "write an amount above zero")
    return value


class Kind(NamedTuple):
    """How one kind of amount is read."""

    read: Callable[[str], Number]
    dimension: Dimension


AmountKind = Literal["count", "number", "share", "rate", "bandwidth", "size", "duration", "vcpu", "memory"]
KINDS: dict[str, Kind] = {
    "count": Kind(count, PLAIN),
    "number": Kind(number, PLAIN),
    "share": Kind(share, PLAIN),
    "rate": Kind(rate, RATE),
    "bandwidth": Kind(bandwidth, BANDWIDTH),
    "size": Kind(size, SIZE),
    "duration": Kind(duration, DURATION),
    "vcpu": Kind(_or_zero(vcpu), PLAIN),
    "memory": Kind(_or_zero(memory), SIZE),
}

"""Numbers and users' text, written for people."""

import math
import re
from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, Context

from sizer.quantity.parse import MAYBE_THOUSANDS
from sizer.quantity.samples import Samples
from sizer.quantity.units import BANDWIDTH, DURATION, GIB, MIB, PLAIN, RATE, SIZE, Amount, Dimension, Number, scalar

_STEPS: dict[Dimension, list[tuple[float, str]]] = {
    SIZE: [(1e12, " TB"), (1e9, " GB"), (1e6, " MB"), (1e3, " kB"), (1, " B")],
    BANDWIDTH: [(125e6, " Gb/s"), (125e3, " Mb/s"), (125, " kb/s"), (0.125, " b/s")],
    DURATION: [(86400, " days"), (3600, " h"), (60, " min"), (1, " s"), (0.001, " ms")],
    RATE: [(1, "/s")],
    PLAIN: [(1, "")],
}
_JOINERS = "\u200c\u200d"  # part of the spelling of emoji and of several scripts


def digits(value: Amount | float, significant: int = 6) -> str:
    """Show every whole digit, and decimals up to `significant` digits."""
    assert not isinstance(value, Samples), "only one sample is ever shown"
    numerator, denominator = value.as_integer_ratio()
    if denominator == 1:
        return f"{numerator:,}"
    number = numerator / denominator
    places = max(0, significant - 1 - math.floor(math.log10(abs(number) or 1)))
    text = f"{number:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def typed(value: float, significant: int, rounding: str = ROUND_HALF_EVEN) -> str:
    """Write a number for a file that sizer reads again.

    It never has three decimals after a short whole part, which could be thousands.
    """
    text = f"{Context(significant, rounding).create_decimal(repr(float(value))).normalize():f}"
    return f"{text}0" if MAYBE_THOUSANDS.fullmatch(text) else text


def amount(quantity: Amount, dimension: Dimension = PLAIN, significant: int = 6) -> str:
    value = scalar(quantity)
    magnitude = abs(float(value))
    if dimension == SIZE and value and value.denominator == 1 and value % MIB == 0 and value % 10**6:
        return memory(value)
    steps = _STEPS.get(dimension) or [(1, f" B^{dimension.size} s^{dimension.time}")]
    step, unit = next(((step, unit) for step, unit in steps if magnitude >= step), steps[-1])
    text = digits(value if step == 1 else value / step, significant) + unit
    return "1 day" if text == "1 days" else text


def memory(size: Number | float, significant: int = 6) -> str:
    return f"{digits(size // GIB)} GiB" if size % GIB == 0 else f"{digits(size / MIB, significant)} MiB"


def memories(first: Number, second: Number) -> tuple[str, str]:
    """Show two amounts of memory in one unit, so that they can be compared.

    The unit is GiB if both are whole, or if both are large and still differ once they are rounded.
    """
    in_gib = digits(first / GIB, 3), digits(second / GIB, 3)
    are_whole = first % GIB == second % GIB == 0
    if are_whole or (min(first, second) >= 4 * GIB and in_gib[0] != in_gib[1]):
        return f"{in_gib[0]} GiB", f"{in_gib[1]} GiB"
    return f"{digits(first / MIB)} MiB", f"{digits(second / MIB)} MiB"


def total_memory(size: Number | float) -> str:
    """Show a sum of memory, which needn't be exact."""
    gib = float(size) / GIB
    return f"{digits(round(gib / 1024, 2))} TiB" if gib >= 1024 else f"{digits(round(gib, 1))} GiB"


def percent(share: Amount | float, significant: int = 4) -> str:
    return f"{digits(share * 100, significant)}%"


def chance(share: float) -> str:
    """Rounded down, so that one which falls short never reads as enough."""
    return "over 99.9%" if share == 1 else f"{math.floor(round(share * 1000, 6)) / 10:g}%"


def rough(value: Number | float) -> str:
    """Show a measured or estimated amount, to three significant digits."""
    return digits(float(f"{float(value):.3g}"), 3)


def plural(noun: str) -> str:
    return f"{noun[:-1]}ies" if re.search("[^aeiou]y$", noun) else f"{noun}s"


def counted(number: Amount | float, noun: str) -> str:
    return f"{digits(number)} {noun if number == 1 else plural(noun)}"


def worth(noun: str) -> str:
    """Return the unit of a load that is measured in whole nodes, as in `pods' worth`."""
    return f"{plural(noun)}' worth"


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def json_number(value: Number, places: int = 3) -> int | float:
    return value.numerator if value.denominator == 1 else round(float(value), places)


def printable(text: str) -> str:
    """Control characters spelt out, so that a name can't move the cursor or start a line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in _JOINERS else ascii(char)[1:-1] for char in text)

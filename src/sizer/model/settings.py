"""A product's own settings: how a profile names them, and what a manifest shows of them."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import NamedTuple

from sizer.formula.scope import Value
from sizer.quantity.units import Number, exact

_NUMBER_AND_PREFIX = re.compile(r"([0-9]{1,30}(?:\.[0-9]{1,30})?) ?(?:([kmgt])(i?b?)|(b))?", re.IGNORECASE)
_MARGIN = Fraction(15, 100)  # for what a process needs beside its heap


class Setting(NamedTuple):
    """One name under which a product is told a value.

    It is an option inside one of the environment `variables`, if there are any. `unit` is what a bare number stands
    for, as a share of the memory limit if it `is_share`. Where it `is_decimal`, 1g is 10^9 bytes and 1gb is 2^30.
    `means` has the input's own text for each pattern of the product's.
    """

    name: str
    variables: tuple[str, ...] = ()
    unit: Number = 1
    is_share: bool = False
    is_decimal: bool = False
    means: Mapping[str, str] = {}

    def meaning(self, text: str) -> str | None:
        """Return what a special value stands for, or None for an ordinary one."""
        patterns = self.means.items()
        return next((meant for pattern, meant in patterns if fnmatchcase(text.lower(), pattern.lower())), None)

    def amount(self, text: str, *, is_size: bool) -> Number | None:
        """Read a bare number, or a size as programs write it, such as `512m`. Return None for any other text."""
        if not (found := _NUMBER_AND_PREFIX.fullmatch(text)):
            return None
        digits, prefix, after_prefix, is_bytes = found.groups()
        number = Fraction(digits)
        if not (prefix or is_bytes):
            return exact(number * self.unit)
        if not is_size:
            return None
        base = 1000 if self.is_decimal and not after_prefix else 1024
        return exact(number * base ** " kmgt".index((prefix or " ").lower()))


class ShownSetting(NamedTuple):
    """An input's value, as the setting `name` of the object at `address` gives it, or as the product's default."""

    value: Value
    name: str
    address: str
    is_default: bool = False


class UnseenSetting(NamedTuple):
    """A setting whose value isn't known, and why. It `may_be_unset` where the object says nothing of it."""

    name: str
    reason: str
    may_be_unset: bool = False


class ConfiguredMemory(NamedTuple):
    """The most memory that a process is told to use, by the setting `name`. Its `amount` is None if it isn't known.

    Where it `is_share` of the memory limit, a higher limit would raise it.
    """

    name: str
    amount: Number | None
    is_share: bool = False

    @property
    def with_margin(self) -> Number | None:
        return self.amount and self.amount * (1 + _MARGIN)

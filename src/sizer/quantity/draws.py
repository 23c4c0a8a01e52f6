"""An amount that differs from draw to draw. It stands in for a number, so that the same rules judge many at once."""

import math
import operator
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import repeat
from typing import Any

_FLOAT_ERROR = 1e-9  # so that 700 ÷ 70% rounds up to 1,000


class Diverged(Exception):
    """Code asked a question that the draws answer differently. It must be run again for each kind of answer."""

    def __init__(self, answers: list[float]) -> None:
        self.answers = answers


def each_of(amount: Any) -> Iterable[float]:
    return amount.values if isinstance(amount, Draws) else repeat(float(amount))


def _method(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda self, other: Draws(map(operation, self.values, each_of(other)))


def _reflected(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda self, other: Draws(map(operation, each_of(other), self.values))


def _ordering(compare: Callable[[Any, Any], bool]) -> Callable[..., Any]:
    """Most limits are far from every draw, and then the two extremes settle it."""

    def method(self: "Draws", other: Any) -> Any:
        if not isinstance(other, Draws) and len(at_ends := {compare(end, float(other)) for end in self.extremes}) == 1:
            return at_ends.pop()
        return Draws(map(compare, self.values, each_of(other)))

    return method


class Draws:
    """A float for each draw. A comparison gives a truth for each, and `if` takes it only where they all agree."""

    def __init__(self, values: Iterable[float]) -> None:
        self.values = list(values)

    __add__ = __radd__ = _method(operator.add)
    __mul__ = __rmul__ = _method(operator.mul)
    __sub__, __rsub__ = _method(operator.sub), _reflected(operator.sub)
    __truediv__, __rtruediv__ = _method(operator.truediv), _reflected(operator.truediv)
    __pow__ = _method(operator.pow)
    __lt__, __le__ = _ordering(operator.lt), _ordering(operator.le)
    __gt__, __ge__ = _ordering(operator.gt), _ordering(operator.ge)
    __eq__, __ne__ = _method(operator.eq), _method(operator.ne)

    def __ceil__(self) -> "Draws":
        return Draws([math.ceil(value - _FLOAT_ERROR) for value in self.values])

    def __floor__(self) -> "Draws":
        return Draws([math.floor(value + _FLOAT_ERROR) for value in self.values])

    def __bool__(self) -> bool:
        if all(self.values):
            return True
        if any(self.values):
            raise Diverged(self.values)
        return False

    @cached_property
    def extremes(self) -> tuple[float, float]:
        return min(self.values), max(self.values)

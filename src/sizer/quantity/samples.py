"""Many samples of an uncertain amount. They stand in for one number, so the same rules judge them all at once.

NumPy is imported by the functions that use it, so that a plan with no ranges never loads it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

T = TypeVar("T")
Rows: TypeAlias = "NDArray[np.intp]"  # the positions of some samples
_Operand: TypeAlias = "Samples | int | Fraction | float"

_FLOAT_ERROR = 1e-9  # so that 700 ÷ 70% rounds up to 1,000


class Diverged(Exception):
    """The code reached a branch that only some samples take. It must be run again for each side."""

    def __init__(self, taken: NDArray[np.bool_]) -> None:
        self.taken = taken


def values_of(amount: _Operand) -> NDArray[Any] | float:
    return amount.values if isinstance(amount, Samples) else float(amount)


def _divide(dividend: Any, divisor: Any) -> Any:
    if not (divisor if isinstance(divisor, float) else divisor.all()):
        raise ZeroDivisionError
    return dividend / divisor


def _method(operation: Callable[[Any, Any], Any]) -> Callable[[Samples, _Operand], Samples]:
    return lambda self, other: Samples(operation(self.values, values_of(other)))


def _reflected(operation: Callable[[Any, Any], Any]) -> Callable[[Samples, _Operand], Samples]:
    return lambda self, other: Samples(operation(values_of(other), self.values))


class Samples:
    """A float for each sample. A comparison gives a truth for each, and `if` accepts it only where they all agree."""

    __slots__ = ("values",)

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = values

    @classmethod
    def of(cls, values: ArrayLike) -> Samples:
        import numpy as np

        return cls(np.asarray(values, dtype=float))

    __add__ = _method(operator.add)
    __radd__ = _reflected(operator.add)
    __sub__ = _method(operator.sub)
    __rsub__ = _reflected(operator.sub)
    __mul__ = _method(operator.mul)
    __rmul__ = _reflected(operator.mul)
    __truediv__ = _method(_divide)
    __rtruediv__ = _reflected(_divide)
    __pow__ = _method(operator.pow)
    __lt__ = _method(operator.lt)
    __le__ = _method(operator.le)
    __gt__ = _method(operator.gt)
    __ge__ = _method(operator.ge)
    __eq__ = _method(operator.eq)  # type: ignore[assignment]
    __ne__ = _method(operator.ne)  # type: ignore[assignment]

    def __ceil__(self) -> Samples:
        import numpy as np

        return Samples(np.ceil(self.values - _FLOAT_ERROR))

    def __floor__(self) -> Samples:
        import numpy as np

        return Samples(np.floor(self.values + _FLOAT_ERROR))

    def __bool__(self) -> bool:
        import numpy as np

        truths = self.values.astype(bool, copy=False)
        taken = np.count_nonzero(truths)
        if 0 < taken < len(truths):
            raise Diverged(truths)
        return bool(taken)

    def at_least(self, other: _Operand) -> Samples:
        return Samples(self.values.clip(min=values_of(other)))

    def at_most(self, other: _Operand) -> Samples:
        return Samples(self.values.clip(max=values_of(other)))

    @property
    def largest_magnitude(self) -> float:
        return float(abs(self.values).max())


def in_batches(rows: Rows, work: Callable[[Rows], T]) -> Iterator[tuple[Rows, T]]:
    """Do the work on all the rows at once, and split them wherever it branches differently for some."""
    import numpy as np

    pending = [rows]
    while pending:
        batch = pending.pop()
        try:
            with np.errstate(all="ignore"):  # a formula reports an overflow itself
                result = work(batch)
        except Diverged as split:
            pending += [batch[split.taken], batch[~split.taken]]
        else:
            yield batch, result

"""A formula's tree. Each kind of node works out its value, and shows itself with the numbers put in."""

import math
import operator
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from sizer import limits
from sizer.formula.scope import Definition, Scope, Type
from sizer.quantity import display
from sizer.quantity.units import Dimension, Number, divide

LOGIC, COMPARISON, SUM, PRODUCT, ATOM = range(5)


class Shown(NamedTuple):
    text: str
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def show_value(value: Any, type: Type, significant: int = 6) -> str:
    if isinstance(type, Dimension):
        return display.amount(value, type, significant)
    return str(value).lower() if isinstance(value, bool) else str(value)


class Expression:
    """`key` is the name that an enclosing `sum` has reached."""

    type: Type

    def value(self, scope: Scope, key: str | None) -> Any:
        raise NotImplementedError

    def shown(self, scope: Scope, key: str | None) -> Shown:
        return Shown(show_value(self.value(scope, key), self.type))


class Constant(Expression):
    def __init__(self, constant: Any, type: Type) -> None:
        self.constant = constant
        self.type = type

    def value(self, scope: Scope, key: str | None) -> Any:
        return self.constant


class Name(Expression):
    def __init__(self, definition: Definition, key: str | None = None) -> None:
        self.definition = definition
        self.key = key
        self.follows_sum = bool(definition.keys) and key is None
        self.type = definition.type

    def value(self, scope: Scope, key: str | None) -> Any:
        return scope.get(self.definition, key if self.follows_sum else self.key)


def _bounded(value: Number) -> Number:
    if value.numerator.bit_length() + value.denominator.bit_length() > limits.RESULT_BITS:
        raise OverflowError
    return value


class Binary(Expression):
    def __init__(self, sign: str, left: Expression, right: Expression, type: Type) -> None:
        self.sign = sign
        self.left = left
        self.right = right
        self.type = type


class Addition(Binary):
    def value(self, scope: Scope, key: str | None) -> Any:
        left, right = self.left.value(scope, key), self.right.value(scope, key)
        if not right:
            return left
        if self.sign == "-":
            return _bounded(left - right)
        return _bounded(left + right) if left else right

    def shown(self, scope: Scope, key: str | None) -> Shown:
        right = self.right.shown(scope, key).within(SUM if self.sign == "+" else PRODUCT)
        return Shown(f"{self.left.shown(scope, key).text} {self.sign} {right}", SUM)


class Product(Binary):
    """Zero on the left ends it: a figure that no demand meets is neither read nor warned about."""

    def value(self, scope: Scope, key: str | None) -> Any:
        if not (left := self.left.value(scope, key)):
            return 0
        right = self.right.value(scope, key)
        if right == 1:
            return left
        return _bounded(left * right if self.sign == "×" else divide(left, right))

    def shown(self, scope: Scope, key: str | None) -> Shown:
        if not self.left.value(scope, key):
            return Shown("0")
        right = self.right.shown(scope, key).within(PRODUCT if self.sign == "×" else ATOM)
        return Shown(f"{self.left.shown(scope, key).within(PRODUCT)} {self.sign} {right}", PRODUCT)


_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Comparison(Binary):
    def value(self, scope: Scope, key: str | None) -> Any:
        return _COMPARISONS[self.sign](self.left.value(scope, key), self.right.value(scope, key))

    def shown(self, scope: Scope, key: str | None) -> Shown:
        left, right = (side.shown(scope, key).within(SUM) for side in (self.left, self.right))
        return Shown(f"{left} {self.sign} {right}", COMPARISON)


class Logic(Binary):
    def _settled(self, scope: Scope, key: str | None) -> bool:
        return bool(self.left.value(scope, key) == (self.sign == "or"))

    def value(self, scope: Scope, key: str | None) -> Any:
        return self.sign == "or" if self._settled(scope, key) else self.right.value(scope, key)

    def shown(self, scope: Scope, key: str | None) -> Shown:
        sides = [self.left] if self._settled(scope, key) else [self.left, self.right]
        return Shown(f" {self.sign} ".join(side.shown(scope, key).within(COMPARISON) for side in sides), LOGIC)


class Conditional(Expression):
    def __init__(self, test: Expression, then: Expression, otherwise: Expression, type: Type) -> None:
        self.test = test
        self.then = then
        self.otherwise = otherwise
        self.type = type

    def value(self, scope: Scope, key: str | None) -> Any:
        return (self.then if self.test.value(scope, key) else self.otherwise).value(scope, key)

    def shown(self, scope: Scope, key: str | None) -> Shown:
        return (self.then if self.test.value(scope, key) else self.otherwise).shown(scope, key)


class Total(Expression):
    """`sum(term)`: the term for each name that the workload gives in the keyed `inputs`."""

    def __init__(self, term: Expression, inputs: Sequence[Definition]) -> None:
        self.term = term
        self.inputs = inputs
        self.type = term.type

    def _keys(self, scope: Scope) -> dict[str, None]:
        return {key: None for each in self.inputs for key in scope.get(each)}

    def value(self, scope: Scope, key: str | None) -> Any:
        total: Number = 0
        for each in self._keys(scope):
            term = self.term.value(scope, each)
            total = _bounded(total + term) if total else term
        return total

    def shown(self, scope: Scope, key: str | None) -> Shown:
        terms = [self.term.shown(scope, each) for each in self._keys(scope)] or [Shown("0")]
        return Shown(f"({' + '.join(term.text for term in terms)})") if terms[1:] else terms[0]


def between(x: Number, x0: Number, y0: Number, x1: Number, y1: Number) -> Number:
    return y0 + divide((y1 - y0) * (x - x0), x1 - x0)


def _interpolate(x: Number, *flat: Number) -> Number:
    segments = list(pairwise(zip(flat[::2], flat[1::2], strict=True)))
    if any(low[0] >= high[0] for low, high in segments):
        raise ArithmeticError("has points that don't rise")
    low, high = next((each for each in segments if x <= each[1][0]), segments[-1])
    return _bounded(between(x, *low, *high))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "ceil": math.ceil,
    "floor": math.floor,
    "not": operator.not_,
    "interpolate": _interpolate,
}
NODES_FOR = "nodes_for"  # it depends on the policy, so the engine supplies it


class Call(Expression):
    def __init__(self, name: str, arguments: Sequence[Expression], type: Type) -> None:
        self.name = name
        self.arguments = arguments
        self.type = type

    def value(self, scope: Scope, key: str | None) -> Any:
        function = FUNCTIONS.get(self.name) or scope.facts[NODES_FOR]
        return function(*[each.value(scope, key) for each in self.arguments])

    def shown(self, scope: Scope, key: str | None) -> Shown:
        return Shown(f"{self.name}({', '.join(each.shown(scope, key).text for each in self.arguments)})")

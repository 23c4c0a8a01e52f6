"""A formula's tree. Each kind of node works out its value, and shows itself with the numbers put in.

Values are `Any` here: the parser has checked their types, and builds only nodes that agree.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

from sizer import limits
from sizer.formula.scope import Definition, Scope, Type
from sizer.quantity import display
from sizer.quantity.samples import Samples
from sizer.quantity.units import Amount, Dimension, divide, larger, smaller

# How tightly each kind of node binds, for putting brackets around it.
LOGIC, COMPARISON, SUM, PRODUCT, ATOM = range(5)


class Shown(NamedTuple):
    """A node as text."""

    text: str
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def show_value(value: Any, type: Type, significant: int = 6) -> str:
    if isinstance(type, Dimension):
        return display.amount(value, type, significant)
    return str(value).lower() if isinstance(value, bool) else str(value)


class Expression:
    """A node of a formula's tree. `key` is the name that an enclosing `sum` has reached."""

    type: Type

    def value(self, scope: Scope, key: str | None) -> Any:
        raise NotImplementedError

    def shown(self, scope: Scope, key: str | None) -> Shown:
        return Shown(show_value(self.value(scope, key), self.type))


class Constant(Expression):
    """A value written in the formula."""

    def __init__(self, constant: Any, type: Type) -> None:
        self.constant = constant
        self.type = type

    def value(self, scope: Scope, key: str | None) -> Any:
        return self.constant


class Name(Expression):
    """A named value, or one row of it."""

    def __init__(self, definition: Definition, key: str | None = None) -> None:
        self.definition = definition
        self.key = key
        self.follows_sum = bool(definition.keys) and key is None
        self.type = definition.type

    def value(self, scope: Scope, key: str | None) -> Any:
        return scope.get(self.definition, key if self.follows_sum else self.key)


def _bounded(value: Amount) -> Amount:
    if isinstance(value, Samples):
        is_too_long = not math.isfinite(value.values.sum())
    else:
        numerator, denominator = value.as_integer_ratio()
        is_too_long = numerator.bit_length() + denominator.bit_length() > limits.RESULT_BITS
    if is_too_long:
        raise OverflowError
    return value


class Binary(Expression):
    """Two sides and a sign."""

    def __init__(self, sign: str, left: Expression, right: Expression, type: Type) -> None:
        self.sign = sign
        self.left = left
        self.right = right
        self.type = type


class Addition(Binary):
    """`+` or `-`."""

    def value(self, scope: Scope, key: str | None) -> Any:
        left, right = self.left.value(scope, key), self.right.value(scope, key)
        # Most terms of a profile's sums are zero, and arithmetic on fractions is slow.
        if not right:
            return left
        if not left and self.sign == "+":
            return right
        return _bounded(left + right if self.sign == "+" else left - right)

    def shown(self, scope: Scope, key: str | None) -> Shown:
        right = self.right.shown(scope, key).within(SUM if self.sign == "+" else PRODUCT)
        return Shown(f"{self.left.shown(scope, key).text} {self.sign} {right}", SUM)


class Product(Binary):
    """`*` or `/`.

    In a profile, zero on the left ends it: a figure that no demand meets is neither read nor warned about.
    """

    def __init__(self, sign: str, left: Expression, right: Expression, type: Type, *, stops_at_zero: bool) -> None:
        super().__init__(sign, left, right, type)
        self.stops_at_zero = stops_at_zero

    def value(self, scope: Scope, key: str | None) -> Any:
        left = self.left.value(scope, key)
        if self.stops_at_zero and not left:
            return 0
        right = self.right.value(scope, key)
        if isinstance(right, int) and right == 1:
            return left
        return _bounded(left * right if self.sign == "×" else divide(left, right))

    def shown(self, scope: Scope, key: str | None) -> Shown:
        if self.stops_at_zero and not self.left.value(scope, key):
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
    """`<`, `==` and the like."""

    def value(self, scope: Scope, key: str | None) -> Any:
        return _COMPARISONS[self.sign](self.left.value(scope, key), self.right.value(scope, key))

    def shown(self, scope: Scope, key: str | None) -> Shown:
        left, right = (side.shown(scope, key).within(SUM) for side in (self.left, self.right))
        return Shown(f"{left} {self.sign} {right}", COMPARISON)


class Logic(Binary):
    """`and` or `or`. The right side is skipped where the left settles it."""

    def _settled(self, scope: Scope, key: str | None) -> bool:
        return bool(self.left.value(scope, key) == (self.sign == "or"))

    def value(self, scope: Scope, key: str | None) -> Any:
        return self.sign == "or" if self._settled(scope, key) else self.right.value(scope, key)

    def shown(self, scope: Scope, key: str | None) -> Shown:
        sides = [self.left] if self._settled(scope, key) else [self.left, self.right]
        return Shown(f" {self.sign} ".join(side.shown(scope, key).within(COMPARISON) for side in sides), LOGIC)


class Conditional(Expression):
    """`a if test else b`. Only the branch that is taken is shown."""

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

    def keys(self, scope: Scope) -> dict[str, None]:
        return {key: None for input in self.inputs for key in scope.get(input)}

    def value(self, scope: Scope, key: str | None) -> Any:
        total: Amount = 0
        for name in self.keys(scope):
            total = _bounded(total + self.term.value(scope, name))
        return total

    def shown(self, scope: Scope, key: str | None) -> Shown:
        terms = [self.term.shown(scope, name) for name in self.keys(scope)] or [Shown("0")]
        return Shown(f"({' + '.join(term.text for term in terms)})") if len(terms) > 1 else terms[0]


def on_line(x: Amount, low: tuple[Amount, Amount], high: tuple[Amount, Amount]) -> Amount:
    """The height at `x` of the straight line through two points."""
    (x0, y0), (x1, y1) = low, high
    return y0 + divide((y1 - y0) * (x - x0), x1 - x0)


def _interpolate(x: Amount, *coordinates: Amount) -> Amount:
    xs, ys = coordinates[::2], coordinates[1::2]
    if any(low >= high for low, high in pairwise(xs)):
        raise ArithmeticError("has points that don't rise")
    above = next((index for index in range(1, len(xs) - 1) if x <= xs[index]), len(xs) - 1)
    return _bounded(on_line(x, (xs[above - 1], ys[above - 1]), (xs[above], ys[above])))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": lambda *amounts: reduce(smaller, amounts),
    "max": lambda *amounts: reduce(larger, amounts),
    "ceil": math.ceil,
    "floor": math.floor,
    "not": operator.not_,
    "interpolate": _interpolate,
}
NODES_FOR = "nodes_for"  # it depends on the policy, so the engine supplies it


class Call(Expression):
    """A function of the table above, or one that the engine supplies."""

    def __init__(self, name: str, arguments: Sequence[Expression], type: Type) -> None:
        self.name = name
        self.arguments = arguments
        self.type = type

    def value(self, scope: Scope, key: str | None) -> Any:
        function: Any = FUNCTIONS.get(self.name) or scope.facts[self.name]
        return function(*[argument.value(scope, key) for argument in self.arguments])

    def shown(self, scope: Scope, key: str | None) -> Shown:
        return Shown(f"{self.name}({', '.join(argument.shown(scope, key).text for argument in self.arguments)})")


def degree(node: Expression) -> int | None:
    """Its degree of homogeneity in the demand: 0 if growth leaves it alone, and 1 if it grows in proportion.

    It is None where that can't be told.
    """

    def common(*parts: Expression) -> int | None:
        degrees = {degree(part) for part in parts if not (isinstance(part, Constant) and part.constant == 0)} or {0}
        return degrees.pop() if len(degrees) == 1 else None

    match node:
        case Name():
            return node.definition.degree
        case Total():
            return degree(node.term)
        case Product():
            left, right = degree(node.left), degree(node.right)
            if left is None or right is None:
                return None
            return left + right if node.sign == "×" else left - right
        case Addition():
            return common(node.left, node.right)
        case Binary():
            return None if common(node.left, node.right) is None else 0
        case Conditional():
            return common(node.then, node.otherwise) if degree(node.test) == 0 else None
        case Call():
            found = common(*node.arguments)
            return found if found == 0 or node.name in ("min", "max") else None
    return 0

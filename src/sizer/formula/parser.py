"""A formula's text to its tree, with names and dimensions checked. `ast` only parses: nothing is run."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from sizer import limits
from sizer.errors import BadValue, InputError, Place, bad_input, quoted, unknown
from sizer.formula import tree
from sizer.formula.scope import CONDITION, Definition, Level, Scope, Type, Value, Words
from sizer.formula.tree import Expression
from sizer.quantity import parse
from sizer.quantity.samples import Samples
from sizer.quantity.units import PLAIN, Amount, Dimension, Number, scalar

TOO_DEEP = f"with what it names, it is deeper than the limit of {limits.FORMULA_DEPTH} steps"
_PAST_LIMIT = "gives a number past the limit"
_LITERAL = re.compile(
    r"""'[^']*'|"[^"]*"|(?<![\w.])(\.?[0-9][0-9_.]*(?:[eE][-+]?[0-9]+)?"""
    r"(?: ?%| ?(?!(?:if|else|and|or|not|in|is|for)\b)[A-Za-z]+\b)?(?:/(?:s|min|hour|day)\b)?)"
)
_GROUPED_DIGITS = re.compile(r"(?<![\w.])[0-9]{1,3},[0-9]{3}\b")
_SIGNS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "×", ast.Div: "÷", ast.And: "and", ast.Or: "or",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}  # fmt: skip
_FUNCTION_NAMES = ("sum", tree.NODES_FOR, *(name for name in tree.FUNCTIONS if name != "not"))
_ALLOWED = "a formula has + - * /, comparisons, and, or, not, `a if test else b`, and " + ", ".join(_FUNCTION_NAMES)


class Formula:
    """A checked formula, with what it depends on. A fault in the text is a BadValue."""

    def __init__(
        self, text: str, place: Place, resolve: Callable[[str], Definition], *, stops_at_zero: bool = True
    ) -> None:
        self.text = " ".join(text.split())
        self.place = place
        reader = _Reader(resolve, stops_at_zero=stops_at_zero)
        self.expression = reader.read(self.text)
        self.type = self.expression.type
        self.degree = tree.degree(self.expression)
        self.level = reader.level
        self.demands = frozenset(reader.demands)
        self.named = tuple(reader.named)
        self.depth = reader.depth
        self.terms = reader.terms

    def value(self, scope: Scope) -> Value:
        if isinstance(self.type, Dimension):
            return self.amount(scope)
        return cast(Value, self._evaluate(scope))

    def amount(self, scope: Scope) -> Amount:
        """The value of a formula that gives an amount."""
        value = cast(Amount, self._evaluate(scope))
        if isinstance(value, Samples):
            is_past_limit = value.largest_magnitude > limits.RESULT_SIZE
        else:
            numerator, denominator = value.as_integer_ratio()
            is_past_limit = abs(numerator) > limits.RESULT_SIZE * denominator
        if is_past_limit:
            raise self._fault(_PAST_LIMIT)
        return value

    def number(self, scope: Scope) -> Number:
        """The same, in a scope that has no samples."""
        return scalar(self.amount(scope))

    def _evaluate(self, scope: Scope) -> object:
        try:
            return self.expression.value(scope, None)
        except ZeroDivisionError:
            raise self._fault("divides by zero with these inputs") from None
        except OverflowError:
            raise self._fault(_PAST_LIMIT) from None
        except ArithmeticError as error:
            raise self._fault(str(error)) from None

    def _fault(self, cause: str) -> InputError:
        return bad_input(self.place, f"{quoted(self.text)} {cause}")

    def working(self, scope: Scope) -> list[str]:
        """The formula, the same with its numbers put in, and its value."""
        value = tree.show_value(self.value(scope), self.type)
        return list(dict.fromkeys([self.text, self.expression.shown(scope, None).text, value]))

    def equations(self, scope: Scope, unit: str = "") -> list[str]:
        """Return the formula's calculation, a line for each step."""
        first, *rest = self.working(scope)
        lines = [first, *(f"= {line}" for line in rest)]
        lines[-1] += unit
        return lines


def applies(when: Formula | None, scope: Scope) -> bool:
    """Whether a condition holds. One that isn't given always does."""
    return when is None or bool(when.value(scope))


def dependencies(formulas: Iterable[Formula | None]) -> dict[Definition, None]:
    """All that these formulas name, and what those name in turn."""
    found: dict[Definition, None] = {}
    pending = [definition for formula in formulas if formula for definition in formula.named]
    for definition in pending:
        if definition not in found:
            found[definition] = None
            pending += definition.named
    return found


class Let(Definition):
    """A formula with a name."""

    def __init__(self, name: str, formula: Formula) -> None:
        super().__init__(name, formula.type)
        self.formula = formula
        self.named = formula.named
        self.level = formula.level
        self.demands = formula.demands
        self.depth = formula.depth
        self.degree = formula.degree

    def compute(self, scope: Scope, key: str | None) -> object:
        return self.formula.value(scope)


def is_zero(expression: Expression) -> bool:
    """A bare 0 suits any dimension."""
    return isinstance(expression, tree.Constant) and expression.type == PLAIN and not expression.constant


class _Reader:
    """Builds the tree, and notes what it depends on. Inside a sum(), `summed` has the keyed names met so far."""

    def __init__(self, resolve: Callable[[str], Definition], *, stops_at_zero: bool) -> None:
        self.stops_at_zero = stops_at_zero
        self.resolve = resolve
        self.literals: dict[str, Expression] = {}
        self.level = Level.CASE
        self.demands: set[str] = set()
        self.named: dict[Definition, None] = {}
        self.depth = 0
        self.terms = 0
        self.summed: list[Definition] | None = None

    def read(self, text: str) -> Expression:
        if len(text) > limits.FORMULA_LENGTH:
            raise BadValue(f"the formula is over the limit of {limits.FORMULA_LENGTH:,} characters")
        if grouped := _GROUPED_DIGITS.search(text):
            raise BadValue(f"{grouped[0]} is ambiguous in a formula", "drop the comma, or put a space after it")
        if "#" in text or "\\" in text:
            raise BadValue("a formula can't hold # or a backslash")
        source = _LITERAL.sub(self.set_aside, text)
        try:
            with warnings.catch_warnings(action="ignore"):
                parsed = ast.parse(source, mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise BadValue(f"{quoted(text)} isn't a formula", _ALLOWED) from None
        return self.build(parsed.body, 1)

    def set_aside(self, found: re.Match[str]) -> str:
        """Put a name in place of a number. It is read here, exactly and with its unit."""
        if not found[1]:
            return found[0]
        name = f"_literal{len(self.literals)}"
        self.literals[name] = tree.Constant(*parse.quantity(found[1], dot_is_decimal=True))
        return f" {name} " if found.start() else f"{name} "

    def reach(self, depth: int) -> None:
        self.depth = max(self.depth, depth)
        if depth > limits.FORMULA_DEPTH:
            raise BadValue(TOO_DEEP)

    def build(self, node: ast.expr, depth: int) -> Expression:
        self.reach(depth)
        self.terms += 1

        def part(child: ast.expr) -> Expression:
            return self.build(child, depth + 1)

        match node:
            case ast.Constant(value=str(text)):
                return tree.Constant(text, Words((text,)))
            case ast.Name(id="true" | "false" as word):
                return tree.Constant(word == "true", CONDITION)
            case ast.Name(id=name):
                return self.literals.get(name) or self.name(name, None, depth)
            case ast.Attribute() if written := _name_of(node):
                return self.name(written, None, depth)
            case ast.Subscript(slice=ast.Constant(value=str(key))) if written := _name_of(node.value):
                return self.name(written, key, depth)
            case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div()):
                return self.arithmetic(_SIGNS[type(node.op)], part(node.left), part(node.right))
            case ast.Compare(ops=[sign], comparators=[right]) if type(sign) in _SIGNS:
                return _comparison(_SIGNS[type(sign)], part(node.left), part(right))
            case ast.BoolOp(values=[first, *others]):
                joined = _condition(self.build(first, depth + len(others)))
                for other in others:
                    right_side = _condition(self.build(other, depth + len(others)))
                    joined = tree.Logic(_SIGNS[type(node.op)], joined, right_side, CONDITION)
                return joined
            case ast.UnaryOp(op=ast.Not()):
                return tree.Call("not", [_condition(part(node.operand))], CONDITION)
            case ast.IfExp():
                branches = part(node.body), part(node.orelse)
                return tree.Conditional(_condition(part(node.test)), *branches, _alike(branches, "choose between"))
            case ast.Call(func=ast.Name(id="sum"), args=[term], keywords=[]):
                return self.total(term, depth)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                if name == tree.NODES_FOR:
                    self.level = Level.FLEET
                return _call(name, [part(argument) for argument in node.args])
        raise BadValue("it has something that formulas don't", _ALLOWED)

    def arithmetic(self, sign: str, left: Expression, right: Expression) -> Expression:
        product = _dimension(left).times(_dimension(right), 1 if sign == "×" else -1)
        if sign in "×÷":
            return tree.Product(sign, left, right, product, stops_at_zero=self.stops_at_zero)
        return tree.Addition(sign, left, right, _alike([left, right], "add" if sign == "+" else "subtract"))

    def name(self, name: str, key: str | None, depth: int) -> Expression:
        definition = self.resolve(name)
        self.reach(depth + definition.depth)
        self.level = max(self.level, definition.level)
        self.demands |= definition.demands
        self.named[definition] = None
        if key is not None and key not in definition.keys:
            raise unknown(f"row of {name}", key, definition.keys)
        if key is None and definition.keys:
            if self.summed is None:
                example = f"{name}[{definition.keys[0]!r}]"
                raise BadValue(f"{name} has a value for each name", f"use it inside sum(), or write {example}")
            self.summed.append(definition)
        return tree.Name(definition, key)

    def total(self, node: ast.expr, depth: int) -> Expression:
        if self.summed is not None:
            raise BadValue("sum() can't hold another sum()", "name the inner one under `let`")
        summed: list[Definition] = []
        self.summed, before = summed, self.terms
        term = self.build(node, depth + 1)
        self.summed = None
        _dimension(term)
        inputs = [definition for definition in summed if definition.drives_sum]
        if not inputs:
            raise BadValue("sum() needs a mix or a keyed input to add over")
        keys = {key for input in inputs for key in input.keys}
        for definition in summed:
            if lacking := keys.difference(definition.keys):
                raise BadValue(f"{definition.name} has no row for {', '.join(sorted(lacking))}")
        self.terms += (self.terms - before) * (len(keys) - 1)
        return tree.Total(term, inputs)


def _name_of(node: ast.expr) -> str | None:
    """Return the name that a node spells: `a`, `a.b`, or `service('a').b` where `a` is no identifier."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=ast.Name(id=owner)):
            return f"{owner}.{node.attr}"
        case ast.Attribute(value=ast.Call(func=ast.Name(id="service"), args=[ast.Constant(value=str(owner))])):
            return f"{owner}.{node.attr}"
    return None


def _dimension(expression: Expression) -> Dimension:
    if not isinstance(expression.type, Dimension):
        raise BadValue(f"{expression.type} stands where a number should")
    return expression.type


def _condition(expression: Expression) -> Expression:
    if expression.type != CONDITION:
        raise BadValue(f"{expression.type} stands where a condition should", "compare it, as in `x > 0`")
    return expression


def _alike(parts: Sequence[Expression], verb: str) -> Type:
    """The one type that all `parts` have."""
    types = [part.type for part in parts]
    words = [type for type in types if isinstance(type, Words)]
    if len(words) == len(types):
        return Words(tuple(choice for type in words for choice in type.choices))
    if all(isinstance(type, Dimension) for type in types):
        types = [part.type for part in parts if not is_zero(part)] or [PLAIN]
    for other in types:
        if other != types[0]:
            raise BadValue(f"the dimensions don't match: can't {verb} {types[0]} and {other}")
    return types[0]


def _comparison(sign: str, left: Expression, right: Expression) -> Expression:
    _alike([left, right], "compare")
    if sign not in ("==", "!="):
        _dimension(left)
    if isinstance(left.type, Words) and isinstance(right.type, Words):
        few, many = sorted((right.type.choices, left.type.choices), key=len)
        if not set(few) & set(many):
            raise unknown("choice", few[0], many)
    return tree.Comparison(sign, left, right, CONDITION)


def _call(name: str, arguments: list[Expression]) -> Expression:
    if name not in _FUNCTION_NAMES:
        raise unknown("function", name, _FUNCTION_NAMES)
    dimensions = [_dimension(argument) for argument in arguments]
    if name in ("min", "max"):
        if len(arguments) < 2:
            raise BadValue(f"{name}() takes two values or more")
        return tree.Call(name, arguments, _alike(arguments, "compare"))
    if name == "interpolate":
        if len(arguments) < 5 or len(arguments) % 2 == 0:
            raise BadValue("write interpolate(x, x0, y0, x1, y1, ...), with two points or more")
        _alike([arguments[0], *arguments[1::2]], "compare")
        return tree.Call(name, arguments, _alike(arguments[2::2], "interpolate between"))
    if name == "sum":
        raise BadValue("sum() takes one term")
    if dimensions != [PLAIN]:
        raise BadValue(f"{name}() takes one plain number", "divide by a unit first, as in `x / 1 GiB`")
    return tree.Call(name, arguments, PLAIN)

"""A load formula as the sum that an engineer would do by hand: one product for each kind of load."""

from functools import cache
from typing import NamedTuple

from sizer.formula import tree
from sizer.formula.parser import Formula, Let
from sizer.formula.scope import Scope
from sizer.formula.tree import Expression
from sizer.model.figures import Figure
from sizer.model.inputs import Input
from sizer.model.profile import Profile
from sizer.quantity import display
from sizer.quantity.units import PLAIN, Number, divide

_MOST_FACTORS = 100


class Factor(NamedTuple):
    expression: Expression
    key: str | None  # the name that an enclosing `sum` has reached
    divides: bool = False


class LoadTerm(NamedTuple):
    label: str
    arithmetic: str
    value: Number
    sources: str


def load_terms(formula: Formula, scope: Scope, profile: Profile, vcpu: Number | None) -> list[LoadTerm]:
    """Split a load's formula into its terms.

    Each term is in nodes, or in vCPU if a node's `vcpu` is given. Terms of zero and factors of one are left out.
    """

    @cache
    def expanded(node: Expression, key: str | None) -> list[list[Factor]]:
        """Give a sum of products. Anything that isn't one stays whole, as a single factor."""
        terms: list[list[Factor]] = []
        if not (value := node.value(scope, key)):
            return terms
        match node:
            case tree.Name(definition=Let(formula=inner, demands=demands)) if demands:
                terms = expanded(inner.expression, None)
            case tree.Conditional():
                terms = expanded(node.then if node.test.value(scope, key) else node.otherwise, key)
            case tree.Call(name="min" | "max"):
                terms = expanded(
                    next(argument for argument in node.arguments if argument.value(scope, key) == value), key
                )
            case tree.Total():
                terms = [term for name in node.keys(scope) for term in expanded(node.term, name)]
            case tree.Addition() if node.sign == "+" or not node.right.value(scope, key):
                terms = expanded(node.left, key) + expanded(node.right, key)
            case tree.Product(sign="×"):
                terms = [left + right for left in expanded(node.left, key) for right in expanded(node.right, key)]
            case tree.Product():
                right = expanded(node.right, key)
                divisors = right[0] if len(right) == 1 else [Factor(node.right, key)]
                inverse = [divisor._replace(divides=not divisor.divides) for divisor in divisors]
                terms = [left + inverse for left in expanded(node.left, key)]
        return terms if terms and sum(map(len, terms)) <= _MOST_FACTORS else [[Factor(node, key)]]

    return [_term(factors, scope, profile, vcpu) for factors in expanded(formula.expression, None)]


def _term(factors: list[Factor], scope: Scope, profile: Profile, vcpu: Number | None) -> LoadTerm:
    total, parts, sources, label = vcpu or 1, [], [], ""
    times_vcpu = vcpu is not None
    for node, key, divides in factors:
        value = node.value(scope, key)
        total = divide(total, value) if divides else total * value
        text = tree.show_value(value, node.type, 3)
        named = node.definition if isinstance(node, tree.Name) else None
        if isinstance(node, tree.Name) and not node.follows_sum:
            key = node.key
        if isinstance(named, Figure):
            row = named.rows[named.row_name(scope, key)]
            sources.append(row.evidence.citation or row.evidence.grade)
            text = named.show(value, 3) + ("" if row.per in ("item", "fleet") else " per node")
            if row.per == "vcpu" and divides and times_vcpu:
                text, times_vcpu = f"{named.show(named.read(row, scope).value, 3)} per vCPU", False
        elif isinstance(named, Input):
            text = named.show(value, 3)
        elif named and named.name == "node.vcpu" and divides and times_vcpu:
            value, times_vcpu = 1, False
        if not label and (demand := _demand_of(node)):
            label = profile.inputs[demand].label
        if isinstance(named, Input) and key and value != 1:
            label += f" ({key})"
        if value != 1 or node.type != PLAIN:
            parts.append(f"{'÷' if divides else '×'} {text}")
    parts += [f"× {display.digits(vcpu)} vCPU"] if vcpu and times_vcpu and vcpu != 1 else []
    arithmetic = " ".join(parts).removeprefix("× ")
    return LoadTerm(label or "fixed load", arithmetic, total, "; ".join(dict.fromkeys(sources)))


def _demand_of(node: Expression) -> str | None:
    match node:
        case tree.Name():
            return min(node.definition.demands, default=None)
        case tree.Binary():
            return _demand_of(node.left) or _demand_of(node.right)
        case tree.Call():
            return next(filter(None, map(_demand_of, node.arguments)), None)
    return None

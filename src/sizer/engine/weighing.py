"""What one rule makes of a load, apart from any fleet: at one moment, or at every moment of a history."""

from collections.abc import Callable, Mapping, Sequence
from typing import cast

from sizer.engine.batches import split_as_needed
from sizer.engine.rules import KINDS, rules_that_apply
from sizer.engine.rules.load import cpu_rule
from sizer.engine.sampling import Batch
from sizer.formula.parser import applies
from sizer.formula.scope import Level, Scope, Value
from sizer.model.fleet import Shape
from sizer.model.inputs import LINK
from sizer.model.role import Role, Rule
from sizer.quantity.draws import Draws
from sizer.quantity.units import GIB, Number

Inputs = Mapping[str, Value]


def weight(role: Role, rule: Rule, node: Shape, inputs: Inputs, key: str | None = None) -> Number:
    """The part of the rule that follows the load, in its own unit. It is zero where the rule doesn't apply."""
    facts = {"node.vcpu": node.vcpu, "node.memory": node.memory or GIB, LINK: node.machine and node.machine.link}
    scope = Scope(inputs, facts, Level.MEMORY)
    formula = rule.formulas.get(key or KINDS[rule.kind].LOAD_KEY)
    if formula is None or not applies(role.when, scope) or not rules_that_apply([rule], scope):
        return 0
    return formula.number(scope)


def weights(
    role: Role,
    rule: Rule,
    node: Shape,
    *,
    series: Mapping[str, Sequence[float]],
    inputs_at: Callable[[Mapping[str, Number]], Inputs],
) -> list[float]:
    """The weight at each row of the series. Rows are judged together, as draws are."""

    def weigh(rows: Batch) -> Number:
        varying = {name: cast(Number, Draws([values[row] for row in rows])) for name, values in series.items()}
        return weight(role, rule, node, inputs_at(varying))

    found = [0.0] * len(next(iter(series.values())))
    for rows, amount in split_as_needed(range(len(found)), weigh):
        amounts = amount.values if isinstance(amount, Draws) else [float(amount)] * len(rows)
        for row, value in zip(rows, amounts, strict=True):
            found[row] = value
    return found


def busy_vcpu(role: Role, vcpu: Number | None, inputs: Inputs) -> Number:
    """What the profile says that a load takes, on nodes of `vcpu`: by default, its smallest."""
    if (rule := cpu_rule(role)) is None:
        return 0
    node = Shape(vcpu or min(role.measured_vcpus))
    return weight(role, rule, node, inputs) * (rule.measured_on or node).vcpu

"""What one rule makes of a load, apart from any fleet. Observed CPU and growth are measured against this."""

from collections.abc import Mapping

from sizer.engine.rules import KINDS, rules_that_apply
from sizer.engine.rules.load import cpu_rule
from sizer.model.fleet import Shape
from sizer.model.formula.parser import applies
from sizer.model.formula.scope import Level, Scope, Value
from sizer.model.inputs import LINK
from sizer.model.role import Role, Rule
from sizer.quantity.units import GIB, Amount, Number, scalar

Inputs = Mapping[str, Value]


def rule_load(role: Role, rule: Rule, node: Shape, inputs: Inputs, key: str | None = None) -> Amount:
    """The part of the rule that follows the load, in its own unit. It is zero where the rule doesn't apply."""
    facts = {"node.vcpu": node.vcpu, "node.memory": node.memory or GIB, LINK: node.machine and node.machine.link}
    scope = Scope(inputs, facts, Level.MEMORY)
    formula = rule.formulas.get(key or KINDS[rule.kind].LOAD_KEY)
    if formula is None or not applies(role.when, scope) or not rules_that_apply([rule], scope):
        return 0
    return formula.amount(scope)


def busy_vcpu(role: Role, vcpu: Number | None, inputs: Inputs) -> Number:
    """The vCPU that the profile says a load takes, on nodes of `vcpu` or else on its smallest."""
    if (rule := cpu_rule(role)) is None:
        return 0
    node = Shape(vcpu or min(role.measured_vcpus))
    return scalar(rule_load(role, rule, node, inputs)) * (rule.measured_on or node).vcpu

"""The kinds of rule that a profile can have, which are one file each, and what a rule makes of a load."""

from collections.abc import Iterable, Mapping

from sizer.engine.rules.disk import DiskNeed
from sizer.engine.rules.load import LoadNeed, cpu_rule
from sizer.engine.rules.memory import MemoryNeed
from sizer.engine.rules.need import RuleNeed
from sizer.engine.rules.tier import TierNeed
from sizer.formula.parser import applies
from sizer.formula.scope import Level, Scope, Value
from sizer.model.fleet import Shape
from sizer.model.inputs import LINK
from sizer.model.role import Role, Rule
from sizer.quantity.units import GIB, Amount, Number, scalar

KINDS: dict[str, type[RuleNeed]] = {"load": LoadNeed, "memory": MemoryNeed, "tier": TierNeed, "disk": DiskNeed}
Inputs = Mapping[str, Value]


def rules_that_apply(rules: Iterable[Rule], scope: Scope) -> list[Rule]:
    """Return the rules that apply. One with no `when` does, unless all of its demand is zero."""
    given = {name for name, value in scope.inputs.items() if value}

    def has_reason(rule: Rule) -> bool:
        return KINDS[rule.kind].APPLIES_WITHOUT_DEMAND or not rule.demands or not rule.demands.isdisjoint(given)

    return [rule for rule in rules if (applies(rule.when, scope) if rule.when else has_reason(rule))]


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

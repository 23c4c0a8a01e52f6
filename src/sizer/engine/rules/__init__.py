"""The kinds of rule that a profile can have. Each is one file, and one row of this table."""

from collections.abc import Iterable

from sizer.engine.rules.disk import DiskNeed
from sizer.engine.rules.load import LoadNeed
from sizer.engine.rules.memory import MemoryNeed
from sizer.engine.rules.need import RuleNeed
from sizer.engine.rules.tier import TierNeed
from sizer.model.formula.parser import applies
from sizer.model.formula.scope import Scope
from sizer.model.role import Rule

KINDS: dict[str, type[RuleNeed]] = {"load": LoadNeed, "memory": MemoryNeed, "tier": TierNeed, "disk": DiskNeed}


def rules_that_apply(rules: Iterable[Rule], scope: Scope) -> list[Rule]:
    """A rule with no `when` applies unless all of its demand is zero."""
    given = {name for name, value in scope.inputs.items() if value}

    def has_reason(rule: Rule) -> bool:
        return KINDS[rule.kind].APPLIES_WITHOUT_DEMAND or not rule.demands or not rule.demands.isdisjoint(given)

    return [rule for rule in rules if (applies(rule.when, scope) if rule.when else has_reason(rule))]

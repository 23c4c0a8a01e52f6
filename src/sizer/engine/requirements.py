"""What one case asks of one role's fleet: its rules' needs, and the limits of the product and the policy."""

import math
from typing import NamedTuple

from sizer.engine.cases import Case
from sizer.engine.rules import KINDS, rules_that_apply
from sizer.engine.rules.need import Bound, Need
from sizer.engine.rules.reconnect import ReconnectNeed
from sizer.formula.parser import applies
from sizer.formula.scope import Facts, Level, Scope
from sizer.formula.tree import NODES_FOR
from sizer.model.failure import Failure, failure_of
from sizer.model.fleet import Fleet
from sizer.model.inputs import LINK
from sizer.model.role import Limit, Mode, Role, Rule
from sizer.quantity.units import Number


class Requirements(NamedTuple):
    """A case on one kind of node. `bounds` has those of the needs, and the plain limits.

    `reconnects` is among the needs only where the policy gives it a deadline.
    """

    case: Case
    failure: Failure
    scope: Scope
    needs: list[Need]
    bounds: list[Bound]
    reconnects: ReconnectNeed | None = None

    def fleet_scope(self, fleet: Fleet) -> Scope:
        """What warnings, settings and estimates see."""

        def nodes_for(survivors: Number) -> int:
            return self.failure.across_zones(self.failure.nodes_leaving(math.ceil(survivors)))

        facts: Facts = {
            "node.machine": fleet.machine.name if fleet.machine else "",
            "node.memory": fleet.memory,
            "node.disk": fleet.disk or 0,
            "fleet.nodes": fleet.nodes,
            "fleet.survivors": self.failure.survivors(fleet.nodes),
            "fleet.max_utilization": self.case.policy.max_utilization,
            "fleet.standby": self.failure.ha == "active-standby",
        }
        return self.scope.knowing({**facts, NODES_FOR: nodes_for}, Level.FLEET)


class OpenMode(NamedTuple):
    """A way to scale out that this case allows."""

    mode: Mode
    most_nodes: int


class RoleCase:
    """One role in one case. What no node changes is worked out once, as `on_any_node`."""

    def __init__(self, role: Role, case: Case, scope: Scope, rules: list[Rule]) -> None:
        self.role = role
        self.case = case
        self.rules = rules
        modes = [
            OpenMode(mode, math.floor(mode.up_to.number(scope))) for mode in role.modes if applies(mode.when, scope)
        ]
        self.modes = sorted(modes, key=lambda open_mode: open_mode.most_nodes)
        failure = failure_of(role, case.policy, case.placement)
        self.on_any_node = Requirements(case, failure, scope, needs=[], bounds=[])
        for rule in rules:
            if rule.level == Level.CASE:
                self._add(rule, self.on_any_node)
            if node := rule.measured_on:
                self.on_any_node.bounds.append(Bound(rule.name, "vcpu", node.vcpu, "the vendor measured it on"))
                self.on_any_node.bounds.append(Bound(rule.name, "memory", node.memory, "the vendor measured it on"))
        self.on_any_node.bounds.extend(self._limits())
        self.node_rules = sorted((rule for rule in rules if rule.level > Level.CASE), key=lambda rule: rule.level)

    @classmethod
    def if_needed(cls, role: Role, case: Case) -> "RoleCase | None":
        """None when the case has no demand for the role."""
        scope = Scope(case.inputs)
        if not applies(role.when, scope):
            return None
        rules = rules_that_apply(role.rules, scope)
        has_demand = any(case.inputs.get(demand) for rule in rules for demand in rule.demands)
        return cls(role, case, scope=scope, rules=rules) if has_demand else None

    def on(self, vcpu: Number, link: Number | None) -> Requirements:
        common = self.on_any_node
        scope = common.scope.knowing({"node.vcpu": vcpu, LINK: link}, Level.NODE)
        reconnects = ReconnectNeed(self.role, self.case, scope, common.failure) if self.role.clients else None
        requirements = common._replace(
            scope=scope, needs=[*common.needs], bounds=[*common.bounds], reconnects=reconnects
        )
        for rule in self.node_rules:
            self._add(rule, requirements)
        if reconnects and reconnects.deadline:
            requirements.needs.append(reconnects)
        if fixed := self.role.shapes.fixed:
            within = [shape for shape in fixed if shape.vcpu <= vcpu] or fixed
            nearest = max(within, key=lambda shape: (shape.vcpu, -shape.memory))
            requirements.bounds.append(Bound("shape", "memory", nearest.memory, "the profile's nodes have"))
        return requirements

    def _add(self, rule: Rule, requirements: Requirements) -> None:
        most_busy = self.case.policy.max_utilization
        need = KINDS[rule.kind](rule, requirements.scope, most_busy, requirements.failure)
        requirements.needs.append(need)
        requirements.bounds.extend(need.bounds)

    def _limits(self) -> list[Bound]:
        role, common = self.role, self.on_any_node
        bounds = [_product_limit(limit, common.scope) for limit in role.limits]
        if not any(limit.resource == "vcpu" and not limit.is_most for limit in role.limits):
            bounds.append(Bound("shape", "vcpu", min(role.measured_vcpus), "the profile's nodes have"))
        if common.failure.ha == "active-standby":
            bounds += self._standby_limits()
        elif self.modes:
            widest, most_nodes = self.modes[-1]
            bounds.append(Bound("scale_out", "nodes", most_nodes, f"{widest.label} scale-out allows", is_most=True))
        elif role.modes:
            bounds.append(Bound("scale_out", "nodes", 0, "scale-out allows", is_most=True))
        if common.failure.min_nodes > 1:
            bounds.append(Bound("min_nodes", "nodes", common.failure.min_nodes, "the policy asks for"))
        return [*bounds, Bound("survive", "survivors", 1, "any fleet needs")]

    def _standby_limits(self) -> list[Bound]:
        """They stand in place of the limit of scale-out, since one node carries the load."""
        bounds = [Bound("ha", "nodes", self.on_any_node.failure.fewest_nodes, "active/standby needs")]
        if formula := self.role.standby.most_nodes:
            most = math.floor(formula.number(self.on_any_node.scope))
            bounds.append(Bound("ha", "nodes", most, "under active/standby, the product allows", is_most=True))
        return bounds


def _product_limit(limit: Limit, scope: Scope) -> Bound:
    value = limit.formula.number(scope)
    if limit.resource == "nodes":
        value = math.floor(value) if limit.is_most else math.ceil(value)
    words = "the product allows" if limit.is_most else "the product needs"
    return Bound(limit.name, limit.resource, value, words, is_most=limit.is_most)
